from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import Encoding, Engine, Json, Workers, argument, flag
from reasonav.cli.printing import finish, finish_check

app = typer.Typer()


@app.command()
def validate(
    paths: Annotated[list[Path], argument("PATH", "Benches, releases, corpora, recipes or JSON records.")],
    deep: Annotated[bool, flag("--deep", "Decode the media and check them too.")] = False,
    encoding: Encoding = None,
    workers: Workers = None,
    engine: Engine = "local",
    as_json: Json = False,
) -> None:
    """List every fault in a bench, a release, a corpus or a file.

    Of a valid bench, it gives the shortcuts.
    """
    from reasonav.editbench.bench.layout import annotation_files

    findings = reasonav.validate(*paths, deep=deep, workers=workers, engine=engine, encoding=encoding)
    if findings or not (benches := [path for path in paths if annotation_files(path)]):
        finish_check(findings, "Valid.", as_json)
    found = {str(bench): reasonav.shortcuts(bench) for bench in benches}
    lines = [
        line
        for name, own in found.items()
        for line in (f"What finds the target in {name}, with no instruction:", *own.lines())
    ]
    finish({"findings": findings, "shortcuts": found}, [*lines, "Valid."], as_json)
