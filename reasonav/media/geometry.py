"""How stored pixels become the picture that we use: turned upright, scaled, then cropped."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Orientation:
    """A transposition, then a left-right mirror, then a top-bottom flip: any turn or reflection."""

    transposed: bool = False
    mirrored: bool = False
    flipped: bool = False


@dataclass(frozen=True)
class Framing:
    """The upright picture is scaled to `scaled`, and its centre of `size` is kept. Both are (w, h)."""

    orientation: Orientation
    scaled: tuple[int, int]
    size: tuple[int, int]

    @classmethod
    def fit(
        cls, display: tuple[float, float], orientation: Orientation, long_side: int, multiple: int = 2
    ) -> "Framing":
        """Shrink, if need be, to `long_side`, and crop to multiples of `multiple`. Never stretch."""
        scale = min(1.0, long_side / max(display))
        width, height = (round(side * scale) for side in display)
        return cls(orientation, (width, height), (width - width % multiple, height - height % multiple))

    @property
    def corner(self) -> tuple[int, int]:
        """Where the crop starts. It is even, as chroma has half the resolution."""
        return (self.scaled[0] - self.size[0]) // 4 * 2, (self.scaled[1] - self.size[1]) // 4 * 2

    def point(self, x: float, y: float) -> tuple[float, float]:
        """A point in 0..1 of the upright picture, in 0..1 of the framed one."""
        left, top = self.corner
        return (x * self.scaled[0] - left) / self.size[0], (y * self.scaled[1] - top) / self.size[1]

    def apply(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if self.orientation.transposed:
            image = cv2.transpose(image)
        if self.orientation.mirrored:
            image = cv2.flip(image, 1)
        if self.orientation.flipped:
            image = cv2.flip(image, 0)
        if image.shape[1::-1] != self.scaled:
            image = cv2.resize(image, self.scaled, interpolation=cv2.INTER_LINEAR)
        left, top = self.corner
        width, height = self.size
        return image[top : top + height, left : left + width]
