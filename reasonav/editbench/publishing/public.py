"""A bench's records as a release has them: no reviewer, no clip that was left out, and no one's disk."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.names import public_path
from reasonav.core.schemas import peek, read_record, to_json
from reasonav.core.text import read_text
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.indexes import exclusions, list_text
from reasonav.editbench.bench.origin import read_origin
from reasonav.editbench.building.report import BuildReport
from reasonav.editbench.reviewing.decisions import Decisions, read_own, withheld
from reasonav.editbench.reviewing.log import reviewed


def public_decisions(bench: Path, annotations: Sequence[Annotation]) -> Decisions:
    """Those that stand, without names or notes. A rejection is known only by a digest of its id."""
    decided = [replace(d, note=None, reviewer=None, time=None) for d in reviewed(bench, annotations).values()]
    rejected = {withheld(decision.id) for decision in decided if decision.action == "reject"}
    return Decisions(
        decisions=tuple(decision for decision in decided if decision.action != "reject"),
        withheld=tuple(sorted(rejected.union(read_own(bench / layout.DECISIONS).withheld))),
    )


def loose_files(
    bench: Path, annotations: Sequence[Annotation], decisions: Decisions
) -> Iterator[tuple[str, Path | bytes]]:
    yield layout.METADATA, bench / layout.METADATA
    yield layout.EXCLUDED_SOURCES, bench / layout.EXCLUDED_SOURCES
    own = exclusions(annotations)[layout.EXCLUDED_META]
    others = set(filter(None, read_text(bench / layout.EXCLUDED_META).split("\n"))) - own
    shown = exclusions([annotation.public for annotation in annotations])[layout.EXCLUDED_META]
    yield layout.EXCLUDED_META, list_text(shown.union(map(public_path, others))).encode()
    if (bench / layout.REPORT).is_file():
        report = read_record(bench / layout.REPORT, "build_report", BuildReport)
        yield layout.REPORT, to_json(_counts_of(report), indent=2)
    if decisions.decisions or decisions.withheld:
        yield layout.DECISIONS, to_json(decisions, indent=2)


def _counts_of(report: BuildReport) -> BuildReport:
    left_out = Counter(report.left_out or {}) + Counter(why.code for why in report.rejected)
    counts = dict(sorted(left_out.items()))
    return replace(report, format_version=3, rejected=(), unfit={}, notes=(), unapplied=(), left_out=counts)


def changed_records(bench: Path, annotations: Sequence[Annotation]) -> Iterator[tuple[str, bytes]]:
    """The annotations and origins that a release does not have as they are."""
    for annotation in annotations:
        if annotation.public != annotation:
            yield layout.annotation_path(annotation.id), to_json(annotation.public, indent=2)
        path = layout.origin_path(annotation.id)
        if (bench / path).is_file() and (origin := read_origin(bench / path)).public != origin:
            yield path, to_json(origin.public, indent=2)


def private_files(bench: Path) -> Collection[str]:
    """For a plain release, which has every other file as it is."""
    annotations = filter(None, (peek(path, Annotation) for path in layout.annotation_files(bench)))
    if shown := next((one for one in annotations if one.public != one), None):
        raise InputError(
            f"{bench / layout.annotation_path(shown.id)}: holds a private path, which a plain release would "
            "publish; shard this bench by itself, without --plain"
        )
    return layout.PRIVATE
