"""What a file holds, read from its packets: header durations and frame counts are often wrong."""

import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.files import CANNOT_WRITE, require_file
from reasonav.media.geometry import Orientation
from reasonav.media.timeline import SAMPLE_RATE

MAX_SECONDS = 3600
MAX_PICTURES = 240 * MAX_SECONDS
MAX_PIXELS = 8192 * 8192
# By FFmpeg's numbers: the colour spaces that its scaler cannot convert.
_UNREAD_COLOURS = {8: "YCgCo", 10: "BT.2020 with constant luminance", 14: "ICtCp", 16: "YCgCo", 17: "YCgCo"}
# A playlist posing as a clip must not reach the network.
_OPTIONS = {"protocol_whitelist": "file", "max_pixels": str(MAX_PIXELS)}
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS:,} pixels"
# FFmpeg answers a picture over `max_pixels` as it does a damaged one: with no size, or with EINVAL.
_DAMAGED_OR_TOO_LARGE = f"it is damaged, or {_TOO_LARGE}"


def check_length(seconds: float, where: object) -> None:
    if seconds > MAX_SECONDS:
        raise MediaError(f"{where}: lasts longer than the limit of {MAX_SECONDS} s", "too_long")


def _check_size(width: float, height: float, where: object) -> None:
    if width * height > MAX_PIXELS:
        raise MediaError(f"{where}: is {width:.0f}x{height:.0f}, {_TOO_LARGE}", "too_large")


def check_still(content: bytes, where: object) -> None:
    """A small file can hold a vast picture, and OpenCV cannot say how vast without decoding it."""
    try:
        with av.open(io.BytesIO(content), options=_OPTIONS, metadata_errors="ignore") as container:
            sizes = [(stream.width, stream.height) for stream in _streams(container, "video")]
    except av.FFmpegError:
        sizes = []
    if not sizes:
        raise MediaError(f"{where}: cannot be decoded as a picture")
    if not all(max(sizes)):
        raise MediaError(f"{where}: cannot be decoded: {_DAMAGED_OR_TOO_LARGE}")
    _check_size(*max(sizes), where)


@contextmanager
def opened(path: Path, *, quickly: bool = False) -> Iterator[Any]:
    """The file's container. Whatever FFmpeg cannot do with it becomes a `MediaError`.

    FFmpeg decodes some pictures to learn their format. `quickly` spares that where the header has their size.
    """
    require_file(path)
    options = _OPTIONS | ({"skip_frame": "all"} if quickly and _is_mp4(path) else {})
    sizeless = False
    try:
        # An absolute path is never taken for a URL.
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            sizeless = not all(stream.width for stream in _streams(container, "video"))
            yield container
    except av.FFmpegError as error:
        if error.errno in CANNOT_WRITE:  # of a copy that is being made
            raise
        cause = _DAMAGED_OR_TOO_LARGE if sizeless or error.errno == errno.EINVAL else error.strerror
        raise MediaError(f"{path}: cannot be decoded: {cause}") from error


def _is_mp4(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:  # opening it says why
        return file.read(8)[4:] == b"ftyp"
    return False


def _streams(container: Any, kind: str) -> list[Any]:
    """Those that can be decoded. Cover art is no video."""
    return [
        stream
        for stream in getattr(container.streams, kind)
        if stream.codec_context is not None and not stream.disposition & av.stream.Disposition.attached_pic
    ]


def main_stream(container: Any, kind: str) -> Any:
    """The `video` or `audio` stream that a player would choose, or None."""
    default = av.stream.Disposition.default
    return max(
        _streams(container, kind),
        key=lambda s: (bool(s.disposition & default), s.width * s.height if kind == "video" else 0),
        default=None,
    )


def has_stream(path: Path, kind: str) -> bool:
    with opened(path, quickly=True) as container:
        return main_stream(container, kind) is not None


def video_stream(container: Any, path: Path) -> Any:
    """The main video stream, ready to decode."""
    if (stream := main_stream(container, "video")) is None:
        raise MediaError(f"{path}: has no video stream", "no_video")
    _check_size(stream.width, stream.height, path)
    # The decoder is told too, as the size may change along the way.
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    stream.codec_context.thread_count = 1
    return stream


def sound_frames(container: Any, path: Path) -> Iterator[Any]:
    """The main audio stream, decoded. Its length counts the gaps in its timestamps."""
    if (stream := main_stream(container, "audio")) is None:
        raise MediaError(f"{path}: has no audio stream", "no_audio")
    # Hours of silence take few bytes and much memory. A header may be wrong, so packets must bear it out.
    if (container.duration or 0) > MAX_SECONDS * av.time_base:
        with opened(path) as again:
            packets = again.demux(main_stream(again, "audio"))
            for ticks in accumulate(packet.duration or 0 for packet in packets):
                check_length(ticks * float(stream.time_base), path)
    start = None
    seconds = 0.0
    for frame in container.decode(stream):
        time = frame.time
        length = frame.samples / frame.sample_rate
        start = time if start is None else start
        seconds = seconds + length
        check_length(max(seconds, 0 if time is None else time - start + length), path)
        yield frame


def stamped(stream: Any) -> bool:
    """Whether packets say when they are shown. AVI and bare streams give only their order."""
    return stream.container.format.name not in ("avi", "h264", "hevc", "m4v", "mpegvideo")


@dataclass(frozen=True)
class VideoInfo:
    """A video's stored size, how it is shown, and when."""

    path: Path
    width: int
    height: int
    pixel_aspect: float
    orientation: Orientation
    start: float
    """The first picture's time on the file's clock."""
    times: NDArray[np.float64]
    """When each picture starts, in seconds after the first."""
    duration: float
    has_audio: bool

    @property
    def display_size(self) -> tuple[float, float]:
        width = self.width * self.pixel_aspect
        height = float(self.height)
        return (height, width) if self.orientation.transposed else (width, height)


def probe(path: Path) -> VideoInfo:
    with opened(path, quickly=True) as container:
        stream = video_stream(container, path)
        first = None
        stamps = []
        last_duration = 0
        for packet in container.demux(stream):
            if packet.size and not packet.is_discard:
                stamps.append(packet.pts if stamped(stream) else packet.dts)
                last_duration = packet.duration or 0
            if len(stamps) > MAX_PICTURES:
                raise MediaError(f"{path}: has more than the limit of {MAX_PICTURES:,} pictures", "too_long")
            if first is None:
                first = next(iter(packet.decode()), None)
        if first is None or not stamps:
            raise MediaError(f"{path}: cannot be decoded: it has no pictures")
        if (space := _UNREAD_COLOURS.get(first.colorspace)) and not first.format.is_rgb:
            raise MediaError(
                f"{path}: its colours are stored as {space}, which cannot be read; convert it to BT.709"
            )
        # The header may lack it. The decoder knows it by now.
        pixel_aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
        _check_size(first.width * pixel_aspect, first.height, path)
        tick = float(stream.time_base)
        period = 1 / float(stream.guessed_rate or 25)
        if None in stamps:
            times = (first.time or 0.0) + np.arange(len(stamps)) * period
        else:
            times = np.unique(stamps) * tick
            if stamped(stream) and first.time is not None:
                times = times[times >= first.time - tick / 2]  # a stream cut between keyframes
        steps = np.diff(times)
        usual = float(np.median(steps)) if steps.size else period
        duration = float(times[-1] - times[0]) + max(usual, last_duration * tick)
        check_length(duration, path)
        return VideoInfo(
            path=path,
            width=first.width,
            height=first.height,
            pixel_aspect=pixel_aspect,
            orientation=_orientation(first),
            start=float(times[0]),
            times=times - times[0],
            duration=duration,
            has_audio=main_stream(container, "audio") is not None,
        )


def _orientation(frame: Any) -> Orientation:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    # The matrix maps a stored (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        return Orientation(transposed=True, mirrored=c < 0, flipped=b < 0)
    return Orientation(mirrored=a < 0, flipped=d < 0)


@dataclass(frozen=True)
class Codecs:
    """A file's streams in words, such as `h264 yuv420p 25 fps` and `aac 16000 Hz mono`."""

    video: tuple[str, ...]
    audio: tuple[str, ...]


def codecs(path: Path) -> Codecs:
    with opened(path) as container:
        return Codecs(
            tuple(f"{s.name} {s.pix_fmt} {s.average_rate} fps" for s in container.streams.video),
            tuple(map(_sound_format, container.streams.audio)),
        )


def converted_from(path: Path) -> str | None:
    """The main audio stream in words, if reading it changes its rate or its channels."""
    with opened(path, quickly=True) as container:
        stream = main_stream(container, "audio")
        return None if (stream.rate, stream.channels) == (SAMPLE_RATE, 1) else _sound_format(stream)


def _sound_format(stream: Any) -> str:
    return f"{stream.name} {stream.rate} Hz {'mono' if stream.channels == 1 else stream.layout.name}"
