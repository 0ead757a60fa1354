"""Finding this format's fields among those of the published edition, whose names are not known."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError
from reasonav.core.text import fold, suggestion

_SPANS = ("edit_window", "window", "edit", "edit_span")
DEFAULTS = tomllib.loads(Path(__file__).with_name("defaults.toml").read_text("utf-8"))
Names = Mapping[str, tuple[str, ...]]


def key(name: str) -> str:
    """A name without its case and spacing: `subTrack`, `Sub Track` and `sub_track` are one."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))


def names_for(mapping: Mapping[str, str]) -> Names:
    """The names to try for each field and file. One that the user gives is the only one."""
    names: dict[str, tuple[str, ...]] = {name: (path,) for name, path in DEFAULTS["files"].items()}
    for name, likely in DEFAULTS["fields"].items():
        within = [column.replace("*", span) for span in _SPANS for column in likely.split() if "*" in column]
        names[name] = (*(column for column in likely.split() if "*" not in column), *within)
    for name, given in mapping.items():
        if key(name) not in names:
            raise InputError(
                f"{name!r} is not a field to map{suggestion(key(name), names)}; they are: {', '.join(names)}"
            )
        names[key(name)] = (given.strip("/") if key(name) in DEFAULTS["files"] else key(given),)
    return names


def leaves(document: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key(name)}.")
        elif value is not None and value != "":
            yield prefix + key(name), value


@dataclass
class Fields:
    """One sample's published fields. What is taken is recorded, and the rest can be kept."""

    document: Mapping[str, Any]
    names: Names
    taken: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._values = dict(leaves(self.document))

    def take(self, name: str, read: Callable[[Any], Any]) -> Any:
        """The first of the field's names whose value `read` accepts, by returning something; or None."""
        for column in self.names[name]:
            if column in self._values and (value := read(self._values[column])) is not None:
                self.taken[name] = column
                return value
        return None

    def give_back(self, *names: str) -> None:
        for name in names:
            self.taken.pop(name, None)

    def rest(self) -> dict[str, Any]:
        """The fields that were not taken, as they were written."""
        return _without(self.document, set(self.taken.values()), "")


def _without(document: Mapping[str, Any], taken: set[str], prefix: str) -> dict[str, Any]:
    rest = {}
    for name, value in document.items():
        if isinstance(value, dict) and value:
            if inner := _without(value, taken, f"{prefix}{key(name)}."):
                rest[name] = inner
        elif prefix + key(name) not in taken:
            rest[name] = value
    return rest
