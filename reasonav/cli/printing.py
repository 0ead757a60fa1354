"""The one way in which commands word their results, and end."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from reasonav.core.errors import Finding, InputError, Omission, Rejection, listing

if TYPE_CHECKING:
    from reasonav.report.results import Results


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], noun: str, outcome: str, most: int = 20) -> Iterator[str]:
    """Such as `2 rows became no sample:`, over the first few of them; nothing if there are none."""
    if found := list(items):
        yield f"{counted(len(found), noun)} {outcome}:{listing(found, most)}"


def reasons(rejections: Iterable[Rejection | Omission], noun: str, outcome: str) -> Iterator[str]:
    return listed((f"{rejection.id}: {rejection.reason}" for rejection in rejections), noun, outcome)


def notes(remarks: Sequence[str]) -> Iterator[str]:
    if remarks:
        yield f"Notes:{listing(remarks)}"


def pending_note(bench: Path) -> Iterator[str]:
    from reasonav.editbench.bench.layout import PENDING

    if (file := bench / PENDING).is_file():
        from reasonav.editbench.reviewing.pending import read_pending

        with suppress(InputError):  # `review` says what is wrong with the file
            if count := len(read_pending(bench)):
                yield f"{counted(count, 'decision')} not applied yet; give rederive --decisions {file}"


def finish(result: object, lines: Iterable[object], as_json: bool, failed: bool = False) -> NoReturn:
    """Print the result, as JSON or as `lines`, and exit 1 if it `failed`."""
    if as_json:
        from reasonav.core.schemas import to_json

        sys.stdout.flush()
        sys.stdout.buffer.write(to_json(result, indent=2))
    else:
        encoding = sys.stdout.encoding or "utf-8"
        for line in lines:
            print(str(line).encode(encoding, "backslashreplace").decode(encoding))
    raise typer.Exit(int(failed))


def finish_check(findings: Sequence[Finding], all_well: str, as_json: bool) -> NoReturn:
    verdict = f"{counted(len(findings), 'finding')}." if findings else all_well
    finish({"findings": findings}, [*findings, verdict], as_json, bool(findings))


def finish_scoring(
    results: "Results",
    folder: Path,
    strict: bool,
    as_json: bool,
    *,
    above: Iterable[str] = (),
    failed: bool = False,
    run: object = None,
) -> NoReturn:
    """End any benchmark's scorer. It has failed if it measured nothing, or a fault left a sample unscored."""
    from reasonav.report.pages import summary_lines
    from reasonav.report.previews import lacking_previews
    from reasonav.report.results import FAILED_CALLS, FAILED_SAMPLES, NOTHING_JUDGED

    summary = results.summary
    done = f"Scored {counted(len(results.samples), 'sample')}; see {folder / 'report.html'}."
    short = bool(summary.problems or summary.notes or summary.unavailable.keys() & summary.metrics.keys())
    empty = not any(estimate.n for estimate in summary.metrics.values())
    if summary.details.keys() & {FAILED_SAMPLES, FAILED_CALLS}:
        done = f"Not every sample could be scored; see {folder / 'report.html'}."
        failed = True
    if NOTHING_JUDGED in summary.details:
        done = f"The judge gave no answer at all; see the notes, and {folder / 'report.html'}."
        failed = True
    if lacking := lacking_previews(results, folder):
        done += (
            f"\nA browser cannot play {counted(len(lacking), 'clip')} as given. "
            f"`reasonav view {folder}` converts each as you open it; --save-previews keeps all for the page."
        )
    result = {"run": run, "score": summary} if run else summary
    finish(result, [*above, *summary_lines(results), done], as_json, failed or empty or (strict and short))
