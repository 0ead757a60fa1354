"""The clips and pictures that a page shows. They are copied beside it, so that its folder can be moved."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from reasonav.core.errors import MediaError
from reasonav.core.fields import Always, rule
from reasonav.core.files import write_file
from reasonav.core.hashing import sha256_file
from reasonav.core.output import OutputFolder
from reasonav.core.schemas import plain

MEDIA, PREVIEWS = "media", "previews"
# A file is named by its content. So one that many samples or methods have is kept once, and no name shows
# a method or anyone's disk.
_NAME_LENGTH = 16
OWN_NAMES = "[0-9a-f]" * _NAME_LENGTH + ".*"
_OWN_PATH = rf"^({MEDIA}|{PREVIEWS})/[0-9a-f]{{{_NAME_LENGTH}}}\.[a-z0-9.]+$"
_OwnClip = Annotated[str, rule(pattern=_OWN_PATH)]


@dataclass(frozen=True, kw_only=True)
class Playback:
    """What a page shows of one result. Files are given by their paths within the results."""

    instruction: str
    frames: Always[int | None] = None
    window: tuple[int, int] | None = None
    files: Always[dict[str, _OwnClip]] = field(default_factory=dict)
    """Any of `source`, `region`, `reference`, the output's `video` and `audio`, `change` and `spectrum`."""
    changed: dict[str, str] = field(default_factory=dict)
    """For the `picture` and the `sound`, a digit for each frame: how surely it changed, from 0 to 9."""
    findings: tuple[tuple[str, str], ...] = ()
    """What was checked or asked, each with its result."""

    def added_to(self, details: Mapping[str, Any]) -> dict[str, Any]:
        return {**details, "playback": plain(self)}


class ClipCopier:
    """Gathers files in `staged`. One that the folder already has is only noted in `digests`."""

    def __init__(self, out: OutputFolder) -> None:
        self._out = out
        self.staged = out.stage()
        self.digests: dict[str, str] = {}

    def add(self, content: bytes | Path, suffix: str) -> str:
        suffix = suffix.lower() if re.fullmatch(r"\.[A-Za-z0-9]+", suffix) else ".bin"
        sha256 = hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else sha256_file(content)
        path = f"{MEDIA}/{sha256[:_NAME_LENGTH]}{suffix}"
        if path not in self.digests and not self._out.has(path, sha256):
            (self.staged / MEDIA).mkdir(exist_ok=True)
            if isinstance(content, bytes):
                write_file(self.staged / path, content)
            else:  # never a link: an editor may later write over its output in place
                shutil.copyfile(content, self.staged / path)
        self.digests[path] = sha256
        return path

    def add_clip(self, clip: Path) -> str | None:
        """The path that a browser can play: the copy's, or that of a preview, which is not made yet."""
        from reasonav.media.browser import plays_in_browser, preview_suffix

        try:
            if plays_in_browser(clip):
                return self.add(clip, clip.suffix)
            suffix = preview_suffix(clip)
        except MediaError:  # its result says so
            return None
        return f"{PREVIEWS}/{PurePosixPath(self.add(clip, clip.suffix)).name}{suffix}"


def original_of(preview: str) -> str:
    return f"{MEDIA}/{PurePosixPath(preview).stem}"


def files_of(details: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Those that these samples' details name. The schema allows no path that leaves the results."""
    for held in details:
        yield from held.get("playback", {}).get("files", {}).values()


def link_or_copy(file: Path, place: Path) -> None:
    """For our own files, which are replaced whole and never changed."""
    place.parent.mkdir(exist_ok=True)
    try:
        os.link(file, place)
    except OSError:
        shutil.copyfile(file, place)
