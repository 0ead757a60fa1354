"""Write what follows from the list of sub-tracks into the schemas and the `datasets` builder.

Each of those files must stand alone, for tools that know nothing of this package. So what they share
is copied by `make schemas`, and a test fails when a copy is out of date.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reasonav.core.text import short_name
from reasonav.editbench.annotation import LENGTHS, LONG_SIDE
from reasonav.editbench.tracks import CATEGORIES, TRACKS
from reasonav.editbench.tracks.track import Track

ROOT = Path(__file__).parents[1]
Schema = dict[str, Any]
_HAS_TARGET = {"contains": {"properties": {"is_target": {"const": True}}}}


def _demands(track: Track) -> Iterator[tuple[str, Schema]]:
    """What a sample of this track must be, field by field."""
    stems = (True,) if track.needs_stems else (True, False)
    visual = [track.visual] + ["unavailable"] * (track.legacy and track.visual == "region")
    yield "category", {"const": track.category}
    yield "visual_reasoning_kind", {"enum": visual}
    yield "acoustic_reasoning_kind", {"enum": list(dict.fromkeys(map(track.acoustic_kind, stems)))}
    if track.needs_reference:
        yield "has_reference", {"const": True}
    if not track.legacy:
        yield "num_frames", {"minimum": min(LENGTHS)}


def _templated_demands(track: Track) -> Iterator[tuple[str, Schema]]:
    """And what follows only where the instruction is the track's own."""
    if track.legacy:
        yield "instruction_origin", {"const": "given"}
        return
    yield "operation", {"const": track.operation}
    yield "modalities", {"enum": list(dict.fromkeys(map(track.asks, (True, False))))}
    if track.operation == "replace_words":
        yield "speech", {"type": "object"}
    if track.visual == "region" and track.operation != "add_instance":
        yield "instances", _HAS_TARGET
    else:
        yield "instances", {"items": {"properties": {"is_target": {"const": False}}}}


def _rules() -> list[Schema]:
    """One rule for each set of tracks that ask the same."""
    alike = defaultdict(list)
    for track in TRACKS.values():
        alike[json.dumps([dict(_demands(track)), dict(_templated_demands(track))])].append(track.name)
    rules = []
    for demands, names in alike.items():
        note = {"$comment": "the rule of " + ", ".join(map(short_name, names))}
        always, templated = (
            {"properties": {k: v | note for k, v in part.items()}} for part in json.loads(demands)
        )
        given = {"properties": {"instruction_origin": {"const": "given"}}}
        # Most of these demands are this project's own, so they do not bind a sample that was imported.
        built = {"sub_track": {"enum": names}, "extra": {"type": "null"}}
        rules.append(
            {
                "if": {"required": ["sub_track"], "properties": built},
                "then": always | {"if": given, "else": templated},
            }
        )
    size = {"maximum": LONG_SIDE}
    return [
        *rules,
        {"if": {"properties": {"extra": {"type": "null"}}}, "then": {"properties": {"width": size}}},
    ]


def _or_null(field: Schema) -> Schema:
    kinds = [field["type"]] if isinstance(field["type"], str) else field["type"]
    field = {key: value for key, value in field.items() if key != "description"} | {"type": [*kinds, "null"]}
    return field | {"enum": [*field["enum"], None]} if "enum" in field else field


def _proposal(annotation: Schema, new_words: Schema) -> Schema:
    """It shares most of its fields with the annotation."""
    fields = {name: annotation[name] for name in ("instruction", "evidence", "speech", "referred_by", "timed_by")}
    fields |= {
        "strength": {"type": "number"},
        "window": annotation["edit_window"],
        "targets": {"type": "array", "items": {"type": "integer", "minimum": 0}},
        "box": {"type": ["array", "null"], "minItems": 4, "maxItems": 4, "items": {"type": "number"}},
        "new_words": _or_null(new_words),
        "goals": {"type": "array", "items": annotation["goals"]["items"]},
        "untimed": {"type": ["string", "null"], "minLength": 1},
        "when": {"type": ["string", "null"], "minLength": 1},
        "is_given": {"type": "boolean"},
    }
    return {"type": "object", "required": list(fields), "additionalProperties": False, "properties": fields}


def _dumps(value: Any, indent: str = "", room: int = 110) -> str:
    """JSON in which whatever fits on its line stays there."""
    flat = json.dumps(value)
    if len(indent + flat) <= room or not isinstance(value, dict | list):
        return flat
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _dumps(item, inner) for item in value) + f"\n{indent}]"
    lines = (
        f"{inner}{json.dumps(key)}: {_dumps(item, inner, 105 - len(key))}" for key, item in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def generated() -> dict[Path, str]:
    """The text that each file should have."""
    paths = {path.name.split(".")[0]: path for path in (ROOT / "schemas").glob("*.schema.json")}
    schemas = {name: json.loads(path.read_bytes()) for name, path in paths.items()}
    row, recipe, annotation, origin = (
        schemas[name]["properties"] for name in ("corpus_row", "recipe", "annotation", "origin")
    )
    goals = schemas["goals"]["properties"]["goals"]
    row["goals"] = {"description": "What the row's own instruction asks for. It is then not read.", **goals}
    annotation["goals"] = {"description": "What is asked, and what follows from it.", **_or_null(goals)}
    for fields in (row, annotation, origin):
        fields["sub_track"]["enum"] = list(TRACKS)
    for fields in (row, annotation):
        fields["operation"]["enum"] = list(dict.fromkeys(track.operation for track in TRACKS.values()))
    annotation["category"]["enum"] = list(CATEGORIES)
    schemas["annotation"]["allOf"] = _rules()
    recipe["quota"]["properties"] = {name: {"type": "integer", "minimum": 0} for name in TRACKS}
    closed = {"type": "object", "additionalProperties": False}
    origin["row"] = {"description": "The corpus's row.", **closed, "required": ["id", "video"]}
    origin["row"]["properties"] = {name: _or_null(f) for name, f in row.items() if name != "format_version"}
    origin["settings"] = {"description": "The recipe, but for its quotas.", **closed}
    origin["settings"]["properties"] = {
        name: f for name, f in recipe.items() if name not in ("format_version", "quota")
    }
    schemas["origin"]["$defs"] = {"proposal": _proposal(annotation, origin["new_words"])}

    builder = ROOT / "ReasonAVEditBench.py"
    names = "SUB_TRACKS = (\n" + "".join(f'    "{name}",\n' for name in TRACKS) + ")"
    texts = {paths[name]: _dumps(schema) + "\n" for name, schema in schemas.items()}
    return texts | {
        builder: re.sub(r"SUB_TRACKS = \(.*?\)", names, builder.read_text("utf-8"), flags=re.DOTALL)
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
