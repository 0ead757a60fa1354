"""Where and when the picture changed, beyond what happened to all of it."""

from math import prod
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.reduced import reduce_rgb, shrink
from reasonav.media.timeline import runs
from reasonav.media.video import Image
from reasonav.metrics.change import Change, Frames, length_kept, window_flags
from reasonav.metrics.grading import regraded
from reasonav.metrics.registration import Registered, grid, register
from reasonav.metrics.scales import Flags, Floats, beyond, falloff, ramp, share

Ask = Literal["change", "add", "filter", "keep"]

# A cell's tolerance: its own levels of Y, U or V, plus a share of the local contrast, which scaling blurs.
_LEVELS, _OF_CONTRAST = (8, 6, 6), 0.2
# A difference is stored in parts of the tolerance. Redrawing raises the tolerance, up to this factor.
_PARTS, _MOST_TOLERANCE = 32, 3
# Cells are compared with others of their class of contrast, as redrawing and blur move edges most.
_CLASSES = np.digitize(np.arange(256), (6, 16, 40)).astype(np.uint8)
# New content does not have the old outline, so it may reach this share of the width beyond the target.
_MARGIN = 0.02
_AROUND = np.ones((3, 3), np.uint8)

# The shares of the target that must change for no response, and for a full one.
_OF_TARGET, _OF_PLACE, _OF_FRAME = (0.03, 0.25), (0.01, 0.08), (0.003, 0.02)
# For another scene and for the same layout: the share of unmoved cells, and the correlation of edges.
_UNMOVED, _EDGES_ALIKE = (0.35, 0.6), (0.13, 0.35)
# Preservation halves with each further share of the rest that changed.
_FREE_DAMAGE, _HALF_DAMAGE = 0.003, 0.09
# It is half at this change of colour in levels, shift as a share of the width, mean error in time in frames,
# share of frames dropped, and rise in tolerance.
_HALF_LEVELS, _HALF_SHIFT, _HALF_LATE, _HALF_DROPPED, _HALF_NOISE = 25, 0.08, 6, 1.5, 2


def picture_change(
    source: Image,
    output: Image,
    *,
    mask: NDArray[np.generic] | None = None,
    window: Frames | None = None,
    ask: Ask = "change",
) -> Change:
    """Whether the target changed within the window, and all else stayed.

    Args:
        source: 8-bit RGB, indexed `[frame, row, column, channel]`, at 25 frames a second.
        output: the same. It may have another size, aspect or length.
        mask: not 0 on the target, indexed `[frame, row, column]`, or `[row, column]` if it does not move.
        window: the frames that were to change; by default, all. With neither mask nor window, any local
            change is a response, and only the layout has to stay.
        ask: whether the target was to `change`; whether the mask is a place to `add` something in; whether
            all of the picture was to change in tone or style (`filter`); or whether nothing was (`keep`).

    Returns:
        Its `response` and `preservation` from 0 to 1, and the frames that `changed`.

    Examples:
        >>> source = np.random.default_rng(0).integers(60, 160, (1, 64, 64, 3), np.uint8).repeat(10, axis=0)
        >>> mask = np.zeros((64, 64), bool)
        >>> mask[16:40, 16:40] = True
        >>> picture_change(source, np.where(mask[..., None], 255 - source // 2, source), mask=mask).response
        1.0
        >>> picture_change(source, source + 20, mask=mask).response
        0.0
    """
    for clip in (source, output):
        if clip.ndim != 4 or clip.shape[3] != 3 or clip.dtype != np.uint8 or not clip.size:
            raise ValueError(f"a clip must be uint8 of shape (frames, rows, columns, 3), not {clip.shape}")
    size, cover = grid(source.shape[2], source.shape[1]), None
    if mask is not None:
        marked = np.broadcast_to(np.asarray(mask) != 0, source.shape[:3])
        cover = np.array([shrink(frame * np.uint8(255), size) for frame in marked])
    wider = output.shape[2] / output.shape[1] / (source.shape[2] / source.shape[1])
    ours, theirs = reduce_rgb(source, size), reduce_rgb(output, output_grid(size, wider))
    registered = register(
        ours, theirs, np.arange(len(output), dtype=float), len(output), wider, target_sizes(cover)
    )
    return cell_change(ours, registered, cover, window, ask)


def output_grid(size: tuple[int, int], wider: float) -> tuple[int, int]:
    """An output of another aspect is warped, and so needs finer cells."""
    return size if abs(wider - 1) < 0.005 else (2 * size[0], 2 * size[1])


def target_sizes(cover: Image | None) -> Floats | None:
    return None if cover is None else _sums(cover)


def _rows(cells: NDArray[np.generic]) -> Image:
    """A clip as one tall picture, for OpenCV to take in a single call."""
    return np.ascontiguousarray(cells).view(np.uint8).reshape(-1, cells.shape[-1])


def _sums(cells: NDArray[np.generic]) -> Floats:
    """For each picture, in whole cells of 255."""
    return cv2.reduce(_rows(cells).reshape(len(cells), -1), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() / 255


def _differences(source: Image, output: Registered, rest: Flags) -> tuple[Image, Image, float]:
    """Each cell's difference in parts of its tolerance, its class of contrast, and the change of colour."""
    shown = source[output.shows]
    graded, colour = regraded(shown, output.cells, rest)
    # Between rates, a picture may be a blend of neighbouring frames.
    around = [source[(output.shows + step).clip(0, len(source) - 1)] for step in (-1, 1) if output.retimed]
    found, classes = np.zeros_like(_rows(rest)), None
    for plane, levels in enumerate(_LEVELS):
        ours, theirs = _rows(shown[:, plane]), _rows(output.cells[:, plane])
        moved = cv2.min(cv2.absdiff(theirs, ours), cv2.absdiff(theirs, _rows(graded[:, plane])))
        if around:
            first, last = (_rows(cells[:, plane]) for cells in around)
            least, most = cv2.min(ours, cv2.min(first, last)), cv2.max(ours, cv2.max(first, last))
            moved = cv2.min(moved, cv2.max(cv2.subtract(theirs, most), cv2.subtract(least, theirs)))
        contrast = cv2.morphologyEx(ours, cv2.MORPH_GRADIENT, _AROUND)
        classes = cv2.LUT(contrast, _CLASSES) if classes is None else classes
        tolerance = cv2.convertScaleAbs(contrast, alpha=_OF_CONTRAST, beta=levels)
        found = cv2.max(found, cv2.divide(moved, tolerance, scale=_PARTS))
    assert classes is not None
    return found, classes, colour


def _changed_cells(source: Image, output: Registered, rest: Flags) -> tuple[Image, float, float]:
    """How surely each cell changed, from 0 to 255; the change of colour; and the rise in tolerance."""
    differences, classes, colour = _differences(source, output, rest)
    sampled, kinds = (cells.ravel()[::13][rest.ravel()[::13]] for cells in (differences, classes))
    usual = np.zeros(256)
    for kind in np.flatnonzero(np.bincount(kinds) > 50):
        usual[kind] = np.median(sampled[kinds == kind]) / _PARTS
    factors = np.clip(3 * usual, 1, _MOST_TOLERANCE)
    bars = cv2.LUT(classes, np.rint(factors * _PARTS).astype(np.uint8))
    surely = np.rint(255 * ramp(np.arange(256) / 64, 0.8, 1.4)).astype(np.uint8)
    changed = cv2.LUT(cv2.divide(differences, bars, scale=64), surely).reshape(rest.shape)
    return changed, colour, float(factors[kinds].mean() - 1) if kinds.size else 0.0


def _regions(cover: Image, output: Registered) -> tuple[Image, Image]:
    """The target, and where a change is allowed, as 0 or 255 in each of the output's pictures."""
    target = cover > cover.max(axis=(1, 2), keepdims=True) // 2
    reach = np.ones((2 * round(_MARGIN * cover.shape[2]) + 1,) * 2, np.uint8)
    allowed = np.array(
        [cv2.dilate(cover[max(f - 1, 0) : f + 2].max(axis=0), reach) > 0 for f in output.shows]
    )
    return target[output.shows][:, *output.box] * np.uint8(255), allowed[:, *output.box] * np.uint8(255)


def cell_change(
    source: Image, output: Registered, cover: Image | None, window: Frames | None, ask: Ask
) -> Change:
    """`picture_change` on cells. `cover` is how much of each cell the target covers in each frame."""
    count, frames, seen = len(source), output.frames, source[..., *output.box]
    inside, near = (window_flags(window, count, slack)[frames] for slack in (0, 1))
    cells = output.cells[0, 0].size
    if cover is None:
        target = allowed = np.full_like(output.cells[:, 0], 255)
    else:
        target, allowed = _regions(cover, output)
    rest = (allowed == 0) | ~near[:, None, None]
    unknown = not rest.any()  # then most of the picture is taken to stay
    changed, colour, noise = _changed_cells(seen, output, rest | unknown)

    if cover is None:  # grain and blur change scattered cells and lines, and an edit changes an area
        changed = cv2.morphologyEx(_rows(changed), cv2.MORPH_OPEN, _AROUND).reshape(changed.shape)
    total, size, room = _sums(changed), _sums(target), _sums(allowed)
    hits, on_target = _sums(changed & allowed), _sums(changed & target)
    beside = share((total - hits)[near].sum(), (cells - room)[near].sum())
    elsewhen = share(total[~near].sum(), cells * (~near).sum())
    shares = _OF_FRAME if cover is None else _OF_PLACE if ask == "add" else _OF_TARGET
    # Without a mask, only the frames outside the window can show what happened to everything.
    expected = (total - hits) / np.maximum(cells - room, 1) if cover is not None else elsewhen
    responses = ramp(beyond(on_target / np.maximum(size, 1), expected), *shares)
    if ask == "filter":
        responses = np.maximum(responses, ramp(colour, 2, 8))

    damages = {"beside": beside, "elsewhen": elsewhen}
    if unknown:  # a speaker's lips may follow a new sound, so without a mask some change is to be expected
        damages = {"anywhere": total.mean() / cells if ask == "keep" else 0}
    worst = max(damages, key=damages.__getitem__)
    halvings = max(damages[worst] - _FREE_DAMAGE, 0) / _HALF_DAMAGE
    losses = {
        worst: 0.5 ** (halvings / 4 if unknown else halvings),
        "layout": _layout_kept(seen[output.shows, 0], output.cells[:, 0], rest | unknown),
        "framing": _framing_kept(output, source),
    }
    if not (unknown and ask == "filter"):
        # With no truth, a change of colour cannot be told from a change of style that was asked for.
        lenience = 4 if unknown and ask != "keep" else 1
        losses["colour"] = falloff(colour, lenience * _HALF_LEVELS)
        losses["noise"] = falloff(noise, lenience * _HALF_NOISE)
    by_frame = np.zeros_like(source[:, 0])
    by_frame[frames, *output.box] = changed

    active = np.maximum(ramp(responses, 0.25, 0.75), ramp((total - hits) / cells, 0.005, 0.015))
    chance, precision = share(room @ active, cells * active.sum()), share(hits @ active, total @ active)
    noticeable = size > 0
    return Change(
        response=share(responses[inside & noticeable].sum(), (inside & noticeable).sum()),
        preservation=prod(losses.values()),
        aim=float(ramp(precision, chance, 1)) if chance < 1 else precision,
        changed=np.bincount(frames, active, count) / np.maximum(np.bincount(frames, minlength=count), 1),
        noticeable=np.bincount(frames, noticeable, count) > 0,
        global_change=colour,
        losses=losses,
        cells=by_frame,
    )


def _framing_kept(output: Registered, source: Image) -> float:
    """What is left after a crop, a shift, dropped or misplaced pictures and a missing end."""
    count, (height, width) = len(source), source.shape[2:]
    rows, columns = output.cells.shape[2:]
    lasts = sum(run.length for run in runs(np.bincount(output.frames, minlength=count), bridge=12))
    return (
        min((rows + 2) * (columns + 2) / (height * width), 1) ** 0.5
        * falloff(output.displacement, _HALF_SHIFT)
        * falloff(np.abs(output.shows - output.frames).mean(), _HALF_LATE)
        * falloff(max(1 - len(np.unique(output.shows)) / lasts, 0), _HALF_DROPPED)
        * length_kept(lasts, count)
    )


def _layout_kept(source: Image, output: Image, rest: Flags) -> float:
    """Most of the rest must be as it was, or have its edges where and as they were.

    A fitted change of colour can flatten any two scenes into one, so this looks at the luma as it is.
    """
    usable = np.flatnonzero(rest.sum(axis=(1, 2)) >= 50)
    few = np.unique(np.linspace(0, len(usable) - 1, min(len(usable), 8)).astype(int))
    kept = []
    for ours, theirs, among in ((source[at], output[at], rest[at]) for at in usable[few]):
        moved = np.subtract(theirs[among], ours[among], dtype=np.float32)
        unmoved = np.mean(np.abs(moved - np.median(moved)) <= 3)
        if theirs[among].std() < 0.2 * ours[among].std() - 1:  # a blank picture matches any plain backdrop
            unmoved = 0
        alike = np.sum(_edges(ours, among) * _edges(theirs, among)) if unmoved < _UNMOVED[1] else 1
        kept.append(max(ramp(unmoved, *_UNMOVED), ramp(alike, *_EDGES_ALIKE)))
    return float(np.mean(kept)) if kept else 1.0


def _edges(luma: Image, among: Flags) -> Floats:
    """The direction of edges, at unit length. Dark on light, light on dark and an outline all agree."""
    x, y = (cv2.Sobel(luma, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    strength = x * x + y * y
    doubled = np.dstack([x * x - y * y, 2 * x * y]) / (strength + 0.5 * strength.mean() + 1)[..., None]
    field = cv2.GaussianBlur(doubled, (0, 0), 1.2)[among]
    field -= field.mean(axis=0)
    return field / (np.linalg.norm(field) + 1e-6)
