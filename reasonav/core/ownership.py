"""`.reasonav/files.jsonl`: which files of an output folder are ours, and what they were made from.

Its first line gives the folder's kind. Each other line is a part, and replaces any earlier line of that name.
"""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from reasonav.core.errors import InputError
from reasonav.core.files import STATE, flush, write_file

RECORD = f"{STATE}/files.jsonl"


@dataclass(frozen=True)
class OwnFile:
    """An empty `sha256` is not known. While the file's `stamp` is the same, it need not be hashed again."""

    sha256: str = ""
    stamp: tuple[int, ...] = ()


@dataclass(frozen=True)
class FileGroup:
    """Files that are written together, such as a sample's. `key` covers all that they were made from."""

    name: str
    files: dict[str, OwnFile]
    key: str = ""


@dataclass(frozen=True)
class _RecordHead:
    format_version: int
    kind: str


class OwnershipRecord:
    """A line that cannot be read is passed over, and makes the record `damaged`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORD
        self._folder = folder
        self.kind = ""
        self.damaged = False
        self._saved = False
        self.parts: dict[str, FileGroup] = {}
        self.owners: dict[str, str] = {}
        if not self.path.is_file():
            for part in _receipts(folder / STATE):
                self._load(part)
            return
        head, *lines = self.path.read_bytes().splitlines() or [b""]
        if first := self._decoded(head, _RecordHead):
            if first.format_version > 1:
                raise InputError(
                    f"{self.path}: format version {first.format_version} is newer; upgrade reasonav"
                )
            self.kind = first.kind
        for part in filter(None, (self._decoded(line, FileGroup) for line in lines)):
            self._load(part)

    def _decoded(self, line: bytes, record: Any) -> Any:
        try:
            return msgspec.json.decode(line, type=record)
        except ValueError:
            self.damaged = True
            return None

    def get(self, path: str) -> OwnFile | None:
        return self.parts[self.owners[path]].files[path] if path in self.owners else None

    def _load(self, part: FileGroup) -> None:
        """A record may be anyone's, so no path in it may lead out of the folder."""
        inside = (p for p in part.files if not Path(p).anchor and ".." not in Path(p).parts)
        self.set(replace(part, files={path: part.files[path] for path in inside}))

    def set(self, part: FileGroup) -> None:
        """Add or replace a part. A file belongs to one part, so any other loses that file, and its key."""
        for path in self.parts.pop(part.name, replace(part, files={})).files:
            del self.owners[path]
        for path in part.files.keys() & self.owners.keys():
            other = self.parts.pop(self.owners[path])
            del other.files[path]
            if other.files:
                self.parts[other.name] = replace(other, key="")
        if part.files:
            self.parts[part.name] = replace(part, files=dict(part.files))
            self.owners |= dict.fromkeys(part.files, part.name)

    def adopt(self, parts: Mapping[str, Iterable[str]]) -> None:
        """Take over those of these files that exist, and that no recorded part has."""
        for name, paths in parts.items():
            if name not in self.parts:
                found = (path for path in paths if path not in self.owners and (self._folder / path).exists())
                hashes = paths if isinstance(paths, Mapping) else {}
                self.set(FileGroup(name, {path: OwnFile(hashes.get(path, "")) for path in found}))

    def open(self) -> None:
        """Make the file hold what is known so far, and no torn line."""
        if not self._saved:
            self.save()

    def append(self, part: FileGroup) -> None:
        """It is on the disk when this returns."""
        self.open()
        self.set(part)
        with self.path.open("ab") as file:
            file.write(msgspec.json.encode(part) + b"\n")
        flush(self.path)

    def save(self) -> None:
        lines = [_RecordHead(1, self.kind), *(self.parts[name] for name in sorted(self.parts))]
        write_file(self.path, msgspec.json.Encoder(order="sorted").encode_lines(lines), flushed=True)
        self._saved = True
        for name in ("receipts", "written", "agent"):
            shutil.rmtree(self._folder / STATE / name, ignore_errors=True)
        for path in (self._folder / STATE / "pull/receipt.json", *(self._folder / STATE).glob("*.claim")):
            path.unlink(missing_ok=True)


def _receipts(state: Path) -> Iterator[FileGroup]:
    """What version 0.1 recorded, in a format for each command."""

    def read(pattern: str) -> Iterator[tuple[str, Any]]:
        for path in sorted(state.glob(pattern)):
            with suppress(ValueError):
                yield path.stem, msgspec.json.decode(path.read_bytes())

    for name, receipt in read("receipts/*.json"):
        yield FileGroup(
            f"annotations/{name}.json", {path: OwnFile(sha) for path, sha in receipt["files"].items()}
        )
    for _, receipt in read("agent/*.json"):
        files = {path: OwnFile(sha) for path, sha in receipt["files"].items() if sha}
        yield FileGroup(
            next(path for path in files if path.startswith("traces/") and path.endswith(".json")), files
        )
    for name, paths in read("written/*.json"):
        yield FileGroup(
            {"root": "echoscout.json", "sources": "objects.jsonl"}.get(name, name),
            dict.fromkeys(paths, OwnFile()),
        )
    for _, receipt in read("pull/receipt.json"):
        yield FileGroup("pull", {path: OwnFile(file["sha256"]) for path, file in receipt.items()})
    for path in state.glob("*.jsonl.sha256"):
        yield FileGroup(path.stem, {path.stem: OwnFile(path.read_text())})
