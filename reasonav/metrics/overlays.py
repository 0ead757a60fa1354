"""Whether what is new in a picture was only laid over it: as an inset, see-through, or on a part."""

from typing import Any

import cv2
import numpy as np

from reasonav.media.video import Image
from reasonav.metrics.constants import CONTENT
from reasonav.metrics.scales import Flags, ramp, share

_NEAR, _BLOCKS = np.ones((5, 5), np.uint8), (10, 6)


def inset(source: Image, output: Image) -> float:
    """From 0 to 1, for one RGB picture of each.

    Along an inset's box runs an edge that the source has not, and just outside it the source is untouched.
    """
    source, output = _without_bars(source, output)
    difference = cv2.blur(cv2.absdiff(source, output).max(axis=2), (3, 3))
    changed = (difference > CONTENT.inset_levels + 2 * np.percentile(difference, 25)).astype(np.uint8)
    changed = cv2.morphologyEx(cv2.morphologyEx(changed, cv2.MORPH_OPEN, _NEAR), cv2.MORPH_CLOSE, _NEAR)
    outlines = cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ours, theirs = (
        cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _NEAR).max(axis=2) for image in (source, output)
    )
    is_new_edge = theirs > ours.astype(np.int16) + CONTENT.inset_levels
    areas = np.array(list(map(cv2.contourArea, outlines)))
    large = np.flatnonzero(areas >= max(areas.max(initial=0) / 4, CONTENT.least_inset * changed.size))
    seams = [_seam(cv2.minAreaRect(outlines[at]), is_new_edge, changed > 0) for at in large]
    within = cv2.fillPoly(np.zeros_like(changed), [outlines[at] for at in large], 1) > 0
    if not 0 < within.mean() < 1:
        return 0.0
    stands_out = ramp(difference[within].mean() / (difference[~within].mean() + 1), *CONTENT.inset_contrast)
    return float(stands_out * share(ramp(seams, *CONTENT.inset_seam) @ areas[large], areas[large].sum()))


def _without_bars(source: Image, output: Image) -> tuple[Image, Image]:
    left, top, width, height = cv2.boundingRect((source.max(axis=2) > CONTENT.inset_levels).view(np.uint8))
    part = np.s_[top : top + height, left : left + width] if min(width, height) > 20 else np.s_[:, :]
    return source[part], output[part]


def _seam(box: Any, is_new_edge: Flags, changed: Flags) -> float:
    """The share of the box's sides that are a seam. The picture's own border is none."""
    centre, size, angle = box
    margin = len(changed) // 20 + 1

    def sides(wider: int) -> Flags:
        drawn = np.zeros(changed.shape, np.uint8)
        corners = cv2.boxPoints((centre, (size[0] + wider, size[1] + wider), angle))
        cv2.polylines(drawn, [np.rint(corners).astype(np.int32)], True, 1)
        return np.pad(drawn[margin:-margin, margin:-margin], margin) > 0

    edge, outside = sides(0), sides(10)
    if min(edge.sum(), outside.sum()) < np.sqrt(size[0] * size[1]):
        return 0.0
    return float(is_new_edge[edge].mean() * (1 - changed[outside].mean()))


def shows_through(source: Image, output: Image) -> float:
    """How surely the source's edges are still there where the picture changed, as in a blend or a tint."""
    difference = cv2.blur(cv2.absdiff(source, output).max(axis=2), (9, 9))
    changed = (difference > max(np.percentile(difference, 95) / 3, CONTENT.inset_levels)).astype(np.uint8)
    inner = cv2.erode(changed, _NEAR, iterations=3) > 0
    grays = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32) for image in (source, output))
    ours, theirs = ((cv2.blur(gray, (3, 3)) - cv2.blur(gray, (9, 9))).clip(-8, 8) for gray in grays)
    edges = np.sign(ours) * (np.abs(ours) > 0.5) * inner
    whole, found = (cv2.resize(x * edges, (4, 3), interpolation=cv2.INTER_AREA) for x in (ours, theirs))
    # What stays may be lit anew, so it is enough that the old is gone from some parts.
    factors = (found / (whole + 1e-9))[whole > whole.max() / 30]
    return float(ramp(np.percentile(factors, 10), *CONTENT.ghost)) if factors.size else 0.0


def left_untouched(source: Image, output: Image) -> float:
    """How surely a part of the picture has not changed at all. A gray part may have had nothing to lose."""
    planes = cv2.absdiff(source, output).mean(axis=2), np.ptp(source, axis=2).astype(float)
    moved, colour = (cv2.resize(plane, _BLOCKS, interpolation=cv2.INTER_AREA) for plane in planes)
    untouched = (moved < CONTENT.untouched_levels)[colour > 2 * CONTENT.inset_levels]
    return float(ramp(share(untouched.sum(), max(untouched.size, moved.size / 4)), *CONTENT.untouched))
