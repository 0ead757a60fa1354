"""Metrics of the pictures alone, on RGB frames. They need no model."""

from collections.abc import Iterable
from itertools import islice, pairwise
from statistics import fmean
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.video import Image
from reasonav.metrics.scales import falloff
from reasonav.scoring.clips.sound import Unmeasurable

Flow = NDArray[np.float32]

_LEAST_SIDE = 32
# Immerkaer's mask cancels all that is smooth, and multiplies white noise by 6.
_NOISE_MASK = np.outer((1, -2, 1), (1, -2, 1)).astype(np.float32)
_MEDIAN_TO_SIGMA = 1 / (6 * 0.6745)
_VISIBLE_NOISE = 5.0


def gray(image: Image) -> Image:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def flow(first: Image, second: Image, *, fine: bool = False) -> Flow:
    """How far each pixel of a gray picture moves, as (h, w, 2). `fine` is for small pictures."""
    if min(first.shape) < _LEAST_SIDE:
        raise Unmeasurable("the picture is too small for optical flow")
    estimator: Any = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(0 if fine else 1)
    return estimator.calc(first, second, None)


def flow_smoothness(frames: Iterable[Image]) -> float:
    """(255 - mean absolute error) / 255, when each odd frame is rebuilt from its neighbours by flow."""
    frames = iter(frames)
    errors = []
    before = next(frames)
    while len(pair := list(islice(frames, 2))) == 2:
        middle, after = pair
        half = flow(gray(before), gray(after)) / 2
        grid = np.indices(half.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
        ends = (
            cv2.remap(end, np.ascontiguousarray(at), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for end, at in ((before, grid - half), (after, grid + half))
        )
        errors.append(float(cv2.absdiff(cv2.addWeighted(next(ends), 0.5, next(ends), 0.5, 0), middle).mean()))
        before = after
    if not errors:
        raise Unmeasurable("the clip has fewer than three frames")
    return 1 - fmean(errors) / 255


def picture_clarity(frames: Iterable[Image]) -> float:
    """The mean of sharpness x cleanness x contrast, each in 0..1. It knows nothing of taste."""
    return fmean(_sharpness(y) * _cleanness(y) * _contrast(y) for y in (gray(f).astype("f") for f in frames))


def _sharpness(luma: Flow) -> float:
    """After Crete and others: the share of its gradients that the picture loses by being blurred again."""
    shares = []
    for axis, kernel in ((0, (1, 9)), (1, (9, 1))):
        own, blurred = (np.abs(np.diff(image, axis=axis)) for image in (luma, cv2.blur(luma, kernel)))
        shares.append(float(np.maximum(own - blurred, 0).sum() / max(own.sum(), 1)))
    return min(shares)


def _cleanness(luma: Flow) -> float:
    sigma = float(np.median(np.abs(cv2.filter2D(luma, -1, _NOISE_MASK)))) * _MEDIAN_TO_SIGMA
    return falloff(sigma, _VISIBLE_NOISE)


def _contrast(luma: Flow) -> float:
    dark, bright = np.percentile(luma, (1, 99))
    return min(float(bright - dark) / 128, 1.0)


def neighbour_likeness(embeddings: Flow) -> float:
    """(1 + the mean cosine of each embedding and the next) / 2."""
    if len(embeddings) < 2:
        raise Unmeasurable("the clip has one frame")
    return min((1 + fmean(float(a @ b) for a, b in pairwise(embeddings))) / 2, 1.0)
