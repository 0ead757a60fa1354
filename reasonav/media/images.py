"""Still pictures, as gray (h, w), RGB or RGBA arrays."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.files import require_file, write_file
from reasonav.media.probe import check_still
from reasonav.media.video import Image

MAX_IMAGE_BYTES = 256 * 2**20


def read_image(source: Path | bytes) -> Image:
    """The picture upright and in 8 bits, with its alpha if it has one."""
    name, content = ("image", source) if isinstance(source, bytes) else (source, _content(source))
    check_still(content, name)
    # Only one of these flags turns a photograph upright, and only the other keeps alpha.
    flag = cv2.IMREAD_ANYCOLOR if content.startswith(b"\xff\xd8") else cv2.IMREAD_UNCHANGED
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), flag)
    except cv2.error:
        image = None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise MediaError(f"{name}: cannot be decoded as a picture")
    if image.dtype == np.uint16:
        image = (image >> 8 if image.max() > 255 else image).astype(np.uint8)
    return _swap_red_and_blue(image)


def _content(path: Path) -> bytes:
    require_file(path)
    if path.stat().st_size > MAX_IMAGE_BYTES:
        raise MediaError(f"{path}: larger than the limit of {MAX_IMAGE_BYTES >> 20} MiB", "too_large")
    return path.read_bytes()


def _swap_red_and_blue(image: Image) -> Image:
    if image.ndim == 2:
        return image
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB if image.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def image_bytes(image: Image, suffix: str = ".png") -> bytes:
    return cv2.imencode(suffix, _swap_red_and_blue(image))[1].tobytes()


def write_image(path: Path, image: Image) -> None:
    write_file(path, image_bytes(image, path.suffix))


def has_alpha(image: Image) -> bool:
    return image.ndim == 3 and image.shape[2] == 4 and bool(image[..., 3].min() < 255)


def intensity(image: Image) -> Image:
    """Each pixel's alpha, if anything is transparent, else its brightest channel."""
    if image.ndim == 2:
        return image
    red, green, blue, *alpha = cv2.split(image)
    return alpha[0] if has_alpha(image) else cv2.max(red, cv2.max(green, blue))


def foreground(image: Image) -> Image:
    """A mask picture as 0 or 255: what is opaque, if anything is transparent, else what is not black.

    So 0/1 masks, 0/255 masks and palettes of instance colours all work.
    """
    return cv2.compare(intensity(image), 0, cv2.CMP_GT)


def marked_region(image: Image) -> NDArray[np.bool_]:
    """The region that a picture marks, whatever its values: the lighter of two, as a colour map has them.

    A gray picture with more values is a soft mask, and is cut in the middle. Any other is a `foreground`.
    """
    if has_alpha(image):
        return foreground(image) > 0
    light = image if image.ndim == 2 else cv2.cvtColor(image[..., :3], cv2.COLOR_RGB2GRAY)
    low, high = int(light.min()), int(light.max())
    if low == high:
        return np.full(light.shape, high == 1 or high > 127)
    if np.isin(light, (low, high)).all():
        return light == high
    gray = image.ndim == 2 or (image[..., :3] == light[..., None]).all()
    return light > (low + high) // 2 if gray and high > 127 else (foreground(image) > 0) & (light > low)
