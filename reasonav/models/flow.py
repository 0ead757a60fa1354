"""Carrying masks by optical flow to the frames that a tracker does not see."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.video import Image

Logits = NDArray[np.float32]

SIDE = (256, 256)
# A difference of this many levels between a frame and a warped one is noise.
_NOISE = 4.0


@dataclass(frozen=True)
class Keyframe:
    """An RGB frame, and the logits of its objects as (objects, *SIDE)."""

    frame: Image
    logits: Logits

    @cached_property
    def small(self) -> Image:
        return _shrunk(self.frame)


def carry(
    before: Keyframe, frame: Image, after: Keyframe, share: float
) -> tuple[Logits, NDArray[np.float64]]:
    """The logits of a frame `share` of the way between two, and how far those agree on each object.

    Each pixel leans to the side whose picture explains it better, so a limb that one side loses is kept.
    """
    if not (before.logits > 0).any() and not (after.logits > 0).any():
        return after.logits.copy(), np.ones(len(after.logits))
    here = _shrunk(frame)
    earlier, early_error = _warp(before, here)
    later, late_error = _warp(after, here)
    early = (1 - share) / (early_error + _NOISE) ** 2
    late = share / (late_error + _NOISE) ** 2
    blend = (early * earlier + late * later) / (early + late)
    both, either = (join(earlier > 0, later > 0).sum(axis=(1, 2)) for join in (np.logical_and, np.logical_or))
    return blend.astype(np.float32), (both + 1) / (either + 1)


def _shrunk(frame: Image) -> Image:
    return cv2.resize(frame, SIDE, interpolation=cv2.INTER_AREA)


def _warp(known: Keyframe, here: Image) -> tuple[Logits, NDArray[np.float32]]:
    """The known logits as they lie in `here`, and how ill the known picture then fits at each pixel."""
    grays = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (here, known.small))
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*grays, None)
    places = flow + np.indices(SIDE, np.float32)[::-1].transpose(1, 2, 0)
    picture, *planes = (
        cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for image in (known.small, *known.logits)
    )
    return np.stack(planes), cv2.blur(cv2.absdiff(picture, here).mean(axis=2, dtype=np.float32), (5, 5))
