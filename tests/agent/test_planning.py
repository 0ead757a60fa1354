"""Instructions become valid plans, or say what cannot be done."""

import csv
from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.agent.actions import ACTIONS
from reasonav.agent.measures import MEASURES, PRESENCE
from reasonav.agent.plan import ClipFacts, Step
from reasonav.agent.planning.builtin import plan_by_rules
from reasonav.agent.planning.checking import read_plan
from reasonav.agent.tools.phrases import matches
from reasonav.core.schemas import load_schema, plain
from reasonav.models.whisper import TimedWord

SURVEY = ClipFacts(5.0)
WORDINGS = {
    "Remove the woman crying": "remove_object(target='woman crying') remove_sound(target='crying') [implied]",
    "Remove whoever is speaking": (
        "remove_object(target='person', which='speaking') "
        "remove_sound(target='person', which='speaking') [implied]"
    ),
    "Get rid of the guitarist on the right": (
        "remove_object(target='guitarist', which='right') remove_sound(target='guitar') [implied]"
    ),
    "Remove the man at the piano. His sound must stay.": "remove_object(target='man at the piano')",
    "When the phone rings, mute it": "mute(timing='during', event='phone rings')",
    "Make it sepia after the last knock": (
        "grade(new='sepia', amount=1.0, occurrence=-1, timing='after', event='knock')"
    ),
    "Mute it after the fourth knock": "mute(occurrence=4, timing='after', event='knock')",
    "Remove the seventh bark": "remove_sound(target='bark', occurrence=7)",
    "Fade the music out over six seconds": "fade_sound(target='music', new='out', amount=6.0)",
    'Cut everything until he says "Go"': """cut(timing='before', event='"Go"')""",
    "Fade the picture in and the sound out": "fade_picture(new='in') fade_sound(new='out')",
    "The music is far too loud, could you bring it down?": "gain(target='music', amount=-6.0)",
    "Make the sky blue and the grass red": (
        "recolour(target='sky', new='blue') recolour(target='grass', new='red')"
    ),
    "Make the red bus green": "recolour(target='red bus', old='red', new='green')",
    "Mute the first 2 seconds": "mute(start=0.0, end=2.0)",
    "Between 0:01 and 0:03, make it louder by 4 dB": "gain(amount=4.0, start=1.0, end=3.0)",
    "Mute the first second and the last second": "mute(start=0.0, end=1.0) mute(start=4.0)",
    "Turn the volume down to 50%": "gain(amount=-6.0)",
    "Speed it up 2x and then reverse it": "speed(amount=2.0) reverse()",
    "Play the last second in slow motion": "speed(amount=0.5, start=4.0)",
    "Trim the first second": "cut(start=0.0, end=1.0)",
    "Trim the clip to the first three seconds": "trim(start=0.0, end=3.0)",
    "Cut the first second and slow down from 2 to 3 s": (
        "cut(start=0.0, end=1.0) speed(amount=0.5, start=1.0, end=2.0)"
    ),
    "Make it black and white, reduce the noise and zoom in on the dog": (
        "grade(new='black and white', amount=1.0) denoise() zoom(target='dog')"
    ),
    "Slowly zoom in 2x": "zoom(new='in', amount=2.0)",
    "Crop to 9:16": "crop(amount=0.5625)",
    "Change the color of the left cup to dark blue": "recolour(target='cup', which='left', new='dark blue')",
    "Move the cup on the left to the top right corner": (
        "move_object(target='cup', which='left', place='top right')"
    ),
    "Paint the cup green and move it left": (
        "recolour(target='cup', new='green') move_object(target='cup', place='left')"
    ),
    "Please remove the dog.": "remove_object(target='dog') remove_sound(target='dog') [implied]",
    "Remove the dog but keep its barks": "remove_object(target='dog')",
    "Remove the cup": "remove_object(target='cup')",
    "Remove the second bark": "remove_sound(target='bark', occurrence=2)",
    "Replace the barks with a rooster crowing": "replace_sound(target='barks', new='rooster crowing')",
    "Add a dog barking at 1.5 s": "add_sound(new='dog barking', start=1.5)",
    "Add a dog": "generate_video(new='Add a dog')",
    "Make the dog run faster": "generate_video(target='dog', new='Make the dog run faster')",
    "Have the woman say 'it's fine' instead of 'no'": (
        "replace_words(target='woman', old='no', new=\"it's fine\") lip_sync() [implied]"
    ),
    "Change “Stop. Mute it” to “Go”; keep the picture": "replace_words(old='Stop. Mute it', new='Go')",
    'Insert "very" before "blue", leaving the video alone': (
        "insert_words(old='blue', new='very', place='before')"
    ),
    "Mute from 500 ms to 1500 ms": "mute(start=0.5, end=1.5)",
    "Mute from the start to 00:00:02": "mute(start=0.0, end=2.0)",
    "1. Turn the speed down\n2. Turn the contrast down": (
        "grade(new='less contrast', amount=1.0) speed(amount=0.5)"
    ),
    "Increase the brightness by 50%": "grade(new='brighter', amount=2.5)",
    "Make it less warm": "grade(new='cooler', amount=1.0)",
    "Change the volume by -3 dB": "gain(amount=-3.0)",
    "Play at 2x": "speed(amount=2.0)",
    "Reverse it, and cut the first second": "cut(start=0.0, end=1.0) reverse()",
    "Zoom in by 50% and crop to 2.35:1": "zoom(amount=1.5) crop(amount=2.35)",
    "Zoom in on the left cup": "zoom(target='cup', which='left')",
    "Move the ball a little to the right": "move_object(target='ball', place='right')",
    "Crop the left half": "generate_video(new='Crop the left half')",
    "Remove the sepia": "generate_video(new='Remove the sepia')",
    "Turn the cup upside down": "generate_video(target='cup', new='Turn the cup upside down')",
    "Remove the black and white cup": "remove_object(target='black and white cup')",
    'Say "hello" at 2 s': "insert_words(new='hello', place='after', start=2.0) lip_sync() [implied]",
    "Make his voice deeper": "change_voice(new='deeper', amount=4.0)",
}


@pytest.mark.parametrize("instruction", WORDINGS)
def test_ordinary_wording(instruction):
    plan = plan_by_rules(instruction, SURVEY)
    assert (" ".join(map(str, plan.steps)), plan.cannot) == (WORDINGS[instruction], ())


@pytest.mark.parametrize(
    ("instruction", "why"),
    [
        ("I love it", "'I love it' is not understood"),
        ("Mute it, and reverse the audio only", "'reverse the audio only' is not understood"),
        ("Remove the echo", "not understood"),
        ("Upload it, then mute it", "'Upload it' is not understood"),
        ("Reverse the audio only", "not understood"),
        ("Mute from 7 to 9 s", "the clip lasts 5.00 s"),
        ("Speed it up 900x", "amount must be from"),
        ("", "asks for no change"),
        ("Mute everything except the voice", "no rule reads 'except'"),
        ("Mute it when the dog jumps", "no rule reads 'when'"),
        ("Mute from 1,5 to 2,5 seconds", "no rule reads '1,5'"),
        ("Mute the end", "no rule reads 'end'"),
        ("Remove the dog and cat", "no rule reads 'and'"),
        ("Make the left cup blue, the right one green", "no rule reads ','"),
        ("Make it sepia and keep only the voice", "name what is to go"),
        ("Remove the second cup", "say which cup"),
        ("Crop to 9:16 from 1 to 2 s", "one size throughout"),
        pytest.param(f"Zoom in by {'9' * 400}%", "is too long", id="overflow"),
        pytest.param("Mute it. " * 200, "50 edits at most", id="long"),
    ],
)
def test_what_cannot_be_done_is_named(instruction, why):
    assert why in " ".join(plan_by_rules(instruction, SURVEY).cannot)


@pytest.mark.parametrize("instruction", ["Make the car look like a radio", "Show the fish under water"])
def test_a_place_or_a_likeness_is_no_filter_on_the_sound(instruction):
    assert [step.action for step in plan_by_rules(instruction, SURVEY).steps] == ["generate_video"]


def test_a_silent_clip_implies_no_sound_step():
    assert len(plan_by_rules("Remove the dog", ClipFacts(5.0, has_sound=False)).steps) == 1


PIECES = sorted(
    {word for instruction in WORDINGS for word in instruction.split()} | {"0", "0%", "0x", "<7>", '""'}
)


@given(st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join) | st.text(max_size=30))
def test_any_text_gives_a_valid_plan(instruction):
    plan = plan_by_rules(instruction, SURVEY)
    assert (plan.steps or plan.cannot) and read_plan(plain(plan), SURVEY) == plan


def test_every_real_instruction_gets_a_plan(shared):
    with (shared / "vectors/real_instructions.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    firsts = {"speech_editing": "replace_words", "subject_removal": "remove_object"}
    for row in rows:
        plan = plan_by_rules(row["prompt"], SURVEY)
        assert not plan.cannot and firsts.get(row["task"], "generate_video") in [s.action for s in plan.steps]


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        (
            [{"id": "a", "action": "mute", "after": ["b"]}, {"id": "b", "action": "reverse", "after": ["a"]}],
            "wait for",
        ),
        ([{"id": "a", "action": "mute", "after": ["z"]}], "'z', which is no step"),
        ([{"id": "a", "action": "mute"}] * 2, "used 2 times"),
        ([{"id": "a", "action": "recolor"}], "did you mean 'recolour'"),
        ([{"id": "a", "action": "recolour", "target": "cup"}], "it needs new"),
        (
            [{"id": "a", "action": "mute", "criteria": [{"statement": "x", "measure": "object_gone"}]}],
            "no measure",
        ),
        ([], "neither does"),
    ],
)
def test_invalid_plans_are_refused(steps, fault):
    with pytest.raises(ValueError, match=fault):
        read_plan({"steps": steps}, SURVEY)


def test_steps_are_put_in_order_and_given_their_criteria():
    steps = [{"id": "b", "action": "reverse", "after": ["a"]}, {"id": "a", "action": "mute"}]
    plan = read_plan({"steps": steps}, SURVEY)
    assert [(s.id, s.criteria[0].measure) for s in plan.steps] == [("a", "silent"), ("b", "runs_backwards")]


def test_the_schema_the_actions_and_the_measures_agree():
    step = load_schema("agent_plan")["properties"]["steps"]["items"]["properties"]
    assert step["action"]["enum"] == list(ACTIONS) and set(step) == {field.name for field in fields(Step)}
    own = {name for action in ACTIONS.values() for name in action.criteria}
    assert own | set(PRESENCE) == {*MEASURES, "judged"}


def test_a_phrase_is_found_however_whisper_spells_it():
    words = [
        TimedWord("Blew", 0, 1),
        TimedWord("at", 1, 2),
        TimedWord("F2,", 2.5, 4),
        TimedWord("blue.", 4, 5),
    ]
    assert [(m.span.start, m.span.end) for m in matches(words, "two", 0.85)] == [(3, 4)]
    assert [m.span.start for m in matches(words, "blue", 0.85)] == [0, 4]
    assert matches(words, "green", 0.55) == [] == matches([TimedWord("Bimblue", 0, 9)], "blue", 0.85)
    assert matches([TimedWord("Bimblue", 0, 9)], "blue", 0.75)[0].span.start == 4
