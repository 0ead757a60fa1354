"""Whether what is new in a picture is a rectangle that was laid over it."""

from typing import Any

import cv2
import numpy as np

from reasonav.media.video import Image
from reasonav.metrics.constants import CONTENT
from reasonav.metrics.scales import Flags, ramp, share

_NEAR = np.ones((5, 5), np.uint8)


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
