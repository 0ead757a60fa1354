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
from reasonav.metrics.constants import PICTURE
from reasonav.metrics.grading import regraded
from reasonav.metrics.registration import Registered, grid, is_other_aspect, register
from reasonav.metrics.scales import Flags, Floats, beyond, falloff, ramp, share

Ask = Literal["change", "add", "filter", "keep", "lips"]

# A difference is stored in this many parts of its tolerance.
_PARTS = 32
_AROUND = np.ones((3, 3), np.uint8)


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
            all of the picture was to change in tone or style (`filter`); or whether nothing was (`keep`), or
            nothing but what speech moves (`lips`).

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
    size = grid(source.shape[2], source.shape[1])
    cover = None
    if mask is not None:
        marked = np.broadcast_to(np.asarray(mask) != 0, source.shape[:3])
        cover = np.array([shrink(frame * np.uint8(255), size) for frame in marked])
    wider = output.shape[2] / output.shape[1] / (source.shape[2] / source.shape[1])
    ours = reduce_rgb(source, size)
    theirs = reduce_rgb(output, output_grid(size, wider))
    registered = register(
        ours, theirs, np.arange(len(output), dtype=float), len(output), wider, target_sizes(cover)
    )
    return cell_change(ours, registered, cover, window, ask)


def output_grid(size: tuple[int, int], wider: float) -> tuple[int, int]:
    """An output of another aspect is warped, and so needs finer cells."""
    return (2 * size[0], 2 * size[1]) if is_other_aspect(wider) else size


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
    found = np.zeros_like(_rows(rest))
    classes = None
    for plane, levels in enumerate(PICTURE.tolerance):
        ours = _rows(shown[:, plane])
        theirs = _rows(output.cells[:, plane])
        moved = cv2.min(cv2.absdiff(theirs, ours), cv2.absdiff(theirs, _rows(graded[:, plane])))
        if around:
            first, last = (_rows(cells[:, plane]) for cells in around)
            least = cv2.min(ours, cv2.min(first, last))
            most = cv2.max(ours, cv2.max(first, last))
            moved = cv2.min(moved, cv2.max(cv2.subtract(theirs, most), cv2.subtract(least, theirs)))
        contrast = cv2.morphologyEx(ours, cv2.MORPH_GRADIENT, _AROUND)
        classes = (
            cv2.LUT(contrast, np.digitize(range(256), PICTURE.contrast_classes).astype(np.uint8))
            if classes is None
            else classes
        )
        tolerance = cv2.convertScaleAbs(contrast, alpha=PICTURE.contrast_tolerance, beta=levels)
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
    factors = np.clip(PICTURE.usual_difference * usual, 1, PICTURE.most_tolerance)
    bars = cv2.LUT(classes, np.rint(factors * _PARTS).astype(np.uint8))
    surely = np.rint(255 * ramp(np.arange(256) / 64, *PICTURE.changed_cell)).astype(np.uint8)
    changed = cv2.LUT(cv2.divide(differences, bars, scale=64), surely).reshape(rest.shape)
    return changed, colour, float(factors[kinds].mean() - 1) if kinds.size else 0.0


def _regions(cover: Image, output: Registered) -> tuple[Image, Image]:
    """The target, and where a change is allowed, as 0 or 255 in each of the output's pictures."""
    target = cover > cover.max(axis=(1, 2), keepdims=True) // 2
    reach = np.ones((2 * round(PICTURE.margin * cover.shape[2]) + 1,) * 2, np.uint8)
    allowed = np.array(
        [cv2.dilate(cover[max(f - 1, 0) : f + 2].max(axis=0), reach) > 0 for f in output.shows]
    )
    return target[output.shows][:, *output.box] * np.uint8(255), allowed[:, *output.box] * np.uint8(255)


def cell_change(
    source: Image, output: Registered, cover: Image | None, window: Frames | None, ask: Ask
) -> Change:
    """`picture_change` on cells. `cover` is how much of each cell the target covers in each frame."""
    count = len(source)
    frames = output.frames
    seen = source[..., *output.box]
    inside, near = (window_flags(window, count, slack)[frames] for slack in (0, 1))
    cells = output.cells[0, 0].size
    if cover is None:
        target = allowed = np.full_like(output.cells[:, 0], 255)
    else:
        target, allowed = _regions(cover, output)
    rest = (allowed == 0) | ~near[:, None, None]
    unknown = not rest.any()  # assume that most of the picture stays
    changed, colour, noise = _changed_cells(seen, output, rest | unknown)

    if cover is None:  # grain and blur change scattered cells and lines, and an edit changes an area
        changed = cv2.morphologyEx(_rows(changed), cv2.MORPH_OPEN, _AROUND).reshape(changed.shape)
    total = _sums(changed)
    size = _sums(target)
    room = _sums(allowed)
    hits = _sums(changed & allowed)
    on_target = _sums(changed & target)
    beside = share((total - hits)[near].sum(), (cells - room)[near].sum())
    elsewhen = share(total[~near].sum(), cells * (~near).sum())
    shares = PICTURE.of_frame if cover is None else PICTURE.of_place if ask == "add" else PICTURE.of_target
    # Without a mask, only the frames outside the window can show what happened to everything.
    expected = (total - hits) / np.maximum(cells - room, 1) if cover is not None else elsewhen
    responses = ramp(beyond(on_target / np.maximum(size, 1), expected), *shares)
    if ask == "filter":
        responses = np.maximum(responses, ramp(colour, *PICTURE.of_colour))

    damages = {"beside": beside, "elsewhen": elsewhen}
    stays = ask in ("keep", "lips")
    if unknown:
        damages = {"anywhere": stays * (total.mean() / cells - (ask == "lips") * PICTURE.lips)}
    worst = max(damages, key=damages.__getitem__)
    halvings = max(damages[worst] - PICTURE.free_damage, 0) / PICTURE.half_damage
    losses = {
        worst: 0.5 ** (halvings / PICTURE.lenience if unknown else halvings),
        "layout": _layout_kept(seen[output.shows, 0], output.cells[:, 0], rest | unknown),
        "framing": _framing_kept(output, source),
    }
    if not (unknown and ask == "filter"):
        # With no truth, a change of colour cannot be told from a change of style that was asked for.
        lenience = PICTURE.lenience if unknown and not stays else 1
        losses["colour"] = falloff(colour, lenience * PICTURE.half_colour)
        losses["noise"] = falloff(noise, lenience * PICTURE.half_noise)
    by_frame = np.zeros_like(source[:, 0])
    by_frame[frames, *output.box] = changed

    active = np.maximum(
        ramp(responses, *PICTURE.frame_response), ramp((total - hits) / cells, *PICTURE.frame_damage)
    )
    if cover is None:  # a frame has changed even if all the others have too
        active = np.maximum(
            active, ramp(total / cells, *PICTURE.frame_damage) * (elsewhen > PICTURE.frame_damage[0])
        )
    chance = share(room @ active, cells * active.sum())
    precision = share(hits @ active, total @ active)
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
    count = len(source)
    height, width = source.shape[2:]
    rows, columns = output.cells.shape[2:]
    lasts = sum(run.length for run in runs(np.bincount(output.frames, minlength=count), bridge=12))
    return (
        min((rows + 2) * (columns + 2) / (height * width), 1) ** 0.5
        * falloff(output.displacement, PICTURE.half_shift)
        * falloff(np.abs(output.shows - output.frames).mean(), PICTURE.half_late)
        * falloff(max(1 - len(np.unique(output.shows)) / lasts, 0), PICTURE.half_dropped)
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
        if (
            theirs[among].std() < PICTURE.blank * ours[among].std() - 1
        ):  # a blank picture matches any plain backdrop
            unmoved = 0
        alike = np.sum(_edges(ours, among) * _edges(theirs, among)) if unmoved < PICTURE.unmoved[1] else 1
        kept.append(max(ramp(unmoved, *PICTURE.unmoved), ramp(alike, *PICTURE.edges_alike)))
    return float(np.mean(kept)) if kept else 1.0


def _edges(luma: Image, among: Flags) -> Floats:
    """The direction of edges, at unit length. Dark on light, light on dark and an outline all agree."""
    x, y = (cv2.Sobel(luma, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    strength = x * x + y * y
    doubled = np.dstack([x * x - y * y, 2 * x * y]) / (strength + 0.5 * strength.mean() + 1)[..., None]
    field = cv2.GaussianBlur(doubled, (0, 0), PICTURE.edge_blur)[among]
    field -= field.mean(axis=0)
    return field / (np.linalg.norm(field) + 1e-6)
