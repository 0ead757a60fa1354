"""A mask over a video: a video of its own, or one still for each of the video's pictures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.media.geometry import Framing, Orientation
from reasonav.media.images import foreground
from reasonav.media.mask_files import Stills, open_stills
from reasonav.media.mask_values import Reading, still_reading, video_reading
from reasonav.media.probe import VideoInfo, opened, probe, video_stream
from reasonav.media.timeline import FPS
from reasonav.media.video import Frame, Image, decoded, luma, pictures, to_mask, to_rgb

_SAMPLED = 7


@dataclass(frozen=True)
class Mask:
    """Without a `reading`, it is a video in white on black."""

    path: Path
    stored: VideoInfo | Stills
    orientation: Orientation
    reading: Reading | None
    in_alpha: bool = False
    """Whether it is a video whose opaque part is the mask."""

    def __len__(self) -> int:
        return len(self.stored.times if isinstance(self.stored, VideoInfo) else self.stored)

    def read(self, indices: NDArray[np.intp], framing: Framing) -> Iterator[Image]:
        """These pictures as 0 or 255, with the transform that their video gets."""
        framing = replace(framing, orientation=self.orientation)
        stored = self.stored
        reading = self.reading
        if isinstance(stored, Stills):
            return (
                to_mask(framing.apply((reading or foreground)(stored.picture(index)))) for index in indices
            )
        if self.in_alpha:
            return pictures(stored, indices, lambda frame: to_mask(framing.apply(_alpha(frame))))
        if reading:
            return pictures(stored, indices, lambda frame: to_mask(framing.apply(reading(to_rgb(frame)))))
        return pictures(stored, indices, lambda frame: to_mask(framing.apply(luma(frame))))

    def plain_pictures(self, indices: NDArray[np.intp]) -> Iterator[Image]:
        """As they are stored, in a form whose `foreground` is the mask."""
        stored = self.stored
        reading = self.reading or foreground
        if isinstance(stored, VideoInfo):
            turn = Framing.fit(stored.display_size, self.orientation, max(stored.width, stored.height), 1)
            yield from self.read(indices, turn)
            return
        for picture in map(stored.picture, indices):
            yield picture if np.array_equal(foreground(picture), marked := reading(picture)) else marked


def open_mask(path: Path, video: VideoInfo, *, plain: bool = False) -> Mask:
    """The mask may have any size, in the shape in which its video is shown or is stored.

    `plain` is for copies that we made, whose values need not be looked into.
    """
    stored: VideoInfo | Stills = open_stills(path) or probe(path)
    if isinstance(stored, Stills):
        height, width = stored.picture(0).shape[:2]
        own = Orientation()
    else:
        width = stored.width
        height = stored.height
        own = stored.orientation

    def fits(orientation: Orientation) -> bool:
        ratio = width / height if orientation.transposed == video.orientation.transposed else height / width
        return any(
            abs(ratio * video.height / video.width / aspect - 1) < 0.03 for aspect in (1, video.pixel_aspect)
        )

    orientation = next(filter(fits, (own, video.orientation)), None)
    if orientation is None:
        raise MediaError(
            f"{path}: is {width}x{height}, not the shape of its video ({video.width}x{video.height})",
            "mask_mismatch",
        )
    if not plain and isinstance(stored, VideoInfo) and _is_in_alpha(path):
        return Mask(path, stored, orientation, foreground, in_alpha=True)
    return Mask(path, stored, orientation, None if plain else _reading(stored, path))


def _alpha(frame: Frame) -> Image:
    return np.ascontiguousarray(frame.to_ndarray(format="rgba", threads=1)[..., 3], np.uint8)


def _is_in_alpha(path: Path) -> bool:
    with opened(path) as container:
        stream = video_stream(container, path)
        if "1" in (stream.metadata.get("alpha_mode"), stream.metadata.get("ALPHA_MODE")):
            raise MediaError(
                f"{path}: a mask in WebM's alpha cannot be read; save it white on black", "mask_mismatch"
            )
        if not any(part.is_alpha for part in stream.format.components):
            return False
    return any(_alpha(frame).min() < 128 for frame in decoded(path))


def _reading(stored: VideoInfo | Stills, path: Path) -> Reading | None:
    if isinstance(stored, Stills):
        some = np.unique(np.linspace(0, len(stored) - 1, _SAMPLED).astype(int))
        return still_reading([stored.picture(index) for index in some], path)
    brightest = None
    peak = 0
    for frame in decoded(path):
        if (level := int(luma(frame).max())) > peak:
            brightest = frame
            peak = level
        if peak > 200:
            break
    # Pure blue is only 25 levels above black.
    return video_reading(to_rgb(brightest), path) if brightest and peak > 28 else None


def check_in_step(mask: Mask, video: VideoInfo) -> None:
    """Refuse a mask that has not a picture for each of the video's, unless it is sure where they belong."""
    stored = mask.stored
    count = len(video.times)
    fault = None
    if len(mask) == count:
        return
    if isinstance(stored, Stills):
        if stored.sparse:
            fault = (
                f"its {len(mask)} masks are numbered with gaps all along, and its video has {count} pictures"
            )
        elif stored.first > 1 and len(mask) < count:
            fault = f"its {len(mask)} masks start at number {stored.first}; add empty ones before them"
    else:
        rate = len(mask) / stored.duration
        wanted = count / video.duration
        if stored.start - video.start > 0.2:
            fault = f"the mask starts {stored.start - video.start:.2f} s after its video"
        elif rate < 0.75 * min(wanted, FPS) or (abs(len(mask) - count) <= 2 and abs(rate / wanted - 1) > 0.1):
            fault = f"the mask has {rate:.3g} pictures a second, and its video {wanted:.3g}"
        elif mask.reading:
            fault = "a mask that is not white on black needs a picture for each of its video's"
    if fault:
        raise MediaError(f"{mask.path}: {fault}", "mask_mismatch")
