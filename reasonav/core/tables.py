"""The reader of users' tables (.jsonl, .json, .csv, .tsv, Parquet, workbooks) and the writer of ours."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, tee
from pathlib import Path
from typing import Any

import msgspec

from reasonav.core.errors import InputError
from reasonav.core.sheets import PARQUET, WORKBOOKS, parquet_lines, sheet_lines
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


def read_table(path: Path, required: Collection[str], any_of: Collection[str] = ()) -> list[Row]:
    """Every row that is not empty.

    The header is the first row that names all `required` columns, and one of `any_of` if there are any.
    """
    suffix = path.suffix.lower()
    if not is_table(path):
        raise InputError(f"{path}: not a table; give a .jsonl, .json, .csv, .tsv, .parquet or .xlsx file")
    with suppress(OSError):  # opening it says why
        check_size(path.stat().st_size, path)
    if suffix in WORKBOOKS:
        rows = _first_sheet(path, required, any_of)
    else:
        rows = (
            _json_lines(parquet_lines(path))
            if suffix == PARQUET
            else table_rows(TextFile(path), required, any_of)
        )
    return [row for row in rows if row.cells or row.fault]


def _first_sheet(path: Path, required: Collection[str], any_of: Collection[str]) -> Iterator[Row]:
    """The first that has the header."""
    for lines in sheet_lines(path):
        with suppress(NoHeader):
            return iter(list(_delimited(lines, path, required, any_of)))
    raise NoHeader(f"{path}: no sheet has a header row with the columns {', '.join(required or any_of)}")


def table_rows(file: TextFile, required: Collection[str], any_of: Collection[str] = ()) -> Iterator[Row]:
    """One at a time. Only a table that is one JSON document is held whole, as text."""
    return (
        _delimited(file, file.path, required, any_of)
        if file.path.suffix.lower() in DELIMITED
        else _json_rows(file)
    )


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


def _json_rows(file: TextFile) -> Iterator[Row]:
    """Rows of one JSON document or of JSON Lines; each is met under the other's suffix."""
    start = list(islice(filter(str.strip, file), 2))
    if len(start) == 2 and not next(_json_lines(start)).fault:
        return _json_lines(file)
    del start
    text = file.read()
    with suppress(ValueError, RecursionError):  # a long list is parsed a row at a time
        items = msgspec.json.decode(text, type=list[msgspec.Raw])
        return (
            _json_row(f"row {n + 1}", loads(str(item, "utf-8"), file.path), n) for n, item in enumerate(items)
        )
    return iter(_json_document(text, file.path))


def _json_document(text: str, path: Path) -> list[Row]:
    try:
        document = loads(text, path)
    except InputError:
        rows = list(_json_lines(text.split("\n")))
        if rows and (text.lstrip().startswith("[") or all(row.fault for row in rows)):
            raise
        return rows
    if isinstance(document, dict):
        inner = next(iter(document.values()), None)
        if len(document) != 1 or not isinstance(inner, list):
            return [_json_row("row 1", document, range(1, text.count("\n") + 2))]
        document = inner
    if not isinstance(document, list):
        raise InputError(f"{path}: not a list of rows")
    return [_json_row(f"row {index + 1}", record, index) for index, record in enumerate(document)]


def _json_lines(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line := line.strip().lstrip("\ufeff"):
            place, extent = f"line {number}", range(number, number + 1)
            try:
                yield _json_row(place, loads(line, "the row"), extent)
            except InputError as error:
                yield Row(place, fault=str(error), extent=extent)


def _records(lines: Iterable[str], delimiter: str) -> Iterator[_Record]:
    """Each record's lines and cells, and whether a stray quote in it has swallowed the lines after it."""
    csv.field_size_limit(MAX_TEXT_BYTES)
    lines, counted = tee(lines)
    reader, first = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    for cells in reader:
        extent, first = range(first, reader.line_num + 1), reader.line_num + 1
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
        if set(required) <= (names := set(map(fold, cells))) and (not any_of or names & set(any_of))
    ]
    if not headers:
        raise NoHeader(f"{path}: no header row names the columns {', '.join(required or any_of)}")
    index, _, delimiter, header = min(headers)
    return index, delimiter, header


def _delimited(
    file: Iterable[str], path: Path, required: Collection[str], any_of: Collection[str]
) -> Iterator[Row]:
    index, delimiter, header = find_header(file, path, required, any_of)
    records = islice(_records(file, delimiter), index + 1, None)
    for lines, cells in _closed(records, path):
        pairs = list(zip(header, cells, strict=False))
        unnamed = (cell.strip() for name, cell in pairs if cell.strip() and not name.strip())
        row = _row(f"line {lines.start}", (pair for pair in pairs if pair[0].strip()), lines, unnamed)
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
