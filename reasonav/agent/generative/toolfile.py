"""The TOML file that names the generative tools, and other local models."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated

from reasonav.agent.generative.command import CommandGenerator
from reasonav.agent.generative.hosted import SERVED, HostedGenerator
from reasonav.agent.generative.protocol import CAPABILITIES, Generator, Order
from reasonav.agent.perception import AgentModels
from reasonav.core.commands import check_fields
from reasonav.core.errors import InputError
from reasonav.core.fields import Amount, NonEmpty, PositiveAmount, Text, one_of
from reasonav.core.schemas import parse
from reasonav.core.text import read_toml


@dataclass(frozen=True)
class _Entry:
    command: NonEmpty[tuple[str, ...]] = ()
    """A program and its arguments, with `{output}` and any fields of the order. Give this or `hosted`."""
    hosted: Text | None = None
    """A Hub model, or the address of an inference endpoint."""
    provider: Text | None = None
    """The inference provider that serves the Hub model."""
    key: Text | None = None
    """The environment variable that holds the token."""
    cost: Amount | None = None
    """What one call costs, in the unit of `--max-spend`."""
    timeout: PositiveAmount = 1200.0
    """In seconds, for one call."""


@dataclass(frozen=True)
class ToolsFile:
    """The generative tools by what they make, and the local models."""

    tools: dict[Annotated[str, one_of(CAPABILITIES)], _Entry] = field(default_factory=dict)
    models: AgentModels = field(default_factory=AgentModels)
    """Hub names or folders, in place of the default local models."""


def read_tools(path: Path) -> tuple[dict[str, Generator], AgentModels]:
    file = parse(read_toml(path), "agent_tools", ToolsFile, path)
    return {name: _generator(name, entry, path) for name, entry in file.tools.items()}, file.models


def _generator(capability: str, entry: _Entry, path: Path) -> Generator:
    where = f"{path}: tools.{capability}"
    if bool(entry.command) == bool(entry.hosted):
        raise InputError(f"{where}: give either command or hosted")
    if not entry.hosted:
        if not any("{output}" in argument for argument in entry.command[1:]):
            raise InputError(f"{where}: the command has no argument with {{output}}")
        check_fields(entry.command, [*(one.name for one in fields(Order)), "output"], f"{where}: the command")
        return CommandGenerator(entry.command, entry.cost or 0.0, entry.timeout, path.absolute().parent)
    if capability not in SERVED:
        raise InputError(f"{where}: the inference client has no such task; give a command")
    if capability == "video" and "://" in entry.hosted:
        raise InputError(f"{where}: the inference client makes video only with a Hub model, not an address")
    if entry.key and not os.environ.get(entry.key):
        raise InputError(f"{where}: set the environment variable {entry.key}")
    if entry.cost is None:
        raise InputError(f"{where}: give the cost of one call, so that the cap on spending can hold")
    return HostedGenerator(entry.hosted, entry.cost, entry.provider, entry.key, entry.timeout)
