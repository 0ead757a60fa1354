"""The part of a JSON Schema that vLLM, llama.cpp, OpenAI and Gemini all take, and read alike."""

from collections.abc import Mapping
from typing import Any

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_LONG = 10
_KEPT = ("description", "required", "additionalProperties", "minItems", "minimum", "maximum")


def portable(schema: Mapping[str, Any]) -> dict[str, Any]:
    """It allows all that `schema` does, which the answer is still checked against.

    A `pattern` goes, as guided decoding matches it against the whole string. A choice gets its type, and
    several types become `anyOf`. A long array loses its limit, for which Gemini would build too many states.
    """
    result = {name: schema[name] for name in _KEPT if name in schema}
    if "properties" in schema:
        result["properties"] = {name: portable(field) for name, field in schema["properties"].items()}
    if "items" in schema:
        result["items"] = portable(schema["items"])
    if schema.get("maxItems", _LONG) < _LONG:
        result["maxItems"] = schema["maxItems"]
    values = [schema["const"]] if "const" in schema else schema.get("enum", [])
    types = schema.get("type") or list(dict.fromkeys(_TYPES[type(value)] for value in values))
    options = []
    for name in [types] if isinstance(types, str) else types:
        own = [value for value in values if _TYPES[type(value)] == name and value is not None]
        options.append({"type": name, **({"enum": own} if own else {})})
    if len(options) < 2:
        return {**next(iter(options), {}), **result}
    described = {"description": result.pop("description")} if "description" in result else {}
    return {"anyOf": [one if one["type"] == "null" else one | result for one in options], **described}
