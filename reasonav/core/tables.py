"""The reader of users' tables (.jsonl, .json, .csv, .tsv, Parquet, workbooks) and the writer of ours."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, tee
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError
from reasonav.core.sheets import PARQUET, WORKBOOKS, parquet_records, read_sheets
from reasonav.core.text import MAX_TEXT_BYTES, TextFile, check_size, fold, noting_repeats, parse_json

DELIMITED = (".csv", ".tsv")
SUFFIXES = (".jsonl", ".ndjson", ".json", *DELIMITED)
_DELIMITERS = ",;\t|"
TITLE_ROWS = 50
_Record = tuple[range, list[str], bool]


class NoHeader(InputError):
    """No row of a .csv or .tsv names the columns that were asked for."""


class Numeral(str):
    """A JSON number, kept as it was written so that an id such as `1.50` stays itself."""


@dataclass(frozen=True)
class Row:
    """A row's non-empty cells by folded column name, or the `fault` that kept it from being read."""

    place: str
    cells: Mapping[str, Any] = field(default_factory=dict)
    fault: str | None = None
    extent: range | int = field(default=0, compare=False)
    """Its lines, counted from 1, or its index in a JSON list."""
    bare: str | None = field(default=None, compare=False)
    """The text or number that stands where a JSON object should."""
    others: tuple[str, ...] = field(default=(), compare=False)
    """What is in no column: cells under an empty heading, or a JSON object's keys as they were written."""


def is_table(path: Path) -> bool:
    return not path.is_dir() and path.suffix.lower() in (*SUFFIXES, PARQUET, *WORKBOOKS)


def read_table(path: Path, required: Collection[str], encoding: str | None = None) -> list[Row]:
    """Every row that is not empty. The header is the first row that names all `required` columns."""
    suffix = path.suffix.lower()
    if not is_table(path):
        raise InputError(f"{path}: not a table; give a .jsonl, .json, .csv, .tsv, .parquet or .xlsx file")
    with suppress(OSError):  # opening it says why
        check_size(path.stat().st_size, path)
    if suffix in WORKBOOKS:
        rows = _sheet_rows(path, required)
    elif suffix == PARQUET:
        rows = _listed_rows(map(_as_cell, parquet_records(path)))
    else:
        rows = table_rows(TextFile(path, encoding), required)
    return [row for row in rows if row.cells or row.fault]


def _sheet_rows(path: Path, required: Collection[str]) -> Iterator[Row]:
    """Those of the first sheet that has the header."""
    for sheet in read_sheets(path):
        for index, header in enumerate(sheet[:TITLE_ROWS]):
            if _is_header(header, required):
                records = ((range(n, n + 1), cells) for n, cells in enumerate(sheet, 1))
                return _rows_under(header, islice(records, index + 1, None))
    raise NoHeader(f"{path}: no sheet has a header row with the columns {', '.join(required)}")


def _as_cell(value: Any) -> Any:
    """A value of Parquet's, as `loads` gives JSON's."""
    if isinstance(value, dict):
        return {name: _as_cell(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_as_cell(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return Numeral(value) if math.isfinite(value) else None
    return str(value)


def table_rows(file: TextFile, required: Collection[str], any_of: Collection[str] = ()) -> Iterator[Row]:
    """One at a time. Only a table that is one JSON document is held whole.

    If there are `any_of`, the header must also name one of them.
    """
    if file.path.suffix.lower() not in DELIMITED:
        return _json_lines(file) if _is_json_lines(file) else _json_document(file)
    index, delimiter, header = find_header(file, file.path, required, any_of)
    records = islice(_records(file, delimiter), index + 1, None)
    return _rows_under(header, _closed(records, file.path), delimiter)


def headless_rows(file: TextFile) -> Iterator[Row]:
    """The rows of a .csv or .tsv without a header. Its columns are named `1`, `2`, ..."""
    start = list(islice(file, TITLE_ROWS))

    def fit(delimiter: str) -> tuple[bool, int]:
        widths = [len(cells) for _, cells, _ in _records(start, delimiter) if cells]
        return len(set(widths)) == 1 and widths[0] > 1, sum(widths)

    delimiter = max(_DELIMITERS, key=fit)
    for lines, cells in _closed(_records(file, delimiter), file.path):
        row = _row(f"line {lines.start}", ((str(n), cell) for n, cell in enumerate(cells, 1)), lines)
        if row.cells:
            yield row


def _row(
    place: str, pairs: Iterable[tuple[str, Any]], extent: range | int, others: Iterable[str] = ()
) -> Row:
    cells: dict[str, Any] = {}
    for name, value in pairs:
        if type(value) is str:
            value = value.strip()
        if value is None or value == "":
            continue
        if cells.setdefault(fold(name), value) != value:
            return Row(place, cells, f"column {name!r} is given twice", extent)
    return Row(place, cells, None, extent, others=tuple(others))


def loads(text: str, where: object) -> Any:
    """JSON as cells: its numbers stay text, and NaN, which pandas writes for an empty cell, is None."""
    return parse_json(
        text,
        where,
        parse_int=Numeral,
        parse_float=Numeral,
        parse_constant=lambda _: None,
        object_pairs_hook=noting_repeats,
    )


def _json_row(place: str, record: Any, extent: range | int) -> Row:
    if isinstance(record, dict):
        return _row(place, record.items(), extent, record)
    return Row(
        place, fault="not a JSON object", extent=extent, bare=record if isinstance(record, str) else None
    )


def _listed_rows(records: Iterable[Any]) -> Iterator[Row]:
    return (_json_row(f"row {index + 1}", record, index) for index, record in enumerate(records))


def _is_json_lines(file: TextFile) -> bool:
    """Each form is met under the other's suffix, so the suffix decides only if the first line does not."""
    lines = [line.strip() for line in islice(filter(str.strip, file), 2)]
    if len(lines) < 2:
        return not lines
    if file.path.suffix.lower() == ".json":
        return not next(_json_lines(lines)).fault
    return not (lines[0].startswith("[") or lines[0].endswith(("[", "{")))


def _json_document(file: TextFile) -> Iterator[Row]:
    """A list of rows, an object whose one field is that list, or a single row."""
    text = file.read()
    document = loads(text, file.path)
    if isinstance(document, dict):
        inner = next(iter(document.values()), None)
        if len(document) != 1 or not isinstance(inner, list):
            return iter([_json_row("row 1", document, range(1, text.count("\n") + 2))])
        document = inner
    if not isinstance(document, list):
        raise InputError(f"{file.path}: not a list of rows")
    return _listed_rows(document)


def _json_lines(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line := line.strip().lstrip("\ufeff"):
            place = f"line {number}"
            extent = range(number, number + 1)
            try:
                yield _json_row(place, loads(line, "the row"), extent)
            except InputError as error:
                yield Row(place, fault=str(error), extent=extent)


def _records(lines: Iterable[str], delimiter: str) -> Iterator[_Record]:
    """Each record's lines and cells, and whether a stray quote in it has swallowed the lines after it."""
    csv.field_size_limit(MAX_TEXT_BYTES)
    lines, counted = tee(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    first = 1
    for cells in reader:
        extent = range(first, reader.line_num + 1)
        first = reader.line_num + 1
        quotes = "".join(islice(counted, len(extent))).count('"')
        yield extent, cells, len(extent) > 1 and quotes % 2 == 1


def _closed(records: Iterable[_Record], path: Path) -> Iterator[tuple[range, list[str]]]:
    for lines, cells, is_open in records:
        if is_open:
            raise InputError(f"{path}: line {lines.start} opens a quote that is not closed")
        yield lines, cells


def find_header(
    file: Iterable[str], path: Path, required: Collection[str], any_of: Collection[str] = ()
) -> tuple[int, str, list[str]]:
    """How many records lie above it, its delimiter and its cells."""
    headers = [
        (index, -len(cells), delimiter, cells)
        for delimiter in _DELIMITERS
        for index, (_, cells, _) in enumerate(islice(_records(file, delimiter), TITLE_ROWS))
        if _is_header(cells, required, any_of)
    ]
    if not headers:
        raise NoHeader(f"{path}: no header row names the columns {', '.join(required or any_of)}")
    index, _, delimiter, header = min(headers)
    return index, delimiter, header


def _is_header(cells: Iterable[str], required: Collection[str], any_of: Collection[str] = ()) -> bool:
    names = set(map(fold, cells))
    return names.issuperset(required) and not (any_of and names.isdisjoint(any_of))


def _rows_under(
    header: list[str], records: Iterable[tuple[range, list[str]]], delimiter: str = ""
) -> Iterator[Row]:
    for lines, cells in records:
        pairs = list(zip(header, cells, strict=False))
        named = [(name, cell) for name, cell in pairs if name.strip()]
        unnamed = (cell.strip() for name, cell in pairs if cell.strip() and not name.strip())
        row = _row(f"line {lines.start}", named, lines, unnamed)
        if any(cell.strip() for cell in cells[len(header) :]):
            row = replace(row, fault=f"more cells than the header; quote cells that hold {delimiter!r}")
        if cells != header:
            yield row


# A spreadsheet runs a cell that starts with one of these. `-a1_b`, a common id, cannot call anything.
# Text that already looks escaped is escaped again, so that it reads back as it was.
_FORMULA = re.compile(r"'*(?:[=+@\t\r]|-(?![\w.-]*\Z))")


def unescaped(cell: str) -> str:
    """A cell of `csv_text` as it was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def csv_text(header: Sequence[object], rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    """A CSV in which text that a spreadsheet would run as a formula is led by an apostrophe."""
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row
        )
    return out.getvalue()
