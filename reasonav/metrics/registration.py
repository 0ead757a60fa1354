"""Laying an output's pictures over its source's. Of the ways that editors differ, the best fit is taken.

Clips are cells of YUV, indexed `[picture, plane, row, column]`. Fits are judged by the detail of the luma,
which a change of tone leaves alone.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.reduced import Size
from reasonav.media.timeline import FPS
from reasonav.media.video import Image
from reasonav.metrics.constants import ALIGNMENT
from reasonav.metrics.scales import Floats

T = TypeVar("T")
Indices = NDArray[np.intp]

_MOST_CELLS = 256
_LAGS = (0, -1, 1, -2, 2, -3, 3)
# A cell says nothing about the fit below the first difference, which is noise, or above the second,
# which is an edit.
_MISFIT = np.arange(256).clip(2, 16).astype(np.uint8) - 2
_LEAST_POINTS = 12
_CORNERS = np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])


@dataclass(frozen=True)
class Registered:
    """The output's `cells` on the source's grid, of which it shows the part `box`."""

    cells: Image
    box: tuple[slice, slice]
    placement: Floats
    """The affine map from a point of the source to the same point of the output, both from 0 to 1."""
    framing: Floats
    """The same for its crop or its bars alone, without any shift or zoom."""
    displacement: float
    """How far a shift or a zoom moved the picture's corners, as a share of its width."""
    pictures: Indices
    """Which of the output's pictures these are."""
    frames: Indices
    """The source's frame in whose time each is shown."""
    shows: Indices
    """The source's frame that each looks like: another, where pictures are held or out of order."""
    retimed: bool
    speed: float
    """How fast the source's frames go by in it; below 0 if it runs backwards."""
    steps: tuple[str, ...]
    fits: bool = True
    """False if it has another shape or length than its source, and is like it in no way that was tried."""


def grid(width: float, height: float) -> Size:
    """Cells are at least 4 pixels wide, and there are at most 256 along the longer side."""
    factor = 2 ** max(math.ceil(math.log2(max(width, height) / _MOST_CELLS)), 2)
    return max(int(width // factor), 8), max(int(height // factor), 8)


def detail(luma: Image) -> Image:
    """What is left of each picture without its smooth part, around 128."""
    rows = np.ascontiguousarray(luma).reshape(-1, luma.shape[-1])
    return cv2.addWeighted(rows, 1, cv2.blur(rows, (5, 5)), -1, 128).reshape(luma.shape)


def _misfits(first: Image, second: Image) -> Floats:
    """One for each pair of pictures."""
    apart = cv2.LUT(cv2.absdiff(first.reshape(len(first), -1), second.reshape(len(first), -1)), _MISFIT)
    return cv2.reduce(apart, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() / apart.shape[1]


def is_other_aspect(wider: float) -> bool:
    return bool(abs(wider - 1) >= ALIGNMENT.same_aspect)


def _is_better(misfit: Any, former: Any, margin: float) -> Any:
    return misfit < margin * former - 1e-3


def _best(options: Iterable[T], misfit: Callable[[T], float]) -> T:
    """The first option, unless another fits clearly better."""
    misfits = [(misfit(option), option) for option in options]
    least, best = min(misfits, key=lambda pair: pair[0])
    return best if _is_better(least, misfits[0][0], ALIGNMENT.other_timing) else misfits[0][1]


def _scaling(x: float, y: float) -> Floats:
    """About the centre of the unit square."""
    return np.array([[x, 0, (1 - x) / 2], [0, y, (1 - y) / 2], [0, 0, 1]])


def _to_unit(image: Image) -> Floats:
    height, width = image.shape[-2:]
    return np.array([[1 / width, 0, 0.5 / width], [0, 1 / height, 0.5 / height], [0, 0, 1]])


def warp(planes: Image, placement: Floats, like: Image) -> Image:
    """The output's planes on the grid of `like`. Both have rows and columns as their last axes."""
    height, width = like.shape[-2:]
    back = (np.linalg.inv(_to_unit(planes)) @ placement @ _to_unit(like))[:2]
    if np.allclose(back, np.eye(3)[:2]):
        return planes
    # Linear interpolation averages two pixels a side, so where a cell takes more they are averaged first.
    across = tuple(max(int(back[n, n] * 2 / 3), 1) // 2 * 2 + 1 for n in (0, 1))
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if back[0, 0] > 3 / 2 else cv2.INTER_CUBIC)
    warped = [
        cv2.warpAffine(cv2.blur(plane, across), back, (width, height), None, flags, cv2.BORDER_REPLICATE)
        for plane in planes.reshape(-1, *planes.shape[-2:])
    ]
    return np.array(warped).reshape(*planes.shape[:-2], height, width)


def visible(placement: Floats, like: Image, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns of `like` that the output shows."""
    corners = np.linalg.inv(placement) @ _CORNERS
    inner = np.sort(corners[1::-1], axis=1)[:, 1:3] * np.array(like.shape[-2:])[:, None]
    rows, columns = (
        slice(max(math.ceil(round(low, 2)), 0) + margin, min(math.floor(round(high, 2)), size) - margin)
        for (low, high), size in zip(inner, like.shape[-2:], strict=True)
    )
    return rows, columns


def _shift_and_zoom(source: Image, output: Image) -> Floats | None:
    """The small move that most corners agree on, from the source's unit square to the output's."""
    starts = [np.empty((0, 2), np.float32)]
    ends = [np.empty((0, 2), np.float32)]
    for ours, theirs in zip(source, output, strict=True):
        if (corners := cv2.goodFeaturesToTrack(ours, 100, ALIGNMENT.corner_quality, 4)) is not None:
            moved, found, _ = cv2.calcOpticalFlowPyrLK(
                ours, theirs, corners, None, winSize=(11, 11), maxLevel=2
            )
            starts.append(corners[found == 1])
            ends.append(moved[found == 1])
    if sum(map(len, starts)) < _LEAST_POINTS:
        return None
    move, agreeing = cv2.estimateAffinePartial2D(
        np.vstack(starts), np.vstack(ends), ransacReprojThreshold=ALIGNMENT.corner_error
    )
    if move is None or agreeing.sum() < _LEAST_POINTS:
        return None
    unit = _to_unit(source) @ np.vstack([move, [0, 0, 1]]) @ np.linalg.inv(_to_unit(source))
    return unit if 0 < _displacement(unit, source) < ALIGNMENT.largest_shift else None


def _displacement(move: Floats, like: Image) -> float:
    offsets = ((move - np.eye(3)) @ _CORNERS)[:2]
    return float(np.hypot(offsets[0], offsets[1] * like.shape[-2] / like.shape[-1]).mean())


def _layout(wider: float, source: Image, fit: Callable[[Floats, Any], float]) -> tuple[str, Floats]:
    """How an output of another aspect holds the source's picture: in words, and as a placement."""
    ways = {
        "stretched": np.eye(3),
        "padded": _scaling(min(1 / wider, 1), min(wider, 1)),
        "cropped": _scaling(max(1 / wider, 1), max(wider, 1)),
    }
    centre = (..., *visible(ways["cropped"], source))
    way = _best(ways, lambda way: -fit(ways[way], centre))
    # Where both were cropped from one picture, each shows something that the other does not.
    zooms = np.geomspace(1, min(wider, 1 / wider), round(abs(np.log(wider)) * 25) + 1)[1:-1]
    between = (_scaling(zoom, zoom) @ ways["cropped"] for zoom in zooms)
    placement = _best([ways[way], *between], lambda way: -fit(way, centre))
    if abs(max(wider, 1 / wider) - 2) < ALIGNMENT.two_panels:
        axis = int(wider < 1)
        halves = [_scaling(*np.roll((0.5, 1), axis)) for _ in range(2)]
        halves[0][axis, 2] = 0
        halves[1][axis, 2] = 0.5
        fits = [fit(half, ...) for half in halves]
        if max(fits) > max(fit(placement, centre), ALIGNMENT.source_panel):
            edit = int(fits[1] <= fits[0] + 1e-3)  # the other is the source
            side = ("left", "right", "upper", "lower")[2 * axis + edit]
            return f"taken as its source and the edit side by side, with the edit in the {side} half", halves[
                edit
            ]
    return f"taken as {way if placement is ways[way] else 'cropped otherwise'} to another aspect", placement


def register(
    source: Image,
    output: Image,
    times: Floats,
    length: float,
    wider: float = 1.0,
    sizes: Floats | None = None,
    pace: float = 1.0,
) -> Registered:
    """`times` are when the output's pictures start, and `length` is how long it lasts, both in frames.

    `wider` is its aspect over the source's; its cells may be finer. `sizes` are the target's, by frame.
    `pace` is its rate of pictures over the source's.
    """
    count = len(source)
    steps = []
    few = np.unique(np.linspace(0, len(output) - 1, 6)[:-1].astype(int))

    def beside(frames: Indices) -> Image:
        return detail(_normalise_contrast(source[frames[few].clip(0, count - 1), 0]))

    def laid(placement: Floats) -> Image:
        return detail(_normalise_contrast(warp(output[few, 0], placement, source)))

    placement: Floats = np.eye(3)
    if is_other_aspect(wider):
        nominal = beside(np.rint(times * count / length).astype(np.intp))
        way, placement = _layout(
            wider, source, lambda way, part: _correlation(laid(way)[part], nominal[part])
        )
        steps.append(way)

    def in_time(placement: Floats) -> tuple[Image, Image, tuple[slice, slice], Indices, list[str]]:
        box = visible(placement, source, margin=0 if np.allclose(placement, np.eye(3)) else 1)
        pair = source[:, 0], warp(output[:, 0], placement, source)
        first, second = (np.ascontiguousarray(detail(luma[:, *box])[:, ::2, ::2]) for luma in pair)
        return first, second, box, *_timing(first, second, times, length, pace)

    ours, theirs, box, frames, timing = in_time(placement)
    framing = placement
    displacement = 0.0
    nominal = beside(frames)
    if (move := _shift_and_zoom(nominal, laid(placement))) is not None:
        inner = (..., *visible(placement @ move, source, margin=1))
        before, after = (
            _misfits(laid(way)[inner], nominal[inner]).mean() for way in (placement, placement @ move)
        )
        if _is_better(after, before, ALIGNMENT.other_framing):
            placement = placement @ move
            displacement = _displacement(move, source)
            ours, theirs, box, frames, timing = in_time(placement)
            steps.append(f"shifted or zoomed back by {displacement:.1%} of the width")

    if not timing and abs(length - count) >= 1:
        steps.append(f"lasts {(length - count) / FPS:+.2f} s beside the source")
    kept = np.flatnonzero((frames >= 0) & (frames < count))
    differs = is_other_aspect(wider) or abs(np.log(length / count)) > ALIGNMENT.other_length
    fits = not differs or _correlation(theirs[kept], ours[frames[kept]]) >= ALIGNMENT.least_fit
    retimed = bool(timing) or not np.allclose(np.diff(times), 1, atol=ALIGNMENT.same_rate)
    shows = _shown(ours, theirs[kept], frames[kept], np.ones(count) if sizes is None else sizes, retimed)
    if not retimed and 10 * np.sum(shows != frames[kept]) > len(kept):
        steps.append("its pictures are held or out of order")
    return Registered(
        cells=warp(output[kept], placement, source)[..., *box],
        box=box,
        placement=placement,
        framing=framing,
        displacement=displacement,
        pictures=kept,
        frames=frames[kept],
        shows=shows,
        retimed=retimed,
        speed=float(np.polyfit(times[kept], shows, 1)[0]) if len(kept) > 2 else 1.0,
        steps=(*steps, *timing),
        fits=fits,
    )


def _normalise_contrast(luma: Image) -> Image:
    """At a standard contrast, so that a darker or flatter output has as much detail as its source."""
    rows = np.ascontiguousarray(luma).reshape(-1, luma.shape[-1])
    scale = 50 / max(float(rows.std()), 10)
    return cv2.addWeighted(rows, scale, rows, 0, 128 - scale * float(rows.mean())).reshape(luma.shape)


def _correlation(first: Image, second: Image) -> float:
    a, b = (pictures.astype(np.float32).ravel() - 128 for pictures in (first, second))
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1))


def _timing(
    source: Image, output: Image, times: Floats, length: float, pace: float
) -> tuple[Indices, list[str]]:
    """The source's frame for each picture: by its time, picture for picture, or at another speed."""
    count = len(source)

    def placed(speed: float, lag: int) -> Indices:
        return np.rint(times * speed).astype(np.intp) + lag

    def misfit(way: tuple[float, int]) -> float:
        frames = placed(*way)
        shown = frames >= 0 if way[1] < -max(_LAGS) else slice(None)
        return float(_misfits(output[shown], source[frames[shown].clip(0, count - 1)]).mean())

    speeds = [1.0]
    if abs(pace - 1) > ALIGNMENT.same_aspect and pace * length < count + ALIGNMENT.most_lead:
        speeds.append(pace)
    ways = [(speed, lag) for speed in speeds for lag in _LAGS]
    # What makes it longer may be a few other pictures in front.
    leads = ((speed, count - round(length * speed)) for speed in speeds)
    ways += [(speed, lag) for speed, lag in leads if max(_LAGS) < -lag <= ALIGNMENT.most_lead]
    if 1 / ALIGNMENT.most_speed < count / length < ALIGNMENT.most_speed and abs(length - count) >= 1:
        ways += [(count / length, lag) for lag in _LAGS]
    speed, lag = _best(
        (way for way in ways if abs(way[1]) < min(count, length * way[0]) / 2 or way == (1, 0)), misfit
    )
    steps = []
    if speed != 1:
        steps.append("matched picture for picture" if speed == pace else f"played {speed:.3f} times as fast")
    if lag:
        steps.append(f"moved by {lag:+d} frames")
    return placed(speed, lag), steps


def _distances(source: Image, output: Image) -> Floats:
    """The squared distance of each of the output's pictures from each of the source's, less a constant."""
    ours, theirs = (
        pictures.reshape(len(pictures), -1).astype(np.float32) - 128 for pictures in (source, output)
    )
    return np.square(ours).sum(axis=1) - 2 * theirs @ ours.T


def _shown(source: Image, output: Image, frames: Indices, sizes: Floats, retimed: bool) -> Indices:
    """A frame in which the target is hidden is no match, or a removal would pass for a held picture."""
    distances = np.where(sizes >= sizes[frames, None] / 2, _distances(source, output), np.inf)
    close = np.abs(np.arange(len(source)) - frames[:, None]) <= max(_LAGS)
    shows = frames
    least = _misfits(output, source[frames])
    for allowed, margin in ((close, ALIGNMENT.near_frame[not retimed]), (True, ALIGNMENT.any_frame)):
        other = np.where(allowed, distances, np.inf).argmin(axis=1)
        misfits = _misfits(output, source[other])
        better = _is_better(misfits, least, margin)
        shows = np.where(better, other, shows)
        least = np.where(better, misfits, least)
    return shows
