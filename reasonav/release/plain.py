"""Any folder as the contents of a release: tars and checksums only."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from reasonav.core.errors import Finding, InputError, listing
from reasonav.release.contents import Contents, Member
from reasonav.release.unpacking import is_reserved

Private = Callable[[Path], Collection[str]]

NAME = "plain"
# A drive letter, a backslash, bytes that are not UTF-8, or dots that a line break would hide.
_UNSTORABLE = re.compile(r"\A[A-Za-z]:|\\|[\ud800-\udfff]|(\A|/)\.{0,2}\n\Z")


def plain_contents(folder: Path, hidden: bool, private: Private = lambda folder: ()) -> Contents:
    """Each top folder is a group, so that `pull` can fetch it alone."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found = list(_scan(folder.resolve(), hidden, private))
    left_out = sorted(item for item in found if isinstance(item, Finding))
    paths = [item for item in found if isinstance(item, str)]
    if not paths:
        raise InputError(f"{folder}: has no files to pack{listing(left_out)}")
    members = [Member(path, group=path.partition("/")[0] if "/" in path else None) for path in paths]
    return Contents(kind=NAME, root=folder, members=members, left_out=left_out)


def _scan(root: Path, hidden: bool, private: Private) -> Iterator[str | Finding]:
    """The path of each file to pack, and a finding for all else."""
    pending = [""]
    while pending:
        prefix = pending.pop()
        entries = list(os.scandir(root / prefix))
        withheld = private(root / prefix)
        if prefix and not entries:
            yield Finding(prefix, "empty", "is an empty folder")
        for entry in entries:
            path = prefix + entry.name
            if entry.name in withheld:
                yield Finding(path, "private", "may name reviewers, or clips that were left out")
            elif fault := _fault(entry, path, root, hidden):
                yield Finding(os.fsencode(path).decode(errors="backslashreplace"), *fault)
            elif entry.is_dir():
                pending.append(f"{path}/")
            else:
                yield path


def _fault(entry: os.DirEntry[str], path: str, root: Path, hidden: bool) -> tuple[str, str] | None:
    if is_reserved(entry.name):
        return "hidden", "is a tool's own state"
    if entry.name.startswith(".") and not hidden:
        return "hidden", "is hidden; --hidden packs it"
    if _UNSTORABLE.search(path):
        return "name", "has a name that other systems would misread; rename it"
    if entry.is_symlink():
        target = Path(os.path.realpath(entry))
        if not (target.is_relative_to(root) and target.is_file()):
            return "link", "is a link, and not to a file in this folder"
    elif not (entry.is_file() or entry.is_dir()):
        return "special", "is neither a file nor a folder"
    return None
