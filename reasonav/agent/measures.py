"""The measurements that decide a criterion. Each looks at the result, not at what the tool meant to do."""

from collections.abc import Callable

import cv2
import numpy as np

from reasonav.agent.clip import Picture, Soundtrack
from reasonav.agent.tools.call import Call, Outcome
from reasonav.agent.tools.finding import bounds, small
from reasonav.agent.tools.objects import lab
from reasonav.agent.tools.phrases import matches
from reasonav.agent.tools.sources import speech_spans
from reasonav.agent.tools.spectra import during, level, pitch
from reasonav.language.lexicon import HUMMERS, HUMS, is_a
from reasonav.media.audio import Samples, decibels
from reasonav.media.video import Image

# Whether the criterion holds, how nearly in 0..1, and the figures in words.
Reading = tuple[bool, float, str]


def _at_least(value: float, least: float, words: str) -> Reading:
    return bool(value >= least), float(np.clip(value / least, 0, 1)), f"{words} (wanted {least:g} or more)"


def _at_most(value: float, most: float, words: str) -> Reading:
    return bool(value <= most), float(most / max(value, most)), f"{words} (wanted {most:g} or less)"


def _picture(outcome: Outcome) -> Picture:
    assert outcome.picture is not None
    return outcome.picture


def _sound(outcome: Outcome) -> Soundtrack:
    assert outcome.sound is not None
    return outcome.sound


def _looks(call: Call, outcome: Outcome, count: int = 4) -> list[tuple[Image, Image, Image]]:
    """Small pictures before and after, and the step's region, at moments when it has one."""
    before, track = call.clip.picture, outcome.track
    shown = [i for i in range(before.length)[call.span.at(before.rate)] if not track or track.masks[i].any()]
    looks = []
    for index in sorted(
        {shown[(2 * part + 1) * len(shown) // (2 * count)] for part in range(count) if shown}
    ):
        old, new = small(before.frames[index]), small(_picture(outcome).frames[index])
        looks.append((old, new, track.masks[index] if track else np.full(old.shape[:2], 255, np.uint8)))
    return looks


def object_gone(call: Call, outcome: Outcome) -> Reading:
    """The detector sees none where it was, and no more of its kind elsewhere than there were others."""
    assert outcome.track is not None
    looks, left = _looks(call, outcome), 0
    for _, new, mask in looks:
        seen = [
            d for d in call.kit.senses.detect(new, str(call.step.target)) if d.score > outcome.track.score / 2
        ]
        x0, y0, x1, y1 = bounds(mask)
        there = any(x0 < (d.box[0] + d.box[2]) / 2 < x1 and y0 < (d.box[1] + d.box[3]) / 2 < y1 for d in seen)
        left += there or len(seen) > outcome.track.others
    return not left, 1 - left / len(looks), f"the detector still sees it in {left} of {len(looks)} pictures"


def picture_changed(call: Call, outcome: Outcome) -> Reading:
    looks = _looks(call, outcome)
    if any(old.shape != new.shape for old, new, _ in looks):
        return True, 1.0, "the picture has another shape"
    shares = [np.mean(cv2.absdiff(old, new).max(axis=2)[mask > 0] > 8) for old, new, mask in looks]
    share, what = float(np.mean(shares or [0])), "region" if outcome.track else "picture"
    return _at_least(share, 0.5 if outcome.track else 0.01, f"{share:.2f} of the {what} changed")


def colour_reached(call: Call, outcome: Outcome) -> Reading:
    means = [
        cv2.mean(cv2.cvtColor(new, cv2.COLOR_RGB2LAB), mask)[:3] for _, new, mask in _looks(call, outcome)
    ]
    distance = float(np.linalg.norm(np.mean(means, axis=0) - lab(str(call.step.new))))
    return _at_most(distance, 30, f"its mean colour is {distance:.0f} from {call.step.new} in Lab")


def shape_right(call: Call, outcome: Outcome) -> Reading:
    (height, width), old = _picture(outcome).frames.shape[1:3], call.clip.picture.frames.shape[1:3]
    right = abs(width / height / call.step.amount - 1) < 0.03 if call.step.amount else (height, width) != old
    return right, float(right), f"the picture is {width}x{height}"


def length_right(call: Call, outcome: Outcome) -> Reading:
    picture, sound, wanted = _picture(outcome), _sound(outcome), outcome.expected["seconds"]
    lengths = float(picture.length / picture.rate), len(sound.bed) / sound.rate
    frames = max(abs(length - wanted) for length in lengths) * float(picture.rate)
    allowed = 1 + 1 / min(call.step.amount or 1, 1)
    return _at_most(frames, allowed, f"it lasts {lengths[0]:.2f} s, {frames:.1f} frames from {wanted:.2f} s")


def runs_backwards(call: Call, outcome: Outcome) -> Reading:
    inside = call.span.at(call.clip.picture.rate)
    old, new = call.clip.picture.frames[inside], _picture(outcome).frames[inside]
    swapped = np.array_equal(old[0], new[-1]) and np.array_equal(old[-1], new[0])
    return (
        swapped,
        float(swapped),
        f"the first and last pictures have {'' if swapped else 'not '}changed places",
    )


def _levels(call: Call, outcome: Outcome) -> tuple[Samples, Samples]:
    rate = call.clip.sound.rate
    return during(call.clip.sound.bed, outcome.spans, rate), during(_sound(outcome).bed, outcome.spans, rate)


def _short_levels(samples: Samples, rate: int) -> np.ndarray:
    parts = np.array_split(samples, max(round(len(samples) / rate / 0.04), 1))
    return decibels(np.array([np.square(part).mean() for part in parts]))


def level_right(call: Call, outcome: Outcome) -> Reading:
    """One source among others moves the whole by less than its own gain."""
    old, new = _levels(call, outcome)
    change, wanted = level(new) - level(old), call.step.amount or 0
    if call.step.target:
        return _at_least(change * np.sign(wanted), abs(wanted) / 10, f"the whole moved by {change:+.1f} dB")
    return _at_most(abs(change - wanted), 1, f"it moved by {change:+.1f} dB, {abs(change - wanted):.1f} off")


def silent(call: Call, outcome: Outcome) -> Reading:
    sound = _sound(outcome)
    left = float(np.median(_short_levels(during(sound.mixed, outcome.spans, sound.rate), sound.rate)))
    return _at_least(-left, 70, f"it is {-left:.0f} dB under full scale")


def noise_lower(call: Call, outcome: Outcome) -> Reading:
    old, new = (
        np.percentile(_short_levels(part, call.clip.sound.rate), 15) for part in _levels(call, outcome)
    )
    return _at_least(old - new, 10, f"the pauses fell by {old - new:.1f} dB")


def source_gone(call: Call, outcome: Outcome) -> Reading:
    if is_a(call.step.target, HUMMERS, HUMS):
        return noise_lower(call, outcome)
    old, new = _levels(call, outcome)
    sound, drop = call.clip.sound, level(old) - level(new)
    # It cannot fall below the rest of the clip.
    over = level(old) - float(np.median(_short_levels(_sound(outcome).bed, sound.rate)))
    return _at_least(drop, round(float(np.clip(over - 6, 3, 15))), f"its moments fell by {drop:.1f} dB")


def foreground_kept(call: Call, outcome: Outcome) -> Reading:
    old, new = (_short_levels(part, call.clip.sound.rate) for part in _levels(call, outcome))
    loud = old >= np.percentile(old, 85)
    loss = float(np.mean(old[loud] - new[loud]))
    return _at_most(loss, 4, f"the loudest moments fell by {loss:.1f} dB")


def speech_kept(call: Call, outcome: Outcome) -> Reading:
    sound = _sound(outcome)
    before = sum(span.seconds for span in speech_spans(call))
    if not before:
        return True, 1.0, "there was no speech"
    share = sum(span.seconds for span in call.kit.senses.speech(sound.for_models(sound.bed))) / before
    return _at_least(share, 0.85, f"{share:.2f} as much speech is heard")


def sound_heard(call: Call, outcome: Outcome) -> Reading:
    margin = prominence(_sound(outcome), call.step.id)
    return _at_least(margin + 18, 6, f"it is {margin + 18:.0f} dB above being lost under the rest")


def prominence(sound: Soundtrack, step: str) -> float:
    """By how many dB a step's layer is louder than all the rest, while it sounds."""
    layer = sound.layers[step]
    heard = np.abs(layer).max(axis=1) > 0
    return level(layer[heard]) - max(level((sound.mixed - layer)[heard]), -60)


def voice_changed(call: Call, outcome: Outcome) -> Reading:
    assert outcome.taken is not None
    sound = call.clip.sound
    voices = outcome.taken, outcome.taken + _sound(outcome).bed - sound.bed
    old, new = (pitch(sound.for_models(voice)) for voice in voices)
    if call.step.new not in ("higher", "deeper"):
        alike = abs(float(np.corrcoef(voices[0].ravel(), voices[1].ravel())[0, 1]))
        return _at_most(alike, 0.3, f"its waveform is {alike:.2f} like the old")
    if not old or not new:
        return False, 0.0, "it has no pitch to measure"
    shift = 12 * np.log2(new / old) * (1 if call.step.new == "higher" else -1)
    return _at_least(shift, (call.step.amount or 4) / 2, f"it is {shift:.1f} semitones {call.step.new}")


def _likeness(call: Call, outcome: Outcome, phrase: str) -> tuple[float, str]:
    """How like the phrase the edited moments now sound, and all that is heard."""
    sound = _sound(outcome)
    words = call.kit.senses.words(sound.for_models(sound.mixed), call.tuning.search > 0)
    near = [w for w in words if any(s.start - 0.1 < w.end and w.start < s.end + 0.1 for s in outcome.spans)]
    likeness = max((match.likeness for match in matches(near, phrase, 0)), default=0.0)
    return (
        likeness,
        f"Whisper hears {' '.join(word.word for word in words)!r}, {likeness:.2f} like {phrase!r}",
    )


def words_heard(call: Call, outcome: Outcome) -> Reading:
    likeness, words = _likeness(call, outcome, str(call.step.new))
    return _at_least(likeness, 0.8, words)


def words_gone(call: Call, outcome: Outcome) -> Reading:
    if call.step.old is None:
        return source_gone(call, outcome)
    likeness, words = _likeness(call, outcome, call.step.old)
    return _at_most(likeness, 0.75, words)


MEASURES: dict[str, Callable[[Call, Outcome], Reading]] = {
    measure.__name__: measure
    for measure in (
        object_gone, picture_changed, colour_reached, shape_right, length_right, runs_backwards,
        level_right, silent, noise_lower, source_gone, foreground_kept, speech_kept, sound_heard,
        voice_changed, words_heard, words_gone,
    )
}  # fmt: skip
