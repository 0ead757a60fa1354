"""Which pixels a mask's values mark: labels, a palette, probabilities or colours."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.media.images import foreground, has_alpha, intensity
from reasonav.media.video import Image

Reading = Callable[[Image], Image]
"""From a stored picture to 0 or 255."""

# With more values than this, a picture holds no labels. DAVIS, YouTube-VOS and VOC call 255 void.
_MOST_LABELS, _VOID = 64, 255
# A lossy codec leaves black below this.
_BLACK = 40


def _above(level: float) -> Reading:
    return lambda image: cv2.compare(intensity(image), level, cv2.CMP_GT)


def _is_coloured(image: Image, by: int) -> bool:
    return image.ndim == 3 and not has_alpha(image) and int(np.ptp(image[::4, ::4, :3], axis=2).max()) > by


def _not_a_mask(where: object) -> MediaError:
    return MediaError(
        f"{where}: looks like a picture or an overlay, and a mask has one plain background",
        "mask_mismatch",
    )


def still_reading(pictures: Sequence[Image], where: object) -> Reading:
    """From a few of a mask's losslessly stored pictures. A palette's are its indices."""
    if any(_is_coloured(image, 0) for image in pictures):
        return _colour_reading([image for image in pictures if image.ndim == 3], where)
    counts = sum(np.bincount(intensity(image).ravel(), minlength=256) for image in pictures)
    levels = np.flatnonzero(counts)
    if len(levels) == 1:
        return foreground if levels[0] in (0, 1) else _above(127)
    if len(levels) > _MOST_LABELS or (len(levels) > 2 and _is_soft(pictures, levels)):
        _check_two_sided(np.asarray(counts), where)
        return _above((levels[0] + levels[-1]) / 2)
    if len(levels) > 2 and levels[-1] == _VOID and levels[-2] < _MOST_LABELS:
        return lambda image: cv2.inRange(intensity(image), int(levels[0]) + 1, _VOID - 1)
    return _above(int(levels[0]))


def _is_soft(pictures: Sequence[Image], levels: NDArray[np.intp]) -> bool:
    """Labels fill areas. The values of a smoothed edge lie only in thin lines, and are many."""
    filling = np.zeros(256, bool)
    for image in map(intensity, pictures):
        filling[image[cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0]] = True
    return bool(2 * filling.sum() < len(levels))


def _check_two_sided(counts: NDArray[np.intp], where: object) -> None:
    """Probabilities lie mostly near their ends, and a gray photograph's values do not."""
    levels = np.flatnonzero(counts)
    quarter = (levels[-1] - levels[0]) // 4
    if counts[levels[0] + quarter : levels[-1] - quarter].sum() > 0.25 * counts.sum():
        raise _not_a_mask(where)


def _colour_reading(pictures: Sequence[Image], where: object) -> Reading:
    pixels = np.concatenate([image[::2, ::2, :3].reshape(-1, 3) for image in pictures])
    if (pixels.max(axis=1) == 0).mean() > 0.05:
        void = (224, 224, 192)  # label 255 of the usual palette, once it has been saved as RGB
        return lambda image: (
            foreground(image) & ~cv2.inRange(image[..., :3], void, void)
            if image.ndim == 3
            else foreground(image)
        )
    colours = np.unique(pixels @ np.array([65536, 256, 1]))
    if len(colours) > _MOST_LABELS:
        raise _not_a_mask(where)
    # A colour map starts at its darkest colour.
    backdrop = pixels[(pixels @ np.array([0.299, 0.587, 0.114])).argmin()].tolist()
    return lambda image: ~cv2.inRange(image[..., :3], tuple(backdrop), tuple(backdrop))


def video_reading(picture: Image, where: object) -> Reading | None:
    """From the brightest RGB picture of a lossily stored mask. None if it is white on black."""
    strength = intensity(picture)
    if _is_coloured(picture, 2 * _BLACK):
        if (
            np.mean(strength <= _BLACK) < 0.05
            or np.mean(cv2.inRange(strength, _BLACK // 2, 2 * _BLACK) > 0) > 0.1
        ):
            raise _not_a_mask(where)
        return _above(min(int(strength.max()) / 2, 64))
    if strength.max() <= 160:
        return _above(int(strength.max()) / 2)
    _check_two_sided(np.bincount(strength.ravel(), minlength=256), where)
    return None
