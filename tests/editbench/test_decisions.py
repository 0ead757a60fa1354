"""Acceptances, targets, struck instances, merging, dry runs, and rejections that are taken back."""

import json
import re
import shutil
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.editbench.annotation import read_annotation
from reasonav.editbench.reviewing.decisions import Decision, merge
from reasonav.editbench.reviewing.log import fold
from reasonav.editbench.tracks.naming import names
from reasonav.media.images import read_image
from tests.support.paths import demo_rows, tree, write_lines

W1, W2, H1, H3, C3 = (f"synthetic_{code}" for code in ("W1", "W2", "H1", "H3", "C3"))


@pytest.fixture
def decide(bench, tmp_path):
    """Applies each list of decisions as a file of its own."""

    def run(*files, **options):
        paths = [write_lines(tmp_path / f"{n}.json", [{"decisions": file}]) for n, file in enumerate(files)]
        return reasonav.rederive(bench, decisions=paths, workers=0, **options)

    return run


def sample(bench, name):
    return read_annotation(bench / f"annotations/{name}.json")


def box(annotation, is_target):
    instance = next(instance for instance in annotation.instances if instance.is_target == is_target)
    return {"frame": annotation.anchor_frame, "bbox": instance.bbox}


def product(bench):
    """Without the log, which keeps what was taken back."""
    return {path: sha256 for path, sha256 in tree(bench).items() if not path.startswith((".", "decisions"))}


def reasons(done):
    return {why.id: f"{why.code}: {why.reason}" for why in done.unapplied}


def test_the_card_counts_what_was_reviewed_and_is_still_so(bench, decide, tmp_path):
    def card():
        reasonav.shard(bench, tmp_path / "release")
        return (tmp_path / "release/README.md").read_text(encoding="utf-8")

    assert "Reviewed: 0 of 26." in card()
    accepted = [{"id": name, "action": "accept"} for name in (W1, W2, H1, "nobody")]
    done = decide(
        [{"id": H1, "action": "correct", "instruction": "Hum."}, *accepted, {"id": C3, "action": "reject"}]
    )
    assert (done.samples, done.accepted, list(reasons(done))) == (1, (W1, W2), ["nobody"])
    assert "Reviewed: 3 of 25 (2 accepted, 1 corrected). Rejected in review and left out: 1." in card()
    path = bench / "decisions.json"
    path.write_text(path.read_text().replace(sample(bench, W2).instruction, "Something else."))
    assert "Reviewed: 2 of 25" in card() and reasonav.rederive(bench, id=W2, workers=0).unapplied == ()


def test_a_new_target_brings_its_own_mask_and_wording_and_outlasts_a_build(demo, bench, decide):
    built = sample(bench, W1)
    other = box(built, is_target=False)
    decide([{"id": W1, "action": "correct", "target": other}])
    now, (left, top, right, bottom) = sample(bench, W1), other["bbox"]
    assert (box(now, is_target=True), now.instruction_origin) == (other, "templated")
    assert now.instruction == built.instruction.replace("left", "right") != built.instruction
    region = read_image(bench / f"reason_visual_mask/{W1}.png")
    assert region[top:bottom, left:right].sum() == region.sum() > 0
    assert reasonav.validate(bench, deep=True, workers=0) == []
    (bench / "decisions.json").unlink()
    assert reasonav.build(demo / "corpus", bench, workers=0).changed == () and sample(bench, W1) == now
    decide([{"id": W1, "action": "withdraw"}])
    assert product(bench) == product(demo / "bench")


def test_a_struck_instance_is_not_counted_or_named(demo, tmp_path):
    (row,), bench, name = demo_rows(demo, "C5"), tmp_path / "bench", "synthetic_C5"
    row |= {"sub_track": "W2_spatial_reference"}
    reasonav.build(write_lines(tmp_path / "corpus.jsonl", [row]), bench, workers=0)
    before = sample(bench, name)
    decision = {"id": name, "action": "correct", "struck": [box(before, is_target=False)]}
    reasonav.rederive(
        bench, decisions=write_lines(tmp_path / "d.json", [{"decisions": [decision]}]), workers=0
    )
    now = sample(bench, name)
    assert (len(before.instances), len(now.instances)) == (3, 2)
    assert box(now, is_target=True) == box(before, is_target=True)
    assert re.search("most|middle", before.instruction) and re.search("on the (left|right)", now.instruction)
    assert reasonav.validate(bench, deep=True, workers=0) == []


def test_a_target_that_no_phrase_picks_out_needs_the_reviewers_wording(bench, decide):
    decision = {"id": W1, "action": "correct", "target": box(sample(bench, W1), is_target=False)}
    with patch(
        "reasonav.editbench.tracks.seen.names", lambda s, t, r: names(s, t, () if s.chosen is not None else r)
    ):
        assert "give a wording" in reasons(decide([decision]))[W1]
        assert decide([decision | {"instruction": "Turn the one in blue into a chef."}]).changed == (W1,)
    now = sample(bench, W1)
    assert box(now, is_target=True) == decision["target"] and "relation" not in [e.name for e in now.evidence]


def test_instances_that_would_make_a_sample_untrue_are_refused(bench, decide):
    before = {name: sample(bench, name) for name in (W1, H1, H3)}
    changes = {
        W1: {"struck": [box(before[W1], is_target=False)]},
        H1: {"struck": [box(before[H1], is_target=True)]},
        H3: {"target": box(before[H3], is_target=False)},
        C3: {"target": {"frame": 999, "bbox": [0, 0, 9, 9]}},
    }
    done = decide([{"id": name, "action": "correct", **change} for name, change in changes.items()])
    assert not done.changed and reasons(done) == {
        C3: "refused: no instance has the box [0, 0, 9, 9] in frame 999",
        H1: "refused: the target is struck; choose another, or reject the sample",
        H3: "refused: no instance is the target in H3_offscreen_source",
        W1: "refused: with these instances it is no W1_same_class_pair sample (needs 2 instances, not 1); "
        "if they are right, reject it",
    }


def test_a_refused_window_does_not_cost_the_wording(demo, bench, tmp_path):
    window = {"start_frame": 0, "end_frame": 999}
    decision = {"id": C3, "action": "correct", "window": window, "instruction": "Make it meow."}
    file = write_lines(tmp_path / "both.json", [{"decisions": [decision]}])
    (why,) = reasonav.build(demo / "corpus", bench, decisions=file, workers=0).unapplied
    assert "window 0:999" in why.reason and sample(bench, C3).instruction == "Make it meow."
    with pytest.raises(reasonav.InputError, match=r"window 0:999.*the wording was applied"):
        reasonav.rederive(bench, id=W1, window=(0, 999), instruction="Wave.", workers=0)


def test_a_dry_run_writes_nothing_and_foretells_the_real_one(bench, decide, tmp_path, cli):
    decisions = [
        {"id": W1, "action": "correct", "window": {"start_frame": 20, "end_frame": 40}},
        {"id": W2, "action": "correct", "window": {"start_frame": 20, "end_frame": 400}},
        {"id": H1, "action": "accept"},
        {"id": C3, "action": "reject"},
    ]
    before, foretold = tree(bench), decide(decisions, dry_run=True)
    out = cli("rederive", bench, "--decisions", tmp_path / "0.json", "--dry-run")[1]
    assert "window: 0:65 → 20:40" in out and "would be removed" in out and tree(bench) == before
    assert foretold == decide(decisions) and foretold.changed == (W1,)


def test_two_peoples_files_merge_and_a_conflict_applies_neither(bench, decide):
    ours = [
        {"id": W1, "action": "reject", "reviewer": "a"},
        {"id": H1, "action": "reject"},
        {"id": W2, "action": "accept"},
    ]
    theirs = [{"id": W1, "action": "accept", "reviewer": "b"}, {"id": H1, "action": "reject", "note": "dark"}]
    done = decide(ours, theirs)
    assert (done.removed, done.accepted) == ((H1,), (W2,))
    assert list(reasons(done)) == [W1] and "reject by a, accept by b" in reasons(done)[W1]


DECISIONS = st.builds(
    Decision,
    id=st.sampled_from("abc"),
    action=st.sampled_from(["accept", "reject", "withdraw"]),
    time=st.sampled_from([None, "1", "2"]),
)


@given(st.lists(st.lists(DECISIONS, max_size=4), max_size=3))
def test_merging_loses_no_sample_and_does_not_depend_on_the_order_of_the_files(files):
    (agreed, conflicts), (backwards, others) = merge(files), merge(files[::-1])
    assert conflicts.keys() == others.keys() and conflicts.keys().isdisjoint(d.id for d in agreed)
    assert {d.id: d.action for d in agreed} == {d.id: d.action for d in backwards}
    assert {d.id for d in agreed} | conflicts.keys() == {d.id for file in files for d in file}


def test_a_decision_from_the_page_is_applied_only_once(demo, bench, decide):
    made = [{"id": W1, "action": "correct", "instruction": "Wave.", "time": "1"}]
    assert decide(made).changed == decide([{"id": W1, "action": "withdraw"}]).changed == (W1,)
    assert decide(made).changed == () and sample(bench, W1) == sample(demo / "bench", W1)


def test_an_old_export_undoes_nothing(demo, bench, decide):
    window = {"start_frame": 0, "end_frame": 999}
    in_part = [{"id": W1, "action": "correct", "instruction": "Wave.", "window": window, "time": "1"}]
    assert decide(in_part).changed == decide([{"id": W1, "action": "withdraw"}]).changed == (W1,)
    assert decide(in_part).changed == () and sample(bench, W1) == sample(demo / "bench", W1)
    first, second = (
        [{"id": W2, "action": a, "reviewer": "a", "time": t}] for a, t in (("reject", "1"), ("accept", "2"))
    )
    assert decide(first, second).accepted == (W2,) and "a later decision" in reasons(decide(first))[W2]


def test_a_refused_strike_costs_only_itself(bench, decide):
    change = {"window": {"start_frame": 20, "end_frame": 40}, "instruction": "Wave."}
    done = decide([{"id": W1, "action": "correct", "struck": [box(sample(bench, W1), False)], **change}])
    now = sample(bench, W1)
    assert (now.anchor_frame, now.instruction, len(now.instances), len(done.unapplied)) == (20, "Wave.", 2, 1)


def test_a_rejection_is_taken_back_without_the_corpus(demo, bench, decide):
    decide([{"id": W1, "action": "correct", "instruction": "Wave."}, {"id": C3, "action": "reject"}])
    decide([{"id": W1, "action": "reject"}])
    done = decide([{"id": name, "action": "withdraw"} for name in (W1, C3)])
    assert done.changes == dict.fromkeys((C3, W1), ("it is restored",))
    assert product(bench) == product(demo / "bench") and not tree(bench / ".reasonav/rejected")


def test_a_rejection_stands_while_another_sample_has_its_source(demo, tmp_path):
    first, second = (row | {"source_id": "one"} for row in demo_rows(demo, "W1", "C3"))
    corpus, bench = write_lines(tmp_path / "corpus.jsonl", [first, second]), tmp_path / "bench"
    (chosen,) = reasonav.build(corpus, bench, workers=0).added

    def file(*decisions):
        rows = [{"id": name, "action": action} for name, action in decisions]
        return write_lines(tmp_path / "decided.json", [{"decisions": rows}])

    (spare,) = reasonav.build(corpus, bench, decisions=file((chosen, "reject")), workers=0).added
    for done in (
        reasonav.rederive(bench, decisions=file((chosen, "withdraw")), workers=0),
        reasonav.build(corpus, bench, decisions=file((chosen, "withdraw")), workers=0),
    ):
        assert f"its source is now in sample {spare!r}" in reasons(done)[chosen]
    swapped = reasonav.build(
        corpus, bench, decisions=file((chosen, "withdraw"), (spare, "reject")), workers=0
    )
    assert swapped.added == (chosen,) and reasonav.validate(bench) == []


def test_a_bench_without_raw_takes_all_but_corrections(bench, decide):
    shutil.rmtree(bench / "raw")
    done = decide(
        [
            {"id": W1, "action": "accept"},
            {"id": W2, "action": "reject"},
            {"id": H1, "action": "correct", "instruction": "Hum."},
        ]
    )
    assert (done.accepted, done.removed) == ((W1,), (W2,)) and "no raw/" in reasons(done)[H1]
    assert json.loads((bench / "decisions.json").read_text())["format_version"] == 3


def test_a_wording_that_names_the_old_target_is_refused(bench, decide):
    before = sample(bench, W1)
    decision = {"id": W1, "action": "correct", "target": box(before, is_target=False)}
    done = decide([decision | {"instruction": f"{before.instruction} Keep the rest."}])
    assert [why.code for why in done.unapplied] == ["refused"] and sample(bench, W1) == before


def test_an_own_wording_must_be_given_again_with_a_new_target(demo, tmp_path):
    (row,) = demo_rows(demo, "W1")
    corpus = write_lines(tmp_path / "corpus.jsonl", [row | {"instruction": "Make the taller one blue."}])
    reasonav.build(corpus, bench := tmp_path / "own", workers=0)
    other = box(sample(bench, W1), is_target=False)
    is_left = other["bbox"][0] < box(sample(bench, W1), is_target=True)["bbox"][0]

    def changed(**wording):
        decisions = [{"id": W1, "action": "correct", "target": other, **wording}]
        file = write_lines(tmp_path / "d.json", [{"decisions": decisions}])
        return reasonav.rederive(bench, decisions=file, workers=0).changed

    assert not changed()
    assert not changed(instruction=f"Remove the person on the {'right' if is_left else 'left'}.")
    assert changed(instruction="Make the taller one blue.") == (W1,)


def test_a_window_may_not_leave_the_quoted_word(bench, decide):
    before = sample(bench, "synthetic_T1")
    window = {"start_frame": before.edit_window.end_frame, "end_frame": before.num_frames}
    done = decide([{"id": before.id, "action": "correct", "window": window}])
    assert "is said outside" in reasons(done)[before.id] and sample(bench, before.id) == before


def test_two_rejections_of_one_sample_keep_both_names_and_notes(bench, decide):
    files = [
        [{"id": W1, "action": "reject", "reviewer": name, "note": note}]
        for name, note in (("first", "blurred"), ("second", "too dark"))
    ]
    for _ in range(2):
        decide(*files)
        log = json.loads((bench / "decisions.json").read_text())["decisions"]
        assert [(d["reviewer"], d["note"]) for d in log] == [("first", "blurred"), ("second", "too dark")]
        assert "rejected in review: blurred; too dark" in (bench / "build_report.json").read_text()


def test_the_log_only_grows_and_giving_it_again_adds_nothing(bench, decide):
    def log():
        return json.loads((bench / "decisions.json").read_text())["decisions"]

    steps = [{"action": "accept"}, {"action": "correct", "instruction": "Wave."}, {"action": "reject"}]
    before = []
    for number, step in enumerate([*steps, {"action": "withdraw"}, steps[0], steps[2]]):
        decide([{"id": W1, "reviewer": "first", "time": str(number), **step}])
        assert log()[:-1] == before and log()[-1]["action"] == step["action"]
        before = log()
    assert reasonav.rederive(bench, decisions=bench / "decisions.json", workers=0).unapplied == ()
    assert log() == before


@given(st.lists(DECISIONS, max_size=6), st.lists(DECISIONS, max_size=6))
def test_what_a_log_comes_to_stands_for_all_of_it(earlier, later):
    assert fold([*earlier, *later]) == fold([*fold(earlier).values(), *later])


def test_what_comes_before_a_refused_correction_stands(demo, bench, decide):
    def window(end):
        return {"id": W1, "action": "correct", "window": {"start_frame": 20, "end_frame": end}}

    decide([{"id": W1, "action": "reject"}])
    assert list(reasons(decide([{"id": W1, "action": "withdraw"}, window(400)]))) == [W1]
    assert reasonav.build(demo / "corpus", bench, workers=0).removed == ()
    decide([window(40), window(400)])
    assert sample(bench, W1).edit_window.bounds == (20, 40)


def test_a_reviewers_earlier_wording_does_not_pass_to_a_new_target(bench, decide):
    decide([{"id": W1, "action": "correct", "instruction": "Make the one in red wave."}])
    done = decide([{"id": W1, "action": "correct", "target": box(sample(bench, W1), is_target=False)}])
    assert not done.changed and "old target" in reasons(done)[W1]


def test_a_rejection_that_was_withdrawn_can_be_given_again(bench, decide):
    decide([{"id": W1, "action": "reject"}])
    rejection = json.loads((bench / "decisions.json").read_text())["decisions"]
    decide([{"id": W1, "action": "withdraw"}])
    assert decide(rejection).removed == (W1,)


def test_no_note_is_lost(bench, decide):
    decide(
        [{"id": W1, "action": "correct", "instruction": "Wave."}, {"id": C3, "action": "reject", "time": "2"}]
    )
    decide(
        [
            {"id": W1, "action": "accept", "note": "fine"},
            {"id": C3, "action": "reject", "note": "dark", "time": "1"},
        ]
    )
    assert {d["note"] for d in json.loads((bench / "decisions.json").read_text())["decisions"]} >= {
        "fine",
        "dark",
    }


@pytest.mark.parametrize(
    ("name", "wording", "modalities"),
    [
        (W1, "Make the left one blue.", ("video",)),
        (W1, "Replace the person on the left with a robot.", ("video", "audio")),
        (W1, "Frobnicate it.", ("video", "audio")),
        (H3, "Mute the sound and make the wall blue.", ("video", "audio")),
    ],
)
def test_a_new_wording_decides_which_streams_must_change(bench, decide, name, wording, modalities):
    decide([{"id": name, "action": "correct", "instruction": wording}])
    corrected = sample(bench, name)
    assert corrected.modalities == modalities
    assert {goal.stream for goal in corrected.goals if not goal.follows} == set(modalities)
    assert reasonav.validate(bench, workers=0) == []


def test_an_acceptance_with_a_change_is_refused(bench, decide):
    result = decide([{"id": W2, "action": "accept", "instruction": "Make it red."}])
    assert [(why.id, why.code) for why in result.unapplied] == [(W2, "refused")]
    assert not (bench / "decisions.json").exists()


@pytest.mark.parametrize(
    ("part", "change", "is_found_by_validate"),
    [
        ("proposal", {"window": {"start_frame": 0, "end_frame": 500}}, True),
        ("proposal", {"targets": [7]}, False),
        ("span", {"end_frame": 30}, True),
    ],
)
def test_a_damaged_origin_is_named_and_spoils_no_sample(bench, part, change, is_found_by_validate):
    file = bench / f"raw/{W1}/origin.json"
    origin = json.loads(file.read_text())
    origin[part] |= change
    file.write_text(json.dumps(origin))
    before = sample(bench, W1)
    with pytest.raises(reasonav.ReasonAVError, match=f"raw/{W1}/origin.json"):
        reasonav.rederive(bench, id=W1, workers=0)
    assert sample(bench, W1) == before
    assert bool(reasonav.validate(bench, workers=0)) == is_found_by_validate
