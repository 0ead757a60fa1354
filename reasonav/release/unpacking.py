"""Writing the files of someone else's manifest into a folder, and nowhere else."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from reasonav.core.errors import InputError, ReasonAVError, listing
from reasonav.core.files import STATE
from reasonav.core.hashing import sha256_file
from reasonav.core.names import collisions, id_fault
from reasonav.release.manifest import Entry


def is_reserved(name: str) -> bool:
    """Whether tools act on what a folder of this name holds, as git runs its hooks."""
    return name.lower().rstrip(". ") in (".git", STATE)


def has(folder: Path, entry: Entry) -> bool:
    path = folder / entry.path
    return path.is_file() and path.stat().st_size == entry.size and sha256_file(path) == entry.sha256


def refuse_links(folder: Path) -> None:
    """A folder's state may have come with it."""
    state = folder / STATE
    inside = (Path(at, name) for at, folders, files in os.walk(state) for name in (*folders, *files))
    if link := state if state.is_symlink() else next(filter(Path.is_symlink, inside), None):
        raise InputError(f"{link}: is a link, and none is followed; remove it")


def refuse_unsafe(folder: Path, paths: Collection[str], scratch: Path) -> None:
    """Refuse unless each path can be a file of its own in `folder`, reached through no link."""
    if faults := sorted(_faults(folder, set(paths), scratch)):
        raise InputError(f"{folder}: nothing was unpacked here:{listing(faults)}")


def _faults(folder: Path, files: set[str], scratch: Path) -> Iterator[str]:
    folders: set[str] = set()
    for path in files:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    for path in files | folders:
        name = path.rpartition("/")[2]
        place = folder / path
        if is_reserved(name) or (os.name == "nt" and id_fault(name.lstrip("."))):
            yield f"{path}: a release may not write to this name"
        elif path in files and path in folders:
            yield f"{path}: the manifest has it as a file and as a folder"
        elif place.is_symlink():
            yield f"{path}: is a link, and none is followed"
        elif place.exists() and not (place.is_file() if path in files else place.is_dir()):
            yield f"{path}: is in the way of a {'file' if path in files else 'folder'} of that name"
    for group in collisions(files | folders):
        if files.intersection(group) and _merges(group, scratch / "names"):
            yield f"{' and '.join(sorted(group))}: this file system takes them for the same file"


def _merges(paths: list[str], trial: Path) -> bool:
    """Whether two of the paths are one on this file system."""
    try:
        for path in paths:
            (trial / path).mkdir(parents=True)
    except FileExistsError:
        return True
    finally:
        shutil.rmtree(trial, ignore_errors=True)
    return False


def need_room(folder: Path, size: int) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise ReasonAVError(f"{folder}: has {free:,} bytes free, and needs {size:,}")
