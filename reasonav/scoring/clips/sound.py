"""Metrics of the sound alone, on 16 kHz mono samples."""

import numpy as np
import scipy

from reasonav.core.errors import ReasonAVError
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE

_WINDOW, _HOP = 1024, 512
_LONGEST_LAG = 3 * SAMPLE_RATE // _HOP


class Unmeasurable(ReasonAVError):
    """The clip lacks what the metric measures, such as a face. That is no fault, and no score."""

    code = "unmeasurable"


def is_silent(samples: Samples) -> bool:
    return bool(np.sqrt(np.mean(np.square(samples, dtype=np.float64))) < 1e-3)


def audio_similarity(source: Samples, edited: Samples) -> float:
    """(1 + r) / 2, for the best Pearson r of the magnitude spectrograms over lags of up to 3 s."""
    if is_silent(source) or is_silent(edited):
        return float(is_silent(source) and is_silent(edited))
    first, second = map(_magnitudes, (source, edited))
    reach = min(_LONGEST_LAG, min(len(first), len(second)) // 2)
    best = max(_pearson(first[max(lag, 0) :], second[max(-lag, 0) :]) for lag in range(-reach, reach + 1))
    return min((1 + best) / 2, 1.0)


def _magnitudes(samples: Samples) -> Samples:
    samples = np.pad(samples, (0, max(_WINDOW - len(samples), 0)))
    return np.ascontiguousarray(
        np.abs(scipy.signal.stft(samples, nperseg=_WINDOW, noverlap=_WINDOW - _HOP)[2]).T
    )


def _pearson(first: Samples, second: Samples) -> float:
    length = min(len(first), len(second))
    a, b = (part[:length].ravel() - part[:length].mean(dtype=np.float64) for part in (first, second))
    scale = np.linalg.norm(a) * np.linalg.norm(b)
    return float(a @ b / scale) if scale else -1.0
