from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import Encoding, Engine, Json, Workers, argument, flag
from reasonav.cli.printing import finish_check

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
    """List every fault in a bench, a release, a corpus or a file."""
    finish_check(
        reasonav.validate(*paths, deep=deep, workers=workers, engine=engine, encoding=encoding),
        "Valid.",
        as_json,
    )
