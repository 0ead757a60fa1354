import json
import re
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.signal import fftconvolve

import reasonav
from reasonav import echoscout
from reasonav.core.errors import InputError, ReasonAVError
from reasonav.echoscout import read_episodes
from reasonav.echoscout.evaluating.baselines import RandomTurn
from reasonav.echoscout.evaluating.scout import Scout
from reasonav.echoscout.geometry import Box, Pose, wrap180
from reasonav.echoscout.protocol import parse_response
from reasonav.echoscout.sound.head import load_head, read_sofa
from reasonav.echoscout.sound.locating import Hearing, Locator
from reasonav.media.audio import read_wav
from reasonav.media.images import write_image
from reasonav.report.results import read_results
from tests.support.browser import fits_width, visiting
from tests.support.chat import ChatServer, Status
from tests.support.paths import write_lines

TURN, SUBMIT = "<answer>rotate(90,0)</answer>", "<answer>submit(90,0)</answer>"


def submit_at_once(asked):
    return "<answer>submit({},{})</answer>".format(
        *re.search(r"Current view, at yaw (\d+), pitch (\d+)", asked.text).groups()
    )


def test_the_oracle_is_perfect_and_its_responses_score_the_same(scout, tmp_path, cli):
    played = echoscout.evaluate(scout / "root", tmp_path / "oracle", policy="oracle", workers=0)
    assert {found["success"].mean for found in played.summary.breakdowns["task"].values()} == {1}
    status, out, _ = cli(
        "echoscout",
        "score",
        scout / "root",
        tmp_path / "oracle/responses.jsonl",
        "-o",
        tmp_path / "again",
        "--json",
        "--strict",
    )
    assert status == 0 and json.loads(out)["samples_digest"] == played.summary.samples_digest
    board = reasonav.compare([scout / "results", tmp_path / "again"], tmp_path / "board")
    assert [standing.method for standing in board.standings] == ["responses", "listener (spherical model)"]


def test_random_succeeds_as_often_as_chance_says():
    box, seen = Box((100, 110), (0, 0)), {"decisions": 0, "instruction": "", "pose": np.zeros(2, int)}
    views = ({"view": np.array(number), "audio": np.zeros(1)} for number in range(2000))
    turns = [parse_response(RandomTurn(0)(seen | view)) for view in views]
    hits = np.mean([box.faced_by(Pose(0, 0).turned(turn.yaw, turn.pitch)) for turn in turns])
    assert hits == pytest.approx(box.chance(0), abs=0.025)


def test_the_listener_needs_the_sound(scout, tmp_path):
    options = {"policy": "listener", "split": "all", "tasks": ["sound_duration"], "workers": 0}
    heard, muted = (
        echoscout.evaluate(scout / "root", tmp_path, mute=m, **options).summary for m in (False, True)
    )
    assert heard.metrics["success"].mean > 0.5 > 0.3 > muted.metrics["success"].mean
    assert (heard.details["assumed_head"], muted.method) == (
        "spherical model",
        "listener (spherical model), muted",
    )


def test_phase_tells_front_from_back_on_a_measured_head(shared):
    head = read_sofa(shared / "media/hrtf/MIT_KEMAR_normal_pinna.sofa")
    noise, locate = np.random.default_rng(0).normal(size=(1, 4000)), Locator(head)
    for yaw in (40, 140, 220, 320):
        stereo = fftconvolve(noise, head.toward(yaw, 20), axes=1).T
        heard = Hearing(np.pad(stereo, ((16000, 16000), (0, 0))).astype(np.float32) / 10)
        (found,) = locate(heard, heard.sounds())
        assert abs(wrap180(found[0] - yaw)) <= 5 and found[1] == 20


def test_scout_faces_what_the_detector_saw_best(hstar, tmp_path):
    class RedThings:
        def scores(self, view, names):
            rows, columns = np.nonzero((view[..., 0] > 200) & (view[..., 1] < 50))
            box = (columns.min(), rows.min(), columns.max(), rows.max()) if len(rows) else (0, 0, 9, 9)
            return [box], np.array([[min(len(rows) / 1000, 1) * (names == ["lamp"])]])

    folder = hstar("s", [{"task": "Find the lamp.", "yaw": [220, 230], "pitch": [-45, -35]}])
    panorama = np.full((180, 360, 3), 100, np.uint8)
    panorama[125:135, 40:50] = 255, 0, 0
    write_image(folder / "s/pano.png", panorama)
    echoscout.import_hstar(folder, tmp_path / "root", workers=0)
    indifferent = Mock(images=lambda crops: np.zeros((len(crops), 1)), texts=lambda _: np.zeros((1, 1)))
    policy = Scout(Locator(load_head(None)), 0, detector=RedThings(), matcher=indifferent)
    played = echoscout.evaluate(tmp_path / "root", tmp_path / "out", policy=policy)
    assert played.summary.metrics["success"].mean == 1


def test_scout_names_no_sound_without_its_model(scout, tmp_path, monkeypatch):
    monkeypatch.setenv("REASONAV_MODELS", "sound=none")
    with pytest.raises(InputError, match="sound model"):
        echoscout.evaluate(scout / "root", tmp_path, policy="scout", tasks=["sound_category"])


def test_scoring_what_people_record(hstar, tmp_path):
    item = {"task": "Find it", "yaw": [100, 110], "pitch": [-5, 5], "initial yaw": [0] * 8}
    echoscout.import_hstar(hstar("s", [item]), tmp_path / "root", workers=0)
    said = [
        ["\ud83d", TURN, SUBMIT, "extra"],
        [TURN] * 12,
        [TURN],
        [SUBMIT, "<answer>submit(0,0)</answer>"],
        TURN,
        [],
        [None],
    ]
    rows = [{"id": f"s-0-{n}", "responses": responses} for n, responses in enumerate(said)]
    file = write_lines(tmp_path / "r.jsonl", [*rows, rows[5] | {"responses": [TURN]}, rows[0] | {"id": "x"}])
    file.write_text(file.read_text() + '{"id": "s-0-7", "resp')
    echoscout.score(tmp_path / "root", file, tmp_path / "out")
    results = read_results(tmp_path / "out")
    assert [
        (s.status, *map(s.metrics.get, ("success", "steps", "invalid_actions"))) for s in results.samples
    ] == [
        ("ok", 1, 3, 1),
        ("ok", 0, 10, 0),
        ("unfinished", 0, 1, 0),
        ("ok", 0, 2, 1),
        *((status, 0, None, None) for status in ("unreadable", "duplicate", "unreadable", "missing")),
    ]
    assert results.summary.metrics["success"].mean == 1 / 8
    assert results.summary.metrics["chance"].mean == pytest.approx(61 / 360, abs=1e-6)
    assert "line 10" in results.summary.notes[0] and "ignored 1 ids" in results.summary.notes[1]
    with pytest.raises(InputError, match="names no episode"):
        echoscout.score(tmp_path / "root", write_lines(file, [rows[0] | {"id": "x"}]), tmp_path / "out")


def test_a_chat_model_gets_the_protocols_prompt_and_is_not_asked_twice(lamp, tmp_path):
    def script(asked):
        return submit_at_once(asked) if "Decision 4 " in asked.text else TURN

    with ChatServer(script) as server:
        for _ in range(2):
            results = echoscout.evaluate(lamp, tmp_path / "out", policy=server.spec(), concurrency=1)
    assert [sample.metrics["success"] for sample in results.samples] == [0, 0, 1, 0]
    assert [len(asked.images) for asked in server.asked] == [1, 2, 3, 3] * 4
    assert {(asked.body["temperature"], asked.body["max_tokens"]) for asked in server.asked} == {(0, 512)}
    assert "Your action there: rotate(90,0)" in server.asked[1].text and "105" not in server.asked[1].text


def test_a_chat_model_hears_both_ears_or_is_refused(root, tmp_path):
    options = {"tasks": ["sound_duration"], "concurrency": 1}
    with ChatServer(submit_at_once) as server:
        with pytest.raises(InputError, match="hears=yes"):
            echoscout.evaluate(root, tmp_path / "out", policy=server.spec(), **options)
        results = echoscout.evaluate(
            root, tmp_path / "out", policy=server.spec(hears="yes"), max_calls=1, **options
        )
    recording = root / read_episodes(root, tasks=options["tasks"])[0].audio
    ears = np.stack([read_wav(ear)[0] for ear in server.asked[0].audios], axis=1)
    assert np.array_equal(ears, read_wav(recording)[0])
    assert results.summary.metrics["success"].n == 1 and set(results.summary.problems) == {"cap_reached"}


@pytest.mark.parametrize(("code", "error"), [(401, InputError), (400, ReasonAVError)])
def test_a_failing_server_gives_no_score(lamp, tmp_path, code, error):
    with ChatServer(lambda _: Status(code)) as server, pytest.raises(error):
        echoscout.evaluate(lamp, tmp_path / "out", policy=server.spec())
    assert not (tmp_path / "out/summary.json").exists()


def test_a_function_is_a_policy_and_its_crash_costs_one_episode(lamp, tmp_path):
    def stays(seen):
        yaw, pitch = seen["pose"]
        return f"<answer>submit({yaw},{pitch})</answer>" if yaw else 1 / 0

    results = echoscout.evaluate(lamp, tmp_path / "out", policy=stays)
    assert [sample.metrics["success"] for sample in results.samples] == [None, 1, 0, 0]
    assert results.summary.method == "stays" and "ZeroDivisionError" in results.samples[0].notes[0]


@pytest.mark.slow
def test_the_page_replays_an_episode(lamp, tmp_path):
    markup = "</script><img src=x onerror=alert(1)>" + "long " * 200 + "end"
    rows = [{"id": "s-0-0", "responses": [markup]}, {"id": "s-0-1", "responses": [TURN] * 4 + [SUBMIT]}]
    echoscout.score(lamp, write_lines(tmp_path / "r.jsonl", rows), tmp_path / "out")
    with visiting((tmp_path / "out/report.html").as_uri()) as page:
        assert page.inner_text("#decisions pre") == markup
        assert "has no <answer>" in page.inner_text("#decisions .alarm")
        page.fill("[name=least]", "1")
        assert page.inner_text("#verdict") == "Success" and page.locator("#decisions li").count() == 5
        end = page.locator("#scene").screenshot()
        page.click("#decisions li:nth-child(2)")
        assert page.inner_text(".current").startswith("At yaw 180")
        assert page.locator("#scene").screenshot() != end


@pytest.mark.slow
def test_a_copied_report_plays_its_recordings(root, tmp_path):
    echoscout.evaluate(root, tmp_path / "out", policy="oracle", tasks=["sound_duration"], workers=0)
    copy = shutil.copytree(tmp_path / "out", tmp_path / "far/away/copy")
    with visiting((copy / "report.html").as_uri(), (390, 800)) as page:
        page.get_by_role("button", name="Play").click()
        page.wait_for_function("explorer.player.frame > 5 && !explorer.player.heard.media.muted")
        assert not page.inner_text(".faults") and page.locator(".event").count() and fits_width(page)


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        ("<think>hm <answer>rotate(1,2)</answer>", "<think> is never closed"),
        ("rotate(1,2)", "has no <answer>"),
        ("<answer>rotate(1,2)</answer>" * 2, "has 2"),
        ("<answer>rotate(1,2)", "<answer> is never closed"),
        ("<answer>rotate(1.5,2)</answer>", "in whole degrees"),
        ("<answer>submit(7,7)</answer>", "than the current one, 0,0"),
    ],
)
def test_an_invalid_action_says_why(lamp, tmp_path, response, fault):
    rows = write_lines(tmp_path / "r.jsonl", [{"id": "s-0-0", "responses": [response, TURN]}])
    invalid, valid = echoscout.score(lamp, rows, tmp_path / "out").samples[0].details["steps"]
    assert fault in invalid.fault and valid.fault is None


def test_eval_keeps_responses_that_it_did_not_record(lamp, tmp_path):
    mine = write_lines(tmp_path / "responses.jsonl", [{"id": "s-0-1", "responses": [SUBMIT]}])
    echoscout.score(lamp, mine, tmp_path)
    with pytest.raises(InputError, match="already has responses"):
        echoscout.evaluate(lamp, tmp_path, policy="oracle", workers=0)


def test_an_eval_that_was_cut_short_runs_again(lamp, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("reasonav.echoscout.evaluating.page._copy", Mock(side_effect=KeyboardInterrupt))
        echoscout.evaluate(lamp, tmp_path / "out", policy="oracle", workers=0)
    echoscout.evaluate(lamp, tmp_path / "out", policy="oracle", workers=0)
    assert len((tmp_path / "out/responses.jsonl").read_text().splitlines()) == 4


def test_responses_as_pandas_saves_them(lamp, tmp_path):
    (tmp_path / "r.csv").write_text(f',id,responses\n0,s-0-0,"{[TURN, SUBMIT]}"\n')
    assert echoscout.score(lamp, tmp_path / "r.csv", tmp_path / "out").samples[0].metrics["success"] == 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [([{"responses": [TURN]}, {"format_version": 2}], "newer"), ([{"responses": TURN}], "no row can be")],
)
def test_responses_that_cannot_be_read_get_no_score(lamp, tmp_path, rows, message):
    file = write_lines(tmp_path / "r.jsonl", [row | {"id": f"s-0-{n}"} for n, row in enumerate(rows)])
    with pytest.raises(InputError, match=message):
        echoscout.score(lamp, file, tmp_path / "out")


@pytest.mark.parametrize(("file", "version"), [("echoscout.json", 4), ("episodes/test/hos.jsonl", 2)])
def test_a_newer_root_is_refused(lamp, file, version):
    (lamp / file).write_text(f'{{"format_version": {version}}}')
    with pytest.raises(InputError, match=f"{file}.*newer"):
        read_episodes(lamp)
