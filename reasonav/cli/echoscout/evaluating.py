from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import (
    Concurrency,
    Engine,
    Json,
    MaxCalls,
    Method,
    Results,
    Root,
    Seed,
    Strict,
    Tasks,
    Workers,
    argument,
    flag,
    option,
)
from reasonav.cli.printing import finish_scoring

if TYPE_CHECKING:
    from reasonav.report.results import Summary

app = typer.Typer()

Split = Annotated[str, option("NAME", "train, validation, test or all.", "--split")]


@app.command()
def score(
    root: Root,
    responses: Annotated[Path, argument("RESPONSES.jsonl", "Lines of {id, responses}.")],
    results: Results,
    split: Split = "test",
    tasks: Tasks = None,
    method: Method = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Replay recorded responses, and score them."""
    found = reasonav.echoscout.score(root, responses, results, split=split, tasks=tasks, method=method)
    finish_scoring(found, results, strict, as_json, above=[*task_lines(found.summary), ""])


@app.command("eval")
def evaluate(
    root: Root,
    results: Results,
    policy: Annotated[
        str,
        option("NAME|RUN|SPEC", "random, oracle, listener, scout, a trained run or a chat model."),
    ],
    split: Split = "test",
    tasks: Tasks = None,
    method: Method = None,
    hrtf: Annotated[
        Path | None, option("FILE", "The SOFA head that listener and scout assume; else a sphere.")
    ] = None,
    mute: Annotated[bool, flag("--mute", "Give the policy silence.")] = False,
    max_calls: MaxCalls = None,
    concurrency: Concurrency = 8,
    seed: Seed = 0,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Run a policy, record its responses and score them."""
    found = reasonav.echoscout.evaluate(
        root,
        results,
        policy=policy,
        split=split,
        tasks=tasks,
        method=method,
        hrtf=hrtf,
        mute=mute,
        max_calls=max_calls,
        concurrency=concurrency,
        seed=seed,
        workers=workers,
        engine=engine,
    )
    finish_scoring(found, results, strict, as_json, above=[*task_lines(found.summary), ""])


def task_lines(summary: "Summary") -> Iterator[str]:
    from reasonav.report.pages import figure, interval

    yield f"{summary.method}:"
    yield f"{'':<16}{'n':>6}{'success':>9}{'':<16}{'chance':>7}{'steps':>7}{'invalid':>9}"
    for task, found in summary.breakdowns["task"].items():
        success, chance, steps, invalid = found.values()
        yield (
            f"{task:<16}{success.n:>6}{figure(success.mean):>9} {interval(success):<15}"
            f"{figure(chance.mean):>7}{figure(steps.mean, None):>7}{figure(invalid.mean, None):>9}"
        )
