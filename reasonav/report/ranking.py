"""Methods in order, with the tests of each pair."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from reasonav.report.intervals import Estimate
from reasonav.report.leaderboard import Leaderboard, PairTest, Standing, Verdict
from reasonav.report.matching import comparable, merits, ranked_metrics
from reasonav.report.paired import LEVEL, Differences, holm
from reasonav.report.results import Metric, Results

_MOST_NOTES = 3


@dataclass(frozen=True)
class _Method:
    name: str
    results: Results
    merit: float

    def less(self, other: "_Method", metric: str, group: tuple[str, str] | None = None) -> Differences:
        """On all samples, or on those of one group of a breakdown."""
        theirs = {sample.id: sample.metrics.get(metric) for sample in other.results.samples}
        own = [s for s in self.results.samples if group is None or group in s.groups.items()]
        values = [sample.metrics.get(metric) for sample in own]
        return Differences(values, [theirs[sample.id] for sample in own], [sample.source for sample in own])

    def leads(self, other: "_Method", metric: str) -> dict[str, dict[str, Estimate]]:
        return {
            breakdown: {group: self.less(other, metric, (breakdown, group)).lead for group in groups}
            for breakdown, groups in self.results.summary.breakdowns.items()
        }


def rank(
    paths: Sequence[Path],
    read: Sequence[Results],
    metric: str | None,
    shared: bool,
    columns: Sequence[str] = (),
) -> tuple[Leaderboard, dict[str, Results]]:
    """The leaderboard, and in its order each method's results on the samples that count."""
    alike, notes = comparable(paths, read, shared)
    methods = dict(zip(_names(paths, alike), alike, strict=True))
    metrics = ranked_metrics(alike[0].summary.protocol, alike, metric, columns)
    notes += _notes_of(dict(zip(methods, read, strict=True)), metrics)
    ranked = zip(methods.items(), merits(read, metrics[0]), strict=True)
    board = _rank([_Method(name, results, merit) for (name, results), merit in ranked], metrics, notes)
    return board, {standing.method: methods[standing.method] for standing in board.standings}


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
    name = metrics[0].name
    absent = Estimate(None, None, None, 0)
    methods = sorted(methods, key=lambda method: (-method.merit, method.name))
    standings = []
    for method, below in zip(methods, [*methods[1:], None], strict=True):
        summary = method.results.summary
        standings.append(
            Standing(
                rank=1 + sum(other.merit > method.merit for other in methods),
                method=method.name,
                metrics={metric.name: summary.metrics.get(metric.name, absent) for metric in metrics},
                against_first=None if method is methods[0] else method.less(methods[0], name).lead,
                against_next=method.less(below, name).lead if below else None,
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
    tests = list(_tests(methods, name))
    return Leaderboard(
        protocol=first.summary.protocol.name,
        protocol_digest=first.summary.protocol_digest,
        data_digest=first.summary.data_digest,
        samples=len(first.samples),
        metrics=metrics,
        standings=tuple(standings),
        trivial={name: best for method in methods for name, best in method.results.summary.trivial.items()},
        notes=(*notes, *_too_few(tests)),
        tests=tuple(tests),
    )


def _tests(methods: Sequence[_Method], metric: str) -> Iterator[PairTest]:
    """The overall tests are one family, and those of each breakdown another."""
    breakdowns = methods[0].results.summary.breakdowns
    families: list[Sequence[tuple[str, str] | None]] = [
        [None],
        *([(name, group) for group in groups] for name, groups in breakdowns.items()),
    ]
    for family in families:
        pairs = [(a, b, group) for group in family for a, b in combinations(methods, 2)]
        found = [a.less(b, metric, group) for a, b, group in pairs]
        # A test that could not pass by itself is no comparison to correct for.
        count = sum(one.least_p <= LEVEL for one in found)
        values = [one.p(count) for one in found]
        corrected = iter(holm([p for p, one in zip(values, found, strict=True) if one.least_p <= LEVEL]))
        for (a, b, group), one, p in zip(pairs, found, values, strict=True):
            adjusted = next(corrected) if one.least_p <= LEVEL else 1.0
            unclear: Verdict = "too few sources" if one.least_p * max(count, 1) > LEVEL else "cannot tell"
            yield PairTest(
                first=a.name,
                second=b.name,
                breakdown=group[0] if group else None,
                group=group[1] if group else None,
                lead=one.mean,
                n=one.n,
                sources=one.sources,
                p=float(f"{p:.4g}"),
                corrected=adjusted,
                verdict="differ" if adjusted <= LEVEL else unclear,
            )


def _too_few(tests: Sequence[PairTest]) -> list[str]:
    overall = [test for test in tests if test.breakdown is None and test.n]
    if not overall or any(test.verdict != "too few sources" for test in overall):
        return []
    sources = max(test.sources for test in overall)
    return [f"With {sources} source{'s' * (sources > 1)}, there are too few to tell any two methods apart."]


def _notes_of(methods: Mapping[str, Results], metrics: Sequence[Metric]) -> list[str]:
    """What the results say of themselves. A note that several have is given once."""
    by_note: dict[str, list[str]] = {}
    shown = {metric.name for metric in metrics}
    for name, results in methods.items():
        summary = results.summary
        lacks = (
            f"{metric} is unavailable: {why}"
            for metric, why in summary.unavailable.items()
            if metric in shown
        )
        more = [f"and {len(summary.notes) - _MOST_NOTES} more notes"] if summary.notes[_MOST_NOTES:] else []
        for note in (*lacks, *summary.notes[:_MOST_NOTES], *more):
            by_note.setdefault(note, []).append(name)
    unchecked = {
        name for results in methods.values() for ids in results.summary.unchecked.values() for name in ids
    }
    notes = [
        f"{'All' if len(names) == len(methods) > 1 else ', '.join(names)}: {note}"
        for note, names in by_note.items()
    ]
    partly = (
        f"Something could not be checked in {len(unchecked)} of the samples; each method's report says what."
    )
    return [*notes, partly] if unchecked else notes
