"""What an editor is asked. It is read from a table, so that no annotation is ever opened."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import require_file, write_file
from reasonav.core.hashing import digest
from reasonav.core.names import id_fault
from reasonav.core.tables import read_table, unescaped
from reasonav.editbench.bench.layout import MEDIA, METADATA
from reasonav.editbench.bench.table import TableRow, read_rows
from reasonav.media.folders import is_sound
from reasonav.media.tags import sha256_without_tags
from reasonav.release.manifest import is_release, read_manifest
from reasonav.release.stored import Stored, release_files

_GIVEN = ("video", "audio", "ref_image")


@dataclass(frozen=True)
class EditInput:
    """What an editor is given: copies of the sample's files in a folder of their own, and no ground truth."""

    id: str
    instruction: str
    video: Path
    audio: Path | None = None
    ref_image: Path | None = None


@dataclass(frozen=True)
class EditTask:
    """`files` are by their names in `EditInput`. `sha256` is theirs, where a manifest has it."""

    id: str
    instruction: str
    files: dict[str, Stored]
    sub_track: str = ""
    sha256: tuple[str, ...] = ()

    @cached_property
    def content(self) -> str:
        """The same in a bench and in its release, where the files have no tags."""
        return self.digest(sha256_without_tags)

    def digest(self, sha256: Callable[[Path], str]) -> str:
        try:
            return digest(self.instruction, self.sha256 or [sha256(s.file) for s in self.files.values()])
        except OSError:  # the sample fails when it is copied, and says why
            return "unreadable"

    def copied_to(self, folder: Path) -> EditInput:
        paths = {name: folder / f"{name}{Path(stored.path).suffix}" for name, stored in self.files.items()}
        for name, stored in self.files.items():
            require_file(stored.file)
            write_file(paths[name], stored.read())
        return EditInput(self.id, self.instruction, **paths)


def _of_row(row: TableRow) -> EditTask:
    """A source that is only a sound is given as both `video` and `audio`."""
    given = {"video": row.files["source"], "ref_image": row.files.get("ref_image")}
    given["audio"] = given["video"] if is_sound(row.files["source"]) else None
    files = {name: Stored(path.name, path) for name, path in given.items() if path}
    return EditTask(row.id, row.instruction, files, row.category or "")


def read_tasks(folder: Path) -> tuple[list[EditTask], dict[str, str]]:
    """Those of a bench, a release or a user's table, and the fault of each row that is none."""
    if folder.is_file():
        return list(map(_of_row, read_rows(folder)[0])), {}
    if not (folder / METADATA).is_file():
        raise InputError(f"{folder}: is neither a bench nor a release of one, as it has no {METADATA}")
    manifest = read_manifest(folder) if is_release(folder) else None
    packed = release_files(folder, manifest) if manifest else {}
    hashes = {entry.path: entry.sha256 for entry in manifest.files} if manifest else {}
    tasks = []
    faults = {}
    for row in read_table(folder / METADATA, ("id", "instruction")):
        name, text = (unescaped(row.cells.get(column, "")) for column in ("id", "instruction"))
        if fault := row.fault or id_fault(name):
            faults[name or row.place] = f"{folder / METADATA}, {row.place}: {fault}"
            continue
        paths = {column: MEDIA[column].format(name) for column in _GIVEN}
        files = {column: packed.get(path) or Stored(path, folder / path) for column, path in paths.items()}
        files = {
            column: stored for column, stored in files.items() if column == "video" or stored.file.is_file()
        }
        known = tuple(hashes[stored.path] for stored in files.values() if stored.path in hashes)
        tasks.append(EditTask(name, text, files, row.cells.get("sub_track", ""), known))
    return tasks, faults
