"""The published edition has not been seen, so these tests write the demo in its layout, under other names."""

import csv
import json
import os
import shutil
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.editbench.bench.layout import FOLDERS, read_annotations
from reasonav.editbench.importing.fields import Fields, names_for
from reasonav.editbench.importing.windows import stated_window
from reasonav.media.timeline import Window
from tests.support.paths import tree

FEW = ("W1", "H3", "T1", "C4", "R1", "L7")


def publish(bench, folder, codes=None, without=(), describe=None):
    (folder / "annotations").mkdir(parents=True)
    (folder / "archives").mkdir()
    annotations = [a for a in read_annotations(bench) if not codes or a.id.partition("_")[2] in codes]
    with (folder / "metadata.csv").open("w", newline="") as file:
        rows = [(a.id, a.sub_track, a.source_id, f"videos/{a.id}.mp4", "hard") for a in annotations]
        csv.writer(file).writerows([("sampleId", "Track", "video_id", "video", "difficulty"), *rows])
    for a in annotations:
        start, end = a.edit_window.start_frame, a.edit_window.end_frame
        document = {"prompt": a.instruction, "geometry": {"areas": [0.25], "note": "é"}}
        if a.visual_reasoning_kind == "unavailable":
            document["edit_frac"] = [start / a.num_frames, end / a.num_frames]
        else:
            document["edit_window"] = {"start_sec": start / 25, "end_sec": end / 25}
        (folder / f"annotations/{a.id}.json").write_text(json.dumps(describe(a) if describe else document))
    for name in set(FOLDERS) - {"annotations", "raw", *without}:
        with tarfile.open(folder / f"archives/{name}.tar", "w") as tar:
            for path in (path for a in annotations for path in (bench / name).glob(f"{a.id}.*")):
                tar.add(path, f"./{name}/{path.name}")
    (folder / "train_exclude_videoids.txt").write_text("zebra\r\nanother source\r\n")
    return annotations


def run(published, **options):
    return reasonav.import_published(published, published.parent / "bench", workers=0, **options)


def truth(a):
    kinds = (a.visual_reasoning_kind, a.acoustic_reasoning_kind, a.has_reference)
    return a.id, a.source_id, a.sub_track, a.instruction, a.num_frames, a.width, a.edit_window, kinds


def test_a_download_becomes_a_bench_that_validates_and_shards(demo, tmp_path, cli):
    originals, bench = publish(demo / "bench", tmp_path / "published"), tmp_path / "bench"
    report = run(tmp_path / "published")
    imported = read_annotations(bench)
    assert list(map(truth, imported)) == list(map(truth, originals))
    assert tree(bench / "videos") == tree(demo / "bench/videos")
    assert json.loads(imported[0].extra) == {"geometry": {"areas": [0.25], "note": "é"}, "difficulty": "hard"}
    assert {"width", "operation"} <= {item.name for item in imported[0].evidence if item.basis == "derived"}
    assert report.columns["instruction"] == ["prompt"] and report.empty["license"] == 26
    assert "another source\n" in (bench / "train_exclude_videoids.txt").read_text()
    assert cli("shard", bench, "-o", tmp_path / "release")[0] == 0
    assert "Imported from the published edition: 26" in (tmp_path / "release/README.md").read_text()


def test_what_follows_from_the_other_media_is_derived_and_marked(demo, tmp_path):
    gone = ("audios", "reason_visual", "reason_visual_mask")
    publish(demo / "bench", tmp_path / "published", ("T1", "H3"), gone, lambda a: {"prompt": a.instruction})
    report = run(tmp_path / "published")
    assert [report.derived[name] for name in ("audio", "reason_visual", "edit_window")] == [2, 2, 2]
    assert reasonav.validate(tmp_path / "bench", deep=True, workers=0) == []
    assert tree(tmp_path / "bench/reason_visual").items() <= tree(demo / "bench/reason_visual").items()


def test_what_is_missing_is_named_and_the_rest_goes_on(demo, tmp_path):
    published = tmp_path / "published"
    publish(demo / "bench", published, FEW, ("masks", "ref_images"))
    (published / "annotations/synthetic_T1.json").write_text("{")
    with (published / "metadata.csv").open("a") as file:
        file.write("../escape,W1,x,,\n")
    reasons = {rejection.id: rejection.reason for rejection in run(published).rejected}
    assert reasons.pop("synthetic_W1") == "the download lacks masks/synthetic_W1.mp4"
    assert reasons.pop("synthetic_R1") == "the download lacks ref_images/synthetic_R1.png"
    assert "not valid JSON" in reasons.pop("synthetic_T1") and "unsafe" in reasons.pop("../escape")
    assert list(reasons) == ["synthetic_C4"]
    assert [a.id for a in read_annotations(tmp_path / "bench")] == ["synthetic_H3", "synthetic_L7"]
    assert reasonav.validate(tmp_path / "bench", deep=True, workers=0) == []


def test_an_unknown_name_takes_a_mapping(demo, tmp_path, cli):
    published, bench = tmp_path / "published", tmp_path / "bench"
    (a,) = publish(demo / "bench", published, ("T1",), describe=lambda a: {"ask": {"en": a.instruction}})
    with pytest.raises(reasonav.ReasonAVError, match=r"--map instruction=COLUMN \(it has: ask.en"):
        run(published)
    assert (
        "no sample has a field 'ask.fr'"
        in cli("import", published, "-o", bench, "--map", "instruction=ask.fr")[2]
    )
    assert cli("import", published, "-o", bench, "--map", "instructon=ask.en")[0] == 2
    status, out, _ = cli("import", published, "-o", bench, "--map", "instruction=ask.en", "--workers", 1)
    assert status == 0 and "instruction from ask.en" in out
    assert read_annotations(bench)[0].instruction == a.instruction


def test_another_layout_takes_a_mapping(demo, tmp_path):
    publish(demo / "bench", folder := tmp_path / "published", ["W1"], without=["videos"])
    shutil.copytree(
        demo / "bench/videos", folder / "Clips", ignore=lambda _, names: {*names} - {"synthetic_W1.mp4"}
    )
    (folder / "annotations").rename(folder / "json")
    (folder / "metadata.csv").rename(folder / "index.csv")
    report = run(
        folder, mapping={"video_folder": "Clips/", "annotation_folder": "json", "table": "index.csv"}
    )
    assert (report.samples, report.rejected, report.columns["source_id"]) == (1, (), ["video_id"])


def test_shared_media_stored_as_links_and_a_tar_cut_short(demo, tmp_path):
    published = tmp_path / "published"
    publish(demo / "bench", published, ("L7", "L8"), ("videos",))
    (tmp_path / "videos").mkdir()
    os.link(
        shutil.copy(demo / "bench/videos/synthetic_L7.mp4", tmp_path / "videos"),
        tmp_path / "videos/synthetic_L8.mp4",
    )
    with tarfile.open(published / "archives/videos.tar", "w") as tar:
        tar.add(tmp_path / "videos", "videos")
    os.truncate(published / "archives/audios.tar", 5000)
    report = run(published)
    assert report.samples == 2 and any("audios.tar is cut short" in note for note in report.notes)


def test_a_built_bench_is_not_written_over(demo, bench, tmp_path):
    publish(demo / "bench", tmp_path / "published", ("L7",))
    with pytest.raises(reasonav.InputError, match="which this command did not write"):
        run(tmp_path / "published")


@given(st.integers(0, 119), st.integers(2, 121))
def test_a_window_is_the_same_however_it_is_written(start, length):
    window = Window(start, end := min(start + length, 121))
    for document in (
        {"startFrame": str(start), "endFrame": end},
        {"edit_frames": [start, end - 1]},
        {"edit_window": {"start_sec": start / 25, "end_sec": end / 25}},
        {"edit_frac": f"[{start / 121:.4f}, {end / 121:.4f}]"},
    ):
        assert stated_window(Fields(document, names_for({})), 121, window) == window


def test_a_window_of_unknown_unit_is_not_guessed():
    with pytest.raises(reasonav.InputError, match="--map seconds=edit_window"):
        stated_window(Fields({"edit_window": [1, 3]}, names_for({})), 121, None)
    assert stated_window(
        Fields({"edit_window": [1, 3]}, names_for({"seconds": "edit_window"})), 121, None
    ) == Window(25, 75)


@pytest.mark.parametrize("document", [{"edit_window": [25, 75]}, {"start_sec": "0:01", "end_sec": "0:03"}])
def test_a_published_time_is_never_swapped_for_the_heard_one(document):
    with pytest.raises(reasonav.InputError, match="--map"):
        stated_window(Fields(document, names_for({})), 121, Window(25, 75))
