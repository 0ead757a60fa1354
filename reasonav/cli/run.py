from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import (
    ON_THE_HUB,
    Device,
    Engine,
    Ids,
    Json,
    Limit,
    Models,
    Strict,
    SubTracks,
    argument,
    option,
    output,
)
from reasonav.cli.printing import counted, finish, finish_scoring, listed

app = typer.Typer()


@app.command()
def run(
    bench: Annotated[str, argument("BENCH", f"A bench, a release, your own table, or {ON_THE_HUB}.")],
    predictions: Annotated[Path, output("PREDICTIONS", "The predictions to write or finish.")],
    editor: Annotated[str | None, option("MODULE:FUNCTION", "A function edit(sample, output).")] = None,
    command: Annotated[
        str | None, option("TEMPLATE", "Or a command, with {video}, {output} and so on.")
    ] = None,
    sub_tracks: SubTracks = None,
    ids: Ids = None,
    limit: Limit = None,
    earlier: Annotated[
        str | None, option("keep|discard", "Keep an earlier editor's outputs, or discard them and run again.")
    ] = None,
    weights: Annotated[
        list[Path] | None,
        option("PATH", "What the editor loads, so that a change is noticed; may be repeated."),
    ] = None,
    score: Annotated[
        Path | None, option("RESULTS", "Score these samples afterwards, into this folder.")
    ] = None,
    models: Models = "auto",
    timeout: Annotated[float, option("SECONDS", "Give a sample up after this long.")] = 1800.0,
    workers: Annotated[int | None, option("N", "Processes that each hold the model.", min=1)] = None,
    engine: Engine = "local",
    device: Device = "auto",
    env: Annotated[list[str] | None, option("NAME", "A variable for Ray's workers; may be repeated.")] = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Run your editor on a bench, and write its predictions."""
    tracks = sub_tracks or ()
    names = ids or ()
    if score:
        from reasonav.editbench.scoring.score import prepare_models

        prepare_models(bench, tracks, names, limit, models, engine)
    report = reasonav.run(
        bench,
        predictions,
        editor,
        command=command,
        sub_tracks=tracks,
        ids=names,
        limit=limit,
        earlier=earlier,
        timeout=timeout,
        workers=workers,
        engine=engine,
        device=device,
        env=env or (),
        weights=weights or (),
    )
    failed = {name: ending.reasons[0] for name, ending in report.samples.items() if ending.status != "ok"}
    times = sorted(ending.seconds for ending in report.samples.values() if ending.seconds is not None)
    pace = f", in a median of {times[len(times) // 2]:.3g} s each" if times else ""
    before = f"; {report.resumed} of them in an earlier run" if report.resumed else ""
    lines = [
        *listed(
            (f"{name}: {why}" for name, why in failed.items()),
            "sample",
            f"failed; see {predictions / 'logs'}",
        ),
        f"Edited {counted(len(times), 'sample')} into {predictions}{pace}{before}.",
    ]
    if not (score and times):
        finish(report, lines, as_json, not times or (strict and bool(failed)))
    results = reasonav.score(
        bench,
        predictions,
        score,
        sub_tracks=tracks,
        ids=names,
        limit=limit,
        models=models,
        engine=engine,
        device=device,
    )
    finish_scoring(results, score, strict, as_json, above=lines, run=report)
