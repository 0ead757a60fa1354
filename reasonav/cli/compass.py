from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reasonav import compass
from reasonav.cli.options import (
    JUDGE,
    Concurrency,
    Device,
    Engine,
    Json,
    Judge,
    MaxCalls,
    Strict,
    Workers,
    argument,
    flag,
    option,
    output,
)
from reasonav.cli.printing import counted, finish, finish_scoring, listed
from reasonav.core.errors import InputError

if TYPE_CHECKING:
    from reasonav.compass.agreeing import Agreement

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="AVE-Compass: judge whether an edit is the one asked for.")
app.add_typer(commands, name="compass")


@commands.command()
def score(
    results: Annotated[Path, output("RESULTS", "The results to write or bring up to date.", "--output_path")],
    root: Annotated[Path | None, argument("ROOT", "A Compass set, or its release.")] = None,
    edited: Annotated[Path | None, option("DIR", "The outputs; by default, ROOT/edited_videos.")] = None,
    judge: Judge = None,
    answers: Annotated[Path | None, option("FILE", "Recorded answers, in place of a judge.")] = None,
    metrics: Annotated[str, option("LIST", "all, none, light (no models), or names with commas.")] = "all",
    method: Annotated[
        str | None, option("NAME", "The method's name on a leaderboard.", "--method", "--model_name")
    ] = None,
    upstream_compatible: Annotated[
        bool, flag("--upstream-compatible", "Score as upstream does, faults and all.")
    ] = False,
    estimate: Annotated[bool, flag("--estimate", "Count the judge's calls; make none.")] = False,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 8,
    cache: Annotated[Path | None, option("DIR", "Where answers are kept; by default, in RESULTS.")] = None,
    device: Device = "auto",
    # Upstream's own flags, so that its command lines run unchanged.
    input_root: Annotated[Path | None, typer.Option("--input_root", hidden=True)] = None,
    config: Annotated[Path | None, typer.Option(hidden=True)] = None,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Judge and measure one method's outputs."""
    from reasonav.compass import upstream

    if root and input_root:
        raise InputError("give the Compass set once, as ROOT or as --input_root")
    if not (root := root or input_root):
        raise InputError("give ROOT, the Compass set to score")
    if config:
        modules = upstream.read_modules(config)
        if modules.llm and not (judge or answers):
            raise InputError(f"{config} turns the judge on; name one, as in --judge {upstream.JUDGE}")
        metrics = metrics if modules.objective else "none"
    shared: dict[str, Any] = {
        "judge": judge,
        "edited": edited,
        "cache": cache,
        "upstream_compatible": upstream_compatible,
    }
    if estimate:
        if not judge:
            raise InputError("--estimate needs --judge")
        cost = compass.estimate(root, results, **shared)
        finish(cost, [str(cost)], as_json)
    found = compass.score(
        root,
        results,
        answers=answers,
        method=method,
        metrics=metrics,
        max_calls=max_calls,
        concurrency=concurrency,
        workers=workers,
        engine=engine,
        device=device,
        **shared,
    )
    answered = any(sample.details.get("answers") or sample.details.get("realism") for sample in found.samples)
    silent = "unscored" in found.summary.problems and not answered
    finish_scoring(found, results, strict, as_json, failed=silent)


@commands.command()
def agree(
    first: Annotated[Path, argument("FIRST", "A file of answers, or results.")],
    second: Annotated[Path, argument("SECOND", "Another.")],
    as_json: Json = False,
) -> None:
    """Give the agreement and Cohen's kappa between two sets of answers."""
    found = compass.agree(first, second)
    lines = [
        *_agreement_lines("Checklist", found.checklist),
        *_agreement_lines("Realism", found.realism),
        *found.notes,
    ]
    finish(found, lines, as_json)


def _agreement_lines(title: str, found: "Agreement") -> Iterator[str]:
    from reasonav.report.pages import figure, interval

    if found.agreement.n:
        share = f"{figure(found.agreement.mean)} {interval(found.agreement)}".strip()
        items = counted(found.agreement.n, "item")
        yield f"{title}: agreement {share}, kappa {figure(found.kappa)}, on {items}"
        yield "  " + ", ".join(f"{pair} {count}" for pair, count in found.counts.items())
    if found.only_first or found.only_second:
        yield f"{title}: only the first answered {found.only_first}, only the second {found.only_second}"


@commands.command()
def draft(
    root: Annotated[Path, argument("ROOT", "A folder with videos/ and edit_instructions/.")],
    judge: Annotated[str, JUDGE],
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 8,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Have a model write the checklists that a set lacks."""
    found = compass.draft(root, judge, max_calls=max_calls, concurrency=concurrency)
    lines = [
        *listed((f"{name}: {why}" for name, why in found.failed.items()), "instruction", "got no checklist"),
        f"Wrote {counted(len(found.written), 'model-labelled checklist')}, and kept {len(found.kept)}.",
    ]
    finish(found, lines, as_json, bool(found.failed) and (strict or not found.written))
