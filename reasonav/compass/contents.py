"""A valid Compass set as the contents of a release. A method's outputs are no part of it."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from reasonav.compass.records import BRANCHES, DIFFICULTY
from reasonav.compass.sets import (
    CHECKLISTS,
    VIDEOS,
    CompassSample,
    checklist_path,
    instruction_path,
    read_set,
    set_digest,
    set_files,
)
from reasonav.core.errors import Finding
from reasonav.core.schemas import load_schema, plain, schema_path, to_json
from reasonav.core.templates import fill
from reasonav.core.text import read_json
from reasonav.media.tags import without_tags
from reasonav.models.chat.spec import without_address
from reasonav.release.contents import Columns, Contents, Member, Table, TableRow

NAME = "ave-compass"
_SCHEMAS = ("compass_instruction", "compass_checklist", "compass_answers", "compass_row")


def row(sample: CompassSample) -> dict[str, Any]:
    asked = sample.instruction
    checklist = sample.checklist
    assert asked and checklist
    return {
        "format_version": 1,
        "id": sample.id,
        "source": asked.video,
        "branch": asked.branch,
        "operation": asked.operation,
        "instruction": asked.text,
        "difficulty": {axis: asked.difficulty.get(axis) for axis in DIFFICULTY},
        "caption": checklist.caption,
        "labels": checklist.labels,
        "questions": plain(checklist.questions),
    }


def set_contents(root: Path) -> Contents:
    samples = read_set(root)
    records: dict[str, list[TableRow]] = defaultdict(list)
    members = []
    users = defaultdict(set)
    for s in samples:
        assert s.instruction and s.source
        branch = s.instruction.branch
        records[branch].append(TableRow(s.id, row(s), {"video": s.source.path}))
        members += [Member(path(s.id), s.id, branch) for path in (instruction_path, checklist_path)]
        users[s.source.path].add(branch)
    # A source that several branches share belongs to none, and comes with each.
    members += [Member(path, None, min(used) if len(used) == 1 else None) for path, used in users.items()]
    counts = {branch: len(records[branch]) for branch in BRANCHES.values() if branch in records}
    columns = Columns(load_schema("compass_row"), {"video": "video"})
    drafted = sum(bool(s.checklist and s.checklist.drafted_by) for s in samples)
    unused = set_files(root).keys() - {member.path for member in members}
    return Contents(
        kind=NAME,
        root=root,
        members=members,
        loose={f"schemas/{schema_path(name).name}": schema_path(name) for name in _SCHEMAS},
        tables=[Table(branch, columns, records[branch]) for branch in counts],
        configs={"all": list(counts), **{branch: [branch] for branch in counts}},
        card=fill("card.md", __package__, counts=counts, drafted=drafted),
        card_data={"pretty_name": "A set in AVE-Compass's layout", "tags": ["audio", "video", "benchmark"]},
        digest=partial(set_digest, samples),
        public=partial(_public_file, root),
        left_out=[Finding(path, "unused", "no instruction names it") for path in sorted(unused)],
    )


def _public_file(root: Path, path: str) -> bytes | None:
    if path.startswith(VIDEOS):
        return without_tags(root / path)
    checklist = read_json(root / path) if path.startswith(CHECKLISTS) else {}
    if (model := checklist.get("drafted_by")) and without_address(model) != model:
        return to_json(checklist | {"drafted_by": without_address(model)}, indent=2)
    return None
