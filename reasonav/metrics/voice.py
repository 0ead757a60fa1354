"""What a voice is like, and how far it moved in the way that was asked."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reasonav.media.audio import Samples, decibels
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.metrics.constants import VOICE
from reasonav.metrics.scales import Floats, ramp, share

_WINDOW, _HOP = 640, 160
_SHORTEST, _LONGEST = SAMPLE_RATE // 500, SAMPLE_RATE // 60


def _pitches(samples: Samples) -> tuple[Floats, float]:
    """By autocorrelation: the hertz of each voiced window, and the share of the loud ones that are voiced."""
    padded = np.pad(samples, (0, max(_WINDOW - len(samples), 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP]
    spectra = np.fft.rfft(windows - windows.mean(axis=1, keepdims=True), 2 * _WINDOW)
    echo = np.fft.irfft(np.abs(spectra) ** 2)
    lags = _SHORTEST + echo[:, _SHORTEST:_LONGEST].argmax(axis=1)
    loud = echo[:, 0] > VOICE.loud * echo[:, 0].max()
    voiced = loud & (echo[np.arange(len(echo)), lags] > VOICE.periodic * echo[:, 0])
    return SAMPLE_RATE / lags[voiced], share(voiced.sum(), loud.sum())


def pitch(samples: Samples) -> float | None:
    """The median pitch in hertz of 16 kHz mono; None where little is voiced."""
    return Voice.of(samples).pitch


@dataclass(frozen=True)
class Voice:
    """`spread` is in semitones and `level` in dB. `voiced` is the share of it that has a pitch."""

    pitch: float | None
    spread: float
    voiced: float
    level: float
    seconds: float

    @classmethod
    def of(cls, speech: Samples) -> Self:
        hertz, voiced = _pitches(speech)
        level = float(decibels(share(speech @ speech, len(speech))))
        seconds = len(speech) / SAMPLE_RATE
        if len(hertz) < 3:
            return cls(None, 0, voiced, level, seconds)
        low, high = np.percentile(12 * np.log2(hertz), (20, 80))
        return cls(float(np.median(hertz)), high - low, voiced, level, seconds)


def voice_match(before: Voice, after: Voice, way: str) -> float:
    """`way` is one of those of `language.voices`."""
    match way:
        case "louder" | "quieter":
            return float(ramp((after.level - before.level) * (1 if way == "louder" else -1), *VOICE.level_db))
        case "faster" | "slower":
            longer = np.log(max(after.seconds, 1e-3) / before.seconds)
            return float(ramp(longer if way == "slower" else -longer, *VOICE.pace))
        case "breathier":
            return float(ramp(1 - share(after.voiced, before.voiced), *VOICE.unvoiced)) * (before.voiced > 0)
    if before.pitch is None or after.pitch is None:
        return 0.0
    match way:
        case "flatter":
            return float(ramp(1 - after.spread / max(before.spread, 1e-3), *VOICE.flatter))
        case "male" | "female":
            female = float(ramp(after.pitch, *VOICE.female_hertz))
            return female if way == "female" else 1 - female
    semitones = 12 * np.log2(after.pitch / before.pitch)
    return float(ramp(semitones if way == "higher" else -semitones, *VOICE.semitones))
