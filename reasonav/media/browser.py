"""Which files a browser plays as they are, and a copy of those that it does not."""

from pathlib import Path

from reasonav.media.audio import read_sound, write_wav
from reasonav.media.excerpts import write_copy
from reasonav.media.probe import has_stream, main_stream, opened, probe

_SUFFIXES = (".mp4", ".m4v", ".m4a", ".mov", ".webm", ".wav", ".flac", ".mp3", ".ogg")
_CONTAINERS = {"mp4", "webm", "wav", "flac", "mp3", "ogg"}
_PICTURE, _PIXELS = ("h264", "vp8", "vp9"), ("yuv420p", "yuvj420p")
_SOUND = ("aac", "mp3", "opus", "vorbis", "flac", "pcm_s16le")
_LONG_SIDE, _LATEST_START = 1280, 0.03


def plays_in_browser(path: Path) -> bool:
    """In every common one, and with its first picture at 0 seconds."""
    with opened(path) as container:
        video = main_stream(container, "video")
        audio = main_stream(container, "audio")
        if path.suffix.lower() not in _SUFFIXES or _CONTAINERS.isdisjoint(container.format.name.split(",")):
            return False
        if audio and audio.codec_context.codec.canonical_name not in _SOUND:
            return False
        return video is None or (
            video.codec_context.codec.canonical_name in _PICTURE
            and video.pix_fmt in _PIXELS
            and (video.start_time or 0) * video.time_base <= _LATEST_START
        )


def preview_suffix(path: Path) -> str:
    return ".mp4" if has_stream(path, "video") else ".wav"


def write_preview(original: Path, preview: Path) -> None:
    if preview.suffix == ".wav":
        write_wav(preview, read_sound(original).samples)
    else:
        write_copy(probe(original), preview, _LONG_SIDE, with_sound=True)
