import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import (
    AllowEmptying,
    Device,
    Encoding,
    Engine,
    Json,
    Strict,
    Workers,
    argument,
    flag,
    option,
    output,
)
from reasonav.cli.printing import counted, finish, listed, notes, pending_note, reasons
from reasonav.core.errors import InputError, listing

if TYPE_CHECKING:
    from reasonav.editbench.building.report import Built

app = typer.Typer()

Decisions = Annotated[
    list[Path] | None, option("FILE", "Decisions from the review page; may be repeated.", "--decisions")
]


@app.command()
def build(
    corpus: Annotated[
        Path, argument("CORPUS", "A JSON, CSV, Parquet or Excel table of clips, or annotate's folder.")
    ],
    bench: Annotated[Path, output("BENCH", "The bench to write or bring up to date.")],
    recipe: Annotated[Path | None, option("FILE", "Quotas and thresholds, in TOML.")] = None,
    decisions: Decisions = None,
    reselect: Annotated[bool, flag("--reselect", "Choose all samples afresh, as for a new bench.")] = False,
    allow_emptying: AllowEmptying = False,
    writer: Annotated[
        str | None, option("NAME", "What proposes new words: lexicon, models or a chat model.")
    ] = None,
    device: Device = "auto",
    encoding: Encoding = None,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Build a bench from a corpus."""
    report = reasonav.build(
        corpus,
        bench,
        recipe=recipe,
        decisions=decisions,
        workers=workers,
        engine=engine,
        reselect=reselect,
        allow_emptying=allow_emptying,
        writer=writer,
        device=device,
        encoding=encoding,
    )
    short = bool(report.rejected or report.unapplied or any(report.shortfall.values()))
    finish(report, _summary(report, bench), as_json, strict and short)


def _summary(report: "Built", bench: Path) -> Iterator[str]:
    from reasonav.core.text import short_name
    from reasonav.editbench.tracks import TRACKS

    unpinned = []
    for track, count in report.counts.items():
        quota = count + report.shortfall[track]
        unfit = (f"{counted(rows, 'row')}: {reason}" for reason, rows in report.unfit.get(track, {}).items())
        why = "" if count else next(unfit, "")  # the commonest
        if quota and TRACKS[track].legacy and not (count or why):
            unpinned.append(short_name(track))
        elif quota:
            yield f"{track:<26}{count:>6} of {quota:<6}{why}".rstrip()
            if track in report.wanted:
                yield f"    wants {report.wanted[track]}"
    if unpinned:
        yield f"Legacy sub-tracks take only rows pinned to them; these have no sample: {', '.join(unpinned)}."
    kept = {why.id for why in report.kept}
    yield from reasons((why for why in report.rejected if why.id not in kept), "row", "became no sample")
    yield from reasons(report.kept, "sample", "could not be built again, and stayed as before")
    yield from reasons(report.unapplied, "decision", "could not be applied")
    yield from notes(report.notes)
    if len(report.added) < report.samples:
        yield from listed(report.added, "sample", "added")
    yield from listed(report.changed, "sample", "changed")
    yield from reasons(report.removed, "sample", "removed")
    yield from pending_note(bench)
    yield f"Added {len(report.added):,}, changed {len(report.changed):,}, removed {len(report.removed):,}."
    yield f"Built {counted(report.samples, 'sample')} in {bench}; build_report.json has the details."


@app.command()
def rederive(
    bench: Annotated[Path, argument("BENCH", "A bench with its raw/ folder.")],
    sample: Annotated[str | None, option("ID", "Only this sample.", "--id")] = None,
    window: Annotated[str | None, option("START:END", "Correct its window: frames, without END.")] = None,
    instruction: Annotated[str | None, option("TEXT", "Correct its wording.")] = None,
    decisions: Decisions = None,
    workers: Workers = None,
    engine: Engine = "local",
    dry_run: Annotated[bool, flag("--dry-run", "Say what would change, and write nothing.")] = False,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Make windows, anchors and ground truth again from raw/ alone."""
    result = reasonav.rederive(
        bench,
        id=sample,
        window=None if window is None else _frames(window),
        instruction=instruction,
        decisions=decisions,
        workers=workers,
        engine=engine,
        dry_run=dry_run,
    )
    changes = (f"{name}: {'; '.join(changes)}" for name, changes in result.changes.items())
    would, most = ("would be ", sys.maxsize) if dry_run else ("", 20)
    lines = [
        *reasons(result.failed, "sample", "could not be derived, and stayed"),
        *reasons(result.unapplied, "decision", "could not be applied"),
        *listed(result.accepted, "sample", f"{would}accepted"),
        *listed(
            result.removed, "rejected sample", f"{would}removed, which leaves a gap for `build` to fill", most
        ),
        *listed(changes, "sample", f"{would}corrected", most),
        "This was a dry run; nothing was written."
        if dry_run
        else f"Derived {counted(result.samples, 'sample')} in {bench}; {len(result.changed)} changed."
        + listing(name for name in result.changed if name not in result.changes),
    ]
    finish(result, lines, as_json, strict and bool(result.failed or result.unapplied))


def _frames(window: str) -> tuple[int, int]:
    if not (given := re.fullmatch(r"\s*(\d{1,9})\s*:\s*(\d{1,9})\s*", window)):
        raise InputError(f"--window {window}: give START:END in whole frames, such as 10:35")
    return int(given[1]), int(given[2])
