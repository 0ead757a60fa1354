"""A user's own benchmark: a table of `id`, `source` and `instruction`. Its clips stay as they are."""

from dataclasses import dataclass
from pathlib import Path

from reasonav.core.cells import typed
from reasonav.core.errors import InputError, listing
from reasonav.core.names import collisions, id_fault, resolve
from reasonav.core.schemas import check, load_schema
from reasonav.core.tables import Row, read_table, unescaped
from reasonav.core.text import suggestion
from reasonav.media.timeline import parse_seconds

_REQUIRED = ("id", "source", "instruction")
_FILES = ("source", "mask", "ref_image", "target_audio")


@dataclass(frozen=True)
class TableRow:
    """`schemas/table_row.schema.json` explains the columns. `files` are by column."""

    id: str
    instruction: str
    files: dict[str, Path]
    modalities: tuple[str, ...] | None = None
    window: tuple[float, float] | None = None
    category: str | None = None
    source_id: str | None = None


def read_rows(path: Path, encoding: str | None = None) -> tuple[list[TableRow], list[str]]:
    """The rows, and notes on columns that may be misspelt.

    A table with a row that cannot be read is refused, as a score of the rest would pass for the whole's.
    """
    table = read_table(path, _REQUIRED, encoding)
    rows = []
    faults = []
    for row in table:
        try:
            rows.append(_parsed(row, path.absolute().parent))
        except InputError as error:
            faults.append(f"{row.place}: {error}")
    faults += [f"the id {names[0]!r} is given {len(names)} times" for names in collisions(r.id for r in rows)]
    if faults or not rows:
        raise InputError(f"{path}: {f'cannot be used:{listing(faults)}' if faults else 'has no rows'}")
    known = load_schema("table_row")["properties"]
    others = sorted({name for row in table for name in row.cells} - known.keys())
    hints = ((name, suggestion(name, known)) for name in others)
    return rows, [f"ignored column {name!r}{hint}" for name, hint in hints if hint]


def _parsed(row: Row, base: Path) -> TableRow:
    if row.fault:
        raise InputError(row.fault)
    cells = typed(dict(row.cells), load_schema("table_row"))
    if findings := check(cells, "table_row", ""):
        raise InputError(findings[0].message)
    name = unescaped(cells["id"])
    instruction = unescaped(cells["instruction"])
    if fault := id_fault(name):
        raise InputError(f"the id {name!r} cannot name a file: {fault}")
    return TableRow(
        id=name,
        instruction=instruction,
        files={column: resolve(cells[column], base) for column in _FILES if column in cells},
        modalities=tuple(cells["modalities"]) if "modalities" in cells else None,
        window=parse_seconds(cells["window"], "window") if "window" in cells else None,
        category=cells.get("category"),
        source_id=cells.get("source_id"),
    )
