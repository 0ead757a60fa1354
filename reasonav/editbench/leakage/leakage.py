"""`reasonav leakage`: what a training set shares with a bench, or a bench with itself."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, drop_partials, replacing, temporary_folder, write_file
from reasonav.core.names import resolve
from reasonav.core.output import refuse_overlap, refuse_overwrite
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json
from reasonav.core.table_edits import remove_rows
from reasonav.core.tables import SUFFIXES
from reasonav.core.text import TextFile, fold
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.leakage.index import Index, Searched, fingerprint, search
from reasonav.editbench.leakage.matching import match_training_set, match_within_bench
from reasonav.editbench.leakage.names import Names
from reasonav.editbench.leakage.report import LeakageReport
from reasonav.editbench.leakage.training import entries_of


def leakage(
    bench: StrPath,
    train: StrPath | None = None,
    clean: StrPath | None = None,
    *,
    columns: Collection[str] = (),
    root: StrPath | None = None,
    content: bool = True,
    workers: int | None = None,
    engine: str = "local",
    encoding: str | None = None,
) -> LeakageReport:
    """Find a bench's footage in a training set, or repeated within the bench.

    Args:
        bench: a bench's folder.
        train: a table, or a list of ids or paths. Without it, the samples are matched with each other.
        clean: where to write `train` without the rows that match or could not be compared. The report is
            written beside it.
        columns: search only these; by default, every cell.
        root: where relative paths start; by default, beside `train` or else in the working folder.
        content: compare pictures and sound, and not only names.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        The `matches`, the number of `rows` that `matched`, and the rows that are `unchecked`.

    Examples:
        >>> train = "demo/corpus/corpus.jsonl"
        >>> reasonav.leakage("demo/bench", train, "clean.jsonl", content=False).matched
        26
    """
    folder = Path(bench).absolute()
    annotations = layout.read_annotations(folder)
    table, out = (None if path is None else Path(path) for path in (train, clean))
    if out is not None:
        _check_output(table, out)
        refuse_overlap(out.parent, (), [folder / name for name in layout.FOLDERS])
    if root is not None and not Path(root).is_dir():
        raise InputError(f"{root}: no such folder")
    with Runner(workers, engine) as runner:
        # A cluster's workers share the working folder, but not this machine's temporary one.
        finder = partial(_search, folder, annotations, runner, Path.cwd() if engine == "ray" else None)
        if table is None:
            videos = [folder / layout.media_paths(annotation)["video"] for annotation in annotations]
            return match_within_bench(annotations, videos, finder(videos if content else []))
        text = TextFile(table, encoding)
        bases = [table.absolute().parent, Path.cwd()] if root is None else [Path(root).absolute()]
        entries = entries_of(text, columns) if content else ()
        files = {name: _locate(name, bases) for entry in entries for name in entry.recordings}
        found = finder(list(dict.fromkeys(files.values())))
    by_name = {name: found[path] for name, path in files.items()}
    names = Names(folder, annotations)
    report, not_clean = match_training_set(annotations, names, entries_of(text, columns), by_name)
    if not report.rows:
        raise InputError(f"{table}: has no rows, so there is nothing to check")
    if columns:
        report = replace(report, columns=tuple(map(fold, columns)))
    if out is not None:
        for path in (out, report_path(out)):
            drop_partials(path)
        with replacing(out) as partial_file:
            with partial_file.open("wb") as file:
                file.writelines(remove_rows(text, not_clean))
            write_file(report_path(out), to_json(report, indent=2))  # first, as it shows that CLEAN is ours
    return report


def report_path(clean: Path) -> Path:
    return clean.with_name(f"{clean.name}.leakage.json")


def _check_output(train: Path | None, clean: Path) -> None:
    if train is None:
        raise InputError("CLEAN is a training set without its matches, so it needs TRAIN")
    if clean.is_dir() or (clean.exists() and train.exists() and clean.samefile(train)):
        raise InputError(f"{clean}: is {'a folder' if clean.is_dir() else 'TRAIN itself'}; name a new file")
    suffixes = {path.suffix.lower() for path in (train, clean)}
    if len(suffixes) == 2 and not suffixes.isdisjoint(SUFFIXES) and clean.suffix:
        raise InputError(f"{clean}: it will have the format of {train.name}, so give it the same suffix")
    refuse_overwrite(report_path(clean), clean)


def _locate(name: str, bases: Sequence[Path]) -> Path:
    places = [resolve(name, base) for base in bases]
    return next(filter(os.path.isfile, places), places[0])


def _search(
    bench: Path, annotations: Sequence[Annotation], runner: Runner, scratch: Path | None, files: list[Path]
) -> dict[Path, Searched]:
    """What each file shares with the bench, which is not even decoded unless one of them exists."""
    found = {
        path: Searched((), Failure("missing_file", f"{path}: no such file"))
        for path in files
        if not os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)
    }
    if present := [path for path in files if path not in found]:
        with temporary_folder(scratch) as index:
            _index(bench, annotations, runner).save(index)
            for path, outcome in runner.map(partial(search, index=index), present, "Searching"):
                found[path] = Searched((), outcome) if isinstance(outcome, Failure) else outcome
    return found


def _index(bench: Path, annotations: Sequence[Annotation], runner: Runner) -> Index:
    media = [
        (bench / paths["video"], bench / paths["audio"]) for paths in map(layout.media_paths, annotations)
    ]
    prints = []
    for _, outcome in runner.map(fingerprint, media, "Fingerprinting"):
        # With a sample left out, a training set would be called clean that is not.
        if isinstance(outcome, Failure):
            raise InputError(f"{outcome.message}; mend the bench, or match names alone with --no-content")
        prints.append(outcome)
    return Index.of(prints)
