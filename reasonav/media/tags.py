"""A medium without its tags, such as who made it and where. What it shows and plays stays exactly."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image as Pillow

from reasonav.core.errors import MediaError
from reasonav.core.files import temporary_folder
from reasonav.media.folders import IMAGE_SUFFIXES
from reasonav.media.images import image_bytes, read_image
from reasonav.media.probe import has_stream, opened
from reasonav.media.remux import copy_streams

_ORIENTATION = 0x0112
# A JPEG segment's marker. Within a scan's data, 0xFF is followed by 0 or by a restart marker.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_END, _COMMENT, _APPLICATIONS = 0xD9, 0xFE, range(0xE0, 0xF0)
_PNG_PICTURE = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"iCCP", b"gAMA", b"cHRM", b"sRGB")
# What muxers write by themselves.
_TECHNICAL = re.compile(
    "major_brand|minor_version|compatible_brands|encoder|language|handler_name|vendor_id|duration",
    re.IGNORECASE,
)


def without_tags(path: Path) -> bytes | None:
    """The file's content without its tags; None if it has none, or is no medium."""
    with suppress(MediaError):
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            return _recording(path)
        content = path.read_bytes()
        if content.startswith(b"\xff\xd8"):
            bare = b"".join(_jpeg_parts(content))
        elif content.startswith(b"\x89PNG"):
            bare = b"".join(_png_parts(content))
        else:  # these are all written without loss
            bare = image_bytes(read_image(content), path.suffix)
        return None if bare == content else bare
    return None


def sha256_without_tags(path: Path) -> str:
    """The same for a user's file and for its copy in a release."""
    return hashlib.sha256(without_tags(path) or path.read_bytes()).hexdigest()


def _jpeg_parts(content: bytes) -> Iterator[bytes]:
    """Pillow would compress it again. Of its tags, only the way up is kept."""
    yield content[:2]
    with suppress(OSError), Pillow.open(io.BytesIO(content)) as picture:
        if (orientation := picture.getexif().get(_ORIENTATION, 1)) != 1:
            exif = Pillow.Exif()
            exif[_ORIENTATION] = orientation
            yield b"\xff\xe1" + (len(exif.tobytes()) + 2).to_bytes(2) + exif.tobytes()
    position = 2
    while marker := _MARKER.search(content, position):
        yield content[position : marker.start()]
        if (kind := marker[0][1]) == _END:  # a thumbnail or a video may follow
            yield marker[0]
            return
        position = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        segment = content[marker.start() : position]
        # These say how its colours are stored.
        if segment[4:9] in (b"JFIF\0", b"Adobe", b"ICC_P") or not (kind == _COMMENT or kind in _APPLICATIONS):
            yield segment
    yield content[position:]


def _png_parts(content: bytes) -> Iterator[bytes]:
    yield content[:8]
    position = 8
    while position < len(content):
        chunk = content[position : position + 12 + int.from_bytes(content[position : position + 4])]
        position += len(chunk)
        if chunk[4:8] in _PNG_PICTURE:
            yield chunk


def _recording(path: Path) -> bytes | None:
    kinds = tuple(kind for kind in ("video", "audio") if has_stream(path, kind))
    with opened(path) as container:
        names = [*container.metadata, *(name for stream in container.streams for name in stream.metadata)]
        # A camera may keep its positions in a stream of their own.
        if not kinds or (len(container.streams) == len(kinds) and all(map(_TECHNICAL.fullmatch, names))):
            return None
    with temporary_folder() as folder:
        return copy_streams(path, folder / "copy", kinds).path.read_bytes()
