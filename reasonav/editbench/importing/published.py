"""The files of a download, whether they lie loose or in its tars, and the samples that they speak of."""

import posixpath
import tarfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError
from reasonav.core.tables import NoHeader, read_table
from reasonav.core.text import read_text
from reasonav.editbench.bench import layout
from reasonav.editbench.importing.fields import DEFAULTS, Names, key
from reasonav.release.stored import Stored, folder_files

_PICTURES = (".jpg", ".jpeg", ".webp")


@dataclass(frozen=True)
class PublishedSample:
    """Its files by column, with `annotation` among them, and its row of `metadata.csv`."""

    id: str
    files: Mapping[str, Stored]
    row: Mapping[str, Any]
    encoding: str | None


def read_published(
    folder: Path, names: Names, notes: list[str], encoding: str | None
) -> list[PublishedSample]:
    """Every sample that has an annotation, a row or a video. What cannot be read joins `notes`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    stored = [file for tar in sorted(folder.glob("archives/*.tar")) for file in _members(tar, notes)]
    columns = {names[f"{column}_folder"][0]: column for column in (*layout.MEDIA, "annotation")}
    stored += [file for top in columns for file in folder_files(folder / top).values()]
    files: dict[str, dict[str, Stored]] = defaultdict(dict)
    for file in stored:
        if place := _place(file, columns):
            files[place[0]][place[1]] = file
    rows = _rows(folder / names["table"][0], names, notes, encoding)
    ids = rows.keys() | {name for name, held in files.items() if held.keys() & {"annotation", "video"}}
    if not ids:
        raise InputError(
            f"{folder}: has no annotations/*.json or {layout.METADATA}; give the download's folder"
        )
    if (folder / "raw").is_dir() or any(folder.glob("archives/raw*")):
        notes.append("raw/ was left in the download: its origin.json files are not in this toolkit's format")
    return [PublishedSample(name, files[name], rows.get(name, {}), encoding) for name in sorted(ids)]


def _place(file: Stored, columns: Mapping[str, str]) -> tuple[str, str] | None:
    """The id and column of a file, by its own folder or else by the name of its tar."""
    *folders, name = (file.file.as_posix() if file.offset is None else file.path).split("/")
    column = columns.get(folders[-1] if folders else file.file.stem.partition("-")[0])
    stem, suffix = posixpath.splitext(name)
    if column is None or name.startswith("."):
        return None
    wanted = posixpath.splitext(layout.MEDIA.get(column, layout.annotation_path("id")))[1]
    fits = suffix.lower() == wanted or (column == "ref_image" and suffix.lower() in _PICTURES)
    return (stem, column) if fits else None


def _members(tar: Path, notes: list[str]) -> Iterator[Stored]:
    """A member's name only ever selects it; nothing is written under that name."""
    if tar.name.startswith(("raw", ".")):
        return
    found = {}
    links = {}
    size = tar.stat().st_size
    try:
        with tarfile.open(tar, "r:") as archive:
            for info in archive:
                name = posixpath.normpath(info.name)
                if info.isreg() and not info.issparse() and info.offset_data + info.size <= size:
                    found[name] = Stored(name, tar, info.offset_data, info.size)
                elif info.islnk() or info.issym():  # as tar stores media that samples share
                    base = posixpath.dirname(name) if info.issym() else ""
                    links[name] = posixpath.normpath(posixpath.join(base, info.linkname))
    except tarfile.TarError as error:
        notes.append(f"archives/{tar.name} is cut short or is no plain tar ({error}); download it again")
    yield from found.values()
    for name, target in links.items():
        if target in found:
            yield Stored(name, tar, found[target].offset, found[target].size)


def _rows(table: Path, names: Names, notes: list[str], encoding: str | None) -> dict[str, Mapping[str, Any]]:
    if not table.is_file():
        notes.append(f"the download has no {table.name}")
        return {}
    # The table reader folds `sampleId` to `sampleid`, so names are matched without their underscores.
    spelt = {name.replace("_", ""): name for field in DEFAULTS["fields"] for name in reversed(names[field])}
    for column in (form for name in names["id"] for form in (name, name.replace("_", ""))):
        try:
            rows = read_table(table, [column], encoding)
        except NoHeader:
            continue
        found: dict[str, Mapping[str, Any]] = {}
        for row in rows:
            name = row.cells.get(column)
            if row.fault or name is None or name in found:
                fault = row.fault or ("it has no id" if name is None else "its id is taken")
                notes.append(f"{table.name}, {row.place} was passed over: {fault}")
            else:
                found[str(name)] = {spelt.get(key(k).replace("_", ""), k): v for k, v in row.cells.items()}
        return found
    raise InputError(f"{table}: none of its columns is named {' or '.join(names['id'])}; add --map id=COLUMN")


def read_list(path: Path, encoding: str | None) -> set[str] | None:
    if not path.is_file():
        return None
    return {line.strip() for line in read_text(path, encoding).split("\n") if line.strip()}
