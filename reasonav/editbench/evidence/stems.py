"""The target's sound and the rest: whether they make up the clip's, and when each is heard."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.media.align import find_lag
from reasonav.media.audio import Samples, Sound, decibels, frame_power
from reasonav.media.timeline import FPS, SAMPLE_RATE, Window, runs

# A sound is heard where it comes within _ONSET dB of its peak, and lasts until it has decayed by
# _DECAY dB or sunk to _ABOVE_NOISE dB over its own noise floor.
_ONSET, _DECAY, _ABOVE_NOISE = 18, 30, 8
_CODEC_DELAY = 1600


def stem_start(mix: Sound, stems: Mapping[Path, Sound], tolerance_db: float) -> float:
    """When the stems start: with the clip's sound or with its picture, whichever adds up.

    Two stems must differ from the clip's sound by at most `tolerance_db`. One stem must be in it at
    about its own level, so that subtracting it leaves the other.
    """
    if not stems:
        return mix.start

    def misfit(start: float) -> float:
        placed = [stem.starting(start) for stem in stems.values()]
        window = mix.covers & placed[0].covers & placed[-1].covers
        whole = mix.cut(window)
        part = sum((stem.cut(window) for stem in placed), np.float32(0))
        if len(placed) == 2:
            return float(decibels(_dot(whole - part, whole - part) / max(_dot(whole, whole), 1e-12)))
        gain = _dot(whole, part) / energy if (energy := _dot(part, part)) else 1.0
        return float(decibels((gain - 1) ** 2))

    def undelayed(start: float) -> float:
        """A codec's delay, where the container does not record it, moves a sound by a few frames."""
        loudest = int(frame_power(mix.samples).argmax()) + mix.covers.start_frame
        near = Window(loudest - 5 * FPS, loudest + 5 * FPS)
        part = np.sum([stem.starting(start).cut(near) for stem in stems.values()], axis=0)
        return start + find_lag(part, mix.cut(near), _CODEC_DELAY) / SAMPLE_RATE

    error, start = min((misfit(start), start) for start in {mix.start, 0.0})
    if error > tolerance_db:
        error, start = min((misfit(start), start) for start in {undelayed(mix.start), undelayed(0.0)})
    if error > tolerance_db:
        raise MediaError(
            f"{' and '.join(map(str, stems))}: the stems do not add up to the clip's sound "
            f"(the error is {error:.1f} dB; the limit is {tolerance_db:g} dB)",
            "stems_mismatch",
        )
    return start


def _dot(first: NDArray[np.floating] | np.floating, second: NDArray[np.floating] | np.floating) -> float:
    return float(np.einsum("i,i->", first, second, dtype=np.float64))


@dataclass(frozen=True)
class Stem:
    """One stem over a span: its samples, its power in each frame, and the frames in which it is heard."""

    samples: Samples
    power: NDArray[np.float64]
    active: NDArray[np.bool_]

    @classmethod
    def measure(cls, samples: Samples, silence_db: float) -> Self:
        power = frame_power(samples)
        level = decibels(power)
        onset = max(level.max() - _ONSET, silence_db)
        decay = min(max(level.max() - _DECAY, np.percentile(level, 10) + _ABOVE_NOISE, silence_db), onset)
        active = np.zeros(len(level), bool)
        for run in runs(level > decay):
            active[run.frames] = level[run.frames].max() > onset
        return cls(samples, power, active)

    def events(self, gap: int) -> list[Window]:
        """Its separate sounds, with at least `gap` frames between them."""
        return runs(self.active, bridge=gap - 1)

    @property
    def span(self) -> Window | None:
        """From its first sound to its last."""
        return next(iter(runs(self.active, bridge=len(self.active))), None)


@dataclass(frozen=True)
class Stems:
    target: Stem
    residual: Stem

    def level_ratio(self, window: Window) -> float:
        """By how many dB the target is louder than the residual over the window."""
        target, residual = (
            decibels(stem.power[window.frames].mean()) for stem in (self.target, self.residual)
        )
        return float(target - residual)

    def overlap(self, window: Window) -> float:
        """The share of the target's active frames in the window in which the residual is active too."""
        target = self.target.active[window.frames]
        return float((target & self.residual.active[window.frames]).sum() / max(target.sum(), 1))
