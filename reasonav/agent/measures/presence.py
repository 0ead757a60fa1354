"""Whether what a step names was in the clip and is what the tool took, by another model than the tool's."""

import cv2
import numpy as np

from reasonav.agent.checker import HEARD
from reasonav.agent.measures.reading import NO_CHECKER, Reading, at_least, moments
from reasonav.agent.measures.speech import speech_seconds, transcribe_again
from reasonav.agent.tools.call import Missed, ToolCall, ToolResult
from reasonav.agent.tools.filling import widened
from reasonav.agent.tools.finding import named_person
from reasonav.agent.tools.phrases import matches
from reasonav.agent.tools.pictures import small
from reasonav.agent.tools.speakers import holds, who_speaks
from reasonav.agent.tools.spectra import during
from reasonav.language.lexicon import PEOPLE, VOICES, is_a, is_noise
from reasonav.media.audio import Samples
from reasonav.media.video import Image
from reasonav.models.detector import FACE, Box

# The least lead over the best rival at which a thing is itself, and the least likeness of words.
_SEEN, _SAID = -0.015, 0.7


def _crop(image: Image, box: Box) -> Image:
    left, top, right, bottom = np.rint(box).astype(int)
    margin = max(right - left, bottom - top, 40) // 10
    return image[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]


def region_crops(images: list[Image], masks: list[Image]) -> list[Image]:
    """Around the largest piece of each mask, as what lies between several things is none of them."""
    return [_crop(image, _largest_piece(mask)) for image, mask in zip(images, masks, strict=True)]


def _largest_piece(mask: Image) -> Box:
    pieces = cv2.connectedComponentsWithStats(widened(mask, mask.shape, 0.01))[2]
    left, top, width, height, _ = max(pieces[1:], key=lambda piece: piece[-1], default=pieces[0])
    return left, top, left + width, top + height


def looks_like(call: ToolCall, crops: list[Image], name: str) -> Reading:
    if call.resources.checker is None:
        return NO_CHECKER
    lead = float(np.median(call.resources.checker.picture_leads(crops, name)))
    return (
        lead >= _SEEN,
        float(lead >= _SEEN),
        f"its likeness to {name!r} is {lead:+.3f} beside its likeliest rival",
    )


def object_seen(call: ToolCall, outcome: ToolResult) -> Reading:
    found = outcome.found
    step = call.step
    assert found is not None and step.target
    seen = moments(call, outcome, found)
    name = "person's face" if found.name == FACE else step.target
    passed, score, detail = looks_like(call, region_crops(seen.before, seen.masks), name)
    if passed and found.doubt:
        return None, score, found.doubt
    return passed, score, detail


def sounds_like(call: ToolCall, samples: Samples, name: str) -> Reading:
    checker = call.resources.checker
    if not (leads := checker.sound_leads([samples], name) if checker else None):
        return None, 0.0, f"no model in use knows a sound like {name!r}"
    is_so = leads[0] >= HEARD
    return is_so, float(is_so), f"the sound model puts {name!r} at {leads[0]:+.1f} beside its likeliest rival"


def source_heard(call: ToolCall, outcome: ToolResult) -> Reading:
    sound = call.clip.sound
    name = call.step.target or "voice"
    if outcome.stem:
        return True, 1.0, f"it was given as the stem {outcome.stem!r}"
    if is_a(name, PEOPLE, VOICES):
        seconds = speech_seconds(call, sound, outcome.spans)
        words = transcribe_again(call, sound)
        detail = f"Silero hears {seconds:.1f} s of speech, and Whisper {len(words)} words"
        return bool(seconds and words), float(bool(seconds)), detail
    if is_noise(name):
        return True, 1.0, "it names no source, only what lies behind the main sound"
    taken = sound.bed if outcome.taken is None else outcome.taken
    return sounds_like(call, sound.for_models(during(taken, outcome.spans, sound.rate)), name)


def speaker_seen(call: ToolCall, outcome: ToolResult) -> Reading:
    """The one voice is that of the person whom the step names."""
    step = call.step
    if outcome.stem:
        return True, 1.0, f"the voice was given as the stem {outcome.stem!r}"
    index, speaking = who_speaks(call)
    if speaking.face is None:
        return None, 0.0, str(speaking.doubt)
    if step.which == "off screen":
        return False, 0.0, "a mouth in view moves with the speech"
    name = str(step.target) if is_a(step.target, PEOPLE) else "person"
    try:
        person = named_person(call, index)
    except Missed as missed:
        return None, 0.0, str(missed)
    if not holds(person.box, speaking.face):
        return (False if step.which else None), 0.0, "another person's mouth moves with the speech"
    passed, score, detail = looks_like(call, [_crop(small(call.clip.source.frames[index]), person.box)], name)
    return passed, score, f"the mouth moves with the speech, and {detail}"


def _said(call: ToolCall, phrase: str) -> Reading:
    words = transcribe_again(call, call.clip.sound)
    likeness = max((match.likeness for match in matches(words, phrase, 0)), default=0.0)
    heard = " ".join(word.word for word in words)
    return at_least(likeness, _SAID, f"another Whisper hears {heard!r}, {likeness:.2f} like {phrase!r}")


def words_said(call: ToolCall, outcome: ToolResult) -> Reading:
    return _said(call, str(call.step.old))


def event_heard(call: ToolCall, outcome: ToolResult) -> Reading:
    event = str(call.step.event)
    found = call.event
    assert found is not None
    if event.startswith('"'):
        return _said(call, event.strip('"'))
    named = call.with_step(target=event, which=None)
    heard = source_heard(named, ToolResult(spans=found.spans, stem=found.stem))
    return speaker_seen(named, ToolResult(stem=found.stem)) if heard[0] and is_a(event, PEOPLE) else heard
