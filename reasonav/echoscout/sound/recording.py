"""Ten-second recordings: mixing cues into one, and measuring what can be heard. Time is in 40 ms frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.files import require_file
from reasonav.echoscout.episodes import Cue, Event
from reasonav.media.audio import Samples, frame_power, read_wav
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME

FRAMES = 250
SAMPLES = FRAMES * SAMPLES_PER_FRAME
RMS = 0.025
# A frame is audible within this many decibels of the loudest. A longer pause than this ends a sound.
AUDIBLE_DB, MAX_PAUSE = 25, 10
MIN_FRAMES = 4
# At least this percentage of any recording is pause.
QUIETEST_PERCENT, _STANDS_OUT_DB = 10, 6
_FADE = np.linspace(0, 1, SAMPLE_RATE // 200, dtype=np.float32)


@dataclass(frozen=True)
class Stretch:
    """One sound: `audible` of the frames from `onset` up to `offset` can be heard."""

    onset: int
    offset: int
    audible: int


def stretches(samples: Samples, within_db: float = AUDIBLE_DB) -> list[Stretch]:
    """The separate sounds in a mono or stereo signal, in order."""
    power = _power(samples)
    if not power.any():
        return []
    audible = np.flatnonzero(power >= power.max() * 10 ** (-within_db / 10))
    runs = np.split(audible, np.flatnonzero(np.diff(audible) > MAX_PAUSE + 1) + 1)
    return [Stretch(int(run[0]), int(run[-1]) + 1, len(run)) for run in runs]


def _power(samples: Samples) -> NDArray[np.float64]:
    return np.mean([frame_power(channel) for channel in np.atleast_2d(samples.T)], axis=0)


def excerpt(cue: Cue, root: Path) -> Samples:
    """The cue's part of its sound, faded so that the cuts do not click."""
    first = cue.sound_start * SAMPLES_PER_FRAME
    part = read_wav(root / cue.sound)[0][first : first + (cue.end - cue.start) * SAMPLES_PER_FRAME]
    part[: len(_FADE)] *= _FADE
    part[-len(_FADE) :] *= _FADE[::-1]
    return part


def mix(
    cues: Sequence[Cue], signals: Sequence[Samples], noise: Samples | None = None, noise_db: float = 0
) -> Samples:
    """Each (n, channels) signal at its cue's time and level. Then each channel is normalised on its own.

    A cue's level is that of its loudest frame, and the noise's is its mean.
    """
    out = np.zeros((SAMPLES, signals[0].shape[1]), np.float32)
    if noise is not None:
        out += noise * np.float32(10 ** (noise_db / 20) / np.sqrt(_power(noise).mean()))
    for cue, signal in zip(cues, signals, strict=True):
        room = out[cue.start * SAMPLES_PER_FRAME :][: len(signal)]
        room += signal[: len(room)] * (10 ** (cue.level_db / 20) / np.sqrt(_power(signal).max()))
    return out * (RMS / channel_rms(out)).astype(np.float32)


def channel_rms(samples: Samples) -> NDArray[np.float64]:
    return np.sqrt(np.einsum("ij,ij->j", samples, samples, dtype=np.float64) / len(samples))


def heard(cues: Sequence[Cue], samples: Samples) -> tuple[Event, ...] | None:
    """The cues as they are heard in their mix; None unless each is heard as exactly one sound."""
    found = stretches(samples)
    if len(found) != len(cues):
        return None
    pairs = list(zip(cues, found, strict=True))
    if not all(cue.start <= s.onset < cue.end and s.audible >= MIN_FRAMES for cue, s in pairs):
        return None
    return tuple(Event(**(vars(cue) | vars(stretch))) for cue, stretch in pairs)


def stand_out(events: Sequence[Event], samples: Samples) -> bool:
    """Whether each event is louder than the recording's pauses. Echo and noise allow no finer check."""
    power = _power(samples)
    floor = np.percentile(power, QUIETEST_PERCENT) * 10 ** (_STANDS_OUT_DB / 10)
    return all(power[event.onset : event.offset].max(initial=0) > floor for event in events)


def read_recording(path: Path) -> Samples:
    require_file(path)
    samples, rate = read_wav(path)
    if rate != SAMPLE_RATE or samples.shape != (SAMPLES, 2):
        raise MediaError(f"{path}: is not ten seconds of stereo at {SAMPLE_RATE} Hz")
    return samples
