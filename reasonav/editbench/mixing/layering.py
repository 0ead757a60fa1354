"""What to lay over one clip, how loud and when. Each way suits some sub-tracks, which still test it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reasonav.core.hashing import digest, seeded
from reasonav.editbench.evidence.scene import need
from reasonav.editbench.evidence.words import Word, window_of
from reasonav.editbench.inputs.corpus import CorpusRow, Kind
from reasonav.editbench.mixing.library import Recording
from reasonav.editbench.tracks.english import is_person
from reasonav.media.audio import Samples, decibels, frame_power, read_sound
from reasonav.media.timeline import FPS, SAMPLES_PER_FRAME, Window

# A clip is a voice's stem if all else lies this far below.
_CLEAN_DB = 20
# What is laid over it is as often the louder as the quieter, by up to this much.
_SPREAD_DB = 3
_WORD_MARGIN, _FADE = 5, 160


@dataclass(frozen=True)
class Layers:
    """The `residual` is the `recording`, as it is laid over the clip's own sound."""

    name: str
    recording: Recording
    residual: Samples
    residual_kind: Kind
    residual_label: str | None = None


def layers(
    row: CorpusRow,
    own: Samples,
    words: Sequence[Word],
    sounds: Sequence[Recording],
    voices: Sequence[Recording],
    seed: int,
) -> list[Layers]:
    """Raises `Unfit` with the reason if there are none."""

    def ordered(recordings: Sequence[Recording], purpose: str) -> list[Recording]:
        """By a hash of each, so that one more recording leaves most rows' choices as they were."""
        others = (one for one in recordings if one.credit.source_id != row.source)
        return sorted(others, key=lambda one: digest(seed, row.id, purpose, one.sha256))

    label = row.label or ""
    chance = seeded(seed, row.id, "mix")
    need(row.mask, "it has no mask")
    need(words and (row.target_kind == "voice" or is_person(label)), "it shows no speaker with words")
    need(row.target_point or not row.instances, "nobody in view was found to speak")
    speech = window_of(words) & Window(0, len(own) // SAMPLES_PER_FRAME)
    _check_clean(own, words, speech)
    found = [
        *_second_voice(own, speech, ordered(voices, "voice"), seeded(seed, row.id, "voice")),
        *_ambience(own, speech, ordered(sounds, "ambience"), seeded(seed, row.id, "ambience")),
        *_offscreen(own, speech, ordered(sounds, "offscreen"), chance),
    ]
    need(found, "no sound or voice is long enough to lay over its speech")
    return found


def _check_clean(own: Samples, words: Sequence[Word], speech: Window) -> None:
    """Judged between the words or, where they leave no pause, by the quietest moments."""
    power = frame_power(own)
    spoken = np.zeros(len(power), bool)
    for word in words:
        said = window_of([word])
        spoken[max(said.start_frame - _WORD_MARGIN, 0) : max(said.end_frame + _WORD_MARGIN, 0)] = True
    need(speech.length, "its words lie outside the clip")
    rest = power[~spoken].mean() if (~spoken).sum() >= _WORD_MARGIN else np.percentile(power, 5)
    margin = decibels(power[speech.frames].mean()) - decibels(rest)
    need(
        margin >= _CLEAN_DB,
        f"its other sound is {int(margin)} dB below the voice, and a stem needs {_CLEAN_DB}",
    )


def _part(recording: Recording, window: Window) -> Samples:
    samples = read_sound(recording.path).starting(0).cut(window)
    fade = np.minimum(np.arange(len(samples)) / _FADE, 1).astype(np.float32)
    return samples * fade * fade[::-1]


def _placed(part: Samples, frame: int, length: int) -> Samples:
    return np.pad(part, (frame * SAMPLES_PER_FRAME, length))[:length]


def _below(sound: Samples, other: Samples, window: Window, ratio: float) -> Samples:
    """`sound`, at `ratio` dB below `other` within the window."""
    own, theirs = (np.sqrt(np.mean(np.square(x[window.samples], dtype=np.float64))) for x in (sound, other))
    return (sound * (theirs / max(own, 1e-9) / 10 ** (ratio / 20))).astype(np.float32)


def _is_same(first: Samples, second: Samples) -> bool:
    """Whether a voice is the clip's own recording under another name, at any delay."""
    size = len(first) + len(second)
    fits = np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj())
    return bool(np.abs(fits).max() > 0.5 * np.linalg.norm(first) * np.linalg.norm(second))


def _second_voice(
    own: Samples, speech: Window, voices: Sequence[Recording], chance: random.Random
) -> Iterator[Layers]:
    for voice in voices:
        said = Window(voice.events[0].start_frame, voice.events[-1].end_frame)
        if said.length >= min(speech.length, 5 * FPS) / 2:
            start = max(speech.start_frame + chance.randint(-4, 4), 0)
            other = _placed(_part(voice, said), start, len(own))
            if not _is_same(own, other):
                both = speech & Window(start, start + said.length)
                residual = _below(other, own, both, chance.uniform(-_SPREAD_DB, _SPREAD_DB))
                yield Layers("voice", voice, residual, "voice")
                return


def _ambience(
    own: Samples, speech: Window, sounds: Sequence[Recording], chance: random.Random
) -> Iterator[Layers]:
    """A sound that lasts. If the clip is longer, it goes on from its start."""
    for sound in sounds:
        longest = max(sound.events, key=lambda event: event.length)
        if longest.length >= min(len(own) // SAMPLES_PER_FRAME, 4 * FPS):
            bed = _below(
                np.resize(_part(sound, longest), len(own)),
                own,
                speech,
                chance.uniform(-_SPREAD_DB, _SPREAD_DB),
            )
            yield Layers("ambience", sound, bed, "sound", sound.label)
            return


def _offscreen(
    own: Samples, speech: Window, sounds: Sequence[Recording], chance: random.Random
) -> Iterator[Layers]:
    """One brief sound during the speech. It needs a label, for the instruction to name."""
    for sound in sounds:
        if sound.label and (
            events := [e for e in sound.events if FPS // 2 <= e.length <= min(speech.length, 2 * FPS)]
        ):
            event = chance.choice(events)
            start = chance.randint(speech.start_frame, speech.end_frame - event.length)
            placed = _placed(_part(sound, event), start, len(own))
            residual = _below(
                placed, own, Window(start, start + event.length), chance.uniform(-_SPREAD_DB, _SPREAD_DB)
            )
            yield Layers("offscreen", sound, residual, "sound", sound.label)
            return
