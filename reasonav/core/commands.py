"""Filling in a user's command."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

_SENTENCES = ("{instruction}", "{prompt}")


def filled(arguments: Sequence[str], values: Mapping[str, object]) -> list[str]:
    """Each `{name}` is replaced within its argument, once: a value is never read as a name or split."""

    def text(field: re.Match[str]) -> str:
        value = values.get(field[1], field[0])
        return "" if value is None else str(value.absolute() if isinstance(value, Path) else value)

    line = [arguments[0]]
    for argument in arguments[1:]:
        value = re.sub(r"\{(\w+)\}", text, argument)
        # A space keeps a sentence that starts with a dash from being taken for an option.
        is_like_option = argument in _SENTENCES and value.startswith("-") and "--" not in line
        line.append(f" {value}" if is_like_option else value)
    return line
