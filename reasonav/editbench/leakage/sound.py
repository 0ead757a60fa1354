"""Sound fingerprints: pairs of spectral peaks, as in Wang's "An Industrial-Strength Audio Search Algorithm".

Pairs that agree on one shift in time propose a match. It is a copy only if the phases agree too, which
they do through any codec, and do not for the same words said again.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import irfft
from scipy.ndimage import maximum_filter

from reasonav.editbench.leakage.overlap import BLOCK, HOP, LEAST, Overlap
from reasonav.editbench.leakage.postings import Keys, Places
from reasonav.media.audio import Samples, read_sound
from reasonav.media.spectra import short_time_spectra
from reasonav.media.timeline import FPS, Window

RATE = 8000
TICK = 128
"""Samples from one spectrum to the next."""
COHERENT = 0.15

_FRAME = RATE // FPS
_WINDOW = 512
_BAND = slice(10, 218)  # 150 to 3400 Hz, which even a telephone keeps
_SILENT, _MASKED = 10 ** (-70 / 20), 10 ** (-60 / 20)
_FAN, _REACH = 5, 63
_UPSAMPLED = 8


def read(path: Path) -> Samples:
    return read_sound(path, RATE).samples


def blocks(samples: Samples) -> Iterator[tuple[int, Samples]]:
    """Overlapping stretches of a sound, each with its first frame's number."""
    for start in range(0, max(len(samples) // _FRAME - (BLOCK - HOP), 1), HOP):
        yield start, samples[start * _FRAME : (start + BLOCK) * _FRAME]


def _spectra(samples: Samples) -> NDArray[np.complex64]:
    """One for each tick; all zeros where there is silence, which therefore matches nothing."""
    padded = np.pad(samples, (0, _WINDOW))
    audible = sliding_window_view(padded, _WINDOW)[::TICK].std(axis=1, keepdims=True) > _SILENT
    spectra = short_time_spectra(padded, np.hanning(_WINDOW), TICK)[:, _BAND] * audible
    # Far below the loudest frequency there is only its spill, which is the same for any tone of that pitch.
    level = np.abs(spectra)
    return spectra * (level > _MASKED * level.max(axis=1, keepdims=True))


def landmarks(samples: Samples) -> tuple[Keys, Places]:
    """A key for each pair of nearby peaks, and the tick of its first."""
    level = np.abs(_spectra(samples))
    # A hum or a steady tone never stands out from its own median.
    ticks, bins = np.nonzero((level == maximum_filter(level, 13)) & (level > 1.5 * np.median(level, axis=0)))
    first = np.arange(len(ticks))[:, None]
    second = np.minimum(first + np.arange(1, 4 * _FAN), len(ticks) - 1)
    wait, rise = ticks[second] - ticks[first], bins[second] - bins[first]
    near = (wait > 0) & (wait <= _REACH) & (np.abs(rise) <= _REACH)
    near &= near.cumsum(axis=1) <= _FAN
    keys = bins[first] << 13 | (rise + _REACH) << 6 | wait
    return keys[near].astype(np.uint32), np.broadcast_to(ticks[first], near.shape)[near]


def compare(kept: Samples, samples: Samples, shift: int) -> Overlap | None:
    """How well the phases agree, where `samples` has a sample's `kept` sound about `shift` ticks later."""
    first = max(-shift, 0)
    ticks = LEAST * _FRAME // TICK
    ours = kept[first * TICK :]
    theirs = samples[max(shift, 0) * TICK :]
    if (length := min(len(ours), len(theirs))) < ticks * TICK:
        return None
    cross = _spectra(ours[:length]) * _spectra(theirs[:length]).conj()
    phases = cross / np.maximum(np.abs(cross), 1e-20)
    # The rest of the shift, to a fraction of a sample, turns each frequency's phase in proportion.
    size = _WINDOW * _UPSAMPLED
    delays = irfft(np.pad(phases.sum(axis=0), (_BAND.start, 0)), size)
    delay = int(np.abs(delays).argmax())
    turn = np.sign(delays[delay]) * np.exp(2j * np.pi * np.arange(_BAND.start, _BAND.stop) * delay / size)
    scores = np.convolve((phases * turn).real.mean(axis=1), np.ones(ticks) / ticks, "valid")
    shared = first + np.flatnonzero(scores >= scores.max() - abs(scores.max()) / 2)
    window = Window(int(shared[0]) * TICK // _FRAME, int(shared[-1] + ticks) * TICK // _FRAME)
    return Overlap(float(scores.max()), window, round(shift * TICK / _FRAME))
