from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

import reasonav
from reasonav.cli.options import Engine, Json, Root, Seed, Strict, Tasks, Workers, argument, option, output
from reasonav.cli.printing import counted, finish, reasons

if TYPE_CHECKING:
    from reasonav.echoscout.preparing.job import Prepared

app = typer.Typer()

Out = Annotated[Path, output("DIR", "Where to write; the three commands can share one folder.")]


@app.command()
def merge(
    roots: Annotated[list[Path], argument("ROOT", "One or more roots.")], out: Out, as_json: Json = False
) -> None:
    """Merge every task into one index for each split."""
    _finish_prepared(reasonav.echoscout.prepare_merge(roots, out), out, False, as_json)


@app.command()
def policy(
    root: Root,
    out: Out,
    tasks: Tasks = None,
    style: Annotated[str, option("parts|tags", "How a message holds its media.")] = "parts",
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Write the expert's trajectories as chat records."""
    prepared = reasonav.echoscout.prepare_policy(
        root, out, tasks=tasks, style=style, workers=workers, engine=engine
    )
    _finish_prepared(prepared, out, strict, as_json)


@app.command()
def auxiliary(
    root: Root,
    out: Out,
    tasks: Tasks = None,
    seed: Seed = 0,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Write view pairs for inverse dynamics, and dry mixtures."""
    prepared = reasonav.echoscout.prepare_auxiliary(
        root, out, tasks=tasks, seed=seed, workers=workers, engine=engine
    )
    _finish_prepared(prepared, out, strict, as_json)


def _finish_prepared(prepared: "Prepared", folder: Path, strict: bool, as_json: bool) -> NoReturn:
    lines = [
        *reasons(prepared.skipped, "episode", "gave no record"),
        *(
            f"Wrote {counted(count, 'record')} to {folder / path}."
            for path, count in prepared.records.items()
        ),
    ]
    finish(prepared, lines, as_json, strict and bool(prepared.skipped))
