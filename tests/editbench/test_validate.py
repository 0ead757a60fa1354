"""Every rule, shown by breaking a good bench."""

import json
import shutil

import numpy as np
import pytest

import reasonav
from reasonav.editbench.bench.layout import read_annotations
from reasonav.media.audio import read_wav, write_wav
from reasonav.media.encode import from_mask, write_video
from reasonav.media.images import image_bytes, read_image, write_image
from reasonav.media.video import decoded, luma, to_mask
from tests.support.clips import write_clip
from tests.support.paths import demo_rows, edit_json, write_indexes, write_lines

TARGET = {"bbox": [0, 0, 10, 10], "centroid": [5, 5], "area_fraction": 0.01, "is_target": True}


def rules(*paths, **options):
    return {finding.rule for finding in reasonav.validate(*paths, workers=0, **options)}


@pytest.mark.parametrize(
    ("code", "changes", "rule", "words"),
    [
        ("H3", {"visual_reasoning_kind": "region"}, "schema", "the rule of H3"),
        ("H3", {"acoustic_reasoning_kind": "target"}, "schema", "the rule of H3"),
        ("H3", {"instances": [TARGET]}, "schema", "is_target"),
        ("H1", {"acoustic_reasoning_kind": "mixture"}, "schema", "acoustic_reasoning_kind"),
        ("R1", {"has_reference": False}, "schema", "has_reference"),
        ("R3", {"has_reference": False}, "schema", "has_reference"),
        ("C4", {"acoustic_reasoning_kind": "target"}, "schema", "null_anchor"),
        ("L7", {"visual_reasoning_kind": "region"}, "schema", "unavailable"),
        ("L2", {"instruction_origin": "templated"}, "schema", "given"),
        ("T1", {"speech": None}, "schema", "speech"),
        ("T1", {"modalities": ["video"]}, "schema", "modalities"),
        ("W1", {"visual_reasoning_kind": "unavailable"}, "schema", "visual_reasoning_kind"),
        ("W1", {"category": "when"}, "schema", "category"),
        ("W1", {"operation": "remove_sound"}, "schema", "operation"),
        ("W1", {"instances": []}, "schema", "instances"),
        ("W1", {"sub_track": "W9"}, "schema", "unknown"),
        ("W1", {"num_frames": 64}, "schema", "num_frames"),
        ("W1", {"num_frames": 49}, "schema", "minimum of 65"),
        ("W1", {"width": 330}, "schema", "multiple of 32"),
        ("W1", {"instruction": " "}, "schema", "instruction"),
        ("W1", {"anchorframe": 0}, "schema", "did you mean 'anchor_frame'"),
        ("W1", {"id": "../x"}, "schema", "safe as a file name"),
        ("W1", {"format_version": 4}, "version", "upgrade"),
        ("W1", {"id": "other"}, "id", "not its name"),
        ("W1", {"id": "CON"}, "id", "unsafe"),
        ("W1", {"height": 320}, "landscape", "320x320"),
        ("W1", {"edit_window": {"start_frame": 0, "end_frame": 66}}, "window", "0:66"),
        ("W1", {"anchor_frame": 3}, "anchor", "first frame"),
        ("W1", {"instances": [TARGET | {"bbox": [0, 0, 321, 5]}]}, "instances", "leaves the frame"),
    ],
)
def test_an_annotations_rules(demo, tmp_path, code, changes, rule, words):
    (tmp_path / "annotations").mkdir()
    path = tmp_path / f"annotations/synthetic_{code}.json"
    shutil.copy(demo / "bench/annotations" / path.name, path)
    assert reasonav.validate(path) == []
    edit_json(path, **changes)
    assert any(f.rule == rule and words in f.message and f.file == str(path) for f in reasonav.validate(path))


@pytest.fixture
def small(demo, tmp_path):
    """A good bench of four samples."""
    kept = tuple(f"synthetic_{code}" for code in ("T1", "H3", "R3", "L7"))
    others = lambda _, names: [n for n in names if n.startswith("synthetic") and n.split(".")[0] not in kept]  # noqa: E731
    bench = shutil.copytree(demo / "bench", tmp_path / "bench", ignore=others)
    write_indexes(bench, read_annotations(bench))
    return bench


def change_sound(path, change):
    write_wav(path, change(read_wav(path)[0]))


def change_image(path, place, value):
    image = read_image(path)
    image[place] = value
    write_image(path, image)


def change_video(path, frames=lambda frames: frames, sound=lambda samples: samples):
    wav = read_wav(path.parents[1] / "audios" / f"{path.stem}.wav")[0]
    write_video(path, frames(list(decoded(path))), sound(wav))


def move_mask(path):
    write_video(path, [from_mask(np.roll(to_mask(luma(frame)), 9, axis=1)) for frame in decoded(path)])


def copy_of(name):
    return lambda path: shutil.copy(path.with_stem(f"synthetic_{name}"), path)


def remove(path):
    path.unlink()


BREAKS = [
    ("videos/synthetic_T1.mp4", remove, "missing"),
    ("ref_images/synthetic_R3.png", remove, "missing"),
    ("raw/synthetic_T1/mask.mp4", remove, "missing"),
    ("raw/synthetic_T1/mask.mp4", lambda p: p.write_bytes(b""), "empty"),
    ("reason_audio/synthetic_T1.wav", lambda p: p.write_bytes(b""), "empty"),
    ("raw/synthetic_T1/origin.json", remove, "missing"),
    ("metadata.csv", remove, "missing"),
    ("masks/synthetic_L7.mp4", copy_of("T1"), "extra"),
    ("videos/synthetic_none.mp4", copy_of("T1"), "extra"),
    ("annotations/synthetic_T1.json", lambda p: p.write_text("{"), "unreadable"),
    ("annotations/synthetic_T1.json", lambda p: edit_json(p, source_id="synthetic_L7"), "source_once"),
    ("raw/synthetic_T1/origin.json", lambda p: edit_json(p, sub_track="L6_singing"), "origin"),
    ("raw/synthetic_T1/origin.json", lambda p: edit_json(p, files=[]), "schema"),
    ("build_report.json", lambda p: edit_json(p, rejected=[{}]), "schema"),
    ("metadata.csv", lambda p: p.write_text(p.read_text().replace(",65,", ",73,")), "metadata"),
    (
        "train_exclude.list",
        lambda p: p.write_text("".join(p.read_text().splitlines(True)[::-1])),
        "exclusions",
    ),
    ("train_exclude_videoids.txt", lambda p: p.write_text("synthetic_H3\n"), "exclusions"),
]
DEEP_BREAKS = [
    ("videos/synthetic_T1.mp4", lambda p: p.write_bytes(p.read_bytes()[:300]), "undecodable"),
    ("videos/synthetic_T1.mp4", lambda p: change_video(p, frames=lambda f: f[:-1]), "length"),
    ("videos/synthetic_T1.mp4", lambda p: change_video(p, sound=lambda s: np.roll(s, 640)), "sound"),
    ("videos/synthetic_T1.mp4", lambda p: change_video(p, sound=lambda s: None), "format"),
    ("videos/synthetic_T1.mp4", lambda p: write_clip(p, fps=30, rate=16000), "format"),
    ("videos/synthetic_T1.mp4", lambda p: write_clip(p, seconds=2.59, rate=16000), "size"),
    ("audios/synthetic_T1.wav", lambda p: change_sound(p, lambda s: s[:-1]), "length"),
    ("audios/synthetic_T1.wav", lambda p: change_sound(p, lambda s: s * 0), "silent"),
    ("audios/synthetic_T1.wav", lambda p: change_sound(p, lambda s: np.c_[s, s]), "format"),
    ("audios/synthetic_T1.wav", lambda p: write_wav(p, read_wav(p)[0], 44100), "format"),
    ("reason_audio/synthetic_T1.wav", lambda p: change_sound(p, lambda s: np.r_[s[:-1], 1e-4]), "silence"),
    ("reason_audio/synthetic_T1.wav", lambda p: change_sound(p, lambda s: s / 2), "acoustic_truth"),
    ("reason_audio/synthetic_L7.wav", lambda p: change_sound(p, lambda s: s / 2), "acoustic_truth"),
    ("reason_audio/synthetic_R3.wav", copy_of("T1"), "null_anchor"),
    ("reason_visual/synthetic_T1.png", lambda p: change_image(p, (100, 160, 0), 128), "gray"),
    ("reason_visual/synthetic_T1.png", lambda p: change_image(p, (0, 0), 127), "gray"),
    ("reason_visual/synthetic_T1.png", lambda p: change_image(p, (0, 0), 0), "anchor"),
    ("reason_visual/synthetic_H3.png", copy_of("T1"), "anchor"),
    ("reason_visual/synthetic_T1.png", lambda p: write_image(p, read_image(p)[1:]), "size"),
    ("reason_visual_mask/synthetic_T1.png", lambda p: change_image(p, (0, 0), 1), "binary"),
    ("reason_visual_mask/synthetic_T1.png", copy_of("H3"), "region"),
    ("reason_visual_mask/synthetic_H3.png", copy_of("T1"), "region"),
    ("reason_visual_mask/synthetic_T1.png", copy_of("R3"), "instances"),
    ("masks/synthetic_T1.mp4", move_mask, "region"),
    ("ref_images/synthetic_R3.png", lambda p: p.write_bytes(b"torn"), "undecodable"),
    ("ref_images/synthetic_R3.png", lambda p: p.write_bytes(image_bytes(read_image(p), ".bmp")), "format"),
]


def test_the_good_bench_has_no_findings_even_without_raw(small):
    assert rules(small, deep=True) == set()
    shutil.rmtree(small / "raw")
    assert rules(small, deep=True) == set()


@pytest.mark.parametrize(("path", "damage", "rule"), BREAKS)
def test_a_benchs_rules(small, path, damage, rule):
    damage(small / path)
    assert (str(small / path), rule) in {(f.file, f.rule) for f in reasonav.validate(small)}


@pytest.mark.parametrize(("path", "damage", "rule"), DEEP_BREAKS)
def test_the_rules_that_need_decoding(small, path, damage, rule):
    damage(small / path)
    assert rules(small) == set()
    assert rule in rules(small, deep=True)


def test_every_finding_is_listed_and_the_status_says_so(small, cli):
    (small / "audios/synthetic_T1.wav").unlink()
    edit_json(small / "annotations/synthetic_H3.json", width=1, anchor_frame="x")
    status, out, _ = cli("validate", small, "--json")
    assert status == 1 and len(json.loads(out)["findings"]) == 4
    assert cli("validate", small / "nothing")[0] == 2


def test_a_corpus_is_checked_without_building(demo, tmp_path):
    good, other = demo_rows(demo, "T1", "C3")
    rows = [
        good,
        good | {"id": "a", "mask": "gone"},
        good | {"id": "b", "target_audio": other["target_audio"]},
    ]
    corpus = write_lines(tmp_path / "corpus.jsonl", [*rows, {"id": "c"}])
    assert rules(corpus) == {"missing_file", "invalid_row"}
    assert rules(corpus, deep=True) == {"missing_file", "invalid_row", "stems_mismatch"}


def test_each_kind_of_record_is_recognised_alone(demo, tmp_path):
    names = (
        "bench/raw/synthetic_T1/origin.json",
        "bench/build_report.json",
        "release/metadata/archives.json",
    )
    copies = [shutil.copy(demo / name, tmp_path) for name in (*names, "release/metadata/files.jsonl")]
    assert reasonav.validate(*copies) == []
    for path in tmp_path.iterdir():
        path.write_text("{}")
        assert rules(path) == {"schema"}


def test_results_are_known_by_their_names_but_a_corpus_may_be_called_samples(demo, tmp_path):
    names = ("summary.json", "samples.jsonl")
    assert reasonav.validate(*(demo / "results/oracle" / name for name in names)) == []
    assert rules(write_lines(tmp_path / "samples.jsonl", demo_rows(demo, "W1"))) == set()
    for name in (*names, "annotate_report.json", "clean.csv.leakage.json", "echoscout.json"):
        (tmp_path / name).write_text('{"format_version": 99}')
        assert rules(tmp_path / name) == {"schema" if name == "samples.jsonl" else "version"}


def test_a_valid_bench_is_told_its_shortcuts(demo, cli):
    pairs = [a for a in read_annotations(demo / "bench") if a.category == "where" and len(a.instances) > 1]
    largest = [max(a.instances, key=lambda one: one.area_fraction).is_target for a in pairs]
    found = json.loads(cli("validate", demo / "bench", "--json")[1])["shortcuts"][str(demo / "bench")]
    (rule,) = [one for one in found["rules"] if (one["category"], one["rule"]) == ("where", "largest")]
    assert (rule["samples"], rule["right"]) == (len(pairs), pytest.approx(np.mean(largest), abs=1e-3))
    assert f"largest {rule['right']:.0%} of {len(pairs)}" in (demo / "release/README.md").read_text()


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("mine.json", '{"decisions": [{"id": "a", "action": "reject"}]}', None),
        ("mine.json", '{"decisions": [{"id": "a", "action": "correct", "window": "2:9"}]}', "end_frame"),
        ("mine.json", '{"decisions": [{"id": "a", "action": "correct"}]}', "needs a window"),
        ("mine.json", '{"decisions": [{"id": "a", "action": "reject", "note": " "}]}', "blank"),
        ("mine.toml", '[tools.video]\ncommand = ["edit", "{output}"]', None),
        ("mine.toml", "[tools.video]\ncost = -1", "cost"),
        ("mine.toml", "[quota]\nW1 = 5", "W1_same_class_pair"),
    ],
)
def test_a_file_is_validated_as_what_it_is_whatever_its_name(tmp_path, name, text, fault):
    (tmp_path / name).write_text(text)
    findings = reasonav.validate(tmp_path / name)
    assert [fault in finding.message for finding in findings] == ([True] if fault else [])
