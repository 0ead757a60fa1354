"""Importing a download of the published edition."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from reasonav.core.errors import Finding, InputError, ReasonAVError, Rejection, listing
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.names import collisions, id_fault
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import (
    add_report,
    open_bench,
    put_indexes,
    put_sample,
    refuse_emptying,
    remove_sample,
    sample_ids,
)
from reasonav.editbench.bench.indexes import exclusions, list_text
from reasonav.editbench.building.report import BuildReport
from reasonav.editbench.importing.fields import DEFAULTS, key, leaves, names_for
from reasonav.editbench.importing.published import PublishedSample, read_list, read_published
from reasonav.editbench.importing.sample import Converted, convert, published_fields
from reasonav.editbench.reviewing.round import ReviewRound
from reasonav.editbench.tracks import TRACKS
from reasonav.editbench.validation.bench import check_folder


@dataclass(frozen=True, kw_only=True)
class ImportReport:
    """`columns` has the published names of each field. The next three count samples, by field."""

    samples: int
    columns: dict[str, list[str]]
    derived: dict[str, int]
    empty: dict[str, int]
    unknown: dict[str, int]
    rejected: tuple[Rejection, ...]
    findings: tuple[Finding, ...]
    """What `validate` finds in the bench as a whole, such as a source that two new samples share."""
    notes: tuple[str, ...]

    def lines(self) -> Iterator[str]:
        if renamed := [f"{name} from {'/'.join(c)}" for name, c in self.columns.items() if c != [name]]:
            yield f"read {', '.join(renamed)}"
        for title, counts in (
            ("derived", self.derived),
            ("left empty", self.empty),
            ("kept in extra", self.unknown),
        ):
            if counts:
                yield f"{title}: {', '.join(f'{name} ({count:,})' for name, count in counts.items())}"
        yield from self.notes
        yield from (f"not valid: {finding}" for finding in self.findings)


def import_published(
    published: StrPath,
    bench: StrPath,
    *,
    mapping: Mapping[str, str] | None = None,
    workers: int | None = None,
    engine: str = "local",
    allow_emptying: bool = False,
    encoding: str | None = None,
) -> ImportReport:
    """Turn a download of the published edition into a bench.

    Args:
        published: the download's folder.
        bench: the folder to write.
        mapping: the published name of each field or folder that is not found by default.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        allow_emptying: go on even if more than half of the bench's samples would be removed.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        The number of `samples`, the `columns` that were read, and what was `derived` or `rejected`.

    Examples:
        >>> reasonav.import_published("published", "bench", mapping={"instruction": "text"})  # doctest: +SKIP
    """
    source = Path(published).absolute()
    names = names_for(mapping or {})
    notes: list[str] = []
    samples = read_published(source, names, notes, encoding)
    _check_mapping(mapping or {}, samples, source)
    rejected = _bad_ids(samples)
    done = list[Converted]()
    with open_bench(bench, FolderKind.IMPORTED, [source]) as out, Runner(workers, engine) as runner:
        earlier = sample_ids(out)
        gone = earlier - {sample.id for sample in samples}
        if not allow_emptying:
            refuse_emptying(out, gone, earlier, published)
        in_review = ReviewRound(out.path).rejections
        usable = [sample for sample in samples if sample.id not in rejected and sample.id not in in_review]
        for sample, outcome in runner.map(
            partial(convert, names=names, scratch=out.scratch), usable, "Importing"
        ):
            if isinstance(outcome, Failure):
                reason = outcome.message.replace(f"{out.scratch / sample.id}/", "")
                rejected[sample.id] = Rejection(sample.id, reason, code=outcome.code)
            else:
                if not done:
                    write_file(out.path / FolderKind.IMPORTED.marker, "", flushed=True)
                put_sample(out, sample.id, out.scratch / sample.id)
                done.append(outcome)
        if not done:
            reasons = listing((f"{r.id}: {r.reason}" for r in rejected.values()), 5)
            raise ReasonAVError(f"{source}: no sample could be imported:{listing(notes)}{reasons}")
        for name in sorted(gone):
            remove_sample(out, name)
        for name in earlier & rejected.keys():
            rejected[name] = replace(
                rejected[name], reason=f"{rejected[name].reason}; its sample stays as it was"
            )
        annotations = layout.read_annotations(out.path)
        lists = _published_lists(source, annotations, notes, encoding)
        put_indexes(out, annotations, lists)
        findings = [
            found for found in check_folder(out.path, None, False, runner) if found.file != layout.REPORT
        ]
        report = _report(done, sorted((rejected | in_review).values()), findings, notes)
        add_report(out, to_json(_as_built(report, annotations), indent=2))
    return replace(
        report,
        notes=(*report.notes, *(f"{name} was removed: the download lacks it" for name in sorted(gone))),
    )


def _check_mapping(mapping: Mapping[str, str], samples: Sequence[PublishedSample], source: Path) -> None:
    wanted = {key(given) for name, given in mapping.items() if key(name) in DEFAULTS["fields"]}
    seen: set[str] = set()
    for sample in samples:
        if wanted <= seen:
            return
        with suppress(InputError):  # the sample's own rejection will say so
            seen |= dict(leaves(published_fields(sample))).keys()
    if absent := wanted - seen:
        raise InputError(
            f"{source}: no sample has a field {min(absent)!r}; they have: {', '.join(sorted(seen))}"
        )


def _bad_ids(samples: Sequence[PublishedSample]) -> dict[str, Rejection]:
    faults = {s.id: f"its id is unsafe as a file name: {fault}" for s in samples if (fault := id_fault(s.id))}
    for first, *others in collisions(sample.id for sample in samples):
        faults |= dict.fromkeys(others, f"its id collides with {first!r}")
    return {name: Rejection(name, reason, code="id") for name, reason in faults.items()}


def _published_lists(
    source: Path, annotations: Sequence[Annotation], notes: list[str], encoding: str | None
) -> dict[str, str]:
    """The published exclusion lists are kept whole, as they may name sources that no annotation does."""
    lists = {}
    for name, own in exclusions(annotations).items():
        if (listed := read_list(source / name, encoding)) is None:
            notes.append(f"the download has no {name}, so this one lists only what the annotations name")
        else:
            lists[name] = list_text(listed | own)
    return lists


def _report(
    done: Sequence[Converted],
    rejected: Sequence[Rejection],
    findings: Sequence[Finding],
    notes: Sequence[str],
) -> ImportReport:
    columns = defaultdict(set)
    for converted in done:
        for name, column in converted.taken.items():
            columns[name].add(column)
    annotations = [converted.annotation for converted in done]
    empty = Counter(
        name for a in annotations for name in ("label", "license", "meta") if not getattr(a, name)
    )
    empty.update("speech" for a in annotations if a.operation == "replace_words" and not a.speech)
    return ImportReport(
        samples=len(done),
        columns={name: sorted(found) for name, found in sorted(columns.items())},
        derived=dict(sorted(Counter(item.name for a in annotations for item in a.evidence).items())),
        empty=dict(sorted(empty.items())),
        unknown=dict(sorted(Counter(name for converted in done for name in converted.unknown).items())),
        rejected=tuple(rejected),
        findings=tuple(sorted(findings)),
        notes=tuple(notes),
    )


def _as_built(report: ImportReport, annotations: Sequence[Annotation]) -> BuildReport:
    counts = Counter(annotation.sub_track for annotation in annotations)
    return BuildReport(
        samples=len(annotations),
        counts={name: counts[name] for name in TRACKS},
        shortfall={name: max(track.quota - counts[name], 0) for name, track in TRACKS.items()},
        rejected=report.rejected,
        unfit={},
        notes=tuple(report.lines()),
    )
