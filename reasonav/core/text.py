"""Reading text, JSON and TOML as people's tools save them, within limits."""

import io
import json
import logging
import math
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from reasonav.core.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20
MAX_SETTINGS_BYTES = 2**20
MAX_NESTING = 100

_log = logging.getLogger(__name__)
# Beautiful Soup logs a warning for every empty file.
logging.getLogger("bs4.dammit").disabled = True
_TOO_DEEP = f"nested too deeply; the limit is {MAX_NESTING} levels"
_KEY = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
# tomllib needs memory by the square of a dotted key's length, so this must be found before it runs.
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY})[ \t]*+){{{MAX_NESTING}}}")


def check_size(size: int, where: object, limit: int = MAX_TEXT_BYTES) -> None:
    if size > limit:
        raise InputError(f"{where}: larger than the limit of {limit >> 20} MiB", "too_large")


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            check_size(size := path.stat().st_size, path, limit)
            data = file.read() if size else file.read(limit + 1)  # a pipe does not say how long it is
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}", "missing_file") from error
    check_size(len(data), path, limit)
    return data


def read_text(path: Path, encoding: str | None = None, limit: int = MAX_TEXT_BYTES) -> str:
    return decode_text(read_bytes(path, limit), path, encoding)


def decode_text(data: bytes, path: object, encoding: str | None = None) -> str:
    """The text, with `\\n` for every line ending. `encoding` is that of a file which is not Unicode."""
    text, _ = _decoded(data, path, encoding)
    return _plain(text, path)


def _decoded(data: bytes, path: object, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    from bs4 import UnicodeDammit

    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: a spreadsheet or archive, not text; save it as CSV")
    encoding = encoding or "cp1252"
    found = UnicodeDammit(data, user_encodings=["utf-8", encoding])
    if not found.unicode_markup:
        return "", "utf-8"
    name = str(found.original_encoding)
    is_unicode = name.startswith("utf") and not found.contains_replacement_characters
    is_guessed = found.detector.sniffed_encoding or name != found.find_codec(encoding)
    if is_guessed and not is_unicode:
        raise InputError(f"{path}: not valid text in UTF-8 or {encoding}; save it as UTF-8")
    if not is_unicode:
        _log.warning("warning: %s is not Unicode, and was read as %s", path, encoding)
    return found.unicode_markup, name


def _plain(text: str, path: object) -> str:
    if "\0" in text:
        raise InputError(f"{path}: not text (it holds NUL bytes); save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


class TextFile:
    """A file of any length, whose lines can be read as `read_text` gives them, any number of times."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self._piped = None if os.path.isfile(path) else read_bytes(path)  # noqa: PTH113
        with self._open() as file:
            # The file may not fit in memory, so its encoding is read from the first block that is not ASCII.
            blocks = map(b"".join, iter(partial(file.readlines, 2**24), []))
            first = next(blocks, b"")
            block = next((block for block in chain([first], blocks) if not block.isascii()), first)
        if len(block) % 2:  # in UTF-16, the block may end within a line break
            block = block.removesuffix(b"\n")
        _, self.encoding = _decoded(block, path, encoding)

    def _open(self) -> BinaryIO:
        try:
            return self.path.open("rb") if self._piped is None else io.BytesIO(self._piped)
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}", "missing_file") from error

    def stored_lines(self) -> Iterator[str]:
        """With their own endings and marks, so that they encode to the same bytes."""
        with io.TextIOWrapper(self._open(), self.encoding, newline="") as file:
            try:
                while line := file.readline(MAX_TEXT_BYTES + 1):
                    check_size(len(line), f"{self.path}, one line", MAX_TEXT_BYTES)
                    yield line
            except UnicodeDecodeError as error:
                raise InputError(f"{self.path}: not text; save it as UTF-8") from error

    def __iter__(self) -> Iterator[str]:
        return (_plain(line, self.path) for line in self.stored_lines())

    def read(self) -> str:
        check_size(self.path.stat().st_size, self.path)
        return "".join(self)


def parse_json(text: str, where: object, **hooks: Any) -> Any:
    """`json.loads`, with faults raised as an `InputError` that names `where`."""
    try:
        document = json.loads(text, **{"parse_constant": _finite, "parse_float": _finite, **hooks})
    except RecursionError as error:
        raise InputError(f"{where}: {_TOO_DEEP}") from error
    except json.JSONDecodeError as error:
        # In JSON Lines the caller knows the line, and the parser would always say 1.
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise InputError(f"{where}: not valid JSON: {error.msg} ({line}column {error.colno})") from error
    except ValueError as error:
        raise InputError(f"{where}: not valid JSON: {error}") from error
    if text.count("[") + text.count("{") > MAX_NESTING:
        _check_nesting(document, where)
    return document


class Ambiguous(dict[str, Any]):
    """A JSON object that gives each of the keys `repeated` more than one value. It holds the last."""

    repeated: frozenset[str]


def noting_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """For `object_pairs_hook`."""
    if len(found := dict(pairs)) == len(pairs):
        return found
    found = Ambiguous(found)
    found.repeated = frozenset(key for key, value in pairs if value != found[key])
    return found


def repeated_keys(document: Any) -> frozenset[str]:
    return document.repeated if isinstance(document, Ambiguous) else frozenset()


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, limit=MAX_SETTINGS_BYTES)
    if _LONG_KEY.search(text):
        raise InputError(f"{path}: {_TOO_DEEP}")
    try:
        document = tomllib.loads(text, parse_float=_finite_or_text)
    except RecursionError as error:
        raise InputError(f"{path}: {_TOO_DEEP}") from error
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    _check_nesting(document, path)
    return document


def _finite(text: str) -> float:
    if isinstance(number := _finite_or_text(text), str):
        raise ValueError(f"{text:.40} is not a finite number")
    return number


def _finite_or_text(text: str) -> float | str:
    """`nan` would pass every bound. As text, a schema refuses it and names its field."""
    return number if math.isfinite(number := float(text)) else text


def _check_nesting(document: Any, where: object) -> None:
    """What a parser can just manage would overflow the stack in whatever walks it next."""
    level: list[Any] = [[document]]
    for _ in range(MAX_NESTING + 1):
        parts = (part for held in level for part in (held.values() if type(held) is dict else held))
        if not (level := [part for part in parts if type(part) in (dict, list)]):
            return
    raise InputError(f"{where}: {_TOO_DEEP}")


@lru_cache(1024)
def fold(name: str) -> str:
    """A column name or fixed value without its case and spacing: ` Sub Track` is `sub_track`."""
    return "_".join(name.replace("-", " ").replace("_", " ").casefold().split())


def short_name(name: str) -> str:
    """`W1`, for `W1_same_class_pair`."""
    return name.partition("_")[0]


def suggestion(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """` (did you mean 'x'?)` for the nearest known name, or nothing."""
    names = list(known)
    near = [one for one in names if one.startswith(f"{name}_")] or get_close_matches(name, names, 1, cutoff)
    return f" (did you mean {near[0]!r}?)" if near else ""


def split_names(given: str | Iterable[str]) -> list[str]:
    """From a list, or from one text with commas."""
    names = given.split(",") if isinstance(given, str) else given
    return [name.strip() for name in names if name.strip()]
