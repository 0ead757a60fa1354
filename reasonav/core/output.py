"""The one owner of an output folder: what may be written, what is up to date, and what may be deleted.

Files are made in a scratch folder, flushed, recorded and renamed into place. A run may be cut off anywhere.
"""

import logging
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from itertools import compress
from pathlib import Path
from tempfile import mkdtemp

from reasonav.core.errors import InputError
from reasonav.core.files import EDITED, STATE, StrPath, flush, move_all, remove, walk, write_file
from reasonav.core.hashing import HASHING_THREADS, sha256_file
from reasonav.core.locking import locked
from reasonav.core.ownership import FileGroup, OwnershipRecord, OwnFile

Adopt = Callable[[Path], Mapping[str, Iterable[str]]]

# No picture, sound or video is shorter than this many bytes.
_LEAST_MEDIUM = 44
_TEXT = (".csv", ".json", ".jsonl", ".list", ".txt")
_log = logging.getLogger(__name__)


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
        """A run of version 0.1 that was killed before its marker left a claim."""
        return is_ours(folder / self.marker) or (folder / STATE / f"{Path(self.marker).name}.claim").exists()


# These are handed on whole, and say themselves which files they have, so they keep no record.
_SELF_DESCRIBING = (FolderKind.RELEASE, FolderKind.LEADERBOARD)


def is_ours(marker: Path) -> bool:
    """Other tools write a `summary.json` too, so JSON must look like our record, or like a torn one."""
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


def holds_work(path: Path) -> bool:
    """An empty file or folder, which is what a power cut leaves, is nobody's work."""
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
    """For single files, which need no folder of their own: they are ours if the `marker` beside them is."""
    if not is_ours(marker):
        refuse_taken(marker.parent, (path.name for path in (marker, *files)))


def _stamp(path: Path) -> tuple[int, ...]:
    found = path.stat()
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns


@dataclass(frozen=True)
class OutputFolder:
    """Its files belong to parts. One that is named after a file or folder has that as its marker."""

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
        if is_scrap or (replacement.read_bytes() if replacement else b"").startswith(content.rstrip(b"\0")):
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
        with ThreadPoolExecutor(HASHING_THREADS) as pool:
            return set(
                compress(parts, pool.map(lambda part: all(map(self.is_intact, self.files(part))), parts))
            )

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
        sources = {p: staged / p for p in walk(staged)} if isinstance(staged, Path) else dict(staged)
        new = dict(digests or {})
        before = self.record.parts.get(part)
        with ThreadPoolExecutor(HASHING_THREADS) as pool:
            unknown = [path for path in sources if path not in new]
            new |= zip(unknown, pool.map(sha256_file, map(sources.get, unknown)), strict=True)
            same = pool.map(self.has, sources, map(new.get, sources))
            moving = {path for path, is_same in zip(sources, same, strict=True) if not is_same}
            self.refuse_foreign(moving)
            replaced = self.files(part) if replaces is None else replaces
            stale = {path for path in replaced if path in self.record.owners and path not in new}
            kept = {path: self.record.get(path) or OwnFile() for path in self.files(part) | stale}
            if changed := bool(moving or stale):
                for path in sorted(filter(self.is_edited, moving | stale)):
                    self.keep_copy(path, sources.get(path))
                markers = {path for path in sources if f"{path}/".startswith(f"{part}/")}
                list(pool.map(flush, map(sources.get, moving | markers)))
                self.record.append(FileGroup(part, dict.fromkeys(new, OwnFile()) | kept))
                if stale or len(moving | markers) > 1:  # one file alone is replaced in one step
                    remove(self.path, [*sorted(markers), *sorted(stale)])
                for paths in (moving - markers, markers):
                    move_all({path: sources.pop(path) for path in sorted(paths)}, self.path)
        if isinstance(staged, Path):
            shutil.rmtree(staged)
        files = {path: file for path, file in kept.items() if path not in stale}
        files |= {p: OwnFile(sha256, _stamp(self.path / p) if stamped else ()) for p, sha256 in new.items()}
        if key is None:  # a part that comes out as it was is still what its key made
            key = before.key if before and before.files == files else ""
        # Where adoption already knows these files, a run that changes nothing writes nothing.
        is_known = not (changed or key or self.record.path.exists()) and self.files(part) == files.keys()
        if not is_known and self.record.parts.get(part) != FileGroup(part, files, key):
            self.record.append(FileGroup(part, files, key))
        return changed

    def remove(self, paths: Iterable[str]) -> None:
        """Delete those of these files that are ours, in this order."""
        if own := [path for path in paths if path in self.record.owners]:
            for path in filter(self.is_edited, own):
                self.keep_copy(path)
            self.record.open()  # or a kill would lose what was adopted, with the documents that showed it
            remove(self.path, own)
            # By way of a part of their own, whose line is short however large the one that they leave.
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
        adopt: finds, by part, the files that the folder's own documents show to be ours, with their
            SHA-256 if it gives a mapping. It is asked where the record is lost or damaged, or the folder was
            unpacked or written by version 0.1.
        also: other kinds of folder that the command can bring up to date.
    """
    folder = Path(path).absolute()
    refuse_overlap(folder, names, [Path(given) for given in inputs if given])
    with locked(folder) as scratch:
        record = OwnershipRecord(folder)
        if (kinds := _kinds(folder, record)) and kinds.isdisjoint((kind, *also)):
            other = min(found.title for found in kinds)
            raise InputError(
                f"{path}: holds {other}, which this command did not write; choose another output"
            )
        for name, paths in adopt(folder).items() if adopt and (record.damaged or not record.kind) else ():
            if name not in record.parts:
                found = (p for p in paths if p not in record.owners and (folder / p).exists())
                hashes = paths if isinstance(paths, Mapping) else {}
                record.set(FileGroup(name, {p: OwnFile(hashes.get(p, "")) for p in found}))
        if not (record.parts or record.damaged):
            refuse_taken(folder, names, os.path.lexists)
        record.kind = record.kind or kind.name.lower()
        yield OutputFolder(folder, scratch, record)
        if kind in _SELF_DESCRIBING and record.kind == kind.name.lower():
            record.path.unlink(missing_ok=True)
        elif record.path.exists():
            record.save()


def _kinds(folder: Path, record: OwnershipRecord) -> set[FolderKind]:
    kinds = {kind for kind in FolderKind if kind.name.lower() == record.kind or kind.marks(folder)}
    # A release has a copy of its folder's marker, and an imported bench has a build report too.
    if kinds & {FolderKind.RELEASE, FolderKind.IMPORTED}:
        kinds -= {FolderKind.BENCH, FolderKind.ROOT}
    return kinds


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
