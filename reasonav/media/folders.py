"""Which files are recordings, by their names, and those in a folder."""

import re
from pathlib import Path, PurePath

from reasonav.core.errors import InputError
from reasonav.core.files import is_hidden, walk
from reasonav.core.sheets import PARQUET, WORKBOOKS
from reasonav.core.tables import SUFFIXES

VIDEO_SUFFIXES = frozenset(
    ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .ts .webm .wmv".split()  # noqa: SIM905
)
AUDIO_SUFFIXES = frozenset(
    (".aac", ".aif", ".aiff", ".flac", ".m4a", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wav", ".wma")
)
IMAGE_SUFFIXES = frozenset((".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"))


def is_video(name: str) -> bool:
    return Path(name).suffix.lower() in VIDEO_SUFFIXES


def is_sound(path: PurePath) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES


def numbers_in(path: PurePath) -> list[int]:
    """Those in a file's name, by which frames are put in order."""
    return list(map(int, re.findall(r"\d+", path.stem)))


def find_videos(folder: Path) -> list[str]:
    return _find(folder, VIDEO_SUFFIXES)


def find_sounds(folder: Path) -> list[str]:
    return _find(folder, AUDIO_SUFFIXES)


def find_images(folder: Path) -> list[str]:
    return _find(folder, IMAGE_SUFFIXES)


def find_index(given: Path) -> Path | None:
    """The table that lists a folder's recordings, or `given` itself if it is a file."""
    if given.is_file():
        return given
    names = {f"index{suffix}" for suffix in (*SUFFIXES, PARQUET, *WORKBOOKS)}
    found = sorted(path for path in given.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{given}: has both {found[0].name} and {found[1].name}; name the one that is meant")
    return found[0] if found else None


def label_of(name: str) -> str:
    """Of a recording named `label/name.wav` or `label__name.wav`; empty if it is neither."""
    label, marked, _ = Path(name).name.partition("__")
    return label if marked else Path(name).parent.name


def _find(folder: Path, suffixes: frozenset[str]) -> list[str]:
    """Their relative POSIX paths, sorted, from every level. Hidden files and folders do not count."""
    return [name for name in walk(folder) if Path(name).suffix.lower() in suffixes and not is_hidden(name)]


def printable(text: str) -> str:
    """Text with a file's name in it, which need not be valid UTF-8 as JSON must."""
    return text.encode(errors="backslashreplace").decode()
