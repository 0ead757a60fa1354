from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import Encoding, Engine, Json, Seed, Strict, Workers, argument, option, output
from reasonav.cli.printing import counted, finish, reasons

app = typer.Typer()


@app.command()
def mix(
    corpus: Annotated[Path, argument("CORPUS", "A table of clips, or annotate's folder.")],
    folder: Annotated[Path, output("DIR", "The corpus to write or bring up to date.")],
    sounds: Annotated[Path | None, option("DIR", "Labelled sounds, or their index.")] = None,
    voices: Annotated[Path | None, option("DIR", "Recordings of other speakers, or their index.")] = None,
    seed: Seed = 0,
    encoding: Encoding = None,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Lay sounds or voices over clean clips, for exact stems."""
    done = reasonav.mix(
        corpus,
        folder,
        sounds=sounds,
        voices=voices,
        seed=seed,
        workers=workers,
        engine=engine,
        encoding=encoding,
    )
    table = folder / done.corpus.name
    lines = [
        *reasons(done.skipped, "row", "got no mixture"),
        *reasons(done.rejected, "input", "could not be used"),
        f"Wrote {table}, with {counted(len(done.rows), 'mixed row')} beside the corpus's own.",
    ]
    finish(done, lines, as_json, strict and bool(done.rejected))
