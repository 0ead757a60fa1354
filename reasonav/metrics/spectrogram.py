"""Sound as power in cells of one frame by one band, and how two such spectrograms differ.

Levels are compared and not waveforms, as a vocoder keeps no phase.
"""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from reasonav.media.audio import Samples, decibels
from reasonav.media.spectra import short_time_spectra
from reasonav.media.timeline import FPS, SAMPLES_PER_FRAME
from reasonav.metrics.constants import SOUND
from reasonav.metrics.scales import Flags, Floats, ramp, share

Spectra = NDArray[np.complex64]

_HOP = SAMPLES_PER_FRAME // 2
_TAPER = np.hanning(SAMPLES_PER_FRAME + 1)[:-1].astype(np.float32) / _HOP
# The first 25 Hz bin of each band: 100 Hz wide at first, and wider above 1 kHz, up to 7 kHz.
_BANDS = np.r_[2:42:4, np.geomspace(42, 280, 23).round().astype(int)]
# A cell's neighbourhood, in bands and frames.
_AROUND = (7, 9)


def spectra(samples: Samples) -> Spectra:
    """Two for each frame."""
    return short_time_spectra(np.pad(samples, _HOP // 2), _TAPER, _HOP)[:, : _BANDS[-1]]


def _bands(first: Spectra, second: Spectra) -> Floats:
    return np.add.reduceat(first.real * second.real + first.imag * second.imag, _BANDS[:-1], axis=1)


def power(first: Spectra, second: Spectra | None = None) -> Floats:
    """Power, or the part of `first` that is in phase with `second`, indexed `[frame, band]`."""
    bands = _bands(first, first if second is None else second)
    return bands.reshape(-1, 2, bands.shape[1]).mean(axis=1, dtype=np.float64)


def level_delay(source: Spectra, output: Spectra, reach: int) -> int:
    """By how many samples, within `reach`, the output's levels come after the source's. It needs no phase."""
    levels = (
        decibels(_bands(x, x) + _bands(x, x).max() / 10 ** (SOUND.quiet_db / 10)) for x in (source, output)
    )
    before, after = (np.diff(level, axis=0).clip(-6, 6) for level in levels)
    steps = np.arange(-(reach // _HOP) - 1, reach // _HOP + 2)
    fits = np.array([(np.roll(before, step, axis=0) * after).sum() for step in steps])
    best = 1 + int(fits[1:-1].argmax())
    left, middle, right = fits[best - 1 : best + 2]
    between = np.clip(share(left - right, 2 * (left - 2 * middle + right)), -0.5, 0.5)
    return round((steps[best] + between) * _HOP)


def noise_floor(before: Floats, after: Floats) -> Floats:
    nearby = sliding_window_view(np.pad(np.maximum(before, after).max(axis=1), 1), 3).max(axis=1)
    quietest = max(before.max() / 10 ** (SOUND.quiet_db / 10), 1e-9)
    return np.maximum(nearby / 10 ** (SOUND.masked_db / 10), quietest)[:, None]


def loudness(cells: Floats, floor: Floats) -> Floats:
    """The fourth root of power, above the floor."""
    return (cells + floor) ** SOUND.loudness_power - floor**SOUND.loudness_power


def median(values: Floats, weights: Floats) -> Any:
    """The weighted median along the first axis; 0 where there is no weight."""
    found = np.quantile(values, 0.5, axis=0, weights=weights + 1e-30, method="inverted_cdf")
    return found * weights.any(axis=0)


def presence(output: Spectra, part: Spectra, weights: Floats) -> float:
    """The factor at which the waveform of `part` is in these cells of the output: 1 if whole, 0 if not."""
    clear = weights / np.maximum(power(output), 1e-12)
    return share((power(output, part) * clear).sum(), (power(part) * clear).sum())


def _same_waveform(source: Spectra, output: Spectra) -> Floats:
    """How surely each cell has its source's waveform, at whatever level and phase."""
    shared = power(output, source) ** 2 + power(output, 1j * source) ** 2
    return ramp(shared / (power(source) * power(output) + 1e-28), *SOUND.same_waveform)


def only_scaled(source: Spectra, output: Spectra) -> Floats:
    """How surely each cell is its source at a somewhat other level, as a limiter or a filter leaves it."""
    moved = decibels(power(output)) - decibels(power(source))
    return _same_waveform(source, output) * (1 - ramp(np.abs(moved), *SOUND.only_scaled_db))


def _ripple(level: Floats, weights: Floats, around: tuple[int, int]) -> Floats:
    """Levels less the mean of their neighbours."""
    return level - cv2.blur(level * weights, around) / np.maximum(cv2.blur(weights, around), 1e-12)


def _likeness(first: Floats, second: Floats, weights: Floats, around: tuple[int, int]) -> Floats:
    """The local correlation of two ripples. Two that are both flat are alike."""
    first = first.clip(-8, 8)
    second = second.clip(-8, 8)
    apart, size = (
        cv2.blur(weights * x, around)
        for x in ((first - second) ** 2, first**2 + second**2 + SOUND.flat_ripple)
    )
    return 1 - apart / np.maximum(size, 1e-12)


def detail_likeness(before: Floats, after: Floats, among: Flags | Floats) -> tuple[Floats, Floats]:
    """How far these cells rise and fall alike in the second around each frame, and the frame's loudness.

    It is 1 for a copy and 0 for another sound. Each band's own level and each frame's are taken out first,
    since any two utterances share their pauses.
    """
    floor = noise_floor(before, before) / 10
    weights = among * loudness(before, floor) + 1e-9
    first, second = (
        _ripple(_ripple(decibels(cells + floor), weights, (1, _AROUND[1])), weights, (_AROUND[0], 1))
        for cells in (before, after)
    )
    alike = (_likeness(first, second, weights, _AROUND) * weights).sum(axis=1)
    loud = weights.sum(axis=1)
    return (cv2.blur(alike, (1, FPS)) / cv2.blur(loud, (1, FPS))).ravel(), loud


def equaliser(source: Spectra, output: Spectra, rest: Flags, target: Flags, removing: bool = False) -> Floats:
    """The gain in dB, for each band, by which all of the output differs from its source.

    A filter keeps a band's ups and downs, and an added or removed sound does not. Where the `rest` has
    nothing in a band, the `target` speaks for it, up to a gain that is too much to be a matter of tone.
    """
    before, after = power(source), power(output)
    weights = loudness(before, noise_floor(before, before))
    levels = decibels(10_000 * before), decibels(10_000 * after)  # so that silence lies at -140 dB
    moved = levels[1] - levels[0]

    def steady_gain(among: Flags) -> tuple[Floats, Floats, Floats]:
        """For each band: the median gain, how surely it is a filter's, and the loudness that it rests on."""
        held = weights * among
        first, second = (_ripple(level, held + 1e-9, (1, _AROUND[1])) for level in levels)
        alike = (_likeness(first, second, held + 1e-9, (1, _AROUND[1])) * held).sum(axis=0)
        total = held.sum(axis=0)
        return median(moved, held), ramp(alike / np.maximum(total, 1e-12), *SOUND.filtered_band), total

    gains, sure, evidence = steady_gain(rest)
    own_gains, own_sure, own_evidence = steady_gain(target)
    # Another sound may follow the source's loudness in a few bands, but not in its detail.
    alike, loud = detail_likeness(before, after / 10 ** (median(gains, evidence * sure) / 10), rest)
    sure *= ramp(np.average(alike, weights=loud), *SOUND.filtered_detail)
    intact = share(evidence @ sure, evidence.sum())
    if intact > SOUND.least_intact:
        overall = median(gains, evidence * sure)
    else:  # the source may still lie beneath a sound that covers it
        beneath = presence(output, source, weights * rest)
        overall = float(
            ramp(beneath, *SOUND.covered_gain) * 20 * np.log10(max(beneath, SOUND.covered_gain[0]))
        )
    # Where other bands keep their waveform, one that is louder without it has had a steady sound added.
    same = (_same_waveform(source, output) * weights * rest).sum(axis=0)
    added = ramp(share(same.sum(), evidence.sum()), *SOUND.waveform_share) * (gains > overall)
    sure *= 1 - added * (1 - ramp(same / np.maximum(evidence, 1e-12), *SOUND.waveform_share))
    if not removing:  # a band that is filtered out has no ups and downs left, but the others have
        cut = (ramp(overall - moved, *SOUND.cut_db) * weights * rest).sum(axis=0) / np.maximum(
            evidence, 1e-12
        )
        sure = np.maximum(sure, ramp(cut, *SOUND.cut_band) * ramp(intact, *SOUND.cut_intact))
    own = own_sure * (own_gains - overall) * (1 - ramp(np.abs(own_gains - overall), *SOUND.tone_db))
    known = ramp(evidence / np.maximum(evidence + own_evidence, 1e-12), 0, SOUND.rest_in_band)
    return (overall + known * sure * (gains - overall) + (1 - known) * own).clip(
        -SOUND.most_gain_db, SOUND.most_gain_db
    )


@dataclass(frozen=True)
class Levels:
    """How surely each cell got louder or quieter; its loudness, at its louder and before; its dB moved."""

    louder: Floats
    quieter: Floats
    weight: Floats
    former_weight: Floats
    moved: Floats

    @classmethod
    def compare(cls, before: Floats, after: Floats, rest: Flags) -> Self:
        floor = noise_floor(before, after)
        moved = decibels(after + floor) - decibels(before + floor)
        former = loudness(before, floor)
        noise = float(median(np.abs(moved).ravel(), (former * rest).ravel()))
        # A resynthesised sound moves everywhere, so a cell must move by more than the rest usually does.
        least = float(np.clip(SOUND.changed_db[0] + 2 * noise, *SOUND.changed_db))
        weight = loudness(np.maximum(before, after), floor)
        return cls(ramp(moved, least, least + 3), ramp(-moved, least, least + 3), weight, former, moved)
