from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import Engine, Json, Judge, Workers, argument, flag, option, output, pairs
from reasonav.cli.printing import counted, finish
from reasonav.core.errors import InputError, listing

app, commands = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(commands, name="agent", help="AVE-Agent: edit clips by instruction.")

Planner = Annotated[str | None, option("SPEC", "A chat model to plan with.")]
MaxCalls = Annotated[int | None, option("N", "The most calls to each chat model, for one edit.", min=0)]
Tools = Annotated[Path | None, option("FILE", "Generative tools and models, in TOML.")]
MaxSpend = Annotated[float, option("COST", "The most to spend on those tools.", min=0)]
Sounds = Annotated[Path | None, option("DIR", "Sounds to add, named for what they are.")]
NoReflect = Annotated[bool, flag("--no-reflect", "Make one attempt at each step, and no repair.")]
Cache = Annotated[Path | None, option("DIR", "Where models' and tools' results are kept.")]
Strict = Annotated[bool, flag("--strict", "Exit 1 unless every check ran and passed.")]


@commands.command()
def edit(
    clip: Annotated[Path, argument("CLIP", "The clip to edit.")],
    instruction: Annotated[str, argument("INSTRUCTION", "What to change.")],
    out: Annotated[Path | None, output("OUT.mp4", "The edited clip; its trace is written beside it.")] = None,
    reference: Annotated[Path | None, option("IMAGE", "The reference image.")] = None,
    stem: Annotated[list[str] | None, option("NAME=FILE", "One source, alone; may be repeated.")] = None,
    plan_only: Annotated[bool, flag("--plan-only", "Print the plan, and edit nothing.")] = False,
    planner: Planner = None,
    judge: Judge = None,
    max_calls: MaxCalls = None,
    tools: Tools = None,
    max_spend: MaxSpend = 0,
    sounds: Sounds = None,
    no_reflect: NoReflect = False,
    cache: Cache = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Edit one clip."""
    if out is None and not plan_only:
        raise InputError("give the output with -o, or ask for --plan-only")
    stems = pairs(stem, "--stem", "NAME=FILE, such as dog=barks.wav")
    setup = reasonav.agent.Agent(
        planner=planner,
        judge=judge,
        max_calls=max_calls,
        tools=tools or {},
        max_spend=max_spend,
        sounds=sounds,
        reflect=not no_reflect,
        cache=cache,
    )
    trace = reasonav.agent.edit(
        clip, instruction, None if plan_only else out, reference=reference, stems=stems, agent=setup
    )
    lines = [str(trace).rstrip()]
    if trace.delivered:
        lines.append(f"Wrote {out}.")
    good = ("passed", "planned") if strict else ("passed", "planned", "unverified")
    finish(trace, lines, as_json, trace.status not in good)


@commands.command()
def run(
    source: Annotated[str, argument("BENCH", "A bench, a release, a Hub id or a Compass set.")],
    out: Annotated[Path, output("PREDICTIONS", "The predictions to write or finish.")],
    planner: Planner = None,
    judge: Judge = None,
    max_calls: MaxCalls = None,
    tools: Tools = None,
    max_spend: MaxSpend = 0,
    sounds: Sounds = None,
    no_reflect: NoReflect = False,
    cache: Cache = None,
    workers: Workers = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Edit every sample of a bench or a Compass set."""
    setup = reasonav.agent.Agent(
        planner=planner,
        judge=judge,
        max_calls=max_calls,
        tools=tools or {},
        max_spend=max_spend,
        sounds=sounds,
        reflect=not no_reflect,
        cache=cache,
    )
    report = reasonav.agent.run(source, out, agent=setup, workers=workers, engine=engine)
    lines = []
    for status, count in report.counts.items():
        why = (
            f"{name}: {one.reasons[0]}"
            for name, one in report.samples.items()
            if one.status == status and one.reasons
        )
        lines.append(f"{count} {status}{listing(why)}")
    spent = f"; spent {report.spent:g}" if report.spent else ""
    lines.append(
        f"{counted(len(report.samples), 'sample')} in {out}, {report.resumed} finished before{spent}."
    )
    statuses = set(report.counts)
    finish(report, lines, as_json, statuses == {"error"} or (strict and statuses != {"passed"}))
