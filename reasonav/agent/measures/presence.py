"""Whether what a step names was in the clip and is what the tool took, by another model than the tool's."""

import numpy as np

from reasonav.agent.measures.reading import NO_RECOGNISER, Reading, between, moments
from reasonav.agent.measures.speech import speech_seconds, transcribe_again
from reasonav.agent.tools.call import Missed, ToolCall, ToolResult
from reasonav.agent.tools.finding import named_person
from reasonav.agent.tools.phrases import matches
from reasonav.agent.tools.pictures import bounds, small
from reasonav.agent.tools.speakers import holds, who_speaks
from reasonav.agent.tools.spectra import during
from reasonav.language.lexicon import PEOPLE, VOICES, is_a, is_noise
from reasonav.media.audio import Samples
from reasonav.media.video import Image
from reasonav.models.detector import Box

# The leads over the best rival below which a thing is something else, and from which it is itself.
SEEN, HEARD = (-0.03, 0.0), (-0.1, 0.0)
_SAID = (0.55, 0.8)


def _crop(image: Image, box: Box) -> Image:
    left, top, right, bottom = np.rint(box).astype(int)
    margin = max(right - left, bottom - top, 40) // 10
    return image[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]


def region_crops(images: list[Image], masks: list[Image]) -> list[Image]:
    return [_crop(image, tuple(bounds(mask))) for image, mask in zip(images, masks, strict=True)]


def _looks_like(call: ToolCall, crops: list[Image], name: str) -> Reading:
    if call.resources.recogniser is None:
        return NO_RECOGNISER
    lead = float(np.median(call.resources.recogniser.picture_leads(crops, name)))
    return between(lead, *SEEN, f"SigLIP's likeness to {name!r} is {lead:+.3f} beside its likeliest rival")


def object_seen(call: ToolCall, outcome: ToolResult) -> Reading:
    found, step = outcome.found, call.step
    assert found is not None and step.target
    seen = moments(call, outcome, found)
    passed, score, detail = _looks_like(call, region_crops(seen.before, seen.masks), step.target)
    if passed and found.doubt:
        return None, score, found.doubt
    return passed, score, detail


def sounds_like(call: ToolCall, samples: Samples, name: str, hint: str = "") -> Reading:
    lead = call.resources.recogniser.sound_lead(samples, name) if call.resources.recogniser else None
    if lead is None:
        return None, 0.0, f"no model that knows sounds by name could be loaded{hint}"
    return between(lead, *HEARD, f"CLAP's likeness to {name!r} is {lead:+.3f} beside its likeliest rival")


def source_heard(call: ToolCall, outcome: ToolResult) -> Reading:
    sound, name = call.clip.sound, call.step.target or "voice"
    if outcome.stem:
        return True, 1.0, f"it was given as the stem {outcome.stem!r}"
    if is_a(name, PEOPLE, VOICES):
        seconds = speech_seconds(call, sound, outcome.spans)
        words = transcribe_again(call, sound)
        detail = f"Silero hears {seconds:.1f} s of speech, and Whisper {len(words)} words"
        return (True if seconds and words else None), float(bool(seconds)), detail
    if is_noise(name):
        return True, 1.0, "it names no source, only what lies behind the main sound"
    heard = sound.for_models(during(sound.bed, outcome.spans, sound.rate))
    return sounds_like(call, heard, name, hint="; a stem (--stem) would tell")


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
    passed, score, detail = _looks_like(
        call, [_crop(small(call.clip.source.frames[index]), person.box)], name
    )
    return passed, score, f"the mouth moves with the speech, and {detail}"


def _said(call: ToolCall, phrase: str) -> Reading:
    words = transcribe_again(call, call.clip.sound)
    likeness = max((match.likeness for match in matches(words, phrase, 0)), default=0.0)
    heard = " ".join(word.word for word in words)
    return between(likeness, *_SAID, f"another Whisper hears {heard!r}, {likeness:.2f} like {phrase!r}")


def words_said(call: ToolCall, outcome: ToolResult) -> Reading:
    return _said(call, str(call.step.old))


def event_heard(call: ToolCall, outcome: ToolResult) -> Reading:
    event, found = str(call.step.event), call.event
    assert found is not None
    if event.startswith('"'):
        return _said(call, event.strip('"'))
    named = call.with_step(target=event, which=None)
    heard = source_heard(named, ToolResult(spans=found.spans, stem=found.stem))
    return speaker_seen(named, ToolResult(stem=found.stem)) if heard[0] and is_a(event, PEOPLE) else heard
