from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import Encoding, Engine, Json, Workers, argument, flag, option, output
from reasonav.cli.printing import counted, finish
from reasonav.core.errors import listing

if TYPE_CHECKING:
    from reasonav.editbench.leakage.report import LeakageReport

app = typer.Typer()


@app.command()
def leakage(
    bench: Annotated[Path, argument("BENCH", "The bench; it need not have raw/.")],
    train: Annotated[Path | None, argument("TRAIN", "A table, or a list of ids or paths.")] = None,
    clean: Annotated[Path | None, output("CLEAN", "Where to write TRAIN without its matches.")] = None,
    column: Annotated[list[str] | None, option("NAME", "Search only this column; may be repeated.")] = None,
    root: Annotated[Path | None, option("DIR", "Where relative paths start.")] = None,
    no_content: Annotated[bool, flag("--no-content", "Compare only names, not pictures and sound.")] = False,
    encoding: Encoding = None,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Annotated[bool, flag("--strict", "Exit 1 if a match is left.")] = False,
    as_json: Json = False,
) -> None:
    """Strike a bench's footage from a training set.

    Without TRAIN, find footage that is repeated within the bench.
    """
    report = reasonav.leakage(
        bench,
        train,
        clean,
        columns=column or (),
        root=root,
        content=not no_content,
        workers=workers,
        engine=engine,
        encoding=encoding,
    )
    # Rows that were removed are no longer a fault, and neither is a source that two samples declare.
    declared = {(m.place, m.sample) for m in report.matches if m.by == "id" and train is None}
    left = clean is None and any((m.place, m.sample) not in declared for m in report.matches)
    lines = _repeat_lines(report) if train is None else _match_lines(report, clean)
    finish(report, lines, as_json, (strict and left) or bool(report.unchecked))


def _unchecked(report: "LeakageReport") -> Iterator[str]:
    if report.unchecked:
        yield f"Not fully checked:{listing(f'{fault.place}: {fault.reason}' for fault in report.unchecked)}"


def _match_lines(report: "LeakageReport", clean: Path | None) -> Iterator[str]:
    if report.matches:
        yield f"Matches:{listing(f'{m.place}, {m.name}, with {m.sample}: {m.why}' for m in report.matches)}"
    yield from _unchecked(report)
    yield f"Searched {'the columns ' + ', '.join(report.columns) if report.columns else 'every line'}."
    yield (
        f"{report.matched:,} of {counted(report.rows, 'row')} matched the bench; "
        f"{report.compared:,} could be compared by content."
    )
    if clean is not None:
        unsure = {fault.place for fault in report.unchecked} - {match.place for match in report.matches}
        if unsure:
            yield f"Left out {counted(len(unsure), 'row')} that could not be compared; --root may find them."
        kept = counted(report.rows - report.matched - len(unsure), "row")
        yield f"Wrote {kept} to {clean}; {clean.name}.leakage.json has every match."


def _repeat_lines(report: "LeakageReport") -> Iterator[str]:
    pairs = defaultdict(list)
    for match in report.matches:
        pairs[match.place, match.sample].append("source id" if match.by == "id" else match.by)
    yield from (f"{first} and {second}: the same {', '.join(by)}" for (first, second), by in pairs.items())
    yield from _unchecked(report)
    yield f"{report.matched:,} of {counted(report.samples, 'sample')} share footage with another."
