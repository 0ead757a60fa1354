"""Which pixels a plain word for a colour is true of."""

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.video import Image

# In degrees of HSV's hue. Neighbours overlap, as people's words for them do.
HUES = {
    "red": (335, 15),
    "orange": (15, 42),
    "brown": (5, 50),
    "yellow": (42, 70),
    "green": (50, 185),
    "blue": (180, 255),
    "purple": (250, 310),
    "pink": (300, 10),
}
# In HSV's value and saturation, from 0 to 1.
_BLACK_BELOW, _WHITE_ABOVE, _HUED_ABOVE, _VISIBLE_ABOVE, _BROWN_BELOW = 0.24, 0.58, 0.25, 0.12, 0.7


def has_colour(pixels: Image, name: str) -> NDArray[np.bool_]:
    """For each of a list of RGB pixels. The name is one of `HUES`, black, white or grey."""
    hue, saturation, value = cv2.cvtColor(pixels[None].astype(np.float32) / 255, cv2.COLOR_RGB2HSV)[0].T
    if name == "black":
        return value < _BLACK_BELOW
    if name in ("white", "grey"):
        is_light = value > _WHITE_ABOVE
        return (saturation < _HUED_ABOVE) & (
            is_light if name == "white" else ~is_light & (value >= _BLACK_BELOW)
        )
    start, end = HUES[name]
    is_hue = (
        ((hue - start) % 360 <= (end - start) % 360) & (saturation >= _HUED_ABOVE) & (value > _VISIBLE_ABOVE)
    )
    return is_hue & (value < _BROWN_BELOW) if name == "brown" else is_hue
