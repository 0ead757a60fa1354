"""Gathering the matches by name and by content into a report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from reasonav.editbench.annotation import Annotation
from reasonav.editbench.leakage.index import Hit, Searched
from reasonav.editbench.leakage.names import Names
from reasonav.editbench.leakage.overlap import Overlap
from reasonav.editbench.leakage.report import LeakageReport, Match, Unchecked
from reasonav.editbench.leakage.training import TrainingRow
from reasonav.media.folders import printable

_MOST_COLUMNS = 100


def match_training_set(
    annotations: Sequence[Annotation],
    names: Names,
    entries: Iterable[TrainingRow],
    found: Mapping[str, Searched],
) -> tuple[LeakageReport, list[range | int]]:
    """The training set's matches in its order, and the extents of the rows that are not known to be clean.

    `found` has the search for each recording, by its name.
    """
    matches: list[Match] = []
    unchecked: list[Unchecked] = []
    extents = []
    columns = dict[str, None]()
    rows = compared = matched = 0
    for entry in entries:
        place = entry.row.place
        searched = {name: found[name] for name in entry.recordings if name in found}
        before, unchecked_before = len(matches), len(unchecked)
        named = {
            (s, by): Match(place, printable(n), s, by, why)
            for n in entry.names
            for s, by, why in names.find(n)
        }
        matches += sorted(named.values())
        for name, result in searched.items():
            matches += (
                Match.of(place, printable(name), annotations[hit.sample].id, hit) for hit in result.hits
            )
        faults = [result.fault for result in searched.values() if result.fault]
        if searched and not faults:
            compared += 1
        unchecked += (Unchecked(place, fault.code, printable(fault.message)) for fault in faults)
        if not entry.names or (entry.row.fault and not entry.row.bare):
            unchecked.append(Unchecked(place, "invalid_row", entry.row.fault or "it has no id and no path"))
        matched += len(matches) > before
        if len(matches) > before or (len(unchecked) > unchecked_before and not entry.is_title):
            extents.append(entry.row.extent)
        if len(matches) > before or not entry.is_title:
            rows += 1
        if len(columns) < _MOST_COLUMNS and not entry.is_title:
            columns |= dict.fromkeys(entry.row.cells)
    report = LeakageReport(
        samples=len(annotations),
        rows=rows,
        compared=compared,
        matched=matched,
        matches=tuple(matches),
        unchecked=tuple(unchecked),
        columns=tuple(map(printable, columns)),
    )
    return report, extents


def match_within_bench(
    annotations: Sequence[Annotation], videos: list[Path], found: dict[Path, Searched]
) -> LeakageReport:
    """Each pair once for each reason, under the sample whose id comes first."""
    matches = {(match.place, match.sample, match.by): match for match in _same_source(annotations)}
    unchecked = []
    for annotation, video in zip(annotations, videos, strict=True):
        result = found.get(video, Searched(()))
        ours = annotation.id
        if result.fault:
            unchecked.append(Unchecked(ours, result.fault.code, result.fault.message))
        for hit in result.hits:
            if (theirs := annotations[hit.sample].id) != ours:
                first, second = sorted((ours, theirs))
                match = Match.of(first, first, second, hit if ours == first else _reversed(hit))
                matches.setdefault((first, second, hit.medium), match)
    return LeakageReport(
        samples=len(annotations),
        rows=len(annotations),
        compared=len(found) - len(unchecked),
        matched=len({name for pair in matches for name in pair[:2]}),
        matches=tuple(match for _, match in sorted(matches.items())),
        unchecked=tuple(unchecked),
    )


def _reversed(hit: Hit) -> Hit:
    overlap = hit.overlap
    return replace(hit, overlap=Overlap(overlap.score, overlap.window.shifted(overlap.shift), -overlap.shift))


def _same_source(annotations: Sequence[Annotation]) -> Iterator[Match]:
    sources = defaultdict(list)
    for annotation in annotations:
        sources[annotation.source_id].append(annotation.id)
    for source, ids in sources.items():
        for first, second in combinations(ids, 2):
            yield Match(first, first, second, "id", f"both have the source id {source}")
