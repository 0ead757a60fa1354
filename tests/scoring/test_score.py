import csv
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.editbench.scoring import score as module
from reasonav.release.manifest import read_manifest
from reasonav.report.intervals import estimate, paired
from reasonav.report.results import read_results
from tests.support.browser import visiting
from tests.support.chat import ChatServer
from tests.support.hub import loopback_hub

HOSTILE = "=<b>a|b_&$</b>"


@pytest.fixture
def oracle(demo, tmp_path):
    return shutil.copytree(demo / "predictions/oracle", tmp_path / "method", dirs_exist_ok=True)


def test_missing_and_undecodable_predictions_score_0_and_strays_are_named(scored, oracle):
    (oracle / "videos/synthetic_W1.mp4").rename(oracle / "videos/synthetic-W1.mp4")
    (oracle / "videos/synthetic_W2.mp4").write_bytes(b"not a video")
    (oracle / "annotations/synthetic_W3.json").write_text('{"edit_window": [1, 2]}')
    samples = scored("W1", "W2", "W3", "T1")
    summary = scored.results.summary
    assert summary.problems == {"missing": ["synthetic_W1"], "undecodable": ["synthetic_W2", "synthetic_W3"]}
    assert [sample.metrics["edit_score"] for sample in samples.values()] == [0, 0, 1, 1]
    assert [sample.metrics["temporal_iou"] for sample in samples.values()] == [1, 1, 0, 1]
    assert samples["W2"].notes[0].startswith("videos/synthetic_W2.mp4: cannot be decoded")
    assert summary.notes == ("videos/synthetic-W1.mp4 matches no sample (did you mean 'synthetic_W1'?)",)


def test_a_damaged_bench_is_not_the_methods_failure(scored, oracle, bench):
    (bench / "videos/synthetic_W1.mp4").write_bytes(b"")
    sample = scored("W1", "W2", bench=bench)["W1"]
    assert sample.status == "unscored" and scored.results.summary.metrics["edit_score"].n == 1


def test_only_a_replaced_output_is_scored_again(demo, scored, oracle, monkeypatch):
    assert scored("W1", "W2")["W1"].metrics["edit_score"] == 1
    measured, measure = [], module.measure
    monkeypatch.setattr(
        module, "measure", lambda job: measured.append(job.sample.annotation.id) or measure(job)
    )
    shutil.copy(demo / "bench/videos/synthetic_W1.mp4", oracle / "videos")
    assert scored("W1", "W2")["W1"].metrics["edit_score"] == 0
    assert measured == ["synthetic_W1"]


def test_a_release_scores_as_its_bench_does(demo, scored, oracle):
    from_bench = scored("W1", "H3"), scored.results.summary
    shutil.rmtree(oracle.with_name("results"))
    assert (scored("W1", "H3", bench=demo / "release"), scored.results.summary) == from_bench
    assert read_results(demo / "results/copy").summary.data_digest == read_manifest(demo / "release").digest


def test_a_hub_id_scores_as_its_release_does(demo, tmp_path, scored, oracle, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.cached_assets_path", lambda *parts: tmp_path.joinpath("assets", *parts)
    )
    with loopback_hub(tmp_path / "hub"):
        reasonav.push(demo / "release", "me/bench", tag="v1")
        from_hub = scored("W1", bench="me/bench@v1"), scored.results.summary.data_digest
    assert [path.name for path in tmp_path.glob("assets/**/videos/*")] == ["synthetic_W1.mp4"]
    assert (scored("W1"), scored.results.summary.data_digest) == from_hub


def test_a_judge_adds_intent_and_realism_and_changes_the_protocol(scored, oracle):
    def approving(asked):
        def best(schema):
            if "properties" in schema:
                return {name: best(field) for name, field in schema["properties"].items()}
            return next((choice for choice in schema.get("enum", ()) if choice in ("Yes", "5", 5)), "fine")

        return best(asked.schema)

    (oracle / "videos/synthetic_H3.mp4").unlink()
    scored("T1", "H3")
    plain = scored.results.summary.protocol_digest
    with ChatServer(approving) as server:
        samples = scored("T1", "H3", judge=server.spec("gemini"))
    assert [(s.metrics["editing_intent"], s.metrics["realism"]) for s in samples.values()] == [
        (0, 0),
        (100, 100),
    ]
    assert samples["T1"].metrics["edit_response"] == 1 and scored.results.summary.protocol_digest != plain


def test_without_the_model_there_is_no_word_error_rate_and_the_reason_is_given(scored, oracle, monkeypatch):
    monkeypatch.setattr("reasonav.core.errors.find_spec", lambda name: None)
    assert scored("T1", whisper="openai/whisper-base")["T1"].metrics["word_error_rate"] is None
    assert '".[models]"' in scored.results.summary.unavailable["word_error_rate"]


def test_the_commands_statuses(demo, tmp_path, cli):
    (tmp_path / "empty").mkdir()
    command = ("score", demo / "bench", tmp_path / "empty", "-o", tmp_path / "r", "--sub-track")
    status, out, _ = cli(*command, "w1_same_class_pair", "--json")
    assert status == 0 and json.loads(out)["metrics"]["edit_score"] == {
        "mean": 0,
        "low": None,
        "high": None,
        "n": 1,
    }
    assert cli(*command, "w1", "--strict")[0] == 1
    assert cli(*command, "W9")[0] == 2
    assert cli("baseline", demo / "bench", "copy", "-o", demo / "bench")[0] == 2


def test_a_run_that_could_score_nothing_has_failed(bench, oracle, tmp_path, cli):
    (bench / "videos/synthetic_W1.mp4").write_bytes(b"")
    status, out, _ = cli("score", bench, oracle, "-o", tmp_path / "r", "--sub-track", "W1", "--json")
    assert (status, json.loads(out)["problems"]) == (1, {"unscored": ["synthetic_W1"]})


def test_compare_ranks_with_paired_intervals(demo):
    standings = json.loads((demo / "leaderboard/leaderboard.json").read_text())["standings"]
    assert standings[0]["method"] == "oracle" and standings[0]["against_next"]["low"] > 0
    assert {standing["method"] for standing in standings[-2:]} == {"copy", "wreck"}
    assert standings[-1]["against_first"]["mean"] == -standings[0]["metrics"]["edit_score"]["mean"]
    assert reasonav.validate(demo / "leaderboard/leaderboard.json") == []


def test_compare_refuses_other_data_other_protocols_and_half_written_results(demo, tmp_path, scored, oracle):
    scored("W1")
    other = shutil.copytree(demo / "results/copy", tmp_path / "other")

    def refusal(folder):
        with pytest.raises(reasonav.InputError) as caught:
            reasonav.compare([demo / "results/oracle", folder], tmp_path / "board")
        return str(caught.value)

    assert "other data" in refusal(tmp_path / "results")
    summary = json.loads((other / "summary.json").read_text())
    summary["protocol"]["version"], summary["protocol_digest"] = 2, "0" * 64
    (other / "summary.json").write_text(json.dumps(summary))
    assert "another protocol" in refusal(other) and "(version)" in refusal(other)
    shutil.copy(demo / "results/oracle/samples.jsonl", other)
    assert "score again" in refusal(other) and not (tmp_path / "board").exists()


def test_a_methods_name_stays_text(tmp_path, scored, oracle):
    scored("W1", method=HOSTILE)
    reasonav.compare([tmp_path / "results"], tmp_path / "board")
    texts = {path.suffix: path.read_text() for path in (tmp_path / "board").iterdir()}
    assert "<b>a" not in texts[".html"] + (tmp_path / "results/report.html").read_text()
    assert r"=\<b\>a\|b\_\&\$" in texts[".md"] and r"a\textbar{}b\_\&\$" in texts[".tex"]
    assert next(csv.DictReader(texts[".csv"].splitlines()))["method"] == f"'{HOSTILE}"


@given(st.lists(st.tuples(st.floats(0, 1) | st.none(), st.sampled_from("abcde")), min_size=1), st.randoms())
def test_an_interval_holds_its_mean_in_any_order(pairs, chance):
    found = estimate(*zip(*pairs, strict=True))
    assert found == estimate(*zip(*chance.sample(pairs, len(pairs)), strict=True))
    assert found.n == sum(value is not None for value, _ in pairs)
    assert found.low is None or found.low - 1e-6 <= found.mean <= found.high + 1e-6


def test_copies_of_a_source_do_not_narrow_an_interval_and_pairing_does():
    values, sources = [index % 2 for index in range(100)], list(map(str, range(100)))
    once, often = estimate(values, sources), estimate(values * 5, sources * 5)
    assert (once.low, once.high) == (often.low, often.high) == pytest.approx((0.4, 0.6), abs=0.015)
    assert paired([value + 0.01 for value in values], values, sources).low == pytest.approx(0.01)


@pytest.mark.slow
def test_the_pages_in_a_browser(demo):
    with visiting((demo / "results/wrong-region/report.html").as_uri()) as page:
        assert page.locator("#by-sub_track tbody tr").count() == 26
        assert page.locator("#overall .bar").first.bounding_box()["width"] > 0
        page.wait_for_function(
            "[...document.querySelectorAll('#worst video')].every(v => v.videoWidth == 320)"
        )
        source, output = (page.locator("#worst video").nth(index).bounding_box() for index in (0, 1))
        assert source["y"] == output["y"] and source["x"] < output["x"]
        page.goto((demo / "leaderboard/leaderboard.html").as_uri())
        assert page.locator("#ranking tbody th").first.inner_text() == "oracle"


def test_cached_scores_are_written_as_fresh_ones_are(demo, tmp_path):
    def written():
        reasonav.score(demo / "bench", demo / "predictions/copy", tmp_path, sub_tracks=["W1"], models=None)
        return (tmp_path / "samples.jsonl").read_bytes()

    assert written() == written()
