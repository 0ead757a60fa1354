"""Any editor over many samples: each in a worker, with a log of its own, and none twice."""

import shutil
import time
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from reasonav.core.errors import ReasonAVError
from reasonav.core.files import remove, write_file
from reasonav.core.hashing import digest, sha256_file
from reasonav.core.output import OutputFolder, holds_work
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json
from reasonav.editbench.bench.choosing import Choice
from reasonav.editbench.running.logs import cap, capping, logging_to
from reasonav.editbench.running.records import ERROR, LOGS, Ending, log_path, record_path
from reasonav.editbench.running.tasks import EditInput, EditTask


class Editor(Protocol):
    def paths(self, name: str) -> list[str]:
        """Every file that it may write for this sample."""

    def prepare(self) -> None:
        """Loads what it needs, once in each worker. An error that is `fatal` stops the run."""

    def __call__(self, sample: EditInput, folder: Path) -> Ending:
        """Writes the sample's files under `folder`."""


@dataclass(frozen=True)
class Batch:
    """`identity` and `code` are the editor's, and `earlier` has the folder's records from before this run."""

    editor: Editor
    identity: str
    out: OutputFolder
    earlier: Mapping[str, Ending]
    code: str = ""
    choice: Choice | None = None

    def finished(self, tasks: Sequence[EditTask]) -> dict[str, Ending]:
        """The samples that have all their outputs, made for what they now ask."""
        return {
            task.id: ending
            for task in tasks
            if (ending := self.earlier.get(task.id))
            and ending.final
            and ending.answers(task)
            and all(holds_work(self.out.path / path) for path in self._outputs(task.id, ending))
        }

    def _outputs(self, name: str, ending: Ending) -> Iterable[str]:
        """A record of version 1 names none, and stands for the video."""
        return ending.outputs or (self.editor.paths(name)[:1] if ending.format_version == 1 else ())

    def edit(self, tasks: Sequence[EditTask], runner: Runner, discard: bool = False) -> dict[str, Ending]:
        """Each sample's ending. With `discard`, all earlier outputs go once the editor has made one."""
        self.out.refuse_foreign(path for task in tasks for path in self._files(task.id))
        to_discard = list(self.earlier) if discard else []
        endings: dict[str, Ending] = {}
        work = partial(_edit, self.editor, self.out.scratch)
        with capping(self.out.scratch, f"*/made/{LOGS}/*.txt"):
            for task, outcome in runner.map(work, tasks, "Editing", ordered=False):
                if to_discard and not isinstance(outcome, Failure):
                    new_logs = set(map(log_path, endings))
                    self.out.remove(
                        [p for name in to_discard for p in self._files(name) if p not in new_logs]
                    )
                    to_discard = []
                endings[task.id] = self._put(task, outcome)
        return endings

    def _files(self, name: str) -> list[str]:
        return [record_path(name), log_path(name), *self.editor.paths(name)]

    def _put(self, task: EditTask, outcome: Ending | Failure) -> Ending:
        place = _workplace(self.out.scratch, task)
        record = record_path(task.id)
        staged = place / "made"
        paths = self.editor.paths(task.id)
        staged.mkdir(parents=True, exist_ok=True)
        cap(staged / log_path(task.id))
        if isinstance(outcome, Failure):
            remove(staged, paths)
            outcome = Ending(ERROR, (outcome.message,), final=False)
        outputs = {path: sha256_file(staged / path) for path in paths if (staged / path).is_file()}
        ending = replace(
            outcome,
            editor=self.identity,
            code=self.code,
            inputs=task.content,
            outputs=outputs,
            choice=self.choice,
        )
        if not outputs and ending.status == ERROR and self.out.files(record).intersection(paths):
            # A failure replaces no earlier output, nor the record of how that was made.
            self.out.put(record, staged, key=self.out.record.parts[record].key, replaces=())
        else:
            write_file(staged / record, to_json(ending, indent=2))
            self.out.put(record, staged, replaces=self._files(task.id), digests=outputs)
        shutil.rmtree(place, ignore_errors=True)
        return ending


def _workplace(scratch: Path, task: EditTask) -> Path:
    """It is known beforehand, so that a worker that dies leaves its log to be found, and no copies."""
    return scratch / digest(task.id)[:16]


def _edit(editor: Editor, scratch: Path, task: EditTask) -> Ending:
    place = _workplace(scratch, task)
    shutil.rmtree(place, ignore_errors=True)
    with logging_to(place / "made" / log_path(task.id)):
        try:
            editor.prepare()
            sample = task.copied_to(place / "given")
            started = time.perf_counter()
            return replace(editor(sample, place / "made"), seconds=round(time.perf_counter() - started, 3))
        except SystemExit as stop:
            raise ReasonAVError(f"the editor exited with {stop.code}") from stop
        except Exception:
            traceback.print_exc()
            raise
