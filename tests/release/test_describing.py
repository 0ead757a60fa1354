"""The card, croissant.json and `diff`."""

import json

import mlcroissant

import reasonav
from reasonav.editbench.bench.layout import read_annotations
from tests.support.paths import edit_json, write_indexes


def test_one_changed_sample_rewrites_few_files_and_shows_in_the_diff_and_the_card(bench, tmp_path, cli):
    before = reasonav.shard(bench, tmp_path / "before", shard_size="300KB")
    edit_json(bench / "annotations/synthetic_W1.json", license="CC | <b>BY</b>\n# [x](y)")
    write_indexes(bench, read_annotations(bench))
    reasonav.shard(bench, tmp_path / "after", shard_size="300KB")
    status, out, _ = cli("diff", tmp_path / "before", tmp_path / "after", "--json", "--strict")
    found = json.loads(out)
    assert status == 1 and found["changed"] == {"synthetic_W1": ["annotations/synthetic_W1.json"]}
    assert len(before.archives) > 30 and found["unchanged"] == 25
    assert [path for path in found["rewritten"] if path.endswith(".tar")] == ["archives/annotations.tar"]

    card = (tmp_path / "after/README.md").read_text()
    unavailable = sum(a.visual_reasoning_kind == "unavailable" for a in read_annotations(bench))
    assert f"- {unavailable} of 26 samples have no visual truth" in card
    assert "| CC \\| \\<b\\>BY\\</b\\> # \\[x\\](y) | 1 |" in card and "\nlicense:" not in card


def test_samples_added_and_removed(small):
    found = reasonav.diff(small("old", ["a1", "b1"]), small("new", ["a1", "a2"]))
    assert (found.added, found.removed, found.changed, found.unchanged) == (("a2",), ("b1",), {}, 1)


def test_mlcroissant_accepts_the_metadata_and_reads_the_rows(demo, small):
    dataset = mlcroissant.Dataset(demo / "release/croissant.json")
    windows = {
        row["annotations_test/id"].decode(): row["annotations_test/edit_window"]
        for row in dataset.records("annotations_test")
    }
    assert not dataset.metadata.issues.errors
    assert {name: tuple(window.values()) for name, window in windows.items()} == {
        a.id: (a.edit_window.start_frame, a.edit_window.end_frame) for a in read_annotations(demo / "bench")
    }
    (row,) = mlcroissant.Dataset(small("other", ["a1"]) / "croissant.json").records("all_test")
    assert row == {"all_test/id": b"a1", "all_test/audio": b"sounds/a1.wav"}
