"""How a benchmark lets `validate`, `shard` and `pull` handle its folders."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import Finding
from reasonav.core.runner import Runner
from reasonav.release.contents import Contents
from reasonav.release.manifest import Manifest
from reasonav.release.stored import Stored

# Given the members of some groups only: the loose files to replace or, with None, to leave out.
Narrow = Callable[[Mapping[str, Stored]], Mapping[str, bytes | None]]


@dataclass(frozen=True)
class Kind:
    """`check(folder, manifest, deep, runner)` gets a manifest only if the folder is a release."""

    name: str
    recognises: Callable[[Path], bool]
    check: Callable[[Path, Manifest | None, bool, Runner], list[Finding]]
    contents: Callable[[Path], Contents]
    optional: tuple[str, ...] = ()
    """The top folders that `pull` fetches only on request."""
    narrow: Narrow | None = None
    private: Callable[[Path], Collection[str]] = lambda folder: ()
    """The files and top folders that a plain release leaves out. It raises if that would not be enough."""
    users_own: tuple[str, ...] = ()
    """The files that a user goes on writing after a pull."""
