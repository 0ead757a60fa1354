"""Copying a file's packets, whole or in part, without its tags and without re-encoding."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np

from reasonav.core.errors import MediaError
from reasonav.media.audio import read_sound
from reasonav.media.probe import main_stream, opened, probe, stamped

# A copy stays in its own family of containers where it can, which keeps rotation and codec delay.
_FAMILIES = {
    "mov,mp4,m4a,3gp,3g2,mj2": [("mp4", ".mp4"), ("mov", ".mov")],
    "asf": [("asf", ".asf")],
    "flv": [("flv", ".flv")],
    "avi": [("avi", ".avi")],
    "flac": [("flac", ".flac")],
    "h264": [("h264", ".h264")],
    "hevc": [("hevc", ".hevc")],
    "mp3": [("mp3", ".mp3")],
    "mpegts": [("mpegts", ".ts")],
    "ogg": [("ogg", ".ogg")],
    "wav": [("wav", ".wav")],
}
_TRUSTED = ("mp4", "matroska", "flac", "wav")
# Matroska keeps milliseconds. At the end of a part, pictures that are decoded later may be missing.
_ROUNDING, _REORDERED = 0.002, 16
_FALLBACKS = [("matroska", ".mkv"), ("nut", ".nut")]


@dataclass(frozen=True)
class Copy:
    """A copy, and when its picture and its sound start on the source's clock, if it is a part."""

    path: Path
    video_start: float | None
    audio_start: float | None


def copy_streams(
    source: Path, stem: Path, kinds: tuple[str, ...], part: tuple[float, float] | None = None
) -> Copy:
    """Copy the main streams of these `kinds` to `stem` plus a suffix.

    `part` is in seconds on the source's clock. Its picture starts at the keyframe before it.
    """
    with opened(source, quickly=True) as container:
        family = container.format.name
    stem.parent.mkdir(parents=True, exist_ok=True)
    # A FLAC file cannot start in the middle, as its frames are numbered.
    own = [] if part and family == "flac" else _FAMILIES.get(family, [])
    for muxer, suffix in own + _FALLBACKS:
        path = stem.with_name(stem.name + suffix)
        with opened(source) as container:
            try:
                starts = _remux(container, path, muxer, kinds, part)
                copy = Copy(path, starts.get("video"), starts.get("audio"))
                if (muxer in family.split(",") and muxer in _TRUSTED) or _is_faithful(copy, source, kinds):
                    return copy
            except (av.FFmpegError, ValueError, MediaError) as error:
                if isinstance(error, OSError):
                    raise OSError(error.errno, error.strerror, str(path)) from error
        path.unlink(missing_ok=True)
    raise MediaError(f"{source}: its streams cannot be copied; re-encode it as MP4")


def _is_faithful(copy: Copy, source: Path, kinds: tuple[str, ...]) -> bool:
    """A muxer may take packets that then cannot be decoded, or show them at other times."""
    if "audio" in kinds:
        read_sound(copy.path)
    if "video" not in kinds:
        return True
    ours = probe(copy.path).times
    theirs = probe(source)
    times = ours + (0 if copy.video_start is None else copy.video_start - theirs.start)
    nearest = np.searchsorted(theirs.times, times - _ROUNDING).clip(max=len(theirs.times) - 1)
    unbroken = np.diff(nearest[:-_REORDERED]) == 1
    return bool(np.abs(theirs.times[nearest] - times).max() <= _ROUNDING and unbroken.all())


def _remux(
    container: Any, path: Path, muxer: str, kinds: tuple[str, ...], part: tuple[float, float] | None
) -> dict[str, float]:
    streams = [main_stream(container, kind) for kind in kinds]
    first, last = part or (-math.inf, math.inf)
    if part and "video" in kinds:
        first = _keyframe_before(Path(container.name), first)
    starts: dict[str, float] = {}
    options = {"fflags": "+bitexact", "strict": "experimental"}
    with av.open(str(path.absolute()), "w", muxer, options) as out:
        copies = {stream.index: out.add_stream_from_template(stream, opaque=True) for stream in streams}
        latest: dict[int, int] = {}
        for stream in streams:
            if stream.type == "video" and stream.sample_aspect_ratio:
                copies[stream.index].codec_context.sample_aspect_ratio = stream.sample_aspect_ratio
        for packet in container.demux(streams):
            stream = packet.stream
            time = _time(packet) if part else 0.0
            # Sound is kept in step by its packets' times; a picture may need later ones to decode.
            if not packet.size or time < first - 1e-6 or (part and _time(packet, decoding=True) > last):
                continue
            if part:
                starts.setdefault(stream.type, time)
                _rewind(packet, first)
            if packet.dts is not None:  # muxers refuse the repeated timestamps that recorders write
                packet.dts = latest[stream.index] = max(packet.dts, latest.get(stream.index, packet.dts))
            packet.stream = copies[stream.index]
            out.mux(packet)
    return starts


def _time(packet: Any, decoding: bool = False) -> float:
    stamps = (packet.pts, packet.dts) if stamped(packet.stream) and not decoding else (packet.dts, packet.pts)
    return next((stamp for stamp in stamps if stamp is not None), 0) * float(packet.time_base)


def _rewind(packet: Any, seconds: float) -> None:
    ticks = math.floor(seconds / packet.time_base + 1e-6)
    if packet.pts is not None:
        packet.pts -= ticks
    if packet.dts is not None:
        packet.dts -= ticks


def _keyframe_before(path: Path, time: float) -> float:
    with opened(path) as container:
        packets = container.demux(main_stream(container, "video"))
        keyframes = [_time(packet) for packet in packets if packet.is_keyframe and packet.size]
    return max((keyframe for keyframe in keyframes if keyframe <= time), default=min(keyframes, default=0.0))
