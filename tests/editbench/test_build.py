import json
import os
import signal
import subprocess
import sys
import time

import pytest

import reasonav
from reasonav.core.schemas import check
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.tracks import TRACKS
from reasonav.media.images import read_image
from tests.support.clips import write_clip, write_stem
from tests.support.paths import demo_rows, tree, write_lines


def build(tmp_path, rows, out="bench", **options):
    return reasonav.build(
        write_lines(tmp_path / "corpus.jsonl", rows), tmp_path / out, **{"workers": 0, **options}
    )


def unpinned(rows):
    return [{name: cell for name, cell in row.items() if name != "sub_track"} for row in rows]


def test_the_real_corpus_fills_every_sub_track(real_bench):
    report = json.loads((real_bench / "build_report.json").read_text())
    assert check(report, "build_report", "") == []
    assert min(report["counts"].values()) == 1 and len(report["counts"]) == 26
    assert report["shortfall"]["W1_same_class_pair"] == 110 - report["counts"]["W1_same_class_pair"]
    assert {r["id"]: r["code"] for r in report["rejected"]} == {
        "too_short": "too_short",
        "no_audio": "no_audio",
        "all_zero_audio": "silent_audio",
    }
    assert reasonav.validate(real_bench, deep=True) == []


def test_real_samples_are_true_of_their_clips(real_bench):
    samples = {annotation.id: annotation for annotation in read_annotations(real_bench)}
    for name, side in (("pair_left", "left"), ("pair_right", "right"), ("trio", "right")):
        (target,) = (instance for instance in samples[name].instances if instance.is_target)
        assert side in samples[name].instruction
        assert (target.centroid[0] < samples[name].width / 2) == (side == "left")
    assert len(samples["friday"].instances) == 1  # its mask is often in pieces
    assert samples["legacy_word"].speech.wanted_transcript == "bin green at f two now"
    assert (samples["legacy_prod"].width, samples["legacy_prod"].height) == (640, 480)  # stored portrait
    assert samples["legacy_animal"].num_frames == 49
    assert read_image(real_bench / "ref_images/stream.png").shape[2] == 4


def test_the_bench_depends_on_neither_row_order_nor_workers(demo, tmp_path):
    rows = unpinned(demo_rows(demo, "W1", "C1", "H2", "C3"))
    build(tmp_path, rows, "a")
    build(tmp_path, rows[::-1], "b", workers=2)
    assert tree(tmp_path / "a") == tree(tmp_path / "b")
    assert len({annotation.sub_track for annotation in read_annotations(tmp_path / "a")}) == 4


def test_each_bad_row_gets_its_reason_and_the_rest_are_built(demo, tmp_path):
    good, other = demo_rows(demo, "H2", "C3")
    whole = write_clip(tmp_path / "whole.mp4", seconds=4).read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.mp4").touch()
    write_stem(tmp_path / "loud.wav", seconds=4, gain=1.8)
    bad = {
        "portrait": ({"video": str(write_clip(tmp_path / "p.mp4", size=(64, 128)))}, "portrait"),
        "short": ({"video": str(write_clip(tmp_path / "s.mp4", seconds=2.5))}, "too_short"),
        "mute": ({"video": str(write_clip(tmp_path / "m.mp4", audio_codec=None))}, "no_audio"),
        "cut": ({"video": "cut.mp4"}, "undecodable"),
        "empty": ({"video": "empty.mp4"}, "undecodable"),
        "gone": ({"video": "gone.mp4"}, "missing_file"),
        "stems": (good | {"target_audio": other["target_audio"]}, "stems_mismatch"),
        "one_stem": ({"video": "whole.mp4", "target_audio": "loud.wav"}, "stems_mismatch"),
        "shape": ({"video": "whole.mp4", "mask": "p.mp4"}, "mask_mismatch"),
        "reference": (good | {"ref_image": "empty.mp4"}, "undecodable"),
        "wrong_pin": (good | {"sub_track": "W1_same_class_pair"}, "unfit"),
        "no_evidence": ({"video": "whole.mp4"}, "unfit"),
    }
    report = build(tmp_path, [good, *(row | {"id": name} for name, (row, _) in bad.items())])
    assert {r.id: r.code for r in report.rejected} == {name: code for name, (_, code) in bad.items()}
    reasons = {r.id: r.reason for r in report.rejected}
    assert reasons["gone"] == "gone.mp4: no such file"
    assert "needs 2 instances, not 1" in reasons["wrong_pin"]
    assert report.samples == 1 and reasonav.validate(tmp_path / "bench") == []


def test_a_clip_that_fails_late_gives_its_place_to_another(demo, tmp_path, monkeypatch):
    from reasonav.editbench.building import job as module

    rows = [row | {"sub_track": "T1_word_phrase_swap"} for row in demo_rows(demo, "T1", "T2")]
    (recipe := tmp_path / "recipe.toml").write_text("[quota]\nT1_word_phrase_swap = 1")
    (spare,) = build(tmp_path, rows, "a", recipe=recipe).rejected
    assert spare.code == "quota_full"
    render = module.render
    monkeypatch.setattr(
        module,
        "render",
        lambda found, *paths: render(found, *paths) if found.annotation.id == spare.id else 1 / 0,
    )
    (failed,) = build(tmp_path, rows, "b", recipe=recipe).rejected
    assert "ZeroDivisionError" in failed.reason
    assert [annotation.id for annotation in read_annotations(tmp_path / "b")] == [spare.id]


def test_a_source_is_used_once_and_never_beside_a_legacy_sample(demo, tmp_path):
    a, b, c, d, e = demo_rows(demo, "T1", "T2", "H2", "L2", "L9")
    rows = [row | {"source_id": source} for row, source in ((a, "x"), (b, "x"), (c, "y"), (d, "y"), (e, "y"))]
    report = build(tmp_path, rows)
    assert report.samples == 3 and [r.code for r in report.rejected] == ["source_used"] * 2
    assert (tmp_path / "bench/train_exclude_videoids.txt").read_text() == "x\ny\n"


def test_a_rebuild_redoes_only_what_changed_and_keeps_others_files(demo, tmp_path):
    rows, bench = demo_rows(demo, "T1", "R1", "C3", "W3"), tmp_path / "bench"
    build(tmp_path, rows)
    (bench / "notes.txt").write_text("mine")
    (bench / "audios/synthetic_W3.wav").write_bytes(b"damaged")
    untouched = (bench / "videos/synthetic_T1.mp4").stat().st_ino
    rows = [rows[0], rows[2] | {"label": "puppy"}, rows[3]]
    build(tmp_path, rows)
    assert (bench / "videos/synthetic_T1.mp4").stat().st_ino == untouched
    (bench / "notes.txt").unlink()
    build(tmp_path, rows, "fresh")
    assert tree(bench) == tree(tmp_path / "fresh")


def test_a_corpus_whose_media_are_gone_does_not_empty_its_bench(demo, tmp_path):
    rows = demo_rows(demo, "T1")
    build(tmp_path, rows)
    before = tree(tmp_path / "bench")
    with pytest.raises(reasonav.ReasonAVError, match="no row became a sample"):
        build(tmp_path, [rows[0] | {"video": "unmounted.mp4"}])
    assert tree(tmp_path / "bench") == before


def test_someone_elses_folder_is_refused(demo, tmp_path):
    (tmp_path / "bench/videos").mkdir(parents=True)
    with pytest.raises(reasonav.InputError, match="already has videos"):
        build(tmp_path, demo_rows(demo, "T1"))


def test_a_killed_build_leaves_whole_samples_and_resumes(demo, tmp_path):
    rows, bench = demo_rows(demo, "T1", "R1", "C3", "W1", "H3", "L7"), tmp_path / "bench"
    build(tmp_path, rows, "whole")
    whole = tree(tmp_path / "whole")
    command = [
        sys.executable,
        "-m",
        "reasonav",
        "build",
        tmp_path / "corpus.jsonl",
        "-o",
        bench,
        "--workers",
        "1",
    ]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while not list(bench.glob("annotations/*.json")) and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    left = tree(bench)
    for annotation in read_annotations(bench):
        assert all(left.get(path) == sha for path, sha in whole.items() if annotation.id in path)
    assert "build_report.json" not in left
    build(tmp_path, rows)
    assert tree(bench) == whole


def test_a_rows_own_instruction_window_and_operation_are_kept(demo, tmp_path):
    (row,) = demo_rows(demo, "W1")
    own = {
        "instruction": "=Paint the left one.",
        "edit_frac": [0.2, 0.6],
        "operation": "free_form",
        "modalities": ["video"],
    }
    build(tmp_path, [row | own])
    (sample,) = read_annotations(tmp_path / "bench")
    assert (sample.instruction, sample.operation, sample.modalities) == (
        own["instruction"],
        "free_form",
        ("video",),
    )
    assert (sample.edit_window.start_frame, sample.edit_window.end_frame) == (13, 39)
    assert ",'=Paint the left one.," in (tmp_path / "bench/metadata.csv").read_text()
    assert reasonav.validate(tmp_path / "bench", deep=True, workers=0) == []


def test_without_stems_an_instance_edit_asks_only_for_video(demo, tmp_path):
    (row,) = demo_rows(demo, "W1")
    build(tmp_path, [{name: cell for name, cell in row.items() if not name.endswith("_audio")}])
    (sample,) = read_annotations(tmp_path / "bench")
    assert (sample.modalities, sample.acoustic_reasoning_kind) == (("video",), "mixture")
    assert "voice" not in sample.instruction


def test_the_default_quotas_are_the_published_counts():
    assert sum(track.quota for track in TRACKS.values() if not track.legacy) == 1200
    assert sum(track.quota for track in TRACKS.values() if track.legacy) == 1113
