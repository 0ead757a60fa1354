"""The JSON Schemas that define every stored record, and records read and written through them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import jsonschema_rs
import msgspec

from reasonav.core.errors import Finding, InputError, listing
from reasonav.core.text import read_json, suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError

T = TypeVar("T")

# A wheel has the folder inside the package; a clone has it beside the package.
_PACKAGE = Path(__file__).parents[1]
FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"


def schema_path(name: str) -> Path:
    return FOLDER / f"{name}.schema.json"


@cache
def load_schema(name: str) -> dict[str, Any]:
    return json.loads(schema_path(name).read_bytes())


@cache
def _validator(name: str) -> Any:
    return jsonschema_rs.Draft202012Validator(load_schema(name))


def check(document: Any, schema: str, file: object) -> list[Finding]:
    """Every way in which `document` breaks the schema. A newer format is one finding, not many."""
    try:
        msgspec.json.encode(document, enc_hook=str)
    except UnicodeEncodeError:
        return [Finding(str(file), "schema", "it holds half of a surrogate pair, which is no character")]
    # Most documents are valid, which the compiled validator says far sooner. The other explains better.
    with suppress(ValueError):
        if _validator(schema).is_valid(document):
            return []
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    rule = load_schema(schema).get("properties", {}).get("format_version", {})
    known = max(rule.get("enum", [rule.get("const")]))
    version = document.get("format_version") if isinstance(document, dict) else None
    if known and isinstance(version, int) and version > known:
        message = f"format version {version} is newer than this reasonav reads ({known}); upgrade reasonav"
        return [Finding(str(file), "version", message)]
    errors = Draft202012Validator(load_schema(schema)).iter_errors(document)
    messages = {message for error in errors for message in _explain(best_match([error]))}
    return [Finding(str(file), "schema", message) for message in sorted(messages)]


def peek(path: Path, record: type[T]) -> T | None:
    """One of our own records without its schema's check, or None if it is absent or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=record)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


def _explain(error: "ValidationError") -> Iterator[str]:
    place = ".".join(map(str, error.absolute_path))
    place = f"{place}: " if place else ""
    rule: Any = error.schema
    if error.validator == "additionalProperties":
        known = rule.get("properties", {})
        for name in set(error.instance) - set(known):  # type: ignore[arg-type]
            yield f"{place}unknown field {name!r}{suggestion(name, known)}"
    elif error.validator == "enum" and len(rule["enum"]) > 10:
        hint = suggestion(str(error.instance), map(str, rule["enum"]))
        yield f"{place}{error.instance!r:.80} is unknown{hint}"
    elif error.validator == "type" and re.fullmatch(r"-?\d+,\d{3}", str(error.instance)):
        yield f"{place}{error.instance!r} can be read in two ways; write decimals with a point"
    elif error.validator == "type" and "properties" in rule:
        names = ", ".join(rule.get("required") or rule["properties"])
        yield f"{place}{error.instance!r:.80} is not an object with the fields {names}"
    elif error.validator == "dependentRequired":
        given: Any = error.instance
        for name, needed in rule["dependentRequired"].items():
            yield from (f"{place}{name} needs {one}" for one in needed if name in given and one not in given)
    elif error.validator in ("anyOf", "contains") and "$comment" in rule:
        yield place + rule["$comment"]
    elif error.validator == "pattern" and "$comment" in rule:
        yield f"{place}{error.instance!r:.80}: {rule['$comment']}"
    else:
        message = error.message.replace(repr(error.instance), f"{error.instance!r:.80}")
        yield place + message + (f" ({rule['$comment']})" if "$comment" in rule else "")


def parse(document: Any, schema: str, record: type[T], file: object) -> T:
    """`document` as a dataclass, or an `InputError` that lists its faults."""
    if findings := check(document, schema, file):
        messages = [finding.message for finding in findings]
        raise InputError(f"{file}: {messages[0]}" if len(messages) == 1 else f"{file}:{listing(messages)}")
    return msgspec.convert(document, record, strict=False)


def read_record(path: Path, schema: str, record: type[T]) -> T:
    return parse(read_json(path), schema, record, path)


def plain(record: object) -> Any:
    """A record as the dicts, lists, text and numbers that its JSON holds."""
    return msgspec.json.decode(to_json(record))


def to_json(record: object, indent: int = 0) -> bytes:
    """A record as one line of JSON or, with `indent`, as a readable document."""
    data = msgspec.json.encode(record, enc_hook=_builtin)
    return (msgspec.json.format(data, indent=indent) if indent else data) + b"\n"


def to_json_lines(records: Iterable[object]) -> bytes:
    return b"".join(map(to_json, records))


def _builtin(value: Any) -> Any:
    return value.as_posix() if isinstance(value, Path) else value.tolist()
