"""A whole clip as small YUV pictures. Averaging over cells is cheap, and takes out most codec noise."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.geometry import Framing, Orientation
from reasonav.media.probe import VideoInfo
from reasonav.media.video import BT601, BT709, BT2020, FULL, Frame, Image, Normaliser, pictures

Size = tuple[int, int]

# The weights of red and blue in each matrix's luma.
_WEIGHTS = {BT601: (0.299, 0.114), BT709: (0.2126, 0.0722), BT2020: (0.2627, 0.0593)}


@dataclass(frozen=True)
class Reduced:
    """`cells` is indexed `[picture, plane, row, column]`, in limited-range YUV of this `matrix`."""

    cells: Image
    matrix: int

    def in_matrix(self, matrix: int) -> "Reduced":
        centre = np.array([16, 128, 128], np.float32)[:, None, None]
        turn = (_from_rgb(matrix) @ np.linalg.inv(_from_rgb(self.matrix))).astype(np.float32)
        cells = np.einsum("ab,tbyx->tayx", turn, self.cells - centre) + centre
        return Reduced(np.rint(cells).clip(0, 255).astype(np.uint8), matrix)


def _from_rgb(matrix: int) -> NDArray[np.float64]:
    red, blue = _WEIGHTS[matrix]
    y = np.array([red, 1 - red - blue, blue])
    return np.array([219 * y, 112 * (np.eye(3)[2] - y) / (1 - blue), 112 * (np.eye(3)[0] - y) / (1 - red)])


def shrink(image: Image, size: Size) -> Image:
    """The mean of each cell. Halving has a far quicker path in OpenCV than any other factor."""
    height, width = image.shape[:2]
    while width >= 2 * size[0] and height >= 2 * size[1] and width % 2 == height % 2 == 0:
        width, height = width // 2, height // 2
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return image if (width, height) == size else cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def planes(frame: Frame) -> list[Image]:
    """Y, U and V of an 8-bit planar frame, without a copy."""
    held: Any = frame.planes
    return [np.frombuffer(p, np.uint8).reshape(-1, p.line_size)[: p.height, : p.width] for p in held]


def reduce_rgb(frames: Iterable[Image], size: Size) -> Image:
    """The cells of RGB pictures, in BT.601."""
    turn = np.c_[_from_rgb(BT601) / 255, (16, 128, 128)]
    cells = [cv2.transform(shrink(np.ascontiguousarray(frame), size), turn) for frame in frames]
    return np.ascontiguousarray(np.array(cells).transpose(0, 3, 1, 2))


def reduce_video(info: VideoInfo, indices: Iterable[int], size: Size) -> Reduced:
    """These pictures of any video, upright and stretched to `size`."""
    doubled = (2 * size[0], 2 * size[1])
    normalise = Normaliser(Framing(info.orientation, doubled, doubled))

    def plain(frame: Frame) -> Frame:
        usual = frame.format.name == "yuv420p" and frame.color_range != FULL
        return frame if usual and info.orientation == Orientation() else normalise(frame)

    matrix = BT601
    cells = []
    for frame in pictures(info, indices, plain):
        matrix = frame.colorspace if frame.colorspace in _WEIGHTS else BT601
        cells.append([np.ascontiguousarray(shrink(plane, size)) for plane in planes(frame)])
    return Reduced(np.array(cells, np.uint8), matrix)
