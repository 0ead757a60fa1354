"""`reasonav compare`: a leaderboard of methods that were scored on the same data in the same way."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind, if_marked
from reasonav.core.output import output_folder
from reasonav.core.schemas import to_json
from reasonav.core.text import split_names
from reasonav.report import latex, tables
from reasonav.report.clips import MEDIA, OWN_NAMES, PREVIEWS, files_of, link_or_copy
from reasonav.report.explorer import explorer_data
from reasonav.report.figures import FIGURE_FILES, FIGURES, draw_figures, strip_of
from reasonav.report.leaderboard import Leaderboard
from reasonav.report.pages import page
from reasonav.report.ranking import rank
from reasonav.report.results import Results, read_results

LEADERBOARD_PAGE = "leaderboard.html"
_NAMES = (*(f"leaderboard.{suffix}" for suffix in ("json", "md", "csv", "tex")), LEADERBOARD_PAGE)
_FOR_PAPERS = ("groups.tex", "pairs.csv", "page.tex")


def compare(
    results: Sequence[StrPath],
    folder: StrPath,
    *,
    metric: str | None = None,
    shared: bool = False,
    columns: str | Iterable[str] = (),
    frames: str | Iterable[str] = (),
    figures: bool = True,
) -> Leaderboard:
    """Rank methods, and write `leaderboard.{json,md,csv,tex,html}`, and tables and figures for a paper.

    Args:
        results: a folder of results for each method, on the same data and by the same protocol.
        folder: where to write.
        metric: what to rank by; by default, the first of the protocol's metrics that every result has.
        shared: rank results of different sets of samples, on those that all of them have.
        columns: the metrics to show, beside the one that ranks; by default, all.
        frames: the ids of the samples in the strip of frames; by default, the first three.
        figures: draw the figures.

    Returns:
        The leaderboard, whose `standings` are in order of rank.

    Examples:
        >>> board = reasonav.compare(["demo/results/copy", "demo/results/oracle"], "leaderboard")
        >>> board.standings[0].method
        'oracle'
    """
    paths = [Path(path) for path in results]
    kind = FolderKind.LEADERBOARD
    if not paths:
        raise InputError("there are no results to compare")
    read = [read_results(path) for path in paths]
    board, methods = rank(paths, read, metric, shared, split_names(columns))
    strip = strip_of(methods, paths, split_names(frames)) if figures else []
    with output_folder(folder, kind, (*_NAMES, *_FOR_PAPERS, *FIGURE_FILES), paths, adopt=_own_files) as out:
        staged = out.stage()
        shown = {sample.id for sample in methods[board.standings[0].method].samples}
        for path, found in zip(paths, read, strict=True):
            for file in files_of(sample.details for sample in found.samples if sample.id in shown):
                clip, copy = path / file, staged / file
                if clip.is_file() and not clip.is_symlink() and not copy.exists():
                    link_or_copy(clip, copy)
        texts = (
            tables.markdown(board),
            tables.csv(board),
            latex.table(board),
            leaderboard_page(board, methods),
        )
        for name, text in zip(_NAMES, (to_json(board, indent=2).decode(), *texts), strict=True):
            write_file(staged / name, text)
        drawn = draw_figures(board, methods, strip, staged / FIGURES) if figures else []
        write_file(staged / "pairs.csv", tables.pairs(board))
        write_file(staged / "page.tex", latex.page(board, drawn))
        if board.standings[0].breakdowns:
            write_file(staged / "groups.tex", latex.groups(board))
        out.put(kind.marker, staged)
    return board


def _own_files(folder: Path) -> Mapping[str, Iterable[str]]:
    """Before format 3, nothing was written for a paper, so a file of such a name is the user's."""
    marker = folder / FolderKind.LEADERBOARD.marker
    is_older = marker.is_file() and re.search(rb'"format_version": ?[12]\b', marker.read_bytes())
    for_papers = () if is_older else (*_FOR_PAPERS, *FIGURE_FILES)
    clips = (f"{kept}/{OWN_NAMES}" for kept in (MEDIA, PREVIEWS))
    return if_marked(FolderKind.LEADERBOARD, *_NAMES, *for_papers, *clips)(folder)


def leaderboard_page(board: Leaderboard, methods: Mapping[str, Results]) -> str:
    return page("leaderboard.html", board=board, data=explorer_data(methods, board.metrics))
