"""Deriving again from `raw/`, and reviewers' decisions in `rederive` and `build`."""

import json
import shutil

import pytest

import reasonav
from reasonav.editbench.annotation import read_annotation
from reasonav.editbench.tracks import TRACKS
from reasonav.media.audio import read_wav
from reasonav.media.timeline import Window
from tests.support.paths import demo_rows, edit_json, tree, write_lines
from tests.support.serving import page_data

W1, T1, C4 = "synthetic_W1", "synthetic_T1", "synthetic_C4"


def build(folder, rows=None, out="bench", **options):
    if rows:
        write_lines(folder / "corpus.jsonl", rows)
    return reasonav.build(folder / "corpus.jsonl", folder / out, workers=0, **options)


def rederive(folder, **options):
    return reasonav.rederive(folder / "bench", workers=0, **options)


def sample(folder, name):
    return read_annotation(folder / f"bench/annotations/{name}.json")


def product(bench):
    """Without the log, which keeps what was taken back."""
    return {path: sha256 for path, sha256 in tree(bench).items() if not path.startswith((".", "decisions"))}


def decide(folder, *decisions):
    (folder / "export.json").write_text(json.dumps({"format_version": 1, "decisions": decisions}))
    return folder / "export.json"


def correct(name, window=None, **fields):
    frames = window and {"start_frame": window[0], "end_frame": window[1]}
    return {"id": name, "action": "correct", "window": frames, **fields}


def codes(rejections):
    return {rejection.id: rejection.code for rejection in rejections}


@pytest.fixture
def small(once, demo, tmp_path):
    """A folder with a corpus of three rows and its bench."""

    def make(folder):
        for name in (W1, T1, C4):
            shutil.copytree(demo / "corpus" / name, folder / name)
        rows = map(json.loads, (demo / "corpus/corpus.jsonl").read_text().splitlines())
        build(folder, [row for row in rows if row["id"] in (W1, T1, C4)])

    return shutil.copytree(once("small_bench", make), tmp_path / "small")


def test_a_stored_proposal_gives_the_same_records_in_every_sub_track(bench):
    assert reasonav.rederive(bench, workers=0).changed == ()


def test_with_nothing_changed_every_byte_stays(small):
    shutil.rmtree(small / "bench/.reasonav")
    before = tree(small / "bench")
    assert (rederive(small).samples, tree(small / "bench")) == (3, before)


@pytest.mark.slow
def test_the_real_bench_comes_back_from_raw_alone(real_bench, tmp_path):
    shutil.copytree(real_bench / "raw", tmp_path / "raw")
    shutil.copy(real_bench / "build_report.json", tmp_path)
    assert len(reasonav.rederive(tmp_path).changed) == 30
    assert product(tmp_path) == product(real_bench)


def test_damage_is_mended_and_one_broken_sample_stops_no_other(small):
    before = tree(small / "bench")
    (small / f"bench/annotations/{W1}.json").write_text("{")
    (small / f"bench/reason_audio/{W1}.wav").unlink()
    (mask,) = (small / f"bench/raw/{T1}").glob("mask*")
    mask.rename(small / "aside")
    result = rederive(small)
    assert (result.changed, codes(result.failed)) == ((W1,), {T1: "missing_file"})
    (small / "aside").rename(mask)
    assert tree(small / "bench") == before


def test_a_corrected_window_moves_the_truth_and_lasts(small):
    built = sample(small, W1)
    assert rederive(small, id=W1, window=(20, 40)).changed == (W1,)
    now, truth = sample(small, W1), read_wav(small / f"bench/reason_audio/{W1}.wav")[0]
    assert (now.edit_window, now.anchor_frame) == (Window(20, 40), 20)
    assert now.instruction.lower() == f"from 0.8 to 1.6 seconds, {built.instruction.lower()}"
    assert truth[20 * 640 : 40 * 640].any() and not truth[: 20 * 640].any() and not truth[40 * 640 :].any()
    assert reasonav.validate(small / "bench", deep=True, workers=0) == []
    corrected = product(small / "bench")
    assert rederive(small, id=W1).changed == ()
    (small / "bench/decisions.json").unlink()
    assert build(small).unapplied == ()
    assert product(small / "bench") == corrected


def test_corrections_add_up_and_can_be_withdrawn(small):
    built, region = product(small / "bench"), f"masks/{C4}.mp4"
    wording = "Add one more: not on the left, nor in the middle, nor on the right."
    rederive(small, id=C4, instruction=wording)
    rederive(small, id=C4, window=(5, 30))
    now = sample(small, C4)
    assert (now.instruction, now.instruction_origin, now.edit_window) == (wording, "given", Window(5, 30))
    assert tree(small / "bench")[region] == built[region]
    rederive(small, decisions=decide(small, {"id": C4, "action": "withdraw"}))
    assert product(small / "bench") == built


def test_speech_follows_the_wording(small):
    built = sample(small, T1).speech
    rederive(small, id=T1, instruction=f"Change “{built.original}” to “zebra”.")
    speech = sample(small, T1).speech
    assert (speech.original, speech.replacement) == (built.original, "zebra")
    assert speech.wanted_transcript == built.transcript.replace(built.original, "zebra")
    elsewhere = max(built.transcript.split()[:: len(built.transcript.split()) - 1], key=built.original.__ne__)
    with pytest.raises(reasonav.InputError, match="is said outside the window"):
        rederive(small, id=T1, instruction=f'Say "zebra" instead of "{elsewhere}".')
    assert sample(small, T1).speech == speech
    rederive(small, id=T1, instruction="Say something else there.")
    assert sample(small, T1).speech is None and reasonav.validate(small / "bench") == []


def test_a_window_is_refused_for_its_sample_alone(shared, tmp_path):
    rows = map(json.loads, (shared / "corpus/corpus.jsonl").read_text().splitlines())
    (ball,) = (row for row in rows if row["id"] == "small_ball")
    files = {name: str(shared / "corpus" / ball[name]) for name in ("video", "mask")}
    ball = files | {"id": "small_ball", "sub_track": "W3_small_or_occluded"}
    build(tmp_path, [ball, ball | {"id": "twin"}])
    built, covered = sample(tmp_path, "small_ball"), (35, 45)
    result = rederive(
        tmp_path, decisions=decide(tmp_path, correct("small_ball", covered), correct("twin", (2, 9)))
    )
    assert codes(result.unapplied) == {"small_ball": "refused"}
    assert "does not show" in result.unapplied[0].reason
    assert sample(tmp_path, "small_ball") == built and sample(tmp_path, "twin").anchor_frame == 2


def test_a_refused_correction_leaves_the_earlier_one(small):
    rederive(small, id=W1, window=(20, 40))
    report = build(small, decisions=decide(small, correct(W1, (20, 66)), correct(C4, (3, 9))))
    assert codes(report.unapplied) == {W1: "refused"}
    assert (sample(small, W1).edit_window, sample(small, C4).edit_window) == (Window(20, 40), Window(3, 9))


def test_decisions_about_another_sample_are_reported(small):
    before = product(small / "bench")
    moved = {"sub_track": "T1_word_phrase_swap", "span": {"start_frame": 8, "end_frame": 73}}
    export = decide(
        small,
        correct(W1, (20, 40), sample={"sub_track": "W2_spatial_reference"}),
        {"id": T1, "action": "reject", "sample": moved},
        correct(C4, (3, 9), sample={"sub_track": "C4_spatial_add", "instruction": "Add a cow."}),
        {"id": "typo", "action": "reject"},
    )
    expected = {W1: "stale", T1: "stale", C4: "stale", "typo": "absent"}
    assert codes(rederive(small, decisions=export).unapplied) == expected
    assert product(small / "bench") == before
    assert codes(build(small, decisions=export).unapplied) == expected
    assert {path for path, _ in product(small / "bench").items() ^ before.items()} == {"build_report.json"}


def test_a_correction_waits_while_its_sample_is_something_else(small, demo):
    rederive(small, id=W1, window=(20, 40))
    row, *others = demo_rows(demo, "W1", "T1", "C4")
    for _ in range(2):
        assert codes(build(small, [row | {"sub_track": "W2_spatial_reference"}, *others]).unapplied) == {
            W1: "stale"
        }
    assert sample(small, W1).anchor_frame == 0
    assert build(small, [row, *others]).unapplied == () and sample(small, W1).anchor_frame == 20


def test_a_rejected_samples_place_is_filled_and_stays_filled(demo, tmp_path):
    rows = [row | {"sub_track": "T1_word_phrase_swap"} for row in demo_rows(demo, "T1", "T2", "C2")]
    (recipe := tmp_path / "recipe.toml").write_text("[quota]\nT1_word_phrase_swap = 2")
    (spare,) = build(tmp_path, rows, recipe=recipe).rejected
    bad = next(row["id"] for row in rows if row["id"] != spare.id)
    export = decide(tmp_path, {"id": bad, "action": "reject", "note": "blurred"})
    assert rederive(tmp_path, decisions=export).removed == (bad,)
    report = json.loads((tmp_path / "bench/build_report.json").read_text())
    assert (report["samples"], report["shortfall"]["T1_word_phrase_swap"]) == (1, 1)
    assert reasonav.validate(tmp_path / "bench") == []
    shown = page_data((tmp_path / "bench/review.html").read_text(encoding="utf-8"))["samples"][-1]
    assert (shown["id"], shown["annotation"], shown["standing"]["note"]) == (bad, None, "blurred")

    (rejected,) = build(tmp_path, recipe=recipe).rejected
    assert (rejected.id, rejected.reason) == (bad, "rejected in review: blurred")
    build(tmp_path, out="fresh", recipe=recipe, decisions=tmp_path / "bench/decisions.json")
    assert product(tmp_path / "fresh") == {
        path: sha for path, sha in product(tmp_path / "bench").items() if not path.startswith("rejected/")
    }
    shutil.copy(decide(tmp_path), tmp_path / "bench/decisions.json")
    assert codes(build(tmp_path, recipe=recipe).rejected) == {bad: "reviewer"}
    back = build(tmp_path, recipe=recipe, decisions=decide(tmp_path, {"id": bad, "action": "withdraw"}))
    assert (back.added, back.removed) == ((bad,), ())  # the spare stays too, as it may have been reviewed
    assert build(tmp_path, recipe=recipe, reselect=True).rejected == (spare,)


def test_filling_a_place_does_not_move_a_corrected_sample(demo, tmp_path):
    pair, other = demo_rows(demo, "W1", "W1")
    del pair["sub_track"]
    other |= {"id": "other", "source_id": "other"}
    quota = {name: 0 for name in TRACKS if not name.startswith(("W1", "W2"))}
    lines = [f"{name} = {count}" for name, count in (quota | {"W1_same_class_pair": 1}).items()]
    (recipe := tmp_path / "recipe.toml").write_text("\n".join(["[quota]", *lines]))
    build(tmp_path, [pair, other], recipe=recipe)
    rederive(tmp_path, id=W1, window=(20, 40))
    export = decide(tmp_path, {"id": "other", "action": "reject"})
    assert build(tmp_path, recipe=recipe, decisions=export).unapplied == ()
    assert (sample(tmp_path, W1).sub_track, sample(tmp_path, W1).anchor_frame) == ("W2_spatial_reference", 20)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--id", "synthetic_w1"], "did you mean 'synthetic_W1'"),
        (["--window", "1:9"], "needs the id"),
        (["--id", W1, "--window", "0.5:2"], "whole frames"),
        (["--id", W1, "--window", "9:9"], "at least one frame, within 0:65"),
        (["--id", W1, "--instruction", " "], "must not be blank"),
        (["--decisions", "none.json"], "No such file"),
    ],
)
def test_unusable_arguments_change_nothing(small, cli, arguments, message):
    before = tree(small / "bench")
    status, _, err = cli("rederive", small / "bench", "--workers", 1, *arguments)
    assert status == 2 and message in err and tree(small / "bench") == before


def test_a_bench_is_never_emptied(small):
    with pytest.raises(reasonav.InputError, match="reject every sample"):
        rederive(small, decisions=decide(small, *({"id": name, "action": "reject"} for name in (W1, T1, C4))))
    with pytest.raises(reasonav.InputError, match="has no raw"):
        reasonav.rederive(small)


def test_validation_sees_a_correction_that_was_not_applied(small):
    wording = {"window": None, "instruction": "Other words.", "built_instruction": None}
    edit_json(small / f"bench/raw/{W1}/origin.json", correction=wording)
    shutil.copy(decide(small, {"id": W1, "action": "correct"}), small / "bench/decisions.json")
    assert sorted(finding.rule for finding in reasonav.validate(small / "bench")) == ["origin", "schema"]


def test_the_old_words_are_those_after_instead_of(demo, tmp_path):
    """Both quoted words are said in the clip, and the first is the new one."""
    (row,) = demo_rows(demo, "T1")
    new, old = (word["word"] for word in row["words"][1:3])
    build(tmp_path, [row | {"instruction": f'Make her say "{new}" instead of "{old}".'}])
    assert (sample(tmp_path, T1).speech.original, sample(tmp_path, T1).speech.replacement) == (old, new)
