"""`reasonav compare`: a leaderboard of methods that were scored on the same data in the same way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.core.output import FolderKind, if_marked, output_folder
from reasonav.core.schemas import to_json
from reasonav.report import tables
from reasonav.report.intervals import Estimate, paired
from reasonav.report.leaderboard import Leaderboard, Standing
from reasonav.report.matching import alike, ranked_metrics
from reasonav.report.pages import page
from reasonav.report.results import Metric, Results, read_results

_NAMES = tuple(f"leaderboard.{suffix}" for suffix in ("json", "md", "csv", "tex", "html"))


@dataclass(frozen=True)
class _Method:
    name: str
    results: Results

    def values(self, metric: str) -> list[float | None]:
        return [sample.metrics.get(metric) for sample in sorted(self.results.samples, key=lambda s: s.id)]

    def lead(self, other: "_Method", metric: str) -> Estimate:
        sources = [sample.source for sample in sorted(self.results.samples, key=lambda s: s.id)]
        return paired(self.values(metric), other.values(metric), sources)


def compare(
    results: Sequence[StrPath], folder: StrPath, *, metric: str | None = None, shared: bool = False
) -> Leaderboard:
    """Write `leaderboard.{json,md,csv,tex,html}` in `folder`, and return the leaderboard.

    Args:
        metric: what to rank by; by default, the first of the protocol's metrics that every result has.
        shared: rank results of different sets of samples, on those that all of them have.
    """
    paths, kind = [Path(path) for path in results], FolderKind.LEADERBOARD
    if not paths:
        raise InputError("there are no results to compare")
    read, notes = alike(paths, [read_results(path) for path in paths], shared)
    namesakes = Counter(found.summary.method for found in read)
    methods = [
        _Method(name if namesakes[name := found.summary.method] == 1 else path.as_posix(), found)
        for path, found in zip(paths, read, strict=True)
    ]
    board = _rank(methods, ranked_metrics(read[0].summary.protocol, read, metric), notes)
    with output_folder(folder, kind, _NAMES, paths, adopt=if_marked(kind, *_NAMES)) as out:
        texts = (
            tables.markdown(board),
            tables.csv(board),
            tables.latex(board),
            page("leaderboard.html", board=board),
        )
        out.write(kind.marker, dict(zip(_NAMES, (to_json(board, indent=2).decode(), *texts), strict=True)))
    return board


def _rank(methods: list[_Method], metrics: tuple[Metric, ...], notes: list[str]) -> Leaderboard:
    name, sign, absent = (
        metrics[0].name,
        -1 if metrics[0].lower_is_better else 1,
        Estimate(None, None, None, 0),
    )

    def merit(method: _Method) -> float:
        mean = method.results.summary.metrics.get(name, absent).mean
        return -float("inf") if mean is None else sign * mean

    methods = sorted(methods, key=lambda method: (-merit(method), method.name))
    standings = []
    for method, below in zip(methods, [*methods[1:], None], strict=True):
        summary = method.results.summary
        standings.append(
            Standing(
                rank=1 + sum(merit(other) > merit(method) for other in methods),
                method=method.name,
                metrics={metric.name: summary.metrics.get(metric.name, absent) for metric in metrics},
                against_first=None if method is methods[0] else method.lead(methods[0], name),
                against_next=method.lead(below, name) if below else None,
                problems={status: len(ids) for status, ids in summary.problems.items()},
                breakdowns={
                    breakdown: {group: found.get(name, absent) for group, found in groups.items()}
                    for breakdown, groups in summary.breakdowns.items()
                },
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
