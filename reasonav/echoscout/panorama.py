"""Perspective views of an equirectangular picture."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.files import StrPath
from reasonav.echoscout.geometry import FOCAL, VIEW_HEIGHT, VIEW_WIDTH
from reasonav.media.images import read_image
from reasonav.media.video import Image

Grid = NDArray[np.float32]

_MAX_SIDE = 32_000  # cv2.remap counts in 16 bits
# The rays of the right half of a view, one unit ahead.
_RIGHT, _UP = np.meshgrid(
    (np.arange(VIEW_WIDTH // 2 + 1) / FOCAL).astype(np.float32),
    ((VIEW_HEIGHT / 2 - np.arange(VIEW_HEIGHT)) / FOCAL).astype(np.float32),
)


class Panorama:
    """A decoded panorama. Yaw 0 is its centre column, and angles are in degrees.

    Args:
        path: an equirectangular picture, twice as wide as it is high.

    Examples:
        >>> echoscout.Panorama("demo/echoscout/sources/panoramas/synthetic_0.jpg").view(90, 0).shape
        (360, 640, 3)
    """

    def __init__(self, path: StrPath) -> None:
        image = read_image(Path(path))
        self.height, self.width = image.shape[:2]
        if max(self.height, self.width) > _MAX_SIDE:
            raise MediaError(f"{path}: has a side of more than {_MAX_SIDE} pixels; scale it down")
        # OpenCV samples four channels twice as fast as three.
        if image.ndim == 2 or image.shape[2] == 3:
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2RGBA if image.ndim == 2 else cv2.COLOR_RGB2RGBA)
        # Wrapping as it samples would also join the poles, so the first column is repeated instead.
        self._pixels = cv2.copyMakeBorder(image, 0, 0, 0, 1, cv2.BORDER_WRAP)

    def view(self, yaw: float, pitch: float) -> Image:
        """The 640x360 RGB view in this direction, with nothing drawn on it."""
        x, y = source_pixels(yaw, pitch, self.width, self.height)
        sampled = cv2.remap(self._pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.cvtColor(sampled, cv2.COLOR_RGBA2RGB)

    def scaled(self, width: int) -> Image:
        """The whole picture at `width` by half of it."""
        small = cv2.resize(self._pixels[:, :-1], (width, width // 2), interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(small, cv2.COLOR_RGBA2RGB)


def source_pixels(yaw: float, pitch: float, width: int, height: int) -> tuple[Grid, Grid]:
    """The column and the row of a panorama that each pixel of a view samples."""
    aside, y = _turns(float(pitch), height)
    x = aside + np.float32((yaw / 360 + 0.5) % 1)
    x -= np.floor(x)
    x *= width
    return x, y


@lru_cache(16)
def _turns(pitch: float, height: int) -> tuple[Grid, Grid]:
    """Each pixel's yaw from the view's own, in turns, and its row. Neither depends on the view's yaw.

    The trigonometry would be most of a view's cost, so it is done for the right half and mirrored.
    """
    cos = math.cos(math.radians(pitch))
    sin = math.sin(math.radians(pitch))
    aside, reach = _polar(cos - _UP * sin, _RIGHT)
    row, _ = _polar(sin + _UP * cos, reach)
    aside /= 2 * math.pi
    row *= height / math.pi
    return np.hstack([-aside[:, :0:-1], aside[:, :-1]]), np.hstack([row[:, :0:-1], row[:, :-1]])


def _polar(x: Grid, y: Grid) -> tuple[Grid, Grid]:
    """`arctan2(y, x)` for y >= 0, and `hypot(x, y)`, several times as fast as numpy's.

    OpenCV's angle is out by up to 0.01°, which one step of Newton's method removes.
    """
    length, angle = cv2.cartToPolar(x, y)
    cos, sin = cv2.polarToCart(None, angle)
    cos *= y
    sin *= x
    cos -= sin
    angle += np.divide(cos, np.maximum(length, 1e-30, out=sin), out=cos)
    return angle, length
