"""Reading the same file from a folder or, without unpacking, from a release's tar."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.files import is_hidden, walk, write_file
from reasonav.core.text import check_size, decode_text
from reasonav.release.manifest import Entry, Manifest

_CHUNK = 2**20


@dataclass(frozen=True)
class Stored:
    """The file `path` of a folder: all of `file`, or `size` bytes of it from `offset`."""

    path: str
    file: Path
    offset: int | None = None
    size: int = -1

    def read(self) -> bytes:
        with self.file.open("rb") as stream:
            stream.seek(self.offset or 0)
            return stream.read(self.size)

    @property
    def length(self) -> int:
        return self.file.stat().st_size if self.size < 0 else self.size

    def text(self) -> str:
        check_size(self.length, self.path)
        return decode_text(self.read(), self.path)

    def on_disk(self, scratch: Path) -> Path:
        """A path to give to a decoder. A tar's member is copied into `scratch` for it."""
        if self.offset is None:
            return self.file
        write_file(scratch / self.path, self.read())
        return scratch / self.path


def folder_files(folder: Path) -> dict[str, Stored]:
    """Every file, but for hidden ones such as a run's state. A top folder may be a link to another disk."""
    paths = walk(folder)
    for linked in filter(Path.is_symlink, folder.glob("[!.]*/")):
        paths += [f"{linked.name}/{path}" for path in walk(linked)]
    return {path: Stored(path, folder / path) for path in sorted(paths) if not is_hidden(path)}


def release_files(release: Path, manifest: Manifest) -> dict[str, Stored]:
    return {
        entry.path: Stored(entry.path, release / entry.holder, entry.offset, entry.size)
        for entry in manifest.files
    }


def chunks(release: Path, entry: Entry) -> Iterator[bytes]:
    """The bytes at the entry's place, and never more than its size."""
    with (release / entry.holder).open("rb", buffering=0) as file:
        file.seek(entry.start)
        left = entry.size
        while left and (chunk := file.read(min(left, _CHUNK))):
            left -= len(chunk)
            yield chunk
