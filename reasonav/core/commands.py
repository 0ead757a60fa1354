"""Filling in a user's command."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.text import suggestion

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


def check_fields(arguments: Sequence[str], known: Collection[str], where: str) -> None:
    """Refuse a `{name}` that would not be filled in. `${name}` is a shell's, and is left alone."""
    for name in re.findall(r"(?<!\$)\{([a-z_]+)\}", " ".join(arguments)):
        if name not in known:
            raise InputError(f"{where} names {{{name}}}, which is no field{suggestion(name, known)}")
