"""When there is speech, and whose it is."""

import numpy as np

from reasonav.agent.checker import Speaking
from reasonav.agent.clip import Soundtrack, Span
from reasonav.agent.tools.call import ToolCall
from reasonav.agent.tools.pictures import small
from reasonav.media.timeline import FPS, SAMPLE_RATE
from reasonav.models.detector import Box, box_area, common_area

# Faces are found once, and followed for no longer than this.
_MOST_SECONDS = 10


def speech_spans(call: ToolCall, sound: Soundtrack | None = None) -> list[Span]:
    """When there is speech in `sound`; by default, in the clip before the step."""
    sound = sound or call.clip.sound
    return call.resources.perception.speech(sound.for_models(sound.bed))


def who_speaks(call: ToolCall) -> tuple[int, Speaking]:
    """The index of a picture of the source, and the speaker's face in it at the small size."""
    picture = call.clip.source
    sound = call.clip.sound
    spoken = speech_spans(call)
    if call.resources.checker is None:
        return 0, Speaking(doubt="the given perception recognises nobody")
    if picture.length != call.clip.picture.length:
        return 0, Speaking(doubt="an earlier step has changed the clip's time")
    start = max(spoken[0].start - 1, 0) if spoken else 0
    span = Span(start, min(start + _MOST_SECONDS, call.clip.seconds))
    indices = [picture.index(time) for time in np.arange(span.start, span.end, 1 / FPS)]
    voice = sound.for_models(sound.bed)[span.at(SAMPLE_RATE)]
    return indices[0], call.resources.checker.speaker(
        [small(picture.frames[index]) for index in indices], voice
    )


def holds(person: Box, face: Box) -> bool:
    return common_area(person, face) > 0.7 * box_area(face)
