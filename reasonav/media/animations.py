"""Outputs that are no video file: an animated WebP, or a folder of frames."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from reasonav.core.errors import MediaError
from reasonav.media.encode import Encoder, from_rgb, write_video
from reasonav.media.folders import IMAGE_SUFFIXES, numbers_in
from reasonav.media.images import read_image
from reasonav.media.probe import MAX_PICTURES, MAX_PIXELS
from reasonav.media.video import Image

_NEAR_LOSSLESS = Encoder("ultrafast", 8)


def is_animation(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".webp"


def frame_files(folder: Path) -> list[Path]:
    """In the order of the numbers in their names."""
    files = (p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES and not p.name.startswith("."))
    return sorted(files, key=lambda path: (numbers_in(path), path.name))


def as_video(path: Path, place: Path) -> Path:
    """The file itself, or an animation's pictures as the MP4 `place`, one for each frame."""
    if not is_animation(path):
        return path
    write_video(
        place,
        map(from_rgb, _even(path, _of_folder(path) if path.is_dir() else _of_webp(path))),
        None,
        _NEAR_LOSSLESS,
    )
    return place


def _of_folder(folder: Path) -> Iterator[Image]:
    if not (files := frame_files(folder)):
        raise MediaError(f"{folder}: holds no pictures")
    for image in map(read_image, files):
        yield np.dstack([image] * 3) if image.ndim == 2 else image[..., :3]


def _of_webp(path: Path) -> Iterator[Image]:
    """FFmpeg cannot decode these."""
    from PIL import Image as Pillow
    from PIL import ImageSequence

    try:
        with Pillow.open(path) as animation:
            if (
                animation.width * animation.height > MAX_PIXELS
                or getattr(animation, "n_frames", 1) > MAX_PICTURES
            ):
                raise MediaError(f"{path}: is past the limit of size or of length", "too_large")
            for picture in ImageSequence.Iterator(animation):
                yield np.asarray(picture.convert("RGB"))
    except (OSError, Pillow.DecompressionBombError) as error:
        raise MediaError(f"{path}: cannot be decoded: {error}") from error


def _even(path: Path, images: Iterator[Image]) -> Iterator[Image]:
    """At the even size that the encoder needs."""
    shape = None
    for image in images:
        if (shape := shape or image.shape) != image.shape:
            raise MediaError(f"{path}: its pictures differ in size")
        height, width = (side + side % 2 for side in shape[:2])
        yield cv2.resize(np.ascontiguousarray(image), (width, height))
