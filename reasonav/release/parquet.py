"""A table as Parquet files with the media embedded."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from reasonav.core.hashing import sha256_file
from reasonav.release.buckets import batches, buckets
from reasonav.release.contents import Table, TableRow
from reasonav.release.features import arrow_schema
from reasonav.release.manifest import Entry

FILE_BYTES = 256 * 2**20
# Streaming reads a whole row group to give one row.
_GROUP_BYTES = 4 * 2**20
_FIELD_BYTES = 1024


def write_table(
    table: Table, files: Mapping[str, Path], sizes: Mapping[str, int], limit: int, release: Path
) -> list[Entry]:
    """Each file is named for its content, so that no cache can serve an earlier one in its place."""
    records = {record.id: record for record in table.records}
    weights = {r.id: _FIELD_BYTES + sum(sizes[path] for path in r.media.values()) for r in table.records}
    schema = arrow_schema(table.columns)
    folder = release / "data" / table.name
    folder.mkdir(parents=True, exist_ok=True)
    # Media are compressed already, and statistics would copy them into the footer.
    plain_text = [field.name for field in schema if pa.types.is_string(field.type)]
    entries = []
    for bucket, ids in buckets(weights, limit).items():
        path = folder / f"{table.split}.partial"
        with pq.ParquetWriter(
            path, schema, compression="none", use_dictionary=plain_text, write_statistics=plain_text
        ) as writer:
            for group in batches(ids, lambda name: weights[name], _GROUP_BYTES):
                writer.write_table(
                    pa.Table.from_pylist([_row(records[name], files) for name in group], schema)
                )
        sha256 = sha256_file(path)
        path = path.rename(folder / f"{'-'.join(filter(None, (table.split, bucket, sha256[:16])))}.parquet")
        entries.append(
            Entry(path.relative_to(release).as_posix(), path.stat().st_size, sha256, group=table.name)
        )
    return entries


def _row(record: TableRow, files: Mapping[str, Path]) -> dict[str, object]:
    media = {
        column: {"bytes": files[path].read_bytes(), "path": path} for column, path in record.media.items()
    }
    return {**record.fields, **media}
