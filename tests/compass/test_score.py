import json
import shutil
import threading

import pytest

import reasonav
from reasonav import compass
from reasonav.core.errors import InputError
from reasonav.report.results import read_results
from tests.support.browser import visiting
from tests.support.chat import ChatServer, Status
from tests.support.compass import QUESTIONS, add_sample, agreeable, recorded, small_clip, write_json
from tests.support.paths import write_lines
from tests.support.serve import served
from tests.support.serving import page_data


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "set"
    add_sample(root, "a_1.0_2.1", operation="J4.1", difficulty={"localization": "Hard", "audio": "simple"})
    add_sample(root, "b.1", "video-only", operation="V2.1", linkage="Implicit")
    small_clip(root / "edited_videos/b.1.mp4", size=(96, 48), fps=30, rate=44100, seconds=0.9)
    return root


@pytest.fixture
def score(root, tmp_path):
    def run(out="out", **options):
        return compass.score(root, tmp_path / out, **{"metrics": "none", "workers": 0, **options})

    return run


def intents(results):
    return [(sample.status, sample.metrics["editing_intent"]) for sample in results.samples]


def test_the_figure_is_the_mean_of_the_products_by_every_breakdown(score, tmp_path):
    rows = [recorded("a_1.0_2.1", ["Q2"]), recorded("b.1", ["Q4", "Q5"])]
    summary = score(answers=write_lines(tmp_path / "said.jsonl", rows)).summary
    found = summary.metrics["editing_intent"]
    assert (found.mean, found.low, found.high, found.n) == (41.665, 33.33, 50, 2)
    assert {
        name: {group: means["editing_intent"].mean for group, means in groups.items()}
        for name, groups in summary.breakdowns.items()
    } == {
        "branch": {"joint": 50, "video_only": 33.33},
        "operation": {"J4.1": 50, "V2.1": 33.33},
        "localization": {"Hard": 50},
        "audio_complexity": {"Simple": 50},
        "linkage": {"Implicit": 33.33},
    }


def test_results_compare_only_under_one_protocol(score, tmp_path):
    for name, noes in {"good": [], "poor": ["Q2"]}.items():
        score(
            name, answers=write_lines(tmp_path / "s.jsonl", [recorded(n, noes) for n in ("a_1.0_2.1", "b.1")])
        )
    board = reasonav.compare([tmp_path / "poor", tmp_path / "good"], tmp_path / "board")
    assert [(s.method, s.metrics["editing_intent"].mean) for s in board.standings] == [
        ("good", 100),
        ("poor", 50),
    ]
    score("theirs", answers=tmp_path / "s.jsonl", upstream_compatible=True)
    with pytest.raises(InputError, match="upstream_compatible"):
        reasonav.compare([tmp_path / "good", tmp_path / "theirs"], tmp_path / "board")


@pytest.mark.parametrize("status", ["missing", "undecodable"])
def test_a_lost_output_scores_zero_whatever_was_recorded(root, score, tmp_path, status):
    output = root / "edited_videos/b.1.mp4"
    output.write_bytes(output.read_bytes()[:900]) if status == "undecodable" else output.unlink()
    said = write_lines(tmp_path / "said.jsonl", [recorded("a_1.0_2.1"), recorded("b.1")])
    results = score(answers=said, metrics="audio_similarity")
    assert intents(results) == [("ok", 100), (status, 0)]
    assert results.samples[1].metrics["audio_similarity"] == 0 and str(root) not in str(results.samples)
    if status == "missing":
        with pytest.raises(InputError, match="upstream's scorer would stop"):
            score(answers=said, upstream_compatible=True)


def test_an_unknown_branch_is_refused_but_upstream_takes_it_for_joint(root, score, tmp_path, cli):
    add_sample(root, "b.1", "smell")
    said = write_lines(tmp_path / "said.jsonl", [recorded("a_1.0_2.1"), recorded("b.1")])
    results = score(answers=said)
    assert intents(results) == [("ok", 100), ("refused", None)] and "'smell'" in results.samples[1].notes[0]
    assert score(answers=said, upstream_compatible=True).samples[1].groups == {"branch": "joint"}
    command = ("compass", "score", root, "-o", tmp_path / "out", "--answers", said, "--metrics", "none")
    assert (cli(*command)[0], cli(*command, "--strict")[0]) == (0, 1)


def test_streams_are_kept_apart_and_realism_sees_the_output_alone(root, score):
    (root / "edit_instructions/b.1.json").unlink()
    with ChatServer(agreeable) as server:
        results = score(judge=server.spec(hears="yes", frames=1))
    assert [(a.schema["required"][0], len(a.images), len(a.audios)) for a in server.asked] == [
        ("Q1", 2, 0),
        ("Q3", 0, 2),
        ("Q6", 2, 2),
        ("object_integrity", 1, 0),
        ("AAS", 0, 1),
    ]
    assert ["Edit a_1.0_2.1." in asked.text for asked in server.asked] == [True] * 3 + [False] * 2
    assert intents(results) == [("ok", 100)] and results.samples[0].metrics["realism"] == 75


def test_a_deaf_judge_leaves_the_sound_unscored(score):
    with ChatServer(agreeable) as server:
        results = score(judge=server.spec(frames=1))
    metrics = results.samples[0].metrics
    assert (metrics["editing_intent_video"], metrics["realism_video"]) == (100, 75)
    assert [metrics[name] for name in ("editing_intent", "editing_intent_audio", "realism")] == [None] * 3
    assert results.summary.details["bounds"]["editing_intent"] == (16.66, 100)
    assert (
        "editing_intent lacks 2 of its samples; with them, it lies in 16.7 to 100.0." in results.summary.notes
    )
    assert "cannot hear" in results.summary.notes[0] and not any(asked.audios for asked in server.asked)


def test_a_judges_failure_is_counted_and_only_that_is_asked_next_run(score):
    def failing(asked):
        return Status(500) if "Edit b.1" in asked.text and "Q3" in asked.text else agreeable(asked)

    with ChatServer(failing) as server:
        spec = server.spec("gemini", attempts=2, side=32)
        first = score(judge=spec)
        server.script, server.asked = agreeable, []
        second = score(judge=spec)
    assert intents(first) == [("ok", 100), ("unscored", None)] and "HTTP 500" in first.samples[1].notes[1]
    assert first.summary.details["bounds"]["editing_intent"] == (66.67, 100)
    assert intents(second) == [("ok", 100)] * 2 and len(server.asked) == 1


def test_a_replaced_output_is_judged_again(root, score):
    with ChatServer(agreeable) as server:
        spec = server.spec(hears="yes", frames=1)
        score(judge=spec)
        small_clip(root / "edited_videos/b.1.mp4", flash=0.4)
        server.script = lambda asked: agreeable(asked) | {"Q2": "No."}
        assert intents(score(judge=spec)) == [("ok", 100), ("ok", 50)]


def test_the_estimate_is_free_and_right_and_the_cap_holds(root, tmp_path, cli):
    with ChatServer(agreeable) as server:
        command = ("compass", "score", root, "-o", tmp_path / "out", "--metrics", "none")
        command += ("--judge", server.spec(hears="yes", frames=1))
        assert json.loads(cli(*command, "--estimate", "--json")[1])["calls"] == 10
        assert not server.asked and not (tmp_path / "out").exists()
        status, out, err = cli(*command, "--max-calls", 3)
        assert status == 0 and len(server.asked) == 3 and "cap of 3" in out and "needs 10 calls" in err
        assert "needs 7 calls" in cli(*command)[2] and len(server.asked) == 10
    again = compass.score(
        root, tmp_path / "again", answers=tmp_path / "out/judge_answers.jsonl", metrics="none"
    )
    assert again.summary.metrics == read_results(tmp_path / "out").summary.metrics


def test_calls_are_in_flight_together(score):
    both = threading.Barrier(2, timeout=60)
    with ChatServer(lambda asked: (both.wait(), agreeable(asked))[1]) as server:
        results = score(judge=server.spec(frames=1, attempts=1), concurrency=2)
    assert results.summary.metrics["realism_video"].n == 2


def test_a_plain_model_is_asked_one_question_at_a_time(score):
    with ChatServer(lambda asked: "3" if "Rate from" in asked.text else "Yes, it is.") as server:
        metrics = score(judge=server.spec(structured="no", frames=1)).samples[0].metrics
    assert (metrics["editing_intent_video"], metrics["realism_video"]) == (100, 50)
    assert len(server.asked) == 12 and not any(asked.schema for asked in server.asked)


@pytest.mark.parametrize(
    ("reply", "status"), [(Status(401), 2), (Status(503), 1), ("I would rather not.", 1)]
)
def test_a_judge_that_answers_nothing_fails_the_run(root, tmp_path, cli, reply, status):
    with ChatServer(lambda _: reply) as server:
        spec = server.spec(frames=1, attempts=1)
        assert (
            cli("compass", "score", root, "-o", tmp_path / "o", "--judge", spec, "--metrics", "none")[0]
            == status
        )


def test_text_stays_text_in_the_page(root, score, tmp_path):
    questions = [q | {"question": "<script>alert(1)</script>"} for q in QUESTIONS]
    add_sample(root, "b.1", questions=questions, prompt_en="<img src=x> {braces}")
    score(answers=write_lines(tmp_path / "said.jsonl", [recorded("b.1")]))
    page = (tmp_path / "out/report.html").read_text()
    assert "<script>alert" not in page and "<img src=x>" not in page
    (shown,) = [
        sample["results"][0]["playback"] for sample in page_data(page)["samples"] if sample["id"] == "b.1"
    ]
    assert shown["instruction"] == "<img src=x> {braces}" and "<script>alert(1)" in shown["findings"][0][0]


@pytest.mark.slow
def test_a_card_plays_sound_and_shows_each_score_as_it_is_stored(score, tmp_path):
    score(answers=write_lines(tmp_path / "said.jsonl", [recorded("b.1", ["Q2"])]))
    stored = next(sample for sample in read_results(tmp_path / "out").samples if sample.id == "b.1").metrics
    with visiting((tmp_path / "out/report.html").as_uri() + "#sample=b.1") as page:
        assert "checks on the edit failed" in page.inner_text(".cause")
        rows = dict(row.split("\t") for row in page.locator(".scores > tr").all_inner_texts())
        assert all(float(rows[name]) == value for name, value in stored.items() if value is not None)
        page.get_by_role("button", name="Play").click()
        page.wait_for_function(
            "explorer.player.frame > 5 && explorer.player.heard.media.webkitAudioDecodedByteCount"
        )


def test_nobodys_files_are_replaced(score, tmp_path):
    write_json(tmp_path / "out/judge_answers.jsonl", "mine")
    with ChatServer([]) as server, pytest.raises(InputError, match="did not write"):
        score(judge=server.spec())


def test_a_release_scores_as_its_folder_does(root, score, tmp_path):
    said = write_lines(tmp_path / "said.jsonl", [recorded("a_1.0_2.1"), recorded("b.1", ["Q2"])])
    ours, manifest = score(answers=said), reasonav.shard(root, tmp_path / "release")
    outputs = shutil.move(root / "edited_videos", tmp_path / "mine")
    theirs = compass.score(tmp_path / "release", tmp_path / "r", answers=said, edited=outputs, metrics="none")
    assert [(s.id, s.metrics) for s in theirs.samples] == [(s.id, s.metrics) for s in ours.samples]
    assert theirs.summary.method == "mine"
    assert theirs.summary.data_digest == ours.summary.data_digest == manifest.digest


@pytest.mark.slow
def test_a_real_server_judges_a_real_clip(shared, tmp_path):
    pytest.importorskip("fastapi")
    root = tmp_path / "set"
    (root / "videos").mkdir(parents=True)
    shutil.copy(shared / "media/video/hikers.mp4", root / "videos")
    questions = [
        QUESTIONS[1] | {"question": "Is the edited video in colour?"},
        QUESTIONS[3] | {"question": "Are there people in the edited video?"},
    ]
    add_sample(root, "hikers", questions=questions, prompt_en="Keep the colours.")
    with served(tmp_path) as spec:
        results = compass.score(root, tmp_path / "out", judge=f"{spec},frames=1", metrics="none", max_calls=3)
    assert results.samples[0].details["answers"].keys() == {"Q2", "Q4"}, results.samples[0].notes
    assert results.summary.details["usage"].input_tokens > 4 * 64  # the pictures were read
