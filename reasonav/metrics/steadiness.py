"""Whether an edit holds from frame to frame, and moves as its scene does. Every picture is looked at."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
import scipy

from reasonav.media.video import Image
from reasonav.metrics.change import Frames, window_flags
from reasonav.metrics.constants import STEADINESS
from reasonav.metrics.registration import Indices, Registered
from reasonav.metrics.scales import Flags, Floats, at_least, falloff, ramp, share

Moves = Literal["as the source", "with the camera", "by itself", "or not"]

_WIDTH, _BLOCKS, _PAIRS = 80, (8, 6), 12
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Steadiness:
    """The factors for not flickering, for not going and coming back, and for not being frozen."""

    smooth: float
    lasting: float
    moving: float

    @property
    def value(self) -> float:
        return self.smooth * self.lasting * self.moving


def steadiness(
    source: Image, output: Registered, changed: Image, cover: Image | None, window: Frames, moves: Moves
) -> Steadiness:
    """`changed` and `cover` are indexed as the source's cells are. `moves` is how what is new must move."""
    before = source[output.shows][..., *output.box]
    after = output.cells
    inside = window_flags(window, len(source))[output.frames]
    ours, theirs = _small(before), _small(after)
    amounts = _distance(theirs, ours).mean(axis=(1, 2))
    target = np.ones(len(after)) if cover is None else cover[output.shows].mean(axis=(1, 2)) / 255
    least = STEADINESS.least_edit * min(max(target.max() / STEADINESS.small_target, 1e-3), 1)
    size = max(np.percentile(amounts[inside], 75) if inside.any() else 0, least)

    # What the source does too is no flicker, and an edit may start and end with its window.
    jumps = _distance(theirs[1:], theirs[:-1]) - 2 * _spread(_distance(ours[1:], ours[:-1]))
    jumps = jumps.clip(0).mean(axis=(1, 2)) * _is_within(inside) / size
    region = changed[output.frames[inside]][..., *output.box]
    return Steadiness(
        smooth=falloff(share((jumps.clip(0, 2) ** 2).sum(), len(jumps)) ** 0.5, STEADINESS.half_flicker),
        lasting=_lasting(amounts[inside], target[inside], least),
        moving=_moving(before[inside, 0], after[inside, 0], region, output.frames[inside], moves),
    )


def _small(cells: Image) -> Image:
    """Indexed `[picture, row, column, plane]`."""
    height, width = cells.shape[2:]
    scale = min(_WIDTH / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return np.array(
        [cv2.resize(cv2.merge(list(planes)), size, interpolation=cv2.INTER_AREA) for planes in cells]
    )


def _each(operation: int, pictures: Image) -> Image:
    return np.array(
        [cv2.morphologyEx(picture, operation, _AROUND) for picture in pictures], pictures.dtype
    ).reshape(pictures.shape)


def _spread(distances: Floats) -> Floats:
    """An output may be a frame early or late, and so a little out of place."""
    return scipy.ndimage.maximum_filter(distances, (3, 5, 5))


def _distance(first: Image, second: Image) -> Floats:
    """In levels, by which a cell of either lies beyond all that are around it in the other."""
    found = np.zeros(first.shape, np.int16)
    for one, other in ((first, second), (second, first)):
        above = np.subtract(one, _each(cv2.MORPH_DILATE, other), dtype=np.int16)
        below = np.subtract(_each(cv2.MORPH_ERODE, other), one, dtype=np.int16)
        found = np.maximum(found, np.maximum(above, below))
    most = np.maximum(np.maximum(found[..., 0], found[..., 1]), found[..., 2])
    return (most - np.float32(STEADINESS.noise)).clip(0)


def _is_within(inside: Flags) -> Flags:
    """For each step from a picture to the next: whether it is more than a frame from the window's edges."""
    return np.convolve(np.pad(inside[1:] != inside[:-1], 1), np.ones(3), "valid")[: len(inside) - 1] == 0


def _lasting(amounts: Floats, target: Floats, least: float) -> float:
    """1, less the share of pictures in which an edit vanishes and later returns."""
    shown = target > target.max(initial=0) / 4
    if shown.sum() < 3:
        return 1.0
    level = amounts[shown] / target[shown] * target[shown].mean()
    around = np.minimum(np.maximum.accumulate(level), np.maximum.accumulate(level[::-1])[::-1])
    return 1 - float(ramp((around - level) / np.maximum(around, least), *STEADINESS.gap).mean())


def _moving(before: Image, after: Image, changed: Image, frames: Indices, moves: Moves) -> float:
    """Change over time, beside change across the picture, tells how far something has moved."""
    step = int(np.searchsorted(frames, frames[0] + STEADINESS.stride)) if len(frames) else 0
    if moves == "or not" or not 0 < step < len(frames):
        return 1.0
    starts = np.unique(np.linspace(0, len(frames) - step - 1, _PAIRS).astype(int))
    region = _each(cv2.MORPH_ERODE, np.minimum(changed[starts], changed[starts + step])) > 127
    if region.sum() < STEADINESS.least_cells * len(starts):
        return 1.0

    def changes(lumas: Image) -> tuple[Floats, Floats]:
        in_time = np.abs(np.subtract(lumas[starts + step], lumas[starts], dtype=np.float32))
        return (in_time - 1).clip(0), _each(cv2.MORPH_GRADIENT, lumas[starts]) / np.float32(2) + 1

    ours, contrast = changes(before)
    theirs, own_contrast = changes(after)
    moved = share(theirs[region].sum(), own_contrast[region].sum())
    if moves == "as the source":
        expected = share(ours[region].sum(), contrast[region].sum())
    else:  # a camera moves every part of the picture
        blocks = [cv2.resize(x.mean(axis=0), _BLOCKS, interpolation=cv2.INTER_AREA) for x in (ours, contrast)]
        expected = max(np.percentile(blocks[0] / blocks[1], 25), STEADINESS.alive[1] * (moves == "by itself"))
    needed = STEADINESS.moving if moves == "with the camera" else STEADINESS.alive
    frozen = ramp(expected, *needed) * (1 - ramp(share(moved, expected), *STEADINESS.keeps_up))
    return at_least(STEADINESS.frozen, 1 - frozen)
