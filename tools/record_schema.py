"""The JSON Schema of a dataclass, from its fields' types and docstrings.

msgspec's own generator writes `$ref` and `anyOf`. Arrow's types, the reading of table cells and the error
messages need each field spelled out where it stands.
"""

import ast
import inspect
from dataclasses import fields, is_dataclass
from itertools import pairwise
from typing import Any

from msgspec import inspect as types

Schema = dict[str, Any]

_SIMPLE = {
    types.StrType: "string",
    types.IntType: "integer",
    types.FloatType: "number",
    types.BoolType: "boolean",
    types.NoneType: "null",
}


def record_schema(record: type) -> Schema:
    """Its description is the first paragraph of the class's docstring."""
    description = _one_line((record.__doc__ or "").partition("\n\n")[0])
    return {"description": description, **_schema(types.type_info(record))}


def _schema(kind: types.Type) -> Schema:
    match kind:
        case types.Metadata():
            return _schema(kind.type) | (kind.extra_json_schema or {})
        case types.DataclassType():
            return _object(kind)
        case types.UnionType():
            return _union([_schema(member) for member in kind.types])
        case types.LiteralType():
            return {
                "type": "string" if isinstance(kind.values[0], str) else "integer",
                "enum": list(kind.values),
            }
        case types.VarTupleType() | types.ListType():
            return {"type": "array", "items": _schema(kind.item_type)}
        case types.TupleType():
            (item,) = {repr(item): item for item in kind.item_types}.values()
            count = len(kind.item_types)
            return {"type": "array", "items": _schema(item), "minItems": count, "maxItems": count}
        case types.DictType(value_type=types.AnyType()):
            return {"type": "object"}
        case types.DictType():
            names = {key: value for key, value in _schema(kind.key_type).items() if key != "type"}
            values = {"type": "object", "additionalProperties": _schema(kind.value_type)}
            return values | ({"propertyNames": names} if names else {})
    return {"type": _SIMPLE[type(kind)]}


def _object(record: types.DataclassType) -> Schema:
    docstrings = _docstrings(record.cls)
    properties = {}
    required = []
    order = [field.name for field in fields(record.cls)]
    for field in sorted(record.fields, key=lambda field: order.index(field.name)):
        schema = _schema(field.type)
        if schema.pop("is_required", field.required):
            required.append(field.name)
        said = (schema.pop("description", ""), docstrings.get(field.name, ""))
        description = " ".join(said).strip()
        properties[field.name] = {"description": description, **schema} if description else schema
    return {"type": "object", "required": required, "additionalProperties": False, "properties": properties}


def _union(members: list[Schema]) -> Schema:
    """Each keyword binds only values of its own type, so the members' keywords can stand together."""
    merged = {key: value for member in members for key, value in member.items()}
    kinds = list(dict.fromkeys(member["type"] for member in members))
    if "number" in kinds and "integer" in kinds:
        kinds.remove("integer")
    if "enum" in merged:
        values = [value for member in members for value in member.get("enum", ())]
        merged["enum"] = [*values, None] if "null" in kinds else values
    return merged | {"type": kinds if len(kinds) > 1 else kinds[0]}


def _docstrings(record: type) -> dict[str, str]:
    """The text that stands under each field, in the class or its bases."""
    found = {}
    for owner in filter(is_dataclass, reversed(record.__mro__)):
        (definition,) = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for pair in pairwise(definition.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = _one_line(text)
    return found


def _one_line(text: str) -> str:
    return " ".join(text.split())
