"""The kinds of output folder, and how one is known again once it has no record of its files.

One rule holds for all: a file is ours if a document of ours in that folder names it. Each format says, in an
`Adopt` function, which files its documents name.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from pathlib import Path

from reasonav.core.files import STATE

Adopt = Callable[[Path], Mapping[str, Iterable[str]]]
"""Gives a folder's files by part, with their SHA-256 if a part's files are a mapping."""


class FolderKind(Enum):
    """What a folder holds, and the marker that shows it where there is no record."""

    BENCH = "a bench", "build_report.json"
    IMPORTED = "an imported bench", f"{STATE}/imported"
    PULLED = "a pulled release", f"{STATE}/pull/receipt.json"
    RELEASE = "a release", "metadata/archives.json"
    CORPUS = "an annotated corpus", "annotate_report.json"
    MIXED = "a mixed corpus", f"{STATE}/mixed"
    BASELINE = "a reference method's predictions", f"{STATE}/baseline"
    AGENT = "the agent's predictions", f"{STATE}/agent"
    PREDICTIONS = "an editor's predictions", f"{STATE}/predictions"
    RESULTS = "results", "summary.json"
    LEADERBOARD = "a leaderboard", "leaderboard.json"
    DEMO = "the demo", "corpus/synthetic_W1"
    SOURCES = "EchoScout's synthetic sources", f"{STATE}/written/sources.json"
    ROOT = "an EchoScout root", "echoscout.json"
    PREPARED = "EchoScout's training data", f"{STATE}/written/policy.json"
    TRAINING = "a training run", "training.json"

    def __init__(self, title: str, marker: str) -> None:
        self.title = title
        self.marker = marker

    def marks(self, folder: Path) -> bool:
        """Whether the folder has this kind's marker, or the claim that version 0.1 wrote ahead of it."""
        return is_ours(folder / self.marker) or (folder / STATE / f"{Path(self.marker).name}.claim").exists()


# These are handed on whole, and say themselves which files they have, so they keep no record.
SELF_DESCRIBING = (FolderKind.RELEASE, FolderKind.LEADERBOARD)


def is_ours(marker: Path) -> bool:
    """Whether we wrote this file.

    Others write a `summary.json` too, so JSON must have, or start with, our version.
    """
    if marker.suffix != ".json" or STATE in marker.parts[-3:] or not marker.is_file():
        return marker.exists()
    with marker.open("rb") as file:
        start = file.read(2**20).rstrip(b"\0")
    return bool(re.search(rb'"format_version": ?\d', start)) or b'{\n  "format_version": '.startswith(start)


def if_marked(kind: FolderKind, *patterns: str) -> Adopt:
    """Adopts, as one part, the files that match these patterns in a folder that has the kind's marker."""

    def adopt(folder: Path) -> dict[str, list[str]]:
        found = (path for pattern in patterns for path in folder.glob(pattern)) if kind.marks(folder) else ()
        return {kind.marker: [path.relative_to(folder).as_posix() for path in found]}

    return adopt


def kinds_of(folder: Path, recorded: str) -> set[FolderKind]:
    """The kind that the folder's record gives, and those whose markers it has."""
    kinds = {kind for kind in FolderKind if kind.name.lower() == recorded or kind.marks(folder)}
    # A release has a copy of its folder's marker, and an imported bench has a build report too.
    if kinds & {FolderKind.RELEASE, FolderKind.IMPORTED}:
        kinds -= {FolderKind.BENCH, FolderKind.ROOT}
    return kinds
