"""Tables that are not text, as text that the table reader knows: Parquet as JSON Lines, a workbook as CSV."""

import csv
import io
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.text import check_size, read_bytes

PARQUET, WORKBOOKS = ".parquet", (".xlsx", ".xls", ".ods")


def parquet_lines(path: Path) -> list[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(read_bytes(path)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), f"{path}, unpacked")
        rows = file.read(use_threads=False).to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from error
    # pandas stores its index as a column.
    return [
        json.dumps({k: v for k, v in row.items() if not k.startswith("__index")}, default=str) for row in rows
    ]


def sheet_lines(path: Path) -> list[list[str]]:
    """The lines of each sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(content):
            check_size(
                sum(part.file_size for part in zipfile.ZipFile(content).infolist()), f"{path}, unpacked"
            )
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from error
    return [[_line(row) for row in rows] for rows in sheets]


def _line(cells: Iterable[object]) -> str:
    """A workbook stores the id 7 as the number 7.0."""
    line = io.StringIO()
    whole = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells)
    csv.writer(line, lineterminator="\n").writerow(whole)
    return line.getvalue()
