"""`logs/{id}.json`: how an editor's run went on one sample. It goes wherever the predictions are copied."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from reasonav.core.fields import Always, Amount, Text, rule, versions
from reasonav.core.files import walk
from reasonav.core.hashing import content_digest, digest, sha256_file
from reasonav.core.ownership import OwnershipRecord
from reasonav.core.schemas import peek, read_record
from reasonav.editbench.bench.choosing import Choice
from reasonav.editbench.running.tasks import EditTask

LOGS = "logs"
ERROR = "error"

_OutputPath = Annotated[str, rule(pattern=r"^([a-z_]+/)?[^./\\:][^/\\:]*$")]


@dataclass(frozen=True)
class Ending:
    """`logs/{id}.json` among an editor's predictions: how its run went on one sample."""

    status: Text
    """ok or error; for the agent, its trace's status."""
    reasons: Always[tuple[str, ...]] = ()
    seconds: Always[Amount | None] = None
    """How long the edit took, without loading the editor; null if it failed."""
    final: Always[bool] = True
    """False if the next run does it again."""
    editor: Always[str] = ""
    """A digest of the editor's file, settings and weights."""
    format_version: Annotated[int, versions(2)] = 2
    """Version 1 has no field after `editor`."""
    code: str = ""
    """A digest of the local scripts and modules that its code names."""
    read: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each local module that it imported, or small file that its command names."""
    inputs: str = ""
    """A digest of the instruction and the files that it was given."""
    outputs: dict[_OutputPath, str] = field(default_factory=dict)
    """The SHA-256 of each file that it made, by its path among the predictions."""
    choice: Choice | None = None
    """The samples that the run was given, which `score` follows; null for the whole bench."""

    def answers(self, task: EditTask) -> bool:
        """Whether it was made for this instruction and these files, as far as it says."""
        if self.format_version > 1 or not self.inputs:
            return self.inputs in ("", task.content)
        return self.inputs in (digest(editor, task.digest(sha256_file)) for editor in (False, self.editor))


@dataclass(frozen=True)
class _Signed:
    """What tells our records from those of a user's own script."""

    format_version: int
    editor: str


def log_path(name: str) -> str:
    return f"{LOGS}/{name}.txt"


def record_path(name: str) -> str:
    return f"{LOGS}/{name}.json"


def read_endings(predictions: Path) -> dict[str, Ending]:
    """By id. A record of version 1 left its inputs and outputs to `.reasonav/`, where that is still there."""
    names = [path.removesuffix(".json") for path in walk(predictions / LOGS) if path.endswith(".json")]
    endings = {
        name: read_record(predictions / record_path(name), "run_record", Ending)
        for name in names
        if peek(predictions / record_path(name), _Signed)
    }
    if older := [name for name, ending in endings.items() if ending.format_version == 1]:
        parts = OwnershipRecord(predictions).parts
        for name in older:
            if part := parts.get(record_path(name)):
                outputs = {
                    path: file.sha256 for path, file in part.files.items() if not path.startswith(LOGS)
                }
                endings[name] = replace(endings[name], inputs=part.key, outputs=outputs)
    return endings


def outdated(predictions: Path, tasks: Iterable[EditTask], endings: Mapping[str, Ending]) -> Iterator[str]:
    """The samples that have changed since their outputs were made, unless those were replaced by hand."""
    for task in tasks:
        if not (ending := endings[task.id]).answers(task) and any(
            content_digest(predictions / path) == sha256 for path, sha256 in ending.outputs.items()
        ):
            yield task.id
