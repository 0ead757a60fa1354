"""Ids and paths that are safe on Linux, macOS and Windows alike."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

MAX_ID_BYTES = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"(?<=://)[^/]*@|(?<=[?&])[\w-]*(?:token|key|sig|secret|auth|credential|password)[\w-]*=[^&]*&?",
    re.IGNORECASE,
)


def id_fault(name: str) -> str | None:
    """Why `name` cannot be a file's name on some system, or None."""
    if bad := [c for c in name if c in '<>:"/\\|?*' or unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp")]:
        return f"it holds {bad[0]!r}"
    if not name or name != name.strip(". "):
        return "it is empty, or starts or ends with a dot or a space"
    if _DEVICE.match(name):
        return "Windows reserves it for a device"
    if len(name.encode()) > MAX_ID_BYTES:
        return f"it is longer than {MAX_ID_BYTES} bytes"
    return None


def collision_key(name: str) -> str:
    """Equal for names that some file system takes for the same file."""
    return unicodedata.normalize("NFD", name.upper().casefold())


def collisions(names: Iterable[str]) -> list[list[str]]:
    """The groups of names that are the same file on some system."""
    groups = defaultdict(list)
    for name in names:
        groups[collision_key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def resolve(written: str, base: Path) -> Path:
    """A path from a user's table: absolute or relative to `base`, with either kind of slash."""
    return Path(os.path.normpath(base / os.path.expanduser(written.replace("\\", "/"))))  # noqa: PTH111


def portable_path(path: Path, base: Path) -> str:
    """`path` relative to `base`; only its name where the way there would spell out someone's disk."""
    try:
        common = Path(os.path.commonpath([path, base]))
    except ValueError:
        return path.name
    if common != base and common.name in ("", "home", "Users"):
        return path.name
    return Path(os.path.relpath(path, base)).as_posix()


def public_path(path: str, ids: Collection[str] = ()) -> str:
    """A path as a release shows it. One that spells out a disk keeps only the end that names its file.

    That is the file and its folder; or the file alone, if it is named for one of `ids` or lies in a home.
    """
    if re.match(r"(?!file:)\w\w+://", path):
        return _CREDENTIALS.sub("", path).rstrip("?&")
    if not re.match(r"[/\\~]|[A-Za-z]:[/\\]|file:|(?:\.\.[/\\])++(?:[^/\\]+[/\\]){2}", path):
        return path
    above, folder, name = ["", "", *re.split(r"[/\\]+", path.rstrip("/\\"))][-3:]
    is_home = above in ("home", "Users") or folder in ("root", Path.home().name) or folder.startswith("~")
    if is_home or folder in ("", ".", "..") or folder.endswith(":") or Path(name).stem in ids:
        return name or "."
    return f"{folder}/{name}"


def way_to(target: Path, start: Path) -> str:
    """`target` as a path from the folder `start`."""
    try:
        return Path(os.path.relpath(target.resolve(), start.resolve())).as_posix()
    except ValueError:  # on another drive
        return target.resolve().as_posix()
