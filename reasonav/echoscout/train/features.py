"""What the audio encoder is given: each ear's log-mel, and the phase between the ears."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from reasonav.media.audio import Samples
from reasonav.media.spectra import short_time_spectra
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME

Features = NDArray[np.float16]

BANDS = 64
FRAMES_PER_STEP = 2
_WINDOW, _HOP = 512, 320
_STEP = FRAMES_PER_STEP * SAMPLES_PER_FRAME
# Above the rounding noise of 16 bits, so that what is silent has no phase.
_FLOOR = 1e-6
_TAPER = np.hanning(_WINDOW).astype(np.float32)
# 12 ms windows, 5 ms apart: short enough to part a sound's onset from its first echo.
_BRIEF_TAPER, _BRIEF_HOP = np.pad(np.hanning(192), 32).astype(np.float32), 80


@cache
def _mel_filters(window: int) -> NDArray[np.float32]:
    mels = np.log1p(np.fft.rfftfreq(window, 1 / SAMPLE_RATE) / 700)
    centres, spacing = np.linspace(0, mels[-1], BANDS + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / spacing).astype(np.float32)


def _bands(samples: Samples, taper: NDArray[np.float32], hop: int) -> NDArray[np.float32]:
    """(4, windows, bands): each ear's power, and the real and imaginary parts of their cross-spectrum."""
    margin = (len(taper) - hop) // 2
    padded = np.pad(samples[: len(samples) // _STEP * _STEP].T, ((0, 0), (margin, margin)))
    left, right = short_time_spectra(padded, taper, hop)
    cross = left * right.conj()
    return np.stack([np.abs(left) ** 2, np.abs(right) ** 2, cross.real, cross.imag]) @ _mel_filters(
        len(taper)
    )


def binaural_features(samples: Samples) -> Features:
    """(n, 2) samples at 16 kHz as (steps of 80 ms, 4, bands): left, right, cosine and sine.

    Levels are in bels above the floor. The cosine and sine shrink where the ears are not coherent.
    """
    bands = _bands(samples, _TAPER, _HOP).reshape(4, -1, _STEP // _HOP, BANDS).mean(axis=2)
    power = bands[:2] + _FLOOR
    planes = np.concatenate([np.log10(power / _FLOOR), bands[2:] / np.sqrt(power.prod(axis=0))])
    return planes.transpose(1, 0, 2).astype(np.float16)


def onset_bands(samples: Samples) -> NDArray[np.float32]:
    """(4, steps, bands) as `_bands`, of only what is louder than the last 30 ms, and so comes directly."""
    bands = _bands(samples, _BRIEF_TAPER, _BRIEF_HOP)
    power = bands[0] + bands[1] + _FLOOR
    recent = lfilter([0, 0, 0.2], [1, -0.8], power, axis=0).astype(np.float32)
    onsets = bands * np.maximum(1 - 2 * recent / power, 0) ** 2
    return onsets.reshape(4, -1, _STEP // _BRIEF_HOP, BANDS).sum(axis=2)
