"""One reader gives the goals, to the scorer and the agent alike. `benchmarks/reading.py` measures it."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from datasets import load_dataset
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.agent.actions import streams_of
from reasonav.agent.plan import ClipFacts
from reasonav.agent.planning.builtin import plan_by_rules
from reasonav.core.schemas import check, plain
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.goals import goals_of
from reasonav.language import commands
from reasonav.language.reader import read_goals
from tests.support.chat import ChatServer
from tests.support.paths import demo_rows, write_lines
from tests.support.serving import page_data

READ = {
    "Replace the man with glasses on the left with a robot": (
        "thing: the man with glasses on the left → a robot; "
        "voice: the man with glasses on the left (may follow)"
    ),
    "Replace the music stand with a robot": "thing: the music stand → a robot",
    "Replace the cup with a jar with a lid, with care": "thing: the cup → a jar with a lid, with care",
    "Remove the man": "thing: the man goes; sound: the man goes (must follow)",
    "Remove the left man": "thing: the left man goes; sound: the left man goes (may follow)",
    "Remove the man, but keep his voice": "thing: the man goes",
    "Remove the man, along with his voice": "thing: the man goes; sound: his voice goes",
    "Remove the dog. Leave sound as is.": "thing: the dog goes",
    "Remove the man and keep the music": "thing: the man goes; sound: music, the man goes (must follow)",
    "Remove the man and add music": "thing: the man goes; sound: music; sound: the man goes (must follow)",
    "Give him glasses and a beard": "look: him, glasses and a beard",
    "Mute from 3 s to 1 s": "video: “Mute from 3 s to 1 s” is not understood",
    "Could you lose the hiss?": "sound: the hiss goes",
    "Change the colour of the car to red": "colour: the car, red",
    "Change the background to a beach": "background: a beach",
    "Zoom in on the cup": "camera: the cup, closer",
    "Play it in slow motion": "time: slower; time: slower (may follow)",
    "Make it louder": "level: louder",
    'Have him say "green" instead of "blue"': "words: him, blue → green; lips: him (may follow)",
    'Change "blue" to "green", and sync the lips': "words: blue → green; lips (must follow)",
    "Turn the dog into a cat and change its sound to match": "thing: the dog → a cat; sound: the dog → a cat",
    "Upload it, then mute it": "level: silent; audio: “Upload it” is not understood",
}


@pytest.mark.parametrize("instruction", READ)
def test_an_instruction_gives_what_to_look_and_listen_for(instruction):
    assert "; ".join(map(str, reasonav.goals(instruction))) == READ[instruction]


def test_a_stream_that_is_asked_for_but_not_named_follows_the_other():
    assert list(map(str, reasonav.goals("Remove the dog", ["video", "audio"]))) == [
        "thing: the dog goes",
        "sound: the dog goes",
    ]
    assert [goal.kind for goal in reasonav.goals("Replace clink with fart", "audio")] == ["sound"]
    assert list(map(str, reasonav.goals("Make it louder", "audio"))) == ["level: louder"]


WORDS = (
    "add remove replace change make keep mute say with to and from the sound of voice dog louder zoom style"
)
PIECES = [
    *WORDS.split(),
    *",.\"'<>2s:%\n你",
    "<1>",
    "instead of",
    "while",
    "at 2 s",
    "it",
    "give",
    "put",
    "in",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join) | st.text(),
    st.sampled_from([None, ["video"], ["audio"], ["video", "audio"]]),
)
def test_any_text_gives_valid_goals_in_the_streams_that_were_asked_for(instruction, modalities):
    goals = read_goals(instruction, modalities, 5)
    assert check({"goals": plain(list(goals))}, "goals", "") == []
    assert {goal.stream for goal in goals if not goal.follows} <= set(modalities or ("video", "audio"))


@pytest.mark.parametrize("piece", ["and ", "a, ", "'a ", "with "])
def test_no_rule_is_given_a_long_text(piece, monkeypatch):
    lengths, rewritten = [], commands._rewritten
    monkeypatch.setattr(commands, "_rewritten", lambda text: lengths.append(len(text)) or rewritten(text))
    goals = reasonav.goals(f"Add a beep. Remove {piece * 5000}x")
    assert [goal.kind for goal in goals] == ["sound", "other"] and max(lengths) < 20


ACTIONS_OF = {
    "thing": "remove_object copy_object insert_image", "colour": "recolour", "place": "move_object",
    "style": "grade", "camera": "crop zoom", "time": "speed reverse trim cut", "lips": "lip_sync",
    "fade": "fade_picture fade_sound",
    "words": "replace_words delete_words insert_words silence_words bleep_words",
    "voice": "change_voice generate_voice", "level": "gain mute denoise", "effect": "filter_sound",
    "look": "blur", "background": "blur_background", "other": "add_subtitles",
    "sound": "remove_sound replace_sound add_sound denoise",
}  # fmt: skip


def agree(instruction):
    """Each goal has a step of its stream and kind, unless the agent refuses."""
    plan = plan_by_rules(instruction, ClipFacts(5))
    return plan.cannot or all(
        any(
            goal.stream in streams_of(step)
            and step.action in f"generate_video {ACTIONS_OF.get(goal.kind)}".split()
            for step in plan.steps
        )
        for goal in reasonav.goals(instruction)
        if not goal.follows
    )


def test_the_scorer_and_the_agent_agree_on_the_benchmarks_instructions():
    files = (Path(__file__).parents[2] / "benchmarks/instructions").glob("*.jsonl")
    texts = [
        json.loads(line)["instruction"] for file in files for line in file.read_text("utf-8").splitlines()
    ]
    assert len(texts) > 1000 and [text for text in texts if not agree(text)] == []


def test_they_agree_on_real_instructions(shared):
    with (shared / "vectors/real_instructions.csv").open(encoding="utf-8") as file:
        texts = {row["prompt"] for row in csv.DictReader(file)}
    for file in (*shared.glob("edits/*.jsonl"), shared / "corpus/corpus.jsonl"):
        texts |= {json.loads(line).get("instruction") for line in file.read_text("utf-8").splitlines()}
    assert [text for text in filter(None, texts) if not agree(text)] == []


def test_a_benchs_goals_are_stored_shown_and_the_same_as_its_wording(demo):
    annotations = read_annotations(demo / "bench")
    rows = {
        row["id"]: row["goals"] for row in load_dataset(str(demo / "release"), "annotations", split="test")
    }
    shown = {
        one["id"]: one["goals"]
        for one in page_data((demo / "bench/review.html").read_text("utf-8"))["samples"]
    }
    for a in annotations:
        assert a.format_version == 3 and rows[a.id] == plain(list(a.goals))
        assert shown[a.id] == list(map(str, a.goals))
        read = goals_of(replace(a, goals=None))
        for name in ("stream", "kind", "way", "start", "end", "follows", "removes", "adds"):
            assert [getattr(goal, name) for goal in read] == [getattr(goal, name) for goal in a.goals], a.id


@pytest.mark.parametrize("label", ["man with glasses", "music stand"])
def test_a_label_cannot_confuse_the_goals_and_they_follow_a_correction(demo, tmp_path, label):
    def seen():
        (a,) = read_annotations(tmp_path / "bench")
        assert goals_of(replace(a, goals=None))[0] == a.goals[0]
        return a.goals[0], a.instruction

    def correct(**changes):
        decisions = [{"decisions": [{"id": "synthetic_W1", "action": "correct", **changes}]}]
        reasonav.rederive(
            tmp_path / "bench", decisions=write_lines(tmp_path / "d.json", decisions), workers=0
        )

    rows = [demo_rows(demo, "W1")[0] | {"label": label}]
    reasonav.build(write_lines(tmp_path / "corpus.jsonl", rows), tmp_path / "bench", workers=0)
    goal, instruction = seen()
    assert goal.old.startswith(f"the {label} on the ") and f" {goal.new}," in instruction
    correct(window={"start_frame": 10, "end_frame": 50})
    assert seen()[0] == replace(goal, start=0.4, end=2.0)
    correct(instruction=f"Replace the {label} on the left with a robot.")
    assert seen()[0].new == "a robot"


HEDGEHOG = {"stream": "video", "kind": "thing", "old": "the hamster", "new": "a hedgehog"}


def test_a_corpus_may_give_goals_by_hand(demo, tmp_path):
    first, second = (row | {"instruction": "hamster out, hedgehog in"} for row in demo_rows(demo, "L2", "L3"))
    rows = [first | {"goals": json.dumps([HEDGEHOG])}, second | {"goals": [HEDGEHOG | {"way": "louder"}]}]
    report = reasonav.build(write_lines(tmp_path / "corpus.jsonl", rows), tmp_path / "bench", workers=0)
    assert "the way of a goal of thing is null" in report.rejected[0].reason
    assert str(read_annotations(tmp_path / "bench")[0].goals[0]) == "thing: the hamster → a hedgehog"
    assert reasonav.validate(tmp_path / "bench", workers=0) == []
    assert not reasonav.rederive(tmp_path / "bench", workers=0).changed


def test_what_is_not_read_is_said_and_may_be_given_or_read_by_a_model(demo, cli, tmp_path):
    clip, text = demo / "bench/videos/synthetic_L2.mp4", "hamster out, hedgehog in"

    def score(**options):
        return reasonav.score_edit(clip, clip, text, models=None, **options)

    assert cli("goals", text)[0] == 1 and "is not understood" in score().notes[0]
    by_hand = score(goals=json.dumps([HEDGEHOG]))
    assert by_hand.goals[0].new == "a hedgehog" and "is not understood" not in str(by_hand.notes)
    with ChatServer([{"goals": [HEDGEHOG | {"stream": "audio"}]}, {"goals": [HEDGEHOG]}]) as server:
        assert score(reader=server.spec()) == by_hand and text in server.asked[0].text
    (tmp_path / "goals.json").write_text(cli("goals", "Remove the man", "--json")[1])
    assert score(goals=tmp_path / "goals.json").goals == reasonav.goals("Remove the man")
    with pytest.raises(reasonav.InputError, match="kind"):
        score(goals='[{"stream": "video", "kind": "thingy"}]')
