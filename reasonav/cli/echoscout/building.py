from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import Encoding, Engine, Json, Seed, Strict, Workers, argument, flag, option, output
from reasonav.cli.printing import counted, finish, notes, reasons

if TYPE_CHECKING:
    from reasonav.echoscout.building.report import RootReport

app = typer.Typer()

NewRoot = Annotated[Path, output("ROOT", "The root to write or replace.")]


@app.command()
def build(
    objects: Annotated[Path, argument("OBJECTS", "A table with a panorama, a label and a box in each row.")],
    root: NewRoot,
    sounds: Annotated[Path | None, option("DIR", "Labelled sounds, or their index.")] = None,
    hrtf: Annotated[Path | None, option("FILE", "A SOFA head; else a sphere.")] = None,
    echo: Annotated[
        float | None, option("SECONDS", "Add rooms, with a reverberation time up to this.")
    ] = None,
    snr: Annotated[
        float | None, option("DB", "Add background noise, at least this far below the sounds.")
    ] = None,
    vary_head: Annotated[bool, flag("--vary-head", "Perturb the head anew for each recording.")] = False,
    clean_share: Annotated[float, option("0..1", "The share of recordings with none of those three.")] = 0.0,
    recordings: Annotated[int, option("N", "Recordings for each scene.")] = 4,
    validation_share: Annotated[float, option("0..1", "The share to hold out for validation.")] = 0.1,
    test_share: Annotated[float, option("0..1", "The share to hold out for the test.")] = 0.2,
    seed: Seed = 0,
    encoding: Encoding = None,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Build the four tasks from panoramas, boxes and sounds."""
    report = reasonav.echoscout.build(
        objects,
        root,
        sounds=sounds,
        hrtf=hrtf,
        echo=echo,
        snr=snr,
        vary_head=vary_head,
        clean_share=clean_share,
        recordings=recordings,
        validation_share=validation_share,
        test_share=test_share,
        seed=seed,
        workers=workers,
        engine=engine,
        encoding=encoding,
    )
    finish(report, root_lines(report, root), as_json, strict and bool(report.rejected))


@app.command()
def import_hstar(
    folder: Annotated[Path, argument("DIR", "Holds <scene>/annotation.json, each beside a panorama.")],
    root: NewRoot,
    split: Annotated[str, option("NAME", "train, validation, test or auto.")] = "test",
    seed: Seed = 0,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Import H*Bench's object search."""
    report = reasonav.echoscout.import_hstar(
        folder, root, split=split, seed=seed, workers=workers, engine=engine
    )
    finish(report, root_lines(report, root), as_json, strict and bool(report.rejected))


def root_lines(report: "RootReport", root: Path) -> Iterator[str]:
    yield f"{'':<16}{'train':>8}{'validation':>12}{'test':>8}"
    for task, counts in report.counts.items():
        yield f"{task:<16}{counts['train']:>8}{counts['validation']:>12}{counts['test']:>8}"
    yield from reasons(report.rejected, "input", "could not be used")
    yield from notes(report.notes)
    total = sum(sum(counts.values()) for counts in report.counts.values())
    yield f"Wrote {counted(total, 'episode')} to {root}; echoscout.json has the details."
