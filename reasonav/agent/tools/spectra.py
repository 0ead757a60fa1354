"""Sound as power over time and frequency, and parts of it taken by a mask."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter
from scipy.signal import ShortTimeFFT, get_window

from reasonav.agent.clip import Span
from reasonav.media.audio import Samples, decibels
from reasonav.media.native import fitted
from reasonav.media.timeline import runs

Grid = NDArray[np.floating]
Flags = NDArray[np.bool_]


class Spectrum:
    """32 ms windows, 8 ms apart. A mask is (frequencies, times), and serves every channel."""

    def __init__(self, samples: Samples, rate: int) -> None:
        hop = round(0.008 * rate)
        self._transform = ShortTimeFFT(get_window("hann", 4 * hop), hop, rate)
        self._length = len(samples)
        self.values = self._transform.stft(fitted(samples, max(len(samples), 4 * hop)).T).astype(np.complex64)
        self.times = self._transform.t(max(len(samples), 4 * hop))
        self.power: Grid = np.square(np.abs(self.values)).mean(axis=0) + 1e-14
        self.smooth: Grid = np.maximum(uniform_filter(self.power.astype(float), (3, 3)), 1e-14)
        self._seconds = len(samples) / rate

    def sound(self, values: NDArray[np.complexfloating]) -> Samples:
        return fitted(self._transform.istft(values).T.astype(np.float32), self._length)

    def part(self, mask: Grid) -> Samples:
        return self.sound(self.values * mask)

    def within(self, spans: Iterable[Span]) -> Flags:
        inside = np.zeros(len(self.times), bool)
        times = np.clip(self.times, 0, self._seconds)
        for span in spans:
            inside |= (times >= span.start) & (times <= span.end)
        return inside

    def spans(self, flags: Flags) -> list[Span]:
        """The flagged stretches. A gap of up to 80 ms does not end one."""
        found = (Span(*map(float, self.times[run.frames][[0, -1]])) for run in runs(flags, 10))
        return [span & Span(0, self._seconds) for span in found]

    def background(self, busy: Flags | None = None) -> Grid:
        """The usual power of each frequency, as a column: outside `busy`, else in the quietest fifth."""
        if busy is not None and np.count_nonzero(~busy) >= 12:
            return np.median(self.smooth[:, ~busy], axis=1, keepdims=True) * 1.2
        level = self.power.sum(axis=0)
        return self.power[:, level <= np.percentile(level, 20)].mean(axis=1, keepdims=True)

    def above(self, background: Grid) -> Grid:
        """The mask of what stands over the background: what it leaves is nowhere louder than that."""
        return 1 - np.sqrt(np.minimum(background / np.maximum(self.smooth, self.power / 2), 1))


def level(samples: Samples) -> float:
    """In dB relative to full scale."""
    return float(decibels(np.square(samples, dtype=np.float64).mean())) if samples.size else -100.0


def amplified(samples: Samples, db: float) -> Samples:
    return samples * np.float32(10 ** (db / 20))


def during(samples: Samples, spans: Iterable[Span], rate: int) -> Samples:
    return np.concatenate([samples[:0], *(samples[span.at(rate)] for span in spans)])


def gate(span: Span, length: int, rate: int) -> Samples:
    """(n, 1): one within the span and zero outside, with 5 ms ramps inside it against clicks."""
    inside = span.at(rate)
    out = np.zeros((length, 1), np.float32)
    places = np.arange(length)[inside]
    rise = places - inside.start if inside.start > 0 else np.inf
    fall = inside.stop - 1 - places if inside.stop < length else np.inf
    out[inside, 0] = np.minimum(np.minimum(rise, fall) / (0.005 * rate), 1)
    return out


def gates(spans: Iterable[Span], length: int, rate: int) -> Samples:
    return np.max([gate(span, length, rate) for span in spans], axis=0)


def placed(part: Samples, start: float, like: Samples, rate: int) -> Samples:
    """`part`, of one channel or of as many, from `start` in a silence of the shape of `like`."""
    out = np.zeros_like(like)
    first = round(start * rate)
    part = part[: max(len(out) - first, 0)]
    out[first : first + len(part)] = part
    return out


def sounding(samples: Samples, rate: int, depth_db: float = 35) -> Samples:
    """Without the silence before and after."""
    loud = np.abs(samples).max(axis=1, initial=0)
    heard = np.flatnonzero(loud > loud.max(initial=0) * 10 ** (-depth_db / 20))
    return samples[max(heard[0] - rate // 200, 0) : heard[-1] + 1] if heard.size else samples[:0]
