"""`reasonav run`: a bench and an editor in, predictions out."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.devices import VISIBLE, Needs
from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, path_list
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.hashing import content_digest, digest
from reasonav.core.output import output_folder
from reasonav.core.runner import TIMEOUT_SECONDS, Runner
from reasonav.editbench.bench.choosing import Choice, on_disk
from reasonav.editbench.running.batch import Batch
from reasonav.editbench.running.editors import CommandEditor, EditFunction, FunctionEditor
from reasonav.editbench.running.outputs import Outputs
from reasonav.editbench.running.records import ERROR, LOGS, Ending, log_path, read_endings, record_path
from reasonav.editbench.running.tasks import read_tasks


@dataclass(frozen=True)
class RunReport:
    """`counts` are of samples by status, and `resumed` is how many an earlier run had finished."""

    counts: dict[str, int]
    samples: dict[str, Ending]
    resumed: int


def report_of(endings: dict[str, Ending], faults: dict[str, str], resumed: int) -> RunReport:
    """`faults` say why other samples could not be given to the editor."""
    failed = {name: Ending(ERROR, (fault,)) for name, fault in faults.items()}
    samples = dict(sorted((endings | failed).items()))
    return RunReport(dict(Counter(one.status for one in samples.values()).most_common()), samples, resumed)


def run(
    bench: StrPath,
    predictions: StrPath,
    editor: str | EditFunction | None = None,
    *,
    command: str | None = None,
    sub_tracks: Collection[str] = (),
    ids: Collection[str] = (),
    limit: int | None = None,
    earlier: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    workers: int | None = None,
    engine: str = "local",
    device: str = "auto",
    env: Collection[str] = (),
    weights: StrPath | Sequence[StrPath] = (),
) -> RunReport:
    """Call an editor for each sample, and write its predictions. A second call does only what is left.

    Args:
        bench: a bench, a release, your own table, or `OWNER/NAME[@REV]` on the Hub.
        predictions: the folder to write or finish.
        editor: a function `edit(sample, output)` that writes the MP4 `output`, or its name as
            `MODULE:FUNCTION`. `sample` has `id`, `instruction` and the paths `video`, `audio` and
            `ref_image`. It may return a dict with any of `region`, `sound` and `window`.
        command: or a command line with `{output}`, and any of the sample's fields in braces.
        sub_tracks: only these, in full or as `W1`.
        ids: only these samples.
        limit: only this many samples, from each sub-track in turn.
        earlier: `keep` the outputs in `predictions` though the editor has changed, or `discard` them and run
            again. By default, a changed editor is refused.
        timeout: the seconds after which a sample is given up, loading the model included.
        workers: by default one for each GPU, or one. With 0, it runs in this process, with no timeout.
        engine: `local`, or `ray` for a Ray cluster.
        device: with `auto` or `cuda`, the GPUs are shared among the workers; with `cpu`, they are hidden.
        env: the environment variables, such as keys, to hand to a cluster's workers.
        weights: files or folders that the editor loads, so that a change in them is noticed.

    Returns:
        The `counts` by status, and each sample's status, reasons and seconds in `samples`.

    Examples:
        >>> def edit(sample, output):
        ...     output.write_bytes(sample.video.read_bytes())
        >>> reasonav.run("demo/release", "mine", edit, limit=2, workers=0).counts
        {'ok': 2}
    """
    if (editor is None) == (command is None):
        raise InputError("give either an editor or a command")
    if not timeout > 0:
        raise InputError(f"the timeout must be more than 0 seconds, not {timeout}")
    if earlier not in (None, "keep", "discard"):
        raise InputError(f"earlier outputs are to keep or to discard, not {earlier!r}")
    if device not in ("auto", "cuda", "cpu"):
        raise InputError(f"an editor's device is auto, cuda or cpu, not {device!r}; {VISIBLE} chooses GPUs")
    chosen = CommandEditor.parse(command or "") if editor is None else FunctionEditor(editor, Path.cwd())
    identity = _identity(chosen, path_list(weights))
    choice = Choice.of(sub_tracks, ids, limit)
    tasks, faults = read_tasks(source := on_disk(bench, choice.sub_tracks))
    tasks = choice.among(tasks, lambda task: (task.id, task.sub_track), bench)
    names = {LOGS, *(path.partition("/")[0] for path in Outputs.paths(""))}
    needs = Needs(device, heavy=True, variables=list(env))
    with (
        output_folder(predictions, FolderKind.PREDICTIONS, names, [source], adopt=_own_files) as out,
        Runner(workers, engine, timeout=timeout, needs=needs, retry=False) as runner,
    ):
        batch = Batch(chosen, identity, out, read_endings(out.path), code=chosen.code, choice=choice or None)
        if (change := _change(batch)) and not earlier:
            raise InputError(
                f"{predictions} has outputs of another editor, or of this one before a change ({change}); "
                "choose another output, or add --earlier keep or --earlier discard"
            )
        done = {} if earlier == "discard" else batch.finished(tasks)
        left = [task for task in tasks if task.id not in done]
        endings = batch.edit(left, runner, discard=bool(change) and earlier == "discard")
    return report_of(done | endings, faults, len(done))


def _identity(editor: FunctionEditor | CommandEditor, weights: Sequence[Path]) -> str:
    if absent := [path for path in weights if not path.exists()]:
        raise InputError(f"--weights {absent[0]}: no such file or folder")
    return (
        digest(editor.identity, sorted(map(str, map(content_digest, weights))))
        if weights
        else editor.identity
    )


def _own_files(predictions: Path) -> dict[str, dict[str, str]]:
    """What the records name. One of version 1 does not, and stands for all of a sample's files."""
    parts = {}
    for name, ending in read_endings(predictions).items():
        outputs = ending.outputs or dict.fromkeys(Outputs.paths(name) if ending.final else (), "")
        parts[record_path(name)] = {record_path(name): "", log_path(name): "", **outputs}
    return parts


def _change(batch: Batch) -> str | None:
    """How the editor differs from the one that made the earlier outputs, if it does."""
    made = [ending for ending in batch.earlier.values() if ending.final]
    if any(ending.editor != batch.identity for ending in made):
        return "its file, arguments or weights differ"
    for file, sha256 in sorted({pair for ending in made for pair in ending.read.items()}):
        if content_digest(Path(file)) not in (None, sha256):
            return f"{file} has changed"
    if any(ending.code not in ("", batch.code) for ending in made):
        return "a script or module that it runs has changed"
    return None
