"""Finding where one sound lies in another."""

import numpy as np

from reasonav.media.audio import Samples, Sound
from reasonav.media.timeline import SAMPLE_RATE

_STEPS = 32


def find_lag(part: Samples, whole: Samples, reach: int, *, exact: bool = False) -> float:
    """The `lag` within `reach` samples of 0 for which `part[i]` is most like `whole[i + lag]`.

    It is a whole number, unless `exact` asks for 1/32 of a sample. Of equally good lags, as a steady
    tone has, the smallest wins.
    """
    size = 1 << (max(len(part), len(whole)) + reach).bit_length()
    cross = np.fft.rfft(whole, size).astype(np.complex128) * np.fft.rfft(part, size).conj()
    lags = np.arange(-reach, reach + 1)
    likeness = np.fft.irfft(cross, size)[lags]
    best = lags[likeness >= likeness.max() - 1e-4 * abs(likeness.max())]
    lag = float(best[np.abs(best).argmin()])
    if not exact or not cross.any():
        return lag
    turn = 2j * np.pi * np.fft.rfftfreq(size)
    cross = cross * np.exp(turn * (lag - 0.5))
    step = np.exp(turn / _STEPS)
    scores = []
    for _ in range(_STEPS + 1):
        scores.append(cross.real.sum())
        cross *= step
    return lag - 0.5 + int(np.argmax(scores)) / _STEPS


def locate(copy: Samples, source: Sound, near: float) -> float:
    """When `copy`, which was cut from `source` about `near` seconds, starts on the source's clock.

    Containers round their timestamps and codecs drop or add a packet at a cut, so only the sound
    itself says this to the sample, as subtracting a stem needs.
    """
    if np.array_equal(copy[: len(source.samples)], source.samples[: len(copy)]) and near <= source.start:
        return source.start
    reach = SAMPLE_RATE // 5
    first = max(round((near - source.start) * SAMPLE_RATE), 0)
    lag = find_lag(copy, source.samples[first : first + len(copy) + reach], reach, exact=True)
    return source.start + (first + lag) / SAMPLE_RATE
