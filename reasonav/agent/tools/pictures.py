"""Pictures at the size at which models see them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.video import Image

SIDE = 512


def small_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width at which models see a picture, and masks are kept."""
    scale = min(SIDE / max(shape[:2]), 1.0)
    return round(shape[0] * scale), round(shape[1] * scale)


def small(frame: Image) -> Image:
    return cv2.resize(frame, small_shape(frame.shape)[::-1], interpolation=cv2.INTER_AREA)


def gray(frame: Image, shape: tuple[int, ...]) -> Image:
    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), shape[::-1], interpolation=cv2.INTER_AREA)


def bounds(mask: Image) -> NDArray[np.intp]:
    """Left, top, right and bottom."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask))
    return np.array([x, y, x + width, y + height])
