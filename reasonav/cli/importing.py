from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import (
    AllowEmptying,
    Encoding,
    Engine,
    Json,
    Strict,
    Workers,
    argument,
    option,
    output,
    pairs,
)
from reasonav.cli.printing import counted, finish, reasons

app = typer.Typer()


@app.command("import")
def import_published(
    published: Annotated[Path, argument("PUBLISHED", "A download of the published edition.")],
    bench: Annotated[Path, output("BENCH", "The bench to write.")],
    mapping: Annotated[
        list[str] | None,
        option("FIELD=COLUMN", "The published name of a field or folder; may be repeated.", "--map"),
    ] = None,
    allow_emptying: AllowEmptying = False,
    encoding: Encoding = None,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Turn a download of the published edition into a bench."""
    columns = pairs(mapping, "--map", "FIELD=COLUMN")
    report = reasonav.import_published(
        published,
        bench,
        mapping=columns,
        workers=workers,
        engine=engine,
        allow_emptying=allow_emptying,
        encoding=encoding,
    )
    lines = [
        *report.lines(),
        *reasons(report.rejected, "row", "became no sample"),
        f"Imported {counted(report.samples, 'sample')} to {bench}; build_report.json has the details.",
    ]
    finish(report, lines, as_json, strict and bool(report.rejected or report.findings))
