"""The checks that every benchmark makes of its files, in a folder or in a release."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from reasonav.core.errors import Finding, InputError
from reasonav.core.records import unreadable
from reasonav.core.schemas import check
from reasonav.core.text import parse_json
from reasonav.release.manifest import Manifest
from reasonav.release.stored import Stored


def documents(stored: Stored, schema: str, findings: list[Finding]) -> Iterator[tuple[str, Any]]:
    """A JSON file's document, or each line's of a `.jsonl`, with its place. Invalid ones join `findings`."""
    try:
        texts = {stored.path: stored.text()}
    except InputError as error:
        findings.append(unreadable(stored.path, error))
        return
    if stored.path.endswith(".jsonl"):
        lines = enumerate(texts[stored.path].split("\n"), 1)
        texts = {f"{stored.path}:{number}": line for number, line in lines if line.strip()}
    for place, text in texts.items():
        try:
            faults = check(document := parse_json(text, place), schema, place)
        except InputError as error:
            faults = [unreadable(place, error)]
        findings += faults
        if not faults:
            yield place, document


def checked(stored: Stored, schema: str) -> tuple[Any, list[Finding]]:
    """The file's first valid document, if it has one, and all its findings."""
    findings: list[Finding] = []
    valid = [document for _, document in documents(stored, schema, findings)]
    return next(iter(valid), None), findings


def check_rows(
    release: Path,
    manifest: Manifest,
    wanted: Mapping[tuple[str, str], dict[str, Any]],
    source: str,
    derived: Collection[str] = (),
) -> Iterator[Finding]:
    """Whether the Parquet rows are those `wanted`, by table and id. A column that a row lacks is null.

    A `derived` column may have any value where none is wanted.
    """
    import pyarrow.parquet as pq

    left = dict(wanted)
    empty = dict.fromkeys(name for row in wanted.values() for name in row)
    for entry in manifest.files:
        if entry.archive is None and entry.group:
            for row in pq.ParquetFile(release / entry.path).read(columns=list(empty)).to_pylist():
                want = empty | left.pop((entry.group, row["id"]), {})
                if want != empty | row | {name: None for name in derived if want[name] is None}:
                    yield Finding(entry.path, "rows", f"its row {row['id']!r} does not match the {source}")
    for table, name in left:
        yield Finding(f"data/{table}", "rows", f"has no row {name!r}")
