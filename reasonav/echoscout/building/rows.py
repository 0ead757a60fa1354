"""Users' tables of objects and of sounds, as records."""

from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

import msgspec

from reasonav.core.cells import typed
from reasonav.core.errors import Omission
from reasonav.core.schemas import check, load_schema
from reasonav.core.tables import Row

T = TypeVar("T")


def parse_row(row: Row, table: Path, schema: str, record: type[T]) -> T | Omission:
    document = typed(dict(row.cells), load_schema(schema))
    faults = [row.fault] if row.fault else [finding.message for finding in check(document, schema, table)]
    if faults:
        return Omission(f"{table.name}, {row.place}", "; ".join(faults))
    return msgspec.convert(document, record)


def plain_label(label: str) -> str:
    """A label as an instruction says it: `Dog_bark` is `dog bark`."""
    return " ".join(normalize("NFC", label).replace("_", " ").lower().split())
