"""`make schemas`: write each record's schema from its class, and the sub-tracks into the `datasets` builder.

Those files must stand alone, for tools that know nothing of this package. A test fails when one is out of
date. The other schemas are of files that no class mirrors, such as users' tables, and are written by hand.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from reasonav.agent.actions import ACTIONS
from reasonav.core.text import short_name
from reasonav.echoscout.episodes import SPLITS, TASKS
from reasonav.editbench.annotation import LENGTHS, LONG_SIDE
from reasonav.editbench.tracks import CATEGORIES, TRACKS
from reasonav.editbench.tracks.track import Track
from reasonav.report.clips import Playback
from tools.record_schema import Schema, record_schema

ROOT = Path(__file__).parents[1]
# Each schema's title and class.
RECORDS = {
    "agent_plan": ("An agent's plan", "agent.plan:Plan"),
    "agent_tools": ("An agent's tools file", "agent.generative.toolfile:ToolsFile"),
    "agent_trace": ("The trace of one edit", "agent.trace:Trace"),
    "annotate_report": ("Annotate report", "editbench.annotating.report:AnnotateReport"),
    "annotation": ("Annotation", "editbench.annotation:Annotation"),
    "build_report": ("Build report", "editbench.building.report:BuildReport"),
    "corpus_row": ("Corpus row", "editbench.inputs.corpus:CorpusRow"),
    "decisions": ("Decisions", "editbench.reviewing.decisions:Decisions"),
    "echoscout_chat": ("EchoScout chat record", "echoscout.preparing.policy:ChatRecord"),
    "echoscout_dry": ("EchoScout dry mixture", "echoscout.preparing.auxiliary:DryMixture"),
    "echoscout_episode": ("EchoScout episode", "echoscout.episodes:Episode"),
    "echoscout_index": ("EchoScout merged index", "echoscout.preparing.merge:Indexed"),
    "echoscout_pair": ("EchoScout view pair", "echoscout.preparing.auxiliary:ViewPair"),
    "echoscout_root": ("EchoScout root", "echoscout.building.report:RootReport"),
    "echoscout_run": ("EchoScout training run", "echoscout.train.run:Training"),
    "echoscout_training": ("EchoScout training", "echoscout.train.config:Config"),
    "goals": ("Goals", "language.goals:Goals"),
    "instances": ("Instances", "editbench.evidence.identities:Identities"),
    "leaderboard": ("Leaderboard", "report.leaderboard:Leaderboard"),
    "leakage_report": ("Leakage report", "editbench.leakage.report:LeakageReport"),
    "manifest_archives": ("Release manifest", "release.manifest:ManifestHead"),
    "manifest_file": ("Release file", "release.manifest:Entry"),
    "origin": ("Origin", "editbench.bench.origin:Origin"),
    "recipe": ("Recipe", "editbench.inputs.recipe:Recipe"),
    "results_sample": ("Sample result", "report.results:SampleResult"),
    "results_summary": ("Results summary", "report.results:Summary"),
    "run_record": ("Run record", "editbench.running.records:Ending"),
    "word": ("Word", "editbench.evidence.words:Word"),
}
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


def _closed(properties: Schema, required: bool = True) -> Schema:
    names = list(properties) if required else []
    return {"required": names, "additionalProperties": False, "properties": properties}


def _without_nulls(schema: Schema) -> None:
    """For files that people write, in which a field that has no value is left out."""
    for field in schema["properties"].values():
        if isinstance(field["type"], list):
            kinds = [kind for kind in field["type"] if kind != "null"]
            field["type"] = kinds[0] if len(kinds) == 1 else kinds
        if "enum" in field:
            field["enum"] = [value for value in field["enum"] if value is not None]


def _add_names(schemas: dict[str, Schema]) -> None:
    """The lists of sub-tracks, actions and tasks, which the records' own modules cannot import."""
    fields = {name: schema["properties"] for name, schema in schemas.items()}
    operations = list(dict.fromkeys(track.operation for track in TRACKS.values()))
    for name, values in (("sub_track", list(TRACKS)), ("operation", operations)):
        fields["annotation"][name]["enum"] = values
        fields["corpus_row"][name]["enum"] = values
        fields["origin"]["row"]["properties"][name]["enum"] = [*values, None]
    fields["origin"]["sub_track"]["enum"] = list(TRACKS)
    fields["annotation"]["category"]["enum"] = list(CATEGORIES)
    quota = fields["recipe"]["quota"]
    quota |= _closed(dict.fromkeys(TRACKS, quota["additionalProperties"]), required=False)
    fields["agent_plan"]["steps"]["items"]["properties"]["action"]["enum"] = list(ACTIONS)
    by_split = {"type": "object", **_closed({split: {"type": "integer", "minimum": 0} for split in SPLITS})}
    fields["echoscout_root"]["counts"] |= _closed(dict.fromkeys(TASKS, by_split))


def _add_conditions(schemas: dict[str, Schema]) -> None:
    """What ties one field to another."""
    schemas["annotation"]["allOf"] = _rules()
    schemas["corpus_row"]["dependentRequired"] = {
        "operation": ["instruction"],
        "modalities": ["instruction"],
        "instances": ["mask"],
        "goals": ["instruction"],
    }
    schemas["origin"]["properties"]["files"] |= {
        "contains": {"properties": {"role": {"const": "video"}}},
        "$comment": "one must have the role video",
    }
    is_given = {"not": {"type": "null"}}
    changes = {
        "window": is_given,
        "instruction": is_given,
        "target": is_given,
        "struck": {"minItems": 1},
    }
    schemas["decisions"]["properties"]["decisions"]["items"] |= {
        "if": {"required": ["action"], "properties": {"action": {"const": "correct"}}},
        "then": {
            "anyOf": [{"required": [name], "properties": {name: given}} for name, given in changes.items()],
            "$comment": "a correction needs a window, an instruction, a target or a struck instance",
        },
    }
    schemas["manifest_file"] |= {
        "if": {"properties": {"archive": {"type": "null"}}},
        "then": {"properties": {"offset": {"type": "null"}}},
        "else": {"properties": {"offset": {"type": "integer"}}},
    }


def _fit_to_files(schemas: dict[str, Schema]) -> None:
    """Where a file holds more or less than its class."""
    fields = {name: schema["properties"] for name, schema in schemas.items()}
    for name in ("agent_tools", "corpus_row", "goals", "recipe"):
        schemas[name]["properties"] = {"format_version": {"type": "integer", "const": 1}, **fields[name]}
    tools = fields["agent_tools"]
    for schema in (schemas["corpus_row"], tools["models"], tools["tools"]["additionalProperties"]):
        _without_nulls(schema)
    # A corpus may leave these out, but every annotation has them.
    fields["annotation"]["mixed_in"]["required"] += ["credit", "license"]
    # A trace keeps a plan as it was tried, valid or not.
    plan = {"description": "See agent_plan.schema.json.", "type": "object"}
    fields["agent_trace"]["rounds"]["items"]["properties"]["plan"] = plan
    fields["results_sample"]["details"]["properties"] = {
        "cause": {"description": "What cost the most, in one sentence.", "type": "string"},
        "playback": record_schema(Playback),
    }
    notes = {"description": "Only before release 0.3.0.", "type": "array", "items": {"type": "string"}}
    fields["leakage_report"]["notes"] = notes


def _schemas() -> dict[str, Schema]:
    schemas = {
        name: {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "$id": f"urn:reasonav:{name}:1",
            "title": title,
            **record_schema(resolve_name(f"reasonav.{record}")),
        }
        for name, (title, record) in RECORDS.items()
    }
    _add_names(schemas)
    _add_conditions(schemas)
    _fit_to_files(schemas)
    return schemas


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
    builder = ROOT / "ReasonAVEditBench.py"
    names = "SUB_TRACKS = (\n" + "".join(f'    "{name}",\n' for name in TRACKS) + ")"
    texts = {
        ROOT / f"schemas/{name}.schema.json": _dumps(schema) + "\n" for name, schema in _schemas().items()
    }
    return texts | {
        builder: re.sub(r"SUB_TRACKS = \(.*?\)", names, builder.read_text("utf-8"), flags=re.DOTALL)
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
