"""The cells of tables that are not text: Parquet files and workbooks."""

import io
import zipfile
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError
from reasonav.core.text import check_size, read_bytes

PARQUET, WORKBOOKS = ".parquet", (".xlsx", ".xls", ".ods")


def parquet_records(path: Path) -> list[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(read_bytes(path)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), f"{path}, unpacked")
        # pandas stores its index as a column.
        columns = [name for name in file.schema_arrow.names if not name.startswith("__index")]
        records: list[dict[str, Any]] = file.read(columns, use_threads=False).to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from error
    return records


def read_sheets(path: Path) -> list[list[list[str]]]:
    """The rows of each sheet."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(content):
            parts = zipfile.ZipFile(content).infolist()
            check_size(sum(part.file_size for part in parts), f"{path}, unpacked")
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = [book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from error
    return [[list(map(_text, row)) for row in rows] for rows in sheets]


def _text(cell: object) -> str:
    """A workbook stores the id 7 as the number 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
