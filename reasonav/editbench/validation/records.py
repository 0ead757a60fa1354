"""The checks of single stored records: their schemas, and the rules that a schema cannot state."""

from collections.abc import Iterator
from pathlib import Path, PurePath

import msgspec

from reasonav.core.errors import Finding, InputError
from reasonav.core.names import id_fault
from reasonav.core.records import schema_of, unreadable
from reasonav.core.schemas import check
from reasonav.core.text import read_text, read_toml
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.inputs.recipe import recipe_document
from reasonav.release.checks import checked
from reasonav.release.stored import Stored

# Users name these files as they like, so each is known by a field that only it has.
_RECORDS = {
    "edit_window": "annotation",
    "anchor_frame": "annotation",
    "visual_reasoning_kind": "annotation",
    "decisions": "decisions",
}
_SETTINGS = {"tools": "agent_tools", "models": "agent_tools", "stages": "echoscout_training"}


def check_annotation(stored: Stored) -> tuple[Annotation | None, list[Finding]]:
    document, findings = checked(stored, "annotation")
    if findings:
        return None, findings
    annotation = msgspec.convert(document, Annotation, strict=False)
    return annotation, [Finding(stored.path, *fault) for fault in _faults(annotation, PurePath(stored.path))]


def _faults(a: Annotation, path: PurePath) -> Iterator[tuple[str, str]]:
    window = a.edit_window
    if fault := id_fault(a.id):
        yield "id", f"id {a.id!r} is unsafe as a file name: {fault}"
    if path.parent.name == "annotations" and path.name != f"{a.id}.json":
        yield "id", f"its id is {a.id!r}, which is not its name"
    if a.width <= a.height:
        yield "landscape", f"{a.width}x{a.height} is not wider than it is high"
    if not window.start_frame < window.end_frame <= a.num_frames:
        yield "window", f"edit_window {window.start_frame}:{window.end_frame} is empty or ends after the clip"
    if a.anchor_frame != window.start_frame:
        yield "anchor", f"anchor_frame {a.anchor_frame} is not the window's first frame, {window.start_frame}"
    for left, top, right, bottom in (instance.bbox for instance in a.instances):
        if not (left < right <= a.width and top < bottom <= a.height):
            yield "instances", f"bbox {[left, top, right, bottom]} is empty or leaves the frame"


def check_file(path: Path) -> list[Finding] | None:
    """The findings of a file of settings or of a record that we store; None for any other file."""
    stored = Stored(str(path), path)
    try:
        if path.suffix.lower() == ".toml":
            return _check_settings(path)
        schema = (
            "annotation" if path.parent.name == "annotations" else schema_of(path) or _schema_by_field(path)
        )
        if schema == "annotation":
            return check_annotation(stored)[1]
        return checked(stored, schema)[1] if schema else None
    except InputError as error:
        return [unreadable(path, error)]


def _check_settings(path: Path) -> list[Finding]:
    document = read_toml(path)
    if schema := next((_SETTINGS[name] for name in document if name in _SETTINGS), None):
        return check(document, schema, path)
    return check(recipe_document(path), "recipe", path)


def _schema_by_field(path: Path) -> str | None:
    text = read_text(path) if path.suffix.lower() == ".json" else ""
    return next((schema for field, schema in _RECORDS.items() if f'"{field}"' in text), None)
