"""Filling in a user's command."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path


def filled(arguments: Sequence[str], values: Mapping[str, object]) -> list[str]:
    """Each `{name}` is replaced within its argument, once: a value is never read as a name or split."""

    def text(field: re.Match[str]) -> str:
        value = values.get(field[1], field[0])
        return "" if value is None else str(value.absolute() if isinstance(value, Path) else value)

    return [arguments[0], *(re.sub(r"\{(\w+)\}", text, argument) for argument in arguments[1:])]
