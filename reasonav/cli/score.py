from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import (
    ON_THE_HUB,
    WHISPER,
    Concurrency,
    Device,
    Encoding,
    Engine,
    Ids,
    Json,
    Judge,
    Limit,
    MaxCalls,
    Method,
    Models,
    Results,
    Strict,
    SubTracks,
    Workers,
    argument,
    flag,
    option,
    output,
)
from reasonav.cli.printing import counted, finish, finish_scoring, listed, notes

app = typer.Typer()

Whisper = Annotated[str, option("MODEL", "The Whisper that hears speech edits, or none.", "--whisper")]
Cache = Annotated[Path | None, option("DIR", "Where to keep the sources' embeddings.", "--cache")]
Metrics = Annotated[
    str, option("LIST", "Further metrics: names or MODULE:FUNCTION, with commas.", "--metrics")
]
Modalities = Annotated[
    list[str] | None, option("video|audio", "A stream that is to change; may be repeated.", "--modality")
]
Reader = Annotated[str | None, option("MODEL", "A chat model to read the instruction.", "--reader")]


def _unless_none(name: str) -> str | None:
    return None if name.lower() == "none" else name


@app.command()
def score(
    bench: Annotated[str, argument("BENCH", f"A bench, a release, your own table, or {ON_THE_HUB}.")],
    predictions: Annotated[Path, argument("PREDICTIONS", "One method's outputs, laid out like a bench.")],
    results: Results,
    sub_tracks: SubTracks = None,
    ids: Ids = None,
    limit: Limit = None,
    method: Method = None,
    models: Models = "auto",
    whisper: Whisper = WHISPER,
    device: Device = "auto",
    cache: Cache = None,
    judge: Judge = None,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 8,
    workers: Workers = None,
    engine: Engine = "local",
    no_clips: Annotated[
        bool, flag("--no-clips", "Copy no clips into the results; the page plays none.")
    ] = False,
    metrics: Metrics = "",
    pattern: Annotated[str | None, option("TEXT", "Your outputs' names, such as {id}_ours.mp4.")] = None,
    encoding: Encoding = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Score a method on where, which and when it edits."""
    scored = reasonav.score(
        bench,
        predictions,
        results,
        sub_tracks=sub_tracks or (),
        ids=ids or (),
        limit=limit,
        method=method,
        models=models,
        whisper=_unless_none(whisper),
        device=device,
        cache=cache,
        judge=judge,
        max_calls=max_calls,
        concurrency=concurrency,
        workers=workers,
        engine=engine,
        clips=not no_clips,
        metrics=metrics,
        pattern=pattern,
        encoding=encoding,
    )
    finish_scoring(scored, results, strict, as_json)


@app.command()
def score_edit(
    source: Annotated[Path, argument("SOURCE", "The video or the sound that was edited.")],
    edited: Annotated[Path, argument("OUTPUT", "What the editor made of it.")],
    instruction: Annotated[str, argument("INSTRUCTION", "What was asked.")],
    modalities: Modalities = None,
    mask: Annotated[
        Path | None, option("FILE", "The target: a picture, a video or a folder of PNGs.")
    ] = None,
    window: Annotated[str | None, option("START:END", "When the edit was to be, in seconds.")] = None,
    ref_image: Annotated[Path | None, option("FILE", "A picture of what was to be put in.")] = None,
    source_audio: Annotated[Path | None, option("FILE", "The source's sound, if it is apart.")] = None,
    target_audio: Annotated[Path | None, option("FILE", "The target's stem of the source's sound.")] = None,
    goals: Annotated[str | None, option("JSON", "What was asked, as JSON or a file of it.")] = None,
    reader: Reader = None,
    metrics: Metrics = "",
    models: Models = "auto",
    whisper: Whisper = WHISPER,
    device: Device = "auto",
    cache: Cache = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Score one edit, with no bench."""
    from reasonav.media.timeline import parse_seconds

    found = reasonav.score_edit(
        source,
        edited,
        instruction,
        modalities or None,
        mask,
        parse_seconds(window, "--window") if window else None,
        ref_image=ref_image,
        models=models,
        whisper=_unless_none(whisper),
        device=device,
        cache=cache,
        source_audio=source_audio,
        target_audio=target_audio,
        goals=goals,
        reader=reader,
        metrics=metrics,
    )
    width = max(15, *map(len, found.metrics))
    lines = [
        f"Asked of: {' and '.join(found.modalities)}",
        *(f"  {goal}" for goal in found.goals),
        *(f"{name:<{width}} {value:.3f}" for name, value in found.metrics.items() if value is not None),
        *listed((f"{name}: {value:.2f}" for name, value in found.checks.items()), "check", "by the models"),
        *filter(None, [found.cause]),
        *(f"aligned: {step}" for step in found.alignment),
        *(f"{name} is unavailable: {reason}" for name, reason in found.unavailable.items()),
        *found.notes,
    ]
    finish(found, lines, as_json, strict and bool(found.notes or found.unavailable))


@app.command("goals")
def read_goals(
    instruction: Annotated[str, argument("INSTRUCTION", "What is asked.")],
    modalities: Modalities = None,
    seconds: Annotated[float, option("X", "The clip's length.", min=0)] = 5.0,
    reader: Reader = None,
    as_json: Json = False,
) -> None:
    """Show how an instruction is read. Exits 1 if a part of it is not understood."""
    found = reasonav.goals(instruction, modalities or None, seconds=seconds, reader=reader)
    times = (
        "" if g.start is g.end is None else f", {g.start or 0:g} to {g.end or seconds:g} s" for g in found
    )
    lines = [f"{goal}{time}" for goal, time in zip(found, times, strict=True)]
    finish({"goals": found}, lines, as_json, any(goal.kind == "other" for goal in found))


@app.command()
def baseline(
    bench: Annotated[Path, argument("BENCH", "A bench or a release.")],
    method: Annotated[
        str,
        argument(
            "METHOD",
            "oracle, copy, wreck, blind, paint, whole-clip, wrong-region, wrong-source or wrong-time; "
            "or a cheat: caption, pasted, flicker, frozen, old-lips, wrong-sound or wrong-way.",
        ),
    ],
    predictions: Annotated[Path, output("PREDICTIONS", "The predictions to write.")],
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Write a reference method's predictions."""
    count = reasonav.baseline(bench, method, predictions, workers=workers)
    finish({"samples": count}, [f"Wrote {method} for {counted(count, 'sample')} to {predictions}."], as_json)


@app.command()
def compare(
    results: Annotated[list[Path], argument("RESULTS", "Results on the same data, by the same protocol.")],
    folder: Annotated[Path, output("DIR", "Where to write the leaderboard.")],
    metric: Annotated[str | None, option("NAME", "What to rank by.")] = None,
    shared: Annotated[bool, flag("--shared", "Rank on the samples that all the results have.")] = False,
    columns: Annotated[str, option("LIST", "The metrics to show, with commas.")] = "",
    frames: Annotated[str, option("LIST", "The samples for the strip of frames, with commas.")] = "",
    no_figures: Annotated[bool, flag("--no-figures", "Draw no figures.")] = False,
    as_json: Json = False,
) -> None:
    """Rank methods, and write tables and figures for a paper."""
    from reasonav.report.pages import ranking_lines

    board = reasonav.compare(
        results, folder, metric=metric, shared=shared, columns=columns, frames=frames, figures=not no_figures
    )
    finish(board, [*ranking_lines(board), f"See {folder / 'leaderboard.html'}."], as_json)


@app.command()
def agreement(
    results: Annotated[list[Path], argument("RESULTS", "The results of each method that was rated.")],
    ratings: Annotated[Path, option("FILE", "A table of method, id, rating and, optionally, rater.")],
    metric: Annotated[str | None, option("NAME", "The metric to hold against them.")] = None,
    min_gap: Annotated[
        float, option("X", "Count only pairs whose ratings differ by this much.", min=0)
    ] = 0.0,
    encoding: Encoding = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Measure how well a metric agrees with ratings."""
    from reasonav.report.agreement import agreement_lines

    found = reasonav.agreement(results, ratings, metric=metric, min_gap=min_gap, encoding=encoding)
    finish(found, [*agreement_lines(found), *notes(found.notes)], as_json, strict and bool(found.notes))
