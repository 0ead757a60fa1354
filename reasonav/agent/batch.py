"""The agent over a whole bench or Compass set. It gets a clip, an instruction and a reference, no more."""

from dataclasses import dataclass
from pathlib import Path

from reasonav.agent.clip import WorkingClip
from reasonav.agent.editor import Agent, begin, deliver, identity_of, needs_of, resources_of
from reasonav.agent.generative.tools import Budget
from reasonav.agent.reasoning import reasoning_paths, write_reasoning
from reasonav.agent.trace import write_trace
from reasonav.compass import sets
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind, is_ours
from reasonav.core.output import output_folder
from reasonav.core.runner import Runner
from reasonav.editbench.bench.choosing import on_disk
from reasonav.editbench.bench.layout import MEDIA
from reasonav.editbench.running.batch import Batch
from reasonav.editbench.running.records import Ending, log_path, read_endings, record_path
from reasonav.editbench.running.run import RunReport, report_of
from reasonav.editbench.running.tasks import EditInput, EditTask, read_tasks

_TRACES = "traces"


@dataclass(frozen=True)
class AgentReport(RunReport):
    spent: float


def run(
    source: StrPath,
    predictions: StrPath,
    *,
    agent: Agent | None = None,
    workers: int | None = None,
    engine: str = "local",
) -> AgentReport:
    """Edit every sample of a bench or a Compass set. A second call does only what is left.

    Args:
        source: a bench, a release, a Hub id or a Compass set.
        predictions: the folder to write or finish.
        agent: its models, tools and limits.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.

    Returns:
        The `counts` by status, each of the `samples`, and what was `spent`.

    Examples:
        >>> agent.run("demo/bench", "predictions").counts  # doctest: +SKIP
    """
    agent = agent or Agent()
    root = on_disk(source, ())
    compass = sets.is_set(root)
    tasks, faults = _compass_tasks(root) if compass else read_tasks(root)
    paths = [
        path
        for task in tasks
        for path in (*_paths(task.id, compass), log_path(task.id), record_path(task.id))
    ]
    # A Compass set has a place for the outputs.
    inputs = [] if compass and Path(predictions).resolve() == (root / sets.EDITED).resolve() else [root]

    def adopt(folder: Path) -> dict[str, list[str]]:
        traced = (task.id for task in tasks if is_ours(folder / _TRACES / f"{task.id}.json"))
        return {
            record_path(name): [*_paths(name, compass), log_path(name), record_path(name)] for name in traced
        }

    with (
        output_folder(predictions, FolderKind.AGENT, paths, inputs, adopt=adopt) as out,
        Runner(workers, engine, needs=needs_of(agent, engine)) as runner,
    ):
        editor = _AgentEditor(agent, out.scratch / "spent", compass)
        batch = Batch(editor, identity_of(agent), out, read_endings(out.path))
        done = {
            name: ending for name, ending in batch.finished(tasks).items() if ending.editor == batch.identity
        }
        endings = batch.edit([task for task in tasks if task.id not in done], runner)
        spent = Budget(editor.ledger, agent.max_spend).spent
    report = report_of(done | endings, faults, len(done))
    return AgentReport(report.counts, report.samples, report.resumed, spent)


def _compass_tasks(root: Path) -> tuple[list[EditTask], dict[str, str]]:
    files = {
        path: file for path, file in sets.set_files(root).items() if not path.startswith(sets.CHECKLISTS)
    }
    tasks = []
    faults = {}
    for sample in sets.samples_of(files):
        if sample.instruction and sample.source:
            tasks.append(EditTask(sample.id, sample.instruction.text, {"video": sample.source}))
        else:
            faults[sample.id] = str(sample.findings[0])
    return tasks, faults


def _paths(name: str, compass: bool) -> list[str]:
    """A sample's files, the clip first."""
    own = [f"{name}.mp4"] if compass else [MEDIA["video"].format(name), *reasoning_paths(name)]
    return [*own, f"{_TRACES}/{name}.txt", f"{_TRACES}/{name}.json"]


@dataclass(frozen=True)
class _AgentEditor:
    agent: Agent
    ledger: Path
    compass: bool

    def paths(self, name: str) -> list[str]:
        return _paths(name, self.compass)

    def prepare(self) -> None:
        """Its models are loaded when a step first needs them."""

    def __call__(self, sample: EditInput, folder: Path) -> Ending:
        clip = WorkingClip.open(sample.video)
        resources = resources_of(self.agent, self.ledger, sample.ref_image)
        result = begin(self.agent, sample.instruction, clip, resources).edited()
        trace = deliver(result, folder / self.paths(sample.id)[0])
        if not self.compass:
            write_reasoning(folder, sample.id, clip, result, resources)
        write_trace(trace, folder / _TRACES / sample.id)
        return Ending(trace.status, trace.reasons, final=not trace.interrupted)
