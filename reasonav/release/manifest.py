"""A release's exact membership: `metadata/archives.json` and `metadata/files.jsonl`."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import msgspec

from reasonav.core.errors import Finding, InputError, ReasonAVError
from reasonav.core.fields import Always, Count, InnerPath, Sha256, Text, versions
from reasonav.core.files import write_file
from reasonav.core.schemas import parse, to_json, to_json_lines
from reasonav.core.text import parse_json, read_bytes

ARCHIVES = "metadata/archives.json"
FILES = "metadata/files.jsonl"
CARD = "README.md"
# The card as `shard` wrote it, by which `push` knows what the owner has added on the Hub.
GENERATED_CARD = "metadata/card.md"
CROISSANT = "croissant.json"
_ADDED = re.compile(rf"{CARD}|{GENERATED_CARD}|{CROISSANT}|data/.*\.parquet|schemas/.*|[^/]*\.py")


@dataclass(frozen=True)
class Entry:
    """A line of `metadata/files.jsonl`: a member of a tar, or a loose file.
    Its version is that of `metadata/archives.json`.
    """

    path: InnerPath
    """Its place once the release is unpacked."""
    size: Count
    """In bytes."""
    sha256: Sha256
    archive: Always[InnerPath | None] = None
    """The tar that holds it; null for a loose file."""
    offset: Always[Count | None] = None
    """Where its bytes start in that tar."""
    sample: Always[Text | None] = None
    """The id of the sample that it belongs to."""
    group: Always[Text | None] = None
    """That sample's sub-track, branch or task."""

    @property
    def holder(self) -> str:
        """The release's file that has its bytes, from `start`."""
        return self.archive or self.path

    @property
    def start(self) -> int:
        return self.offset or 0


@dataclass(frozen=True)
class Archive:
    path: InnerPath
    """From the release's root."""
    size: Count
    """In bytes."""
    sha256: Sha256
    members: Count


@dataclass(frozen=True, kw_only=True)
class ManifestHead:
    """`metadata/archives.json`: what a release is, and its tars."""

    format_version: Annotated[int, versions(1)] = 1
    kind: Text
    """What was sharded: reasonavedit, plain, ..."""
    digest: Sha256
    """Of the data. A new card does not change it."""
    files_sha256: Sha256
    """Of metadata/files.jsonl."""
    archives: tuple[Archive, ...]


@dataclass(frozen=True)
class Manifest:
    kind: str
    digest: str
    archives: tuple[Archive, ...]
    files: tuple[Entry, ...]
    left_out: tuple[Finding, ...] = field(default=(), compare=False)
    """What `shard` found and did not pack. It is told to the caller, and not stored."""

    @property
    def stored(self) -> dict[str, Archive | Entry]:
        """The files of the release's own folder, but for the manifest's two."""
        loose = (entry for entry in self.files if entry.archive is None)
        return {archive.path: archive for archive in self.archives} | {entry.path: entry for entry in loose}

    @property
    def unpacked(self) -> list[Entry]:
        """The files of the folder that was sharded: without the tables, card, schemas and builder."""
        return [entry for entry in self.files if entry.archive or not _ADDED.fullmatch(entry.path)]

    def contents(self) -> dict[str, bytes]:
        """The content of the manifest's two files, by path."""
        lines = to_json_lines(self.files)
        sha256 = hashlib.sha256(lines).hexdigest()
        head = ManifestHead(kind=self.kind, digest=self.digest, files_sha256=sha256, archives=self.archives)
        return {FILES: lines, ARCHIVES: to_json(head, indent=2)}

    def write(self, release: Path) -> None:
        for path, content in self.contents().items():
            write_file(release / path, content)


def is_release(folder: Path) -> bool:
    return (folder / ARCHIVES).is_file() or (folder / FILES).is_file()


def read_manifest(release: Path, shown_as: object = None) -> Manifest:
    """The manifest, which may be anyone's: its paths stay inside a folder and its members inside their tars.

    Errors name `shown_as` in place of the folder.
    """
    name = shown_as or release
    if not is_release(release):
        raise InputError(f"{name}: not a release, as it has no {ARCHIVES}")
    where = f"{name}/{ARCHIVES}"
    text = read_bytes(release / ARCHIVES).decode(errors="replace")
    head = parse(parse_json(text, where), "manifest_archives", ManifestHead, where)
    lines = read_bytes(release / FILES)
    where = f"{name}/{FILES}"
    if hashlib.sha256(lines).hexdigest() != head.files_sha256:
        raise ReasonAVError(f"{where}: changed since the release was written; shard or pull it again")
    files = tuple(parse_entry(line, where, number) for number, line in enumerate(lines.splitlines(), 1))
    manifest = Manifest(head.kind, head.digest, head.archives, files)
    if fault := next(_contradictions(manifest), None):
        raise InputError(f"{where}: {fault}")
    return manifest


def parse_entry(line: bytes, file: object, number: int) -> Entry:
    place = f"{file}, line {number}"
    try:
        document = msgspec.json.decode(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: is not valid JSON: {error}") from error
    return parse(document, "manifest_file", Entry, place)


def _contradictions(manifest: Manifest) -> Iterator[str]:
    loose = [entry.path for entry in manifest.files if entry.archive is None]
    stored = [ARCHIVES, FILES, *loose, *(archive.path for archive in manifest.archives)]
    for paths in (stored, [entry.path for entry in manifest.files]):
        yield from (f"lists {path!r} twice" for path, count in Counter(paths).items() if count > 1)
    members = by_archive(manifest.files)
    for archive in manifest.archives:
        held = members.pop(archive.path, [])
        end = 0
        if len(held) != archive.members:
            yield f"lists {len(held)} members of {archive.path}, not {archive.members}"
        for entry in held:
            if entry.start < end or (end := entry.start + entry.size) > archive.size:
                yield f"{entry.path!r} overlaps another member of {archive.path}, or ends after it"
    yield from (f"names {path!r}, which is none of the release's tars" for path in members)


def by_archive(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """The members among `entries`, by tar and in its order."""
    members = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.start):
        if entry.archive is not None:
            members[entry.archive].append(entry)
    return dict(members)
