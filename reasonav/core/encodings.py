"""A text file's encoding: Unicode where it is that, and else an assumed one, of which the user is told."""

import codecs
import json
import logging
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from pathlib import PurePath
from typing import ParamSpec, TypeVar

from charset_normalizer import from_bytes

from reasonav.core.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

_DEFAULT = "cp1252"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Assumption:
    """The encoding of files that are not Unicode, and a note on each one that a command has read."""

    encoding: str = _DEFAULT
    notes: dict[str, str] = field(default_factory=dict)


ASSUMED: ContextVar[Assumption | None] = ContextVar("assumed", default=None)


def assumption() -> Assumption:
    return ASSUMED.get() or Assumption()


def encoding_notes() -> list[str]:
    return sorted(assumption().notes.values())


def encoding_of(data: bytes, file: object) -> str:
    assumed = assumption()
    unicode = json.detect_encoding(data)
    allowed = [unicode, assumed.encoding] if unicode == "utf-8" else [unicode.removesuffix("-sig")]
    # Left to weigh the text, the library takes valid UTF-8 such as `€5` for Windows-1252. One byte cannot
    # be weighed, so the first encoding that decodes the file wins.
    found = from_bytes(data, 1, 1, 99, allowed, preemptive_behaviour=False).best()
    if found is None:
        raise InputError(f"{file}: not valid text in {' or '.join(allowed)}; save it again as UTF-8")
    if not found.encoding.startswith(("utf", "ascii")) and str(file) not in assumed.notes:
        note = f"is not Unicode, and was read as {assumed.encoding}"
        if assumed.encoding == _DEFAULT:
            note += f"; if that is wrong, {'give --encoding or ' if ASSUMED.get() else ''}save it as UTF-8"
        assumed.notes[str(file)] = f"{PurePath(str(file)).name} {note}"
        _log.warning("warning: %s %s", file, note)
    return found.encoding


def takes_encoding(command: Callable[P, T]) -> Callable[P, T]:
    """Apply the command's keyword argument `encoding` to every file that it reads."""

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        name = str(kwargs.get("encoding") or _DEFAULT)
        try:
            b"a".decode(name, "ignore")
        except LookupError as error:
            raise InputError(f"{name!r} is no text encoding; give one such as gbk or cp1251") from error
        before = ASSUMED.set(Assumption(codecs.lookup(name).name))
        try:
            return command(*args, **kwargs)
        finally:
            ASSUMED.reset(before)

    return run
