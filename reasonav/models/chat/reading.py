"""A model's text as the value that was asked for."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from reasonav.core.text import noting_repeats, repeated_keys

# A chat template may hold the opening tag, so that a reply has only the closing one.
_END_OF_THOUGHTS = re.compile(
    r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>"
)
_THINKING = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK\]")
_MOST_OPENINGS = 200


def readable(text: str) -> str:
    """A reply cut off at its token limit may end in half a character, which no file can hold."""
    return str(text.encode(errors="replace"), "utf-8")


def final_answer(text: str) -> str:
    """What follows a model's reasoning; nothing if that never ends."""
    answer = _END_OF_THOUGHTS.split(text)[-1]
    return "" if _THINKING.search(answer) else answer.strip()


def useless_if_truncated(text: str, schema: Mapping[str, Any] | None) -> bool:
    """Whether a reply that was cut off is of no use. A word or a sentence is still there; JSON is not."""
    return not final_answer(text) or (schema or {}).get("type") == "object"


def read_answer(text: str, schema: Mapping[str, Any]) -> Any:
    """The last JSON in `text` that fits the schema, fenced or not. Else a `ValueError` says why.

    Where the schema is a plain choice, the word alone will do: `Yes.` is `Yes`.
    """
    text = final_answer(text)
    if "enum" in schema:
        return read_choice(text, schema["enum"])
    # Imported here, as every worker of a build imports this module and few read an answer.
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    reason = "it is not JSON"
    validator = Draft202012Validator(schema)
    # A list is more often a part of prose, such as [1], than the answer.
    last_first = list(_json_values(text))[::-1]
    for value in sorted(last_first, key=lambda value: not isinstance(value, dict)):
        if not (fault := best_match(validator.iter_errors(value))):
            if twice := repeated_keys(value) & set(schema.get("required", ())):
                raise ValueError(f"it answers {', '.join(sorted(twice))} in two ways")
            return value
        if isinstance(value, dict):
            reason = f"at {fault.json_path}, {fault.message[:200]}"
    raise ValueError(reason)


def _json_values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=noting_repeats)
    end = 0
    openings = (found.start() for found in re.finditer(r"[{\[]", text) if found.start() >= end)
    for start in islice(openings, _MOST_OPENINGS):
        with suppress(ValueError, RecursionError):
            value, end = decoder.raw_decode(text, start)
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # NaN would pass every bound
            yield value


def read_choice(text: str, choices: Sequence[Any]) -> Any:
    """The choice that the text is, or opens with as a clause: `No, it stays.` but not `No idea`."""
    clause = re.split(r"[,;:!\n]|\.(?!\d)| [-\u2013\u2014(]", text.strip(), maxsplit=1)[0]
    for said in (text, clause):
        for choice in choices:
            if said.strip(" \n.*\"'`").casefold() == str(choice).casefold():
                return choice
    raise ValueError(f"it is none of {', '.join(map(str, choices))}")
