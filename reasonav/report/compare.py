"""`reasonav compare`: a leaderboard of methods that were scored on the same data in the same way."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, write_file
from reasonav.core.output import FolderKind, if_marked, output_folder
from reasonav.core.schemas import to_json
from reasonav.report import tables
from reasonav.report.clips import MEDIA, OWN_NAMES, PREVIEWS, files_of, link_or_copy
from reasonav.report.explorer import explorer_data
from reasonav.report.intervals import Estimate, paired
from reasonav.report.leaderboard import Leaderboard, Standing
from reasonav.report.matching import comparable, merits, ranked_metrics
from reasonav.report.pages import page
from reasonav.report.results import Metric, Results, read_results

LEADERBOARD_PAGE = "leaderboard.html"
_NAMES = (*(f"leaderboard.{suffix}" for suffix in ("json", "md", "csv", "tex")), LEADERBOARD_PAGE)


@dataclass(frozen=True)
class _Method:
    name: str
    results: Results
    merit: float

    def lead(self, other: "_Method", metric: str, group: tuple[str, str] | None = None) -> Estimate:
        """On all samples, or on those of one group of a breakdown."""
        theirs = {sample.id: sample.metrics.get(metric) for sample in other.results.samples}
        own = [s for s in self.results.samples if group is None or group in s.groups.items()]
        values = [sample.metrics.get(metric) for sample in own]
        return paired(values, [theirs[sample.id] for sample in own], [sample.source for sample in own])

    def leads(self, other: "_Method", metric: str) -> dict[str, dict[str, Estimate]]:
        return {
            breakdown: {group: self.lead(other, metric, (breakdown, group)) for group in groups}
            for breakdown, groups in self.results.summary.breakdowns.items()
        }


def compare(
    results: Sequence[StrPath], folder: StrPath, *, metric: str | None = None, shared: bool = False
) -> Leaderboard:
    """Rank methods, and write `leaderboard.{json,md,csv,tex,html}`.

    Args:
        results: a folder of results for each method, on the same data and by the same protocol.
        folder: where to write.
        metric: what to rank by; by default, the first of the protocol's metrics that every result has.
        shared: rank results of different sets of samples, on those that all of them have.

    Returns:
        The leaderboard, whose `standings` are in order of rank.

    Examples:
        >>> board = reasonav.compare(["demo/results/copy", "demo/results/oracle"], "leaderboard")
        >>> board.standings[0].method
        'oracle'
    """
    paths, kind = [Path(path) for path in results], FolderKind.LEADERBOARD
    if not paths:
        raise InputError("there are no results to compare")
    read = [read_results(path) for path in paths]
    board, methods = rank(paths, read, metric, shared)
    clips = (f"{kept}/{OWN_NAMES}" for kept in (MEDIA, PREVIEWS))
    with output_folder(folder, kind, _NAMES, paths, adopt=if_marked(kind, *_NAMES, *clips)) as out:
        staged, shown = out.stage(), {sample.id for sample in methods[board.standings[0].method].samples}
        for path, found in zip(paths, read, strict=True):
            for file in files_of(sample.details for sample in found.samples if sample.id in shown):
                clip, copy = path / file, staged / file
                if clip.is_file() and not clip.is_symlink() and not copy.exists():
                    link_or_copy(clip, copy)
        texts = (
            tables.markdown(board),
            tables.csv(board),
            tables.latex(board),
            leaderboard_page(board, methods),
        )
        for name, text in zip(_NAMES, (to_json(board, indent=2).decode(), *texts), strict=True):
            write_file(staged / name, text)
        out.put(kind.marker, staged)
    return board


def rank(
    paths: Sequence[Path], read: Sequence[Results], metric: str | None, shared: bool
) -> tuple[Leaderboard, dict[str, Results]]:
    """The leaderboard, and in its order each method's results on the samples that count."""
    alike, notes = comparable(paths, read, shared)
    methods = dict(zip(_names(paths, alike), alike, strict=True))
    metrics = ranked_metrics(alike[0].summary.protocol, alike, metric)
    ranked = zip(methods.items(), merits(read, metrics[0]), strict=True)
    board = _rank([_Method(name, results, merit) for (name, results), merit in ranked], metrics, notes)
    return board, {standing.method: methods[standing.method] for standing in board.standings}


def leaderboard_page(board: Leaderboard, methods: Mapping[str, Results]) -> str:
    return page("leaderboard.html", board=board, data=explorer_data(methods, board.metrics))


def _names(paths: Sequence[Path], read: Sequence[Results]) -> list[str]:
    """Namesakes are told apart by a folder in which their paths differ, and never by a whole path."""
    names = [found.summary.method for found in read]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        places = [index for index, found in enumerate(read) if found.summary.method == name]
        levels = zip(*(paths[index].resolve().parts[:-3:-1] for index in places), strict=False)
        marks = next((level for level in levels if len(set(level)) == len(places)), range(1, len(places) + 1))
        for index, mark in zip(places, marks, strict=True):
            names[index] = f"{name} ({mark})"
    return names


def _rank(methods: list[_Method], metrics: tuple[Metric, ...], notes: list[str]) -> Leaderboard:
    name, absent = metrics[0].name, Estimate(None, None, None, 0)
    methods = sorted(methods, key=lambda method: (-method.merit, method.name))
    standings = []
    for method, below in zip(methods, [*methods[1:], None], strict=True):
        summary = method.results.summary
        standings.append(
            Standing(
                rank=1 + sum(other.merit > method.merit for other in methods),
                method=method.name,
                metrics={metric.name: summary.metrics.get(metric.name, absent) for metric in metrics},
                against_first=None if method is methods[0] else method.lead(methods[0], name),
                against_next=method.lead(below, name) if below else None,
                problems={status: len(ids) for status, ids in summary.problems.items()},
                breakdowns={
                    breakdown: {group: found.get(name, absent) for group, found in groups.items()}
                    for breakdown, groups in summary.breakdowns.items()
                },
                breakdowns_against_first={} if method is methods[0] else method.leads(methods[0], name),
                breakdowns_against_next=method.leads(below, name) if below else {},
            )
        )
    first = methods[0].results
    return Leaderboard(
        protocol=first.summary.protocol.name,
        protocol_digest=first.summary.protocol_digest,
        data_digest=first.summary.data_digest,
        samples=len(first.samples),
        metrics=metrics,
        standings=tuple(standings),
        trivial={name: best for method in methods for name, best in method.results.summary.trivial.items()},
        notes=tuple(notes),
    )
