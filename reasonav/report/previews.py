"""Copies of the clips that a browser cannot play, made only when they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reasonav.core.errors import Omission
from reasonav.core.files import StrPath, path_list
from reasonav.core.runner import Failure, Runner
from reasonav.report.clips import PREVIEWS, files_of, original_of
from reasonav.report.results import Results, read_results, results_folder


@dataclass(frozen=True)
class SavedPreviews:
    saved: int
    failed: tuple[Omission, ...]


def lacking_previews(results: Results, folder: Path) -> list[str]:
    named = set(files_of(sample.details for sample in results.samples))
    return sorted(path for path in named if path.startswith(PREVIEWS) and not (folder / path).is_file())


def make_preview(path: str, folder: Path, to: Path) -> Path:
    from reasonav.media.browser import write_preview

    write_preview(folder / original_of(path), to / path)
    return to / path


def save_previews(results: StrPath | Sequence[StrPath], *, workers: int | None = None) -> SavedPreviews:
    """Convert each clip that a browser cannot play, so that the written `report.html` plays it.

    Args:
        results: one or more folders of results.
        workers: processes; by default, one for each core. With 0, the work runs in this process.

    Returns:
        The number `saved`, and the clips that `failed`.

    Examples:
        >>> reasonav.save_previews("demo/results/oracle").failed
        ()
    """
    saved = 0
    failed = []
    for folder in path_list(results):
        if not (lacking := lacking_previews(read_results(folder), folder)):
            continue
        with results_folder(folder, ()) as out, Runner(workers) as runner:
            work = partial(make_preview, folder=out.path, to=out.stage())
            for path, made in runner.map(work, lacking, "Converting"):
                if isinstance(made, Failure):
                    failed.append(Omission(str(folder / original_of(path)), made.message))
                else:
                    out.put(path, {path: made})
                    saved += 1
    return SavedPreviews(saved, tuple(failed))
