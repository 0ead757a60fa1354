"""`reasonav run`: a bench and an editor in, predictions out."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.devices import VISIBLE
from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.core.output import FolderKind, is_ours, output_folder
from reasonav.core.runner import TIMEOUT_SECONDS, Runner
from reasonav.editbench.bench.choosing import Choice, on_disk
from reasonav.editbench.running.batch import ERROR, LOGS, Ending, edit_all, log_paths, made_by_others
from reasonav.editbench.running.editors import CommandEditor, EditFunction, FunctionEditor
from reasonav.editbench.running.outputs import Outputs
from reasonav.editbench.running.tasks import read_tasks


@dataclass(frozen=True)
class RunReport:
    """`counts` are of samples by status, and `resumed` is how many an earlier run had finished."""

    counts: dict[str, int]
    samples: dict[str, Ending]
    resumed: int


def report_of(endings: dict[str, Ending], faults: dict[str, str], resumed: int) -> RunReport:
    """`faults` say why other samples could not be given to the editor."""
    samples = endings | {name: Ending(ERROR, (fault,)) for name, fault in faults.items()}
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
) -> RunReport:
    """Call an editor for each sample, and write its predictions. A second call does only what is left.

    Args:
        bench: a bench, a release, or `OWNER/NAME[@REV]` on the Hub.
        predictions: the folder to write or finish.
        editor: a function `edit(sample, output)` that writes the MP4 `output`, or its name as
            `MODULE:FUNCTION`. `sample` has `id`, `instruction` and the paths `video`, `audio` and
            `ref_image`. It may return a dict with any of `region`, `sound` and `window`.
        command: or a command line with `{output}`, and any of the sample's fields in braces.
        sub_tracks: only these, in full or as `W1`.
        ids: only these samples.
        limit: only this many samples, from each sub-track in turn.
        earlier: `keep` or `discard` another editor's outputs in `predictions`. By default they are refused.
        timeout: the seconds after which a sample is given up, loading the model included.
        workers: by default one for each GPU, or one. With 0, it runs in this process, with no timeout.
        engine: `local`, or `ray` for a Ray cluster.
        device: with `auto` or `cuda`, the GPUs are shared among the workers; with `cpu`, they are hidden.
        env: the environment variables, such as keys, to hand to a cluster's workers.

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
    choice = Choice.of(sub_tracks, ids, limit)
    tasks, faults = read_tasks(source := on_disk(bench, choice.sub_tracks))
    tasks = choice.among(tasks, lambda task: (task.id, task.sub_track), bench)
    names = {LOGS, *(path.partition("/")[0] for path in Outputs.paths(""))}

    def adopt(folder: Path) -> dict[str, list[str]]:
        logs = {task.id: log_paths(task.id) for task in tasks}
        logged = (name for name in logs if is_ours(folder / logs[name][1]))
        return {logs[name][1]: [*chosen.paths(name), *logs[name]] for name in logged}

    with (
        output_folder(predictions, FolderKind.PREDICTIONS, names, [source], adopt=adopt) as out,
        Runner(workers, engine, timeout=timeout, device=device, heavy=True, variables=env) as runner,
    ):
        others = made_by_others(out, chosen.identity)
        if others and not earlier:
            raise InputError(
                f"{predictions} has outputs of another editor, or of this one before a change; "
                "choose another output, or add --earlier keep or --earlier discard"
            )
        if earlier == "discard":
            out.remove([path for part in others for path in (part, *out.files(part) - {part})])
        endings, resumed = edit_all(tasks, chosen, out, runner, redo_others=False)
    return report_of(endings, faults, resumed)
