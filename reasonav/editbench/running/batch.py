"""Any editor over many samples: each in a worker, with a log of its own, and none twice."""

import os
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from reasonav.core.errors import ReasonAVError
from reasonav.core.files import remove, write_file
from reasonav.core.hashing import digest
from reasonav.core.output import OutputFolder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import read_record, to_json
from reasonav.editbench.running.tasks import EditInput, EditTask

LOGS = "logs"
ERROR = "error"


@dataclass(frozen=True)
class Ending:
    """How one sample went. Unless it is `final`, the next run does it again. `editor` is its identity."""

    status: str
    reasons: tuple[str, ...] = ()
    seconds: float | None = None
    final: bool = True
    editor: str = ""
    format_version: int = 1


class Editor(Protocol):
    @property
    def identity(self) -> str:
        """A digest of all that could change its outputs."""

    def paths(self, name: str) -> list[str]:
        """Every file that it may write for this sample."""

    def prepare(self) -> None:
        """Loads what it needs, once in each worker. An error that is `fatal` stops the run."""

    def __call__(self, sample: EditInput, folder: Path) -> Ending:
        """Writes the sample's files under `folder`."""


def log_paths(name: str) -> list[str]:
    """What the editor printed, and the record that marks the sample as done."""
    return [f"{LOGS}/{name}.txt", f"{LOGS}/{name}.json"]


def made_by_others(out: OutputFolder, identity: str) -> list[str]:
    """The records of the samples that another editor finished."""
    records = (part for part in out.record.parts if part.startswith(f"{LOGS}/") and out.is_intact(part))
    endings = {part: read_record(out.path / part, "run_record", Ending) for part in records}
    return [part for part, ending in endings.items() if ending.final and ending.editor != identity]


def edit_all(
    tasks: Sequence[EditTask], editor: Editor, out: OutputFolder, runner: Runner, *, redo_others: bool = True
) -> tuple[dict[str, Ending], int]:
    """Each sample's ending, and how many were done before: with `redo_others`, by this editor."""
    out.refuse_foreign(path for task in tasks for path in (*editor.paths(task.id), *log_paths(task.id)))
    identity = editor.identity
    records = {task.id: log_paths(task.id)[1] for task in tasks}
    keys = {records[task.id]: digest(redo_others and identity, task.content) for task in tasks}
    done = out.current(keys)
    endings = {
        name: read_record(out.path / path, "run_record", Ending)
        for name, path in records.items()
        if path in done
    }
    left = [task for task in tasks if task.id not in endings]
    for task, outcome in runner.map(partial(_edit, editor, out.scratch), left, "Editing", ordered=False):
        staged, own = _staged(out.scratch, task), [*editor.paths(task.id), *log_paths(task.id)]
        if isinstance(outcome, Failure):
            remove(staged, editor.paths(task.id))
            outcome = Ending(ERROR, (outcome.message,), final=False)
            # A clip that is only out of reach may well have been edited rightly before.
            if not task.files["video"].file.exists():
                own = log_paths(task.id)
        outcome = replace(outcome, editor=identity)
        write_file(staged / records[task.id], to_json(outcome, indent=2))
        out.put(records[task.id], staged, key=keys[records[task.id]] if outcome.final else "", replaces=own)
        endings[task.id] = outcome
    return dict(sorted(endings.items())), len(done)


def _staged(scratch: Path, task: EditTask) -> Path:
    """A place that is known beforehand, so that the log of a worker that dies can be found."""
    return scratch / digest(task.id)[:16]


def _edit(editor: Editor, scratch: Path, task: EditTask) -> Ending:
    staged = _staged(scratch, task)
    with _logging_to(staged / log_paths(task.id)[0]), TemporaryDirectory(prefix="reasonav") as inputs:
        try:
            editor.prepare()
            sample, started = task.copied_to(Path(inputs)), time.perf_counter()
            return replace(editor(sample, staged), seconds=round(time.perf_counter() - started, 3))
        except SystemExit as stop:
            raise ReasonAVError(f"the editor exited with {stop.code}") from stop
        except Exception:
            traceback.print_exc()
            raise


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    """All that this process and its children print, in Python or not."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    # A library may keep the stream that it first saw, so this one outlives the log.
    stream = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    try:
        with path.open("ab") as log, redirect_stdout(stream), redirect_stderr(stream):
            for number in saved:
                os.dup2(log.fileno(), number)
            yield
    finally:
        stream.flush()
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)
