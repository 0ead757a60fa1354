"""The one error hierarchy, and the findings that checks return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from reasonav.core.fields import Text


@dataclass(frozen=True, order=True)
class Finding:
    """One fault that a check found: where, under which rule, and what is wrong."""

    file: str
    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message} [{self.rule}]"


@dataclass(frozen=True, order=True)
class Rejection:
    """Why a row, a file or a sample was left out of a corpus or a bench."""

    id: str
    code: Text = field(kw_only=True)
    reason: Text


@dataclass(frozen=True, order=True)
class Omission:
    """A rejection in a format that has no codes, such as EchoScout's."""

    id: str
    reason: Text

    @classmethod
    def of(cls, name: str, message: str, file: Path) -> Self:
        """With `file` given by its name alone, so that a report is the same wherever its inputs lie."""
        return cls(name, message.replace(str(file), file.name))


class ReasonAVError(Exception):
    """The work failed. The message names the cause, the file and, where there is one, the remedy.

    Args:
        message: the cause, for people to read.
        code: a short name for the cause, for programs to test.

    Examples:
        >>> issubclass(reasonav.InputError, reasonav.ReasonAVError)
        True
    """

    code = "failed"
    exit_status = 1
    fatal = False
    """Whether it would fail every sample alike, and so stops the run."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class InputError(ReasonAVError):
    """An argument or an input file cannot be used. The command line exits with 2.

    Examples:
        >>> try:
        ...     reasonav.validate("absent")
        ... except reasonav.InputError as error:
        ...     print(error)
        absent: no such file or folder
    """

    code = "unusable"
    exit_status = 2


class MediaError(InputError):
    """A video, a sound or a picture cannot be used."""

    code = "undecodable"


class MissingExtra(InputError):
    """The work needs packages that are not installed."""

    code = "missing_extra"
    fatal = True


class MissingModel(MissingExtra):
    """A model cannot be downloaded or loaded."""

    code = "missing_model"


def listing(items: Iterable[object], most: int = 20) -> str:
    """The items as indented lines to end a message with."""
    lines = [f"\n  {item}" for item in items]
    return "".join(lines[:most]) + (f"\n  and {len(lines) - most} more" if len(lines) > most else "")


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise `MissingExtra` unless every top-level module named can be imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise MissingExtra(f'{purpose} needs {", ".join(missing)}; in a clone, run: pip install ".[{extra}]"')
