"""A training set, which is a table or a plain list: what each of its rows names."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile
from typing import Any

from reasonav.core.errors import InputError
from reasonav.core.tables import DELIMITED, SUFFIXES, TITLE_ROWS, NoHeader, Row, headless_rows, table_rows
from reasonav.core.text import TextFile, fold, suggestion
from reasonav.media.folders import AUDIO_SUFFIXES, VIDEO_SUFFIXES

# A header is known by one of these.
COLUMNS = (
    *("id", "uid", "vid", "ytid", "source", "source_id", "video_id", "videoid", "clip_id", "sample_id"),
    *("youtube_id", "video", "clip", "audio", "path", "file", "url", "meta", "video_name", "video_path"),
    *("video_file", "audio_path", "clip_path", "meta_path", "filename", "file_name", "filepath", "file_path"),
)
_MEDIA = tuple(sorted(VIDEO_SUFFIXES | AUDIO_SUFFIXES))
# A line of a list may go on with labels: anything after a recording's name, or numbers after an id.
_LABELLED = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, _MEDIA))}))[\s,;|].*|(\S+)(?: +[\d.]+)+", re.I)


@dataclass(frozen=True)
class TrainingRow:
    """A row, all that is to be searched in it, and the recordings among that."""

    row: Row
    names: tuple[str, ...]
    recordings: tuple[str, ...]
    is_title: bool = False
    """A line above the header is searched too, since the header may be a row that only looks like one."""


def entries_of(file: TextFile, columns: Collection[str] = ()) -> Iterator[TrainingRow]:
    """The rows one at a time, with the cells of `columns` or, by default, of all."""
    is_table = file.path.suffix.lower() in SUFFIXES
    if columns and not is_table:
        raise InputError(f"{file.path}: a plain list has no columns; a table is .jsonl, .json, .csv or .tsv")
    if columns:
        return _of_columns(file, [fold(column) for column in columns])
    return _of_all_cells(file) if is_table else _listed(file)


def _of_columns(file: TextFile, asked: Collection[str]) -> Iterator[TrainingRow]:
    present = set[str]()
    for row in filter(_has_text, table_rows(file, asked)):
        present |= row.cells.keys()
        yield _entry(row, asked)
    if present and (absent := [column for column in asked if column not in present]):
        raise InputError(f"{file.path}: no row has {absent[0]!r}{suggestion(absent[0], present)}")


def _of_all_cells(file: TextFile) -> Iterator[TrainingRow]:
    try:
        rows = filter(_has_text, table_rows(file, (), COLUMNS))
        start = list(islice(rows, 2))
    except NoHeader:
        yield from map(_entry, headless_rows(file))
        return
    if file.path.suffix.lower() in DELIMITED:
        above = takewhile(lambda row: not start or row.place != start[0].place, headless_rows(file))
        yield from (replace(_entry(row), is_title=True, recordings=()) for row in islice(above, TITLE_ROWS))
    elif len(start) == 1 and _holds_many_clips(start[0]):
        raise InputError(
            f"{file.path}: found no list of rows with ids or paths; name their column with --column"
        )
    yield from map(_entry, chain(start, rows))


def _has_text(row: Row) -> bool:
    return bool(row.cells or row.fault or row.others)


def _holds_many_clips(row: Row) -> bool:
    """One object that holds many clips, by id or by split, could only be removed as a whole."""
    for cell in row.cells.values():
        items = cell if isinstance(cell, list) else ()
        if sum(isinstance(item, dict) and not item.keys().isdisjoint(COLUMNS) for item in items) > 1:
            return True
    return row.cells.keys().isdisjoint(COLUMNS) and len(list(_texts([*row.cells.values()]))) > 1


def _entry(row: Row, asked: Collection[str] = ()) -> TrainingRow:
    cells = {column: list(_texts(cell)) for column, cell in row.cells.items() if not asked or column in asked}
    bare = [row.bare.strip()] if row.bare else []
    others = () if asked else (text for text in row.others if fold(text) not in COLUMNS)
    names = (*bare, *chain(*cells.values()), *others)
    footage = chain(bare, *(texts for column, texts in cells.items() if asked or "mask" not in column))
    return TrainingRow(row, tuple(dict.fromkeys(names)), tuple(dict.fromkeys(filter(_is_recording, footage))))


def _texts(cell: Any) -> Iterator[str]:
    if isinstance(cell, str):
        yield str(cell).strip()
    elif isinstance(cell, list | dict):
        parts: Iterable[Any] = chain(cell, cell.values()) if isinstance(cell, dict) else cell
        yield from (text for part in parts for text in _texts(part))


def _is_recording(name: str) -> bool:
    return name.lower().endswith(_MEDIA)


def _listed(lines: Iterable[str]) -> Iterator[TrainingRow]:
    for number, line in enumerate(lines, 1):
        if line := line.strip():
            names = [field.strip().strip("\"'\ufeff") for field in line.split("\t")]
            if (labelled := _LABELLED.fullmatch(names[0])) and not _is_recording(names[0]):
                names.append(labelled[1] or labelled[2])
            row = Row(f"line {number}", extent=range(number, number + 1))
            yield TrainingRow(row, tuple(names), tuple(filter(_is_recording, names)))
