"""Writing H.264 and AAC. The same pictures and sound always give the same bytes."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import av
import numpy as np

from reasonav.core.errors import MediaError
from reasonav.core.fields import between, one_of
from reasonav.core.files import replacing
from reasonav.media.audio import Samples
from reasonav.media.timeline import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME
from reasonav.media.video import BT601, LIMITED, Frame, Image

_AAC_BIT_RATE = 64_000
_PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")


@dataclass(frozen=True)
class Encoder:
    """x264's settings."""

    preset: Annotated[str, one_of(_PRESETS)] = "veryfast"
    crf: Annotated[int, between(1, 51)] = 18
    """x264's quality for videos; lower is better."""


# Two flat levels survive the quickest preset: cut in the middle, they come back as they were.
MASK_ENCODER = Encoder("ultrafast", 18)


def from_rgb(image: Image) -> Frame:
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
    frame = frame.reformat(format="yuv420p", dst_colorspace="ITU601", dst_color_range="MPEG", threads=1)
    frame.colorspace = BT601
    frame.color_range = LIMITED
    return frame


def from_planes(planes: Iterable[Image], matrix: int) -> Frame:
    """From limited-range Y, and U and V of half its size."""
    y, u, v = planes
    packed = np.concatenate([y.ravel(), u.ravel(), v.ravel()]).reshape(-1, y.shape[1])
    frame = av.VideoFrame.from_numpy_buffer(packed, format="yuv420p")
    frame.colorspace = matrix
    frame.color_range = LIMITED
    return frame


def from_mask(mask: Image) -> Frame:
    """A picture that is white where `mask` is 255 and black where it is 0."""
    height, width = mask.shape
    planes = np.full((height * 3 // 2, width), 128, np.uint8)
    np.clip(mask, 16, 235, out=planes[:height])
    frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")
    frame.colorspace = BT601
    frame.color_range = LIMITED
    return frame


def write_video(
    path: Path, frames: Iterable[Frame], sound: Samples | None = None, encoder: Encoder | None = None
) -> None:
    """An MP4 at 25 frames a second, from tagged yuv420p frames and 16 kHz mono sound."""
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise MediaError(f"{path}: there are no pictures to write")
    options = {"movflags": "+faststart", "fflags": "+bitexact"}
    with replacing(path) as partial, av.open(str(partial.absolute()), "w", "mp4", options) as container:
        video = _video_stream(container, first, encoder or Encoder())
        audio = None if sound is None else container.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
        if audio is not None:
            audio.bit_rate = _AAC_BIT_RATE
            audio.codec_context.options = {"aac_coder": "fast", "flags": "+bitexact"}
        for index, frame in enumerate(chain([first], frames)):
            # A decoded frame remembers its type, which x264 would take as an order.
            frame.pts = index
            frame.time_base = Fraction(1, FPS)
            frame.pict_type = 0
            container.mux(video.encode(frame))
            if audio is not None and sound is not None:
                _encode_sound(container, audio, sound, index * SAMPLES_PER_FRAME)
        for stream in filter(None, (video, audio)):
            container.mux(stream.encode(None))


def _video_stream(container: Any, first: Frame, encoder: Encoder) -> Any:
    # x264 would otherwise take shortcuts that depend on the processor.
    options = {"preset": encoder.preset, "crf": str(encoder.crf), "x264-params": "cpu-independent=1"}
    stream = container.add_stream("libx264", rate=FPS, options=options)
    stream.width = first.width
    stream.height = first.height
    stream.pix_fmt = "yuv420p"
    codec = stream.codec_context
    codec.thread_count = 1  # x264's bytes depend on its number of threads
    codec.colorspace = first.colorspace
    codec.color_range = LIMITED
    codec.color_primaries = codec.color_trc = first.colorspace if first.colorspace == BT601 else 1
    return stream


def _encode_sound(container: Any, stream: Any, sound: Samples, first: int) -> None:
    chunk = np.ascontiguousarray(sound[None, first : first + SAMPLES_PER_FRAME], np.float32)
    if chunk.size:
        frame = av.AudioFrame.from_ndarray(chunk, format="fltp", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        frame.pts = first
        frame.time_base = Fraction(1, SAMPLE_RATE)
        container.mux(stream.encode(frame))
