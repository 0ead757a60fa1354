import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.language.goals import Goal, read_goals

READ = {
    "Replace the dog with a knight in armour.": [Goal("look", "a knight in armour", "the dog")],
    "Remove the man on the left, and keep everything else unchanged.": [
        Goal("look", old="the man on the left")
    ],
    "Change the colour of the car to red": [Goal("look", "red car", "the colour of the car")],
    "Add a balloon": [Goal("look", "a balloon", adds=True)],
    "Change the background to a beach": [Goal("look", "a beach", "the background", "background")],
    "Zoom in on the cup": [Goal("camera", "closer", scope="whole")],
    "Play it in slow motion": [Goal("timing", "slower", scope="whole")],
    "Make it louder": [Goal("level", "louder", scope="whole")],
    "Add the sound of thunder": [Goal("sound", "the sound of thunder", adds=True)],
    'Change "blue" to "green"': [Goal("words", "green", "blue")],
    'Have him say "green" instead of "blue"': [Goal("words", "green", "blue")],
    "Change her voice to a deep one": [Goal("voice")],
    "Remove the man, along with his voice": [Goal("look", old="the man"), Goal("sound", old="his voice")],
}


@pytest.mark.parametrize("instruction", READ)
def test_an_instruction_gives_what_to_look_and_listen_for(instruction):
    assert list(read_goals(instruction, None, 5)) == READ[instruction]


def test_a_stream_that_is_asked_for_but_not_named_follows_the_other():
    assert read_goals("Remove the dog", ["video", "audio"], 5) == (
        Goal("look", old="the dog"),
        Goal("sound", old="the dog"),
    )


WORDS = (
    "add remove replace change make keep mute say with to and from the sound of voice dog louder zoom style"
)
PIECES = [*WORDS.split(), *",.\"'<>2s:%\n你", "<1>", "instead of", "while"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join) | st.text(),
    st.sampled_from([["video"], ["audio"], ["video", "audio"]]),
)
def test_any_text_gives_goals_in_the_streams_that_were_asked_for(instruction, modalities):
    goals = read_goals(instruction, modalities, 5)
    assert goals and {goal.modality for goal in goals} <= set(modalities)
    assert read_goals(instruction, None, 5)
