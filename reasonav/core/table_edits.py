"""A user's table or list without some of its rows, or with one more. Every other byte stays as it was."""

import json
import re
from collections.abc import Collection, Iterator, Mapping

from reasonav.core.errors import InputError
from reasonav.core.tables import csv_text, find_header
from reasonav.core.text import TextFile, fold

# The list is the whole document, or the value of its one field.
_LIST = re.compile(r'\ufeff*\s*(?:\{\s*"(?:[^"\\]|\\.)*"\s*:\s*)?\[\s*')
_COMMA = re.compile(r"\s*,\s*")


def remove_rows(file: TextFile, extents: Collection[range | int]) -> Iterator[bytes]:
    """The file's content in pieces, without the rows that have these extents."""
    if items := {extent for extent in extents if isinstance(extent, int)}:
        text = "".join(file.stored_lines())
        yield _without_items(text, items).encode(file.encoding)
        return
    struck = {line for extent in extents if isinstance(extent, range) for line in extent}
    left = False
    for number, line in enumerate(file.stored_lines(), 1):
        if number not in struck:
            left = True
            yield line.encode(file.encoding)
        elif number == 1 and line.startswith("\ufeff"):
            yield line[0].encode(file.encoding)
    if struck and not left and file.path.suffix.lower() == ".json":
        yield "[]\n".encode(file.encoding)


def with_row(
    content: bytes, file: TextFile, cells: Mapping[str, object], optional: Collection[str] = ()
) -> bytes:
    """The `content` of a CSV with one more row, in the file's own columns, delimiter and line ending.

    An `optional` column that it lacks is added to its header.
    """
    above, delimiter, header = find_header(file, file.path, cells.keys() - set(optional))
    text = content.decode(file.encoding)
    if new := [column for column in optional if column not in map(fold, header)]:
        lines = text.splitlines(keepends=True)
        at = next(n for n in range(above, len(lines)) if all(name in lines[n] for name in header))
        lines[at] = re.sub(r"(?=\r?\n|\r|\Z)", delimiter + delimiter.join(new), lines[at], count=1)
        header = [*header, *new]
        text = "".join(lines)
        content = text.encode(file.encoding)
    ending = "\r\n" if "\r\n" in text else "\n"
    opening = "" if text.endswith(("\n", "\r")) else ending
    row = csv_text([cells.get(fold(column), "") for column in header], (), delimiter).removesuffix("\n")
    try:
        return content + f"{opening}{row}{ending}".encode(file.encoding)
    except UnicodeEncodeError as error:
        raise InputError(f"{file.path}: {file.encoding} cannot hold {row!r}; save it as UTF-8") from error


def _without_items(text: str, struck: Collection[int]) -> str:
    opening = _LIST.match(text)
    assert opening is not None
    decoder = json.JSONDecoder(parse_int=str)
    items = []
    start = opening.end()
    while True:
        _, end = decoder.raw_decode(text, start)
        comma = _COMMA.match(text, end)
        items.append((text[start:end], comma[0] if comma else ""))
        if not comma:
            break
        start = comma.end()
    pieces = [piece for index, item in enumerate(items) if index not in struck for piece in item]
    return opening[0] + "".join(pieces[:-1]) + text[end:]
