import json
import shutil

import numpy as np
import pytest
import soundfile

import reasonav
from reasonav.core.errors import MissingExtra
from reasonav.editbench.scoring import score as module
from reasonav.editbench.scoring.predictions import read_predictions
from reasonav.release.manifest import read_manifest
from reasonav.report.results import read_results
from tests.support.chat import ChatServer
from tests.support.hub import loopback_hub


def test_missing_and_undecodable_predictions_score_0_and_strays_are_named(scored, oracle):
    (oracle / "videos/synthetic_W1.mp4").rename(oracle / "videos/synthetic-W1.mp4")
    (oracle / "videos/synthetic_W2.mp4").write_bytes(b"not a video")
    (oracle / "annotations/synthetic_W3.json").write_text('{"edit_window": [1, 2]}')
    samples = scored("W1", "W2", "W3", "T1")
    summary = scored.results.summary
    assert summary.problems == {
        "missing": ["synthetic_W1"],
        "undecodable": ["synthetic_W2"],
        "side_file_unreadable": ["synthetic_W3"],
    }
    assert [sample.metrics["edit_score"] for sample in samples.values()] == pytest.approx(
        [0, 0, 1, 1], abs=0.01
    )
    assert [sample.metrics["temporal_iou"] for sample in samples.values()] == [1, 1, 0, 1]
    assert samples["W2"].notes[0].startswith("videos/synthetic_W2.mp4: cannot be decoded")
    assert summary.notes == ("videos/synthetic-W1.mp4 matches no sample (did you mean 'synthetic_W1'?)",)


def test_outputs_that_no_sample_lacks_are_counted_in_one_note(tmp_path):
    for name in ("a", "b", "c", "d"):
        (tmp_path / f"{name}.mp4").touch()
    (note,) = read_predictions(tmp_path, ["a"]).strays
    assert note.startswith("3 files") and "did you mean" not in note


def test_an_absurd_sound_is_the_methods_fault(scored, oracle):
    (oracle / "audios").mkdir()
    soundfile.write(oracle / "audios/synthetic_W1.wav", np.resize([1e37, -1e37], 41600), 16000, "FLOAT")
    sample = scored("W1")["W1"]
    assert (sample.status, sample.metrics["edit_score"]) == ("undecodable", 0)
    assert "audios/synthetic_W1.wav: its samples reach 1e+37" in sample.notes[0]


def test_a_linked_folder_is_read_and_a_misplaced_output_is_named(demo, tmp_path, scored):
    (tmp_path / "method/videos").symlink_to(demo / "predictions/oracle/videos")
    (tmp_path / "method/run1").mkdir()
    (tmp_path / "method/run1/synthetic_W1.mp4").touch()
    assert scored("W1")["W1"].metrics["edit_score"] > 0.95
    assert scored.results.summary.notes[0].startswith("run1/synthetic_W1.mp4 is not read")


def test_a_bench_of_lfs_pointers_is_named_as_that(scored, oracle, bench):
    for path in bench.glob("videos/*"):
        path.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n")
    with pytest.raises(reasonav.InputError, match="Git LFS"):
        scored("W1", bench=bench)


def test_a_damaged_bench_is_not_the_methods_failure(scored, oracle, bench):
    (bench / "videos/synthetic_W1.mp4").write_bytes(b"")
    sample = scored("W1", "W2", bench=bench)["W1"]
    assert sample.status == "unscored" and scored.results.summary.metrics["edit_score"].n == 1


def test_only_a_replaced_output_is_scored_again(demo, scored, oracle, monkeypatch):
    assert scored("W1", "W2")["W1"].metrics["edit_score"] > 0.99
    measured, measure = [], module.measure
    monkeypatch.setattr(module, "measure", lambda job: measured.append(job.id) or measure(job))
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


def test_without_the_models_their_metrics_are_unavailable_and_the_reason_is_given(
    scored, oracle, monkeypatch
):
    monkeypatch.setattr("reasonav.core.errors.find_spec", lambda name: None)
    metrics = scored("T1", models="default")["T1"].metrics
    assert metrics["word_error_rate"] is None and "intent_score" not in metrics
    for name in ("word_error_rate", "intent_score", "content_match", "scene_kept"):
        assert '".[models]"' in scored.results.summary.unavailable[name]
    with pytest.raises(MissingExtra):
        scored("T1", models="scene=facebook/dinov2-base")
    with pytest.raises(reasonav.InputError, match="did you mean 'scene'"):
        scored("T1", models="scen=facebook/dinov2-base")


def test_the_commands_statuses(demo, tmp_path, cli):
    (tmp_path / "empty").mkdir()
    command = (
        "score",
        demo / "bench",
        tmp_path / "empty",
        "-o",
        tmp_path / "r",
        "--models",
        "none",
        "--sub-track",
    )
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
    status, out, _ = cli(
        "score", bench, oracle, "-o", tmp_path / "r", "--sub-track", "W1", "--models", "none", "--json"
    )
    assert (status, json.loads(out)["problems"]) == (1, {"unscored": ["synthetic_W1"]})


def test_cached_scores_are_written_as_fresh_ones_are(demo, tmp_path):
    def written():
        reasonav.score(demo / "bench", demo / "predictions/copy", tmp_path, sub_tracks=["W1"], models=None)
        return (tmp_path / "samples.jsonl").read_bytes()

    assert written() == written()
