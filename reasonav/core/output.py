"""The one owner of an output folder: what may be written, what is up to date, and what may be deleted.

Files are made in a scratch folder, flushed, recorded and renamed into place. A run may be cut off anywhere.
"""

import logging
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from reasonav.core.errors import InputError
from reasonav.core.files import EDITED, StrPath, flush, move_all, remove, walk, write_file
from reasonav.core.folder_kinds import SELF_DESCRIBING, Adopt, FolderKind, is_ours, kinds_of
from reasonav.core.hashing import HASHING_THREADS, sha256_file
from reasonav.core.locking import locked
from reasonav.core.ownership import FileGroup, OwnershipRecord, OwnFile

T = TypeVar("T")

# No picture, sound or video is shorter than this many bytes.
_LEAST_MEDIUM = 44
_TEXT = (".csv", ".json", ".jsonl", ".list", ".txt")
_log = logging.getLogger(__name__)


def holds_work(path: Path) -> bool:
    """Whether the path holds anything. An empty file or folder, as a power cut leaves, may be replaced."""
    if path.is_symlink() or not path.exists():
        return path.is_symlink()
    return any(path.iterdir()) if path.is_dir() else path.stat().st_size > 0


def refuse_taken(folder: Path, paths: Iterable[str], is_taken: Callable[[Path], bool] = holds_work) -> None:
    if taken := sorted(path for path in paths if is_taken(folder / path)):
        raise InputError(
            f"{folder} already has {', '.join(taken[:5])}, which this command did not write; "
            "move that away, or choose another output"
        )


def refuse_overwrite(marker: Path, *files: Path) -> None:
    """Refuse to replace these files, unless the `marker` beside them shows that we wrote them."""
    if not is_ours(marker):
        refuse_taken(marker.parent, (path.name for path in (marker, *files)))


def _in_threads(work: Callable[[str], T], names: Collection[str]) -> dict[str, T]:
    with ThreadPoolExecutor(HASHING_THREADS) as pool:
        return dict(zip(names, pool.map(work, names), strict=True))


def _stamp(path: Path) -> tuple[int, ...]:
    found = path.stat()
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns


@dataclass(frozen=True)
class OutputFolder:
    """A locked output folder. Its files are grouped in parts, such as a sample's, that are written together.

    A part may be named after one of its files. That marker is written last, and so shows that it is whole.
    """

    path: Path
    scratch: Path
    record: OwnershipRecord

    def files(self, part: str) -> set[str]:
        return set(self.record.parts[part].files) if part in self.record.parts else set()

    def has(self, path: str, sha256: str) -> bool:
        """Whether the file is there with this content, ours or not."""
        file = self.path / path
        return file.is_file() and (
            self.record.get(path) == OwnFile(sha256, _stamp(file)) or sha256_file(file) == sha256
        )

    def is_intact(self, path: str) -> bool:
        """Whether the file is ours, and as far as is known has not been touched."""
        own = self.record.get(path)
        return own is not None and (
            self.has(path, own.sha256) if own.sha256 else holds_work(self.path / path)
        )

    def is_edited(self, path: str) -> bool:
        """Whether the file is ours, and is known to have been changed since."""
        own = self.record.get(path)
        return bool(own and own.sha256 and (self.path / path).is_file() and not self.has(path, own.sha256))

    def keep_copy(self, path: str, replacement: Path | None = None) -> None:
        """Copy a file that is about to go into `edited/`, unless all that it holds is in its replacement."""
        file = self.path / path
        content = file.read_bytes() if file.is_file() else b""
        is_scrap = len(content) < _LEAST_MEDIUM and file.suffix not in _TEXT
        new_content = replacement.read_bytes() if replacement else b""
        # A power cut may leave the start of a file, and then zeros.
        if is_scrap or new_content.startswith(content.rstrip(b"\0")):
            return
        copy = (self.path / EDITED / path).with_stem(f"{file.stem}.{sha256_file(file)[:8]}")
        write_file(copy, content, flushed=True)
        _log.warning("warning: %s differs from what was written here; it is kept as %s", file, copy)

    def current(self, keys: Mapping[str, str]) -> set[str]:
        """Those of these parts that are whole, were made from their keys, and have not been touched since."""
        parts = [
            part
            for part, key in keys.items()
            if part in self.record.parts and self.record.parts[part].key == key
        ]
        is_whole = _in_threads(lambda part: all(map(self.is_intact, self.files(part))), parts)
        return {part for part in parts if is_whole[part]}

    def refuse_foreign(self, paths: Iterable[str]) -> None:
        refuse_taken(self.path, (path for path in paths if path not in self.record.owners))

    def claim(self, part: str, paths: Collection[str]) -> None:
        """Record files or folders that are written in place. Nothing within such a folder is ever deleted."""
        self.refuse_foreign(paths)
        self.record.append(FileGroup(part, dict.fromkeys(paths, OwnFile())))

    def stage(self) -> Path:
        """An empty folder in which to make a part."""
        return Path(mkdtemp(dir=self.scratch))

    def write(self, part: str, contents: Mapping[str, bytes | str]) -> bool:
        """`put`, for small files. The part's other files stay."""
        staged = self.stage()
        for path, content in contents.items():
            write_file(staged / path, content)
        return self.put(part, staged, replaces=())

    def put(
        self,
        part: str,
        staged: Path | Mapping[str, Path],
        *,
        key: str | None = None,
        replaces: Iterable[str] | None = None,
        digests: Mapping[str, str] | None = None,
        stamped: bool = False,
    ) -> bool:
        """Move in the files that differ, and return whether anything changed.

        The marker goes first and comes back last, so that a part which has one is whole.

        Args:
            staged: a folder that is laid out like this one, or each file by its place.
            key: a digest of the inputs' content, the settings, the code and the models that made it.
            replaces: our files that are to go unless they are staged; by default, all that the part had.
            digests: the SHA-256 of the part's files, as far as the caller knows them.
            stamped: record the files' times too, so that a later run need not hash them.
        """
        sources = {path: staged / path for path in walk(staged)} if isinstance(staged, Path) else dict(staged)
        before = self.record.parts.get(part)
        known = digests or {}
        unknown = [path for path in sources if path not in known]
        hashes = {**known, **_in_threads(lambda path: sha256_file(sources[path]), unknown)}
        is_there = _in_threads(lambda path: self.has(path, hashes[path]), sources)
        moving = {path for path in sources if not is_there[path]}
        self.refuse_foreign(moving)
        replaced = self.files(part) if replaces is None else replaces
        stale = {path for path in replaced if path in self.record.owners and path not in hashes}
        earlier = {path: self.record.get(path) or OwnFile() for path in self.files(part) | stale}
        changed = bool(moving or stale)
        if changed:
            # Until the last file is in place, the record claims both the old files and the new.
            meanwhile = FileGroup(part, dict.fromkeys(hashes, OwnFile()) | earlier)
            self._exchange(meanwhile, sources, moving, stale)
        if isinstance(staged, Path):
            shutil.rmtree(staged)
        files = {path: file for path, file in earlier.items() if path not in stale}
        for path, sha256 in hashes.items():
            files[path] = OwnFile(sha256, _stamp(self.path / path) if stamped else ())
        if key is None:  # a part that comes out as it was keeps its key
            key = before.key if before and before.files == files else ""
        # In an adopted folder, a run that changes nothing does not even write a record.
        needs_record = changed or key or self.record.path.exists() or self.files(part) != files.keys()
        if needs_record and self.record.parts.get(part) != FileGroup(part, files, key):
            self.record.append(FileGroup(part, files, key))
        return changed

    def _exchange(
        self, part: FileGroup, sources: Mapping[str, Path], moving: set[str], stale: set[str]
    ) -> None:
        """Delete the `stale` files, and rename the `moving` ones into place."""
        for path in sorted(filter(self.is_edited, moving | stale)):
            self.keep_copy(path, sources.get(path))
        markers = {path for path in sources if f"{path}/".startswith(f"{part.name}/")}
        _in_threads(lambda path: flush(sources[path]), moving | markers)
        self.record.append(part)
        if stale or len(moving | markers) > 1:  # one file alone is replaced in one step
            remove(self.path, [*sorted(markers), *sorted(stale)])
        for paths in (moving - markers, markers):
            move_all({path: sources[path] for path in sorted(paths)}, self.path)

    def remove(self, paths: Iterable[str]) -> None:
        """Delete those of these files that are ours, in this order."""
        if own := [path for path in paths if path in self.record.owners]:
            for path in filter(self.is_edited, own):
                self.keep_copy(path)
            self.record.open()  # save what was adopted, before its documents are deleted
            remove(self.path, own)
            # Moving them to a new part, and emptying that, avoids writing their large old part again.
            self.record.append(FileGroup("removed", dict.fromkeys(own, OwnFile())))
            self.record.append(FileGroup("removed", {}))


@contextmanager
def output_folder(
    path: StrPath,
    kind: FolderKind,
    names: Collection[str],
    inputs: Iterable[StrPath | None] = (),
    *,
    adopt: Adopt | None = None,
    also: Collection[FolderKind] = (),
) -> Iterator[OutputFolder]:
    """Hold a folder for one run, or refuse it before anything is written.

    Args:
        names: the files and folders that the command writes at the top. A new folder must have none of them.
        inputs: the files and folders that the command reads.
        adopt: asked if the record is lost or damaged, or the folder was unpacked or written by version 0.1.
        also: other kinds of folder that the command can bring up to date.
    """
    folder = Path(path).absolute()
    refuse_overlap(folder, names, [Path(given) for given in inputs if given])
    with locked(folder) as scratch:
        record = OwnershipRecord(folder)
        kinds = kinds_of(folder, record.kind)
        if kinds and kinds.isdisjoint((kind, *also)):
            other = min(found.title for found in kinds)
            raise InputError(
                f"{path}: holds {other}, which this command did not write; choose another output"
            )
        if adopt and (record.damaged or not record.kind):
            record.adopt(adopt(folder))
        if not (record.parts or record.damaged):
            refuse_taken(folder, names, os.path.lexists)
        record.kind = record.kind or kind.name.lower()
        yield OutputFolder(folder, scratch, record)
        if kind in SELF_DESCRIBING and record.kind == kind.name.lower():
            record.path.unlink(missing_ok=True)
        elif record.path.exists():
            record.save()


def refuse_overlap(folder: Path, names: Collection[str], inputs: Iterable[Path]) -> None:
    """An input may lie beside the output's own files, as a corpus does beside a bench, but not among them."""
    out = f"{os.path.realpath(folder)}{os.sep}"
    written = {name.partition("/")[0] for name in names}
    for given in inputs:
        place = f"{os.path.realpath(given)}{os.sep}"
        if out.startswith(place):
            raise InputError(f"{folder}: is or lies in the input {given}; choose another output folder")
        if place.startswith(out) and place.removeprefix(out).partition(os.sep)[0] in written:
            raise InputError(
                f"{folder}: the input {given} lies where this command writes; choose another output folder"
            )
