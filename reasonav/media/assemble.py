"""One file from a picture and a sound, each either newly encoded or copied packet for packet."""

import heapq
import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np

from reasonav.core.files import replacing
from reasonav.media.audio import Samples
from reasonav.media.native import EXACT, resampled
from reasonav.media.probe import main_stream, opened, stamped
from reasonav.media.video import BT601, BT709, LIMITED, Image

MUXERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000)


@dataclass(frozen=True)
class Copied:
    """The main stream of its kind in a file, whose time `start` becomes zero."""

    path: Path
    start: float


@dataclass(frozen=True)
class NewPicture:
    frames: Iterable[Image]
    rate: Fraction


@dataclass(frozen=True)
class NewSound:
    samples: Samples
    """(n, channels)"""
    rate: int


def can_copy(source: Path, kind: str, suffix: str) -> bool:
    """Whether a file with this suffix can hold the source's `video` or `audio` stream as it is."""
    with opened(source) as container, av.open(io.BytesIO(), "w", MUXERS[suffix]) as out:
        stream = main_stream(container, kind)
        if stream is None or not stamped(stream) or stream.codec.canonical_name not in out.supported_codecs:
            return False
        return all(packet.pts is not None for packet in container.demux(stream) if packet.size)


def assemble(
    path: Path, picture: Copied | NewPicture, sound: Copied | NewSound | None, *, lossless: bool = False
) -> None:
    """Write H.264 and AAC or, if `lossless`, RGB H.264 and float PCM, which need `.mkv`."""
    muxer = MUXERS[path.suffix.lower()]
    options = {"fflags": "+bitexact"} | ({} if muxer == "matroska" else {"movflags": "+faststart"})
    with replacing(path) as partial, ExitStack() as stack:
        out = stack.enter_context(av.open(str(partial.absolute()), "w", muxer, options))
        streams = []
        for kind, part in (("video", picture), ("audio", sound)):
            if isinstance(part, Copied):
                streams.append(_copied(out, stack.enter_context(opened(part.path)), kind, part.start))
            elif isinstance(part, NewPicture):
                streams.append(_pictures(out, part, lossless))
            elif part is not None:
                streams.append(_sound(out, part, lossless))
        for packet in heapq.merge(*streams, key=lambda p: (p.pts if p.dts is None else p.dts) * p.time_base):
            out.mux(packet)


def _copied(out: Any, container: Any, kind: str, start: float) -> Iterator[Any]:
    stream = main_stream(container, kind)
    copy = out.add_stream_from_template(stream, opaque=True)
    if kind == "video" and stream.sample_aspect_ratio:
        copy.codec_context.sample_aspect_ratio = stream.sample_aspect_ratio
    ticks = round(start / stream.time_base)

    def packets() -> Iterator[Any]:
        latest = None
        for packet in filter(lambda packet: packet.size, container.demux(stream)):
            packet.pts -= ticks
            if packet.dts is not None:  # muxers refuse the repeated timestamps that recorders write
                packet.dts -= ticks
                packet.dts = latest = packet.dts if latest is None else max(packet.dts, latest + 1)
                packet.pts = max(packet.pts, packet.dts)
            packet.stream = copy
            yield packet

    return packets()


def _pictures(out: Any, picture: NewPicture, lossless: bool) -> Iterator[Any]:
    frames = iter(picture.frames)
    first = next(frames)
    quality = {"preset": "ultrafast", "qp": "0"} if lossless else {"preset": "veryfast", "crf": "16"}
    stream = out.add_stream("libx264rgb" if lossless else "libx264", rate=picture.rate, options=quality)
    stream.height, stream.width = first.shape[:2]
    stream.pix_fmt = "rgb24" if lossless else "yuv420p"
    codec = stream.codec_context
    codec.thread_count = 1  # x264's bytes depend on its number of threads
    matrix, tag = ("ITU709", BT709) if min(first.shape[:2]) > 576 else ("ITU601", BT601)
    if not lossless:
        codec.colorspace = codec.color_primaries = codec.color_trc = tag
        codec.color_range = LIMITED

    def packets() -> Iterator[Any]:
        for index, image in enumerate(chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            if not lossless:
                frame = frame.reformat(
                    format="yuv420p",
                    dst_colorspace=matrix,
                    dst_color_range="MPEG",
                    interpolation=EXACT,
                    threads=1,
                )
            frame.pts = index
            frame.time_base = 1 / picture.rate
            yield from stream.encode(frame)
        yield from stream.encode(None)

    return packets()


def _sound(out: Any, sound: NewSound, lossless: bool) -> Iterator[Any]:
    samples = sound.samples
    rate = sound.rate
    layout = f"{sound.samples.shape[1]}c"
    if not lossless and rate not in _AAC_RATES:
        samples = resampled(samples, rate, 48000)
        rate = 48000
    stream = out.add_stream("pcm_f32le" if lossless else "aac", rate=rate, layout=layout)
    if not lossless:
        stream.bit_rate = min(128_000, 5 * rate) * samples.shape[1]
        stream.codec_context.options = {"flags": "+bitexact"}

    def packets() -> Iterator[Any]:
        for first in range(0, len(samples), 4096):
            packed = np.ascontiguousarray(samples[first : first + 4096], np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
            frame.sample_rate = rate
            frame.pts = first
            frame.time_base = Fraction(1, rate)
            yield from stream.encode(frame)
        yield from stream.encode(None)

    return packets()
