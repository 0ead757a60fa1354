"""What a model or a metric is shown of a clip of any size and frame rate."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from reasonav.media.audio import Samples, read_sound
from reasonav.media.encode import Encoder, write_video
from reasonav.media.geometry import Framing
from reasonav.media.probe import VideoInfo, probe
from reasonav.media.timeline import Window, on_screen, to_frame
from reasonav.media.video import Image, Normaliser, luma, pictures, to_rgb


def _normaliser(info: VideoInfo, long_side: int) -> Normaliser:
    return Normaliser(Framing.fit(info.display_size, info.orientation, long_side))


def whole_window(info: VideoInfo) -> Window:
    return Window(0, max(to_frame(info.duration), 1))


def frames_at(info: VideoInfo, indices: Iterable[int], long_side: int) -> Iterator[Image]:
    """These pictures, upright and in RGB. The indices never go back."""
    normalise = _normaliser(info, long_side)
    return pictures(info, indices, lambda frame: to_rgb(normalise(frame)))


def lumas_at(info: VideoInfo, indices: Iterable[int], long_side: int) -> Iterator[Image]:
    """The same in gray."""
    normalise = _normaliser(info, long_side)
    return pictures(info, indices, lambda frame: luma(normalise(frame)).copy())


def spread_frames(info: VideoInfo, count: int, long_side: int) -> Iterator[tuple[float, Image]]:
    """The middle picture of each of `count` equal stretches, with its time. None comes twice."""
    middles = (np.arange(count) + 0.5) * info.duration / count
    indices = np.unique(np.searchsorted(info.times, middles, side="right") - 1)
    return zip(info.times[indices].tolist(), frames_at(info, indices, long_side), strict=True)


def every_frame(info: VideoInfo, long_side: int) -> Iterator[Image]:
    """Each picture once, at the clip's own rate: resampling would add a judder of its own."""
    return frames_at(info, range(len(info.times)), long_side)


def read_frames(path: Path, long_side: int = 1280) -> Iterator[Image]:
    """Any video as upright RGB pictures at 25 a second, shrunk to `long_side` if larger."""
    info = probe(path)
    return frames_at(info, on_screen(info.times, whole_window(info)), long_side)


def sound_of(info: VideoInfo) -> Samples:
    """What sounds while the pictures show."""
    sound = read_sound(info.path)
    return sound.starting(sound.start - info.start).cut(whole_window(info))


def write_copy(info: VideoInfo, path: Path, long_side: int, *, with_sound: bool) -> None:
    """A small, upright MP4 of the clip, without its metadata."""
    frames = pictures(info, on_screen(info.times, whole_window(info)), _normaliser(info, long_side))
    write_video(path, frames, sound_of(info) if with_sound and info.has_audio else None, Encoder(crf=22))
