"""The options that commands share, so that a flag has one meaning everywhere."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from reasonav.core.errors import InputError

WHISPER = "openai/whisper-base"
ON_THE_HUB = "OWNER/NAME[@REV] on the Hub"


def argument(name: str, what: str) -> Any:
    return typer.Argument(metavar=name, help=what)


def option(value: str, what: str, *names: str, **rules: Any) -> Any:
    """Without `names`, it is named for its parameter."""
    return typer.Option(*names, metavar=value, help=what, **rules)


def flag(name: str, what: str) -> Any:
    return typer.Option(name, help=what)


def output(name: str, what: str, *aliases: str) -> Any:
    return option(name, what, "-o", "--output", *aliases)


def pairs(given: Iterable[str] | None, name: str, form: str) -> dict[str, str]:
    """The `KEY=VALUE`s of the repeated option `name`."""
    found: dict[str, str] = {}
    for pair in given or ():
        key, _, value = pair.partition("=")
        if not (key and value):
            raise InputError(f"{name} {pair}: write it as {form}")
        if found.setdefault(key, value) != value:
            raise InputError(f"{name} {pair}: {key} is already given as {found[key]}")
    return found


Json = Annotated[bool, flag("--json", "Print the result as JSON.")]
Strict = Annotated[bool, flag("--strict", "Exit 1 if anything was rejected, short or missing.")]
Workers = Annotated[
    int | None, option("N", "Processes to use; by default, one a core, as memory allows.", "--workers", min=1)
]
Engine = Annotated[str, option("local|ray", "Run on this machine, or on a Ray cluster.", "--engine")]
Device = Annotated[str, option("NAME", "Where models run: auto, cpu, cuda, cuda:1, mps, ...", "--device")]
Encoding = Annotated[
    str | None, option("NAME", "Of files that are not Unicode; by default, cp1252.", "--encoding")
]
Seed = Annotated[int, option("N", "The seed of every random choice.", "--seed", min=0)]
DemoFolder = Annotated[Path, argument("DIR", "Where to put it all.")]
SubTracks = Annotated[
    list[str] | None, option("NAME", "Only this sub-track, such as W1; may be repeated.", "--sub-track")
]

Ids = Annotated[list[str] | None, option("ID", "Only this sample; may be repeated.", "--id")]
Limit = Annotated[int | None, option("N", "Only N samples, from each sub-track in turn.", "--limit", min=1)]
Models = Annotated[
    str,
    option(
        "SPEC",
        "What checks content: default, none, or ROLE=MODEL for picture, scene, sound, whisper or speaker. "
        "auto is what REASONAV_MODELS says, or else default.",
        "--models",
    ),
]

Results = Annotated[Path, output("RESULTS", "The results to write or bring up to date.")]
Method = Annotated[str | None, option("NAME", "The method's name on a leaderboard.", "--method")]

JUDGE = option("SPEC", "A chat model: gemini:MODEL, openai:MODEL@URL or local:MODEL.", "--judge")
Judge = Annotated[str | None, JUDGE]
Concurrency = Annotated[int, option("N", "The most calls to have in flight at once.", "--concurrency", min=1)]
MaxCalls = Annotated[int | None, option("N", "The most calls to make to a chat model.", "--max-calls", min=0)]
AllowEmptying = Annotated[bool, flag("--allow-emptying", "Go on even if most of the bench would be removed.")]


Root = Annotated[Path, argument("ROOT", "An EchoScout root.")]
Tasks = Annotated[list[str] | None, option("NAME", "Only this task; may be repeated.", "--task")]
