"""The agent over a whole bench or Compass set. It gets a clip, an instruction and a reference, no more."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import msgspec

from reasonav.agent.clip import Clip
from reasonav.agent.editor import Agent, begin, deliver, identity_of, kit_of
from reasonav.agent.generative.studio import Purse
from reasonav.agent.reasoning import reasoning_paths, write_reasoning
from reasonav.agent.trace import Trace, write_trace
from reasonav.compass import sets
from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.core.hashing import content_digest, digest
from reasonav.core.names import id_fault
from reasonav.core.output import FolderKind, is_ours, output_folder
from reasonav.core.runner import Failure, Runner
from reasonav.core.tables import read_table
from reasonav.editbench.layout import MEDIA, METADATA

_TRACES = "traces"


@dataclass(frozen=True)
class Task:
    id: str
    clip: Path
    instruction: str
    reference: Path | None = None


@dataclass(frozen=True)
class Ending:
    status: str
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class RunReport:
    counts: dict[str, int]
    """Of samples, by status."""
    samples: dict[str, Ending]
    resumed: int
    spent: float


def run(
    source: StrPath,
    predictions: StrPath,
    *,
    agent: Agent | None = None,
    workers: int | None = None,
    engine: str = "local",
) -> RunReport:
    """Write predictions for a bench, or `{id}.mp4` for each instruction of a Compass set.

    A sample is not done again while its inputs and files, the settings, the code and the models are the same.
    """
    agent, root = agent or Agent(), Path(source)
    compass = sets.is_set(root)
    tasks, endings = _compass_tasks(root) if compass else _bench_tasks(root)
    paths = [path for task in tasks for path in _paths(task.id, compass)]
    # A Compass set has a place for the outputs.
    inputs = [] if compass and Path(predictions).resolve() == (root / sets.EDITED).resolve() else [root]

    def adopt(folder: Path) -> dict[str, list[str]]:
        traced = (task.id for task in tasks if is_ours(folder / _trace(task.id)))
        return {_trace(name): _paths(name, compass) for name in traced}

    with (
        output_folder(predictions, FolderKind.AGENT, paths, inputs, adopt=adopt) as out,
        Runner(workers, engine) as runner,
    ):
        out.refuse_foreign(paths)  # before anything is paid for
        identity, ledger = identity_of(agent), out.scratch / "spent"
        keys = {_trace(task.id): _key(identity, task) for task in tasks}
        resumed = {Path(trace).stem for trace in out.current(keys)}
        for name in resumed:
            endings[name] = msgspec.json.decode((out.path / _trace(name)).read_bytes(), type=Ending)
        work = partial(_edit, agent, out.scratch, ledger, compass)
        for task, outcome in runner.map(work, [task for task in tasks if task.id not in resumed], "Editing"):
            if isinstance(outcome, Failure):
                endings[task.id] = Ending("error", (outcome.message,))
                if task.clip.exists():  # else it is only out of reach, and the earlier edit may well be right
                    out.remove(reversed(_paths(task.id, compass)))
            else:
                staged, trace = outcome
                out.put(_trace(task.id), staged, key="" if trace.interrupted else keys[_trace(task.id)])
                endings[task.id] = Ending(trace.status, trace.reasons)
        spent = Purse(ledger, agent.max_spend).spent
    counts = Counter(ending.status for ending in endings.values())
    return RunReport(dict(counts.most_common()), dict(sorted(endings.items())), len(resumed), spent)


def _bench_tasks(bench: Path) -> tuple[list[Task], dict[str, Ending]]:
    """From two columns of the table, so that no annotation is ever opened."""
    if not (bench / METADATA).is_file():
        raise InputError(f"{bench}: is neither a bench nor a Compass set; extract a release first")
    tasks, faults = [], {}
    for row in read_table(bench / METADATA, ("id", "instruction")):
        name, text = (
            re.sub(r"^'(?=[=+@-])", "", row.cells.get(column, "")) for column in ("id", "instruction")
        )
        if fault := row.fault or id_fault(name):
            faults[name or row.place] = Ending("error", (f"{bench / METADATA}, {row.place}: {fault}",))
            continue
        clip, image = (bench.absolute() / MEDIA[kind].format(name) for kind in ("video", "ref_image"))
        tasks.append(Task(name, clip, text, image if image.is_file() else None))
    return tasks, faults


def _compass_tasks(root: Path) -> tuple[list[Task], dict[str, Ending]]:
    files = {
        path: file for path, file in sets.set_files(root).items() if not path.startswith(sets.CHECKLISTS)
    }
    tasks, faults = [], {}
    for sample in sets.samples_of(files):
        if sample.instruction and sample.source:
            tasks.append(Task(sample.id, sample.source.file.absolute(), sample.instruction.text))
        else:
            faults[sample.id] = Ending("error", (str(sample.findings[0]),))
    return tasks, faults


def _trace(name: str) -> str:
    return f"{_TRACES}/{name}.json"


def _paths(name: str, compass: bool) -> list[str]:
    """A sample's files, the clip first."""
    own = [f"{name}.mp4"] if compass else [MEDIA["video"].format(name), *reasoning_paths(name)]
    return [*own, f"{_TRACES}/{name}.txt", _trace(name)]


def _key(identity: str, task: Task) -> str:
    return digest(
        identity, task.instruction, [path and content_digest(path) for path in (task.clip, task.reference)]
    )


def _edit(agent: Agent, scratch: Path, ledger: Path, compass: bool, task: Task) -> tuple[Path, Trace]:
    staged = Path(mkdtemp(dir=scratch))
    clip, kit = Clip.open(task.clip), kit_of(agent, ledger, task.reference)
    result = begin(agent, task.instruction, clip, kit).edited()
    trace = deliver(result, staged / _paths(task.id, compass)[0])
    if not compass:
        write_reasoning(staged, task.id, clip, result, kit)
    write_trace(trace, staged / _TRACES / task.id)
    return staged, trace
