"""What every scorer writes: `samples.jsonl` and `summary.json`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import reasonav
from reasonav.core.errors import InputError
from reasonav.core.fields import Always, Count, NonEmpty, Sha256, Text, versions
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind, if_marked
from reasonav.core.hashing import digest
from reasonav.core.output import OutputFolder, output_folder
from reasonav.core.schemas import parse, peek, read_record, to_json, to_json_lines
from reasonav.core.text import parse_json, read_text
from reasonav.report.clips import MEDIA, OWN_NAMES, PREVIEWS, ClipCopier, files_of
from reasonav.report.intervals import SEED, Estimate, estimate

SAMPLES, SUMMARY, PAGE = "samples.jsonl", "summary.json", "report.html"
# What results have in `media/`. The last two are the names that version 0.1 gave.
MEDIA_NAMES = (OWN_NAMES, "worst-*", "echoscout-*")
# In a summary's details, where a judge was asked and gave no answer at all.
NOTHING_JUDGED = "nothing_judged"
# In a summary's details, where this toolkit, a model or the machine failed. The command then exits 1.
FAILED_SAMPLES, FAILED_CALLS = "failed_samples", "failed_calls"
# The statuses of a sample that lacks all or some of its scores, through no fault of the method's.
UNSCORED, UNMEASURED = "unscored", "unmeasured"
# A status that starts so is the fault of no clip, but of a file beside it, such as a predicted mask.
SIDE_FILE = "side_file"


@dataclass(frozen=True)
class Metric:
    """`top` is the end of its scale, or None for a metric without one, such as decibels."""

    name: Text
    meaning: Text
    top: Always[float | None] = 1.0
    lower_is_better: Always[bool] = False


@dataclass(frozen=True)
class Protocol:
    """How scores are made. Results compare only if all of this is equal. The first metric ranks."""

    name: Text
    version: Count
    metrics: NonEmpty[tuple[Metric, ...]]
    settings: Always[Mapping[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SampleResult:
    """A line of `samples.jsonl`. Its version is that of `summary.json`."""

    id: Text
    status: Text
    """`ok`, or one word for what went wrong, which `notes` explains."""
    source: Text
    """Samples with one source are not independent, and are resampled together."""
    groups: Mapping[str, str]
    """Its place in each breakdown, such as `{"category": "where"}`."""
    metrics: Mapping[str, float | None]
    """None where a metric does not apply or could not be measured. A method's failure is 0."""
    notes: Always[tuple[str, ...]] = ()
    details: Always[Mapping[str, Any]] = field(default_factory=dict)
    """What the scorer adds."""


@dataclass(frozen=True)
class Trivial:
    """The best score of an answer that needs no thought, such as `a copy`."""

    answer: Text
    score: float


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`summary.json`: one method's means with 95% intervals, and what they were measured on."""

    format_version: Annotated[int, versions(2)] = 2
    method: Text
    protocol: Protocol
    protocol_digest: Sha256
    data_digest: Sha256
    samples_digest: Sha256
    """Of the scores in samples.jsonl."""
    seed: Count
    """Of the bootstrap."""
    statuses: dict[str, Count]
    metrics: dict[str, Estimate]
    breakdowns: dict[str, dict[str, dict[str, Estimate]]]
    """By breakdown, group and metric."""
    problems: dict[str, list[Text]]
    """The ids with each status but `ok`."""
    unavailable: dict[str, Text]
    """Why each metric that could not run did not."""
    notes: tuple[str, ...]
    versions: dict[str, Text]
    """Of packages and models."""
    details: dict[str, Any]
    """What the scorer adds."""
    trivial: dict[str, Trivial] = field(default_factory=dict)
    """By metric, the best score of an answer that needs no thought, where the benchmark gives one."""
    unchecked: dict[str, list[Text]] = field(default_factory=dict)
    """The ids of the samples, by what could not be checked in them."""


@dataclass(frozen=True)
class Results:
    summary: Summary
    samples: Sequence[SampleResult]


def summarise(
    samples: Sequence[SampleResult],
    *,
    method: str,
    protocol: Protocol,
    data_digest: str,
    unavailable: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    versions: Mapping[str, str] | None = None,
    details: Mapping[str, Any] | None = None,
    of_sets: Mapping[str, Estimate] | None = None,
) -> Results:
    """Means and intervals, overall and for each group, in the order in which the groups first come.

    `of_sets` are the values of metrics that only the whole set has.
    """

    def estimates(held: Sequence[SampleResult]) -> dict[str, Estimate]:
        sources = [sample.source for sample in held]
        return {m.name: estimate([s.metrics.get(m.name) for s in held], sources) for m in protocol.metrics}

    groups: dict[str, dict[str, list[SampleResult]]] = defaultdict(lambda: defaultdict(list))
    problems = defaultdict(list)
    unchecked = defaultdict(list)
    for sample in samples:
        for breakdown, group in sample.groups.items():
            groups[breakdown][group].append(sample)
        if sample.status != "ok":
            problems[sample.status].append(sample.id)
        for what in sample.details.get("unchecked", ()):
            unchecked[what].append(sample.id)
    summary = Summary(
        method=method,
        protocol=protocol,
        protocol_digest=digest(protocol.name, protocol.version, protocol.settings),
        data_digest=data_digest,
        samples_digest=_digest(samples),
        seed=SEED,
        statuses=dict(Counter(sample.status for sample in samples)),
        metrics=estimates(samples) | dict(of_sets or {}),
        breakdowns={
            name: {group: estimates(held) for group, held in by.items()} for name, by in groups.items()
        },
        problems=dict(problems),
        unavailable=dict(unavailable or {}),
        notes=tuple(notes),
        versions={"reasonav": reasonav.__version__, **(versions or {})},
        details=dict(details or {}),
        trivial=_best_trivial(samples, protocol.metrics),
        unchecked=dict(unchecked),
    )
    return Results(summary, samples)


def _best_trivial(samples: Sequence[SampleResult], metrics: Sequence[Metric]) -> dict[str, Trivial]:
    """From each sample's `details["trivial"]`, which has the scores by answer and metric."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        for answer, values in sample.details.get("trivial", {}).items():
            for name, value in values.items():
                if sample.metrics.get(name) is not None:
                    scores[name][answer].append(value)
    return {
        metric.name: (min if metric.lower_is_better else max)(
            (Trivial(answer, round(fmean(values), 4)) for answer, values in scores[metric.name].items()),
            key=lambda trivial: trivial.score,
        )
        for metric in metrics
        if scores[metric.name]
    }


def _digest(samples: Sequence[SampleResult]) -> str:
    """Ties a summary to its samples, as a run may be killed between writing the two."""
    return digest([(s.id, [None if v is None else float(v) for v in s.metrics.values()]) for s in samples])


@contextmanager
def results_folder(folder: Path, inputs: Iterable[StrPath | None], *more: str) -> Iterator[OutputFolder]:
    """`more` are files of the scorer's own, each a part by itself, as a later run may read it."""
    names = (SUMMARY, SAMPLES, PAGE, MEDIA, *more)
    with output_folder(folder, FolderKind.RESULTS, names, inputs, adopt=_own_files) as out:
        if not out.record.damaged:  # else only their content can tell, once it has been made again
            out.refuse_foreign(more)
        yield out


def _own_files(folder: Path) -> dict[str, Iterable[str]]:
    """A judge's answers and a policy's responses are ours if the summary shows that its run made them."""
    media = (f"{MEDIA}/{names}" for names in MEDIA_NAMES)
    parts = dict(if_marked(FolderKind.RESULTS, SUMMARY, SAMPLES, PAGE, *media)(folder))
    for paths in if_marked(FolderKind.RESULTS, f"{PREVIEWS}/{OWN_NAMES}")(folder).values():
        parts |= {path: [path] for path in paths}
    details = summary.details if (summary := peek(folder / SUMMARY, Summary)) else {}
    made = {"judge_answers.jsonl": "usage", "responses.jsonl": "muted"}
    return parts | {name: [name] for name, detail in made.items() if detail in details}


def write_results(out: OutputFolder, results: Results, page: str, clips: ClipCopier | None = None) -> None:
    """The page's `clips` are replaced together with it."""
    staged = clips.staged if clips else out.stage()
    write_file(staged / SAMPLES, to_json_lines(results.samples))
    write_file(staged / PAGE, page)
    write_file(staged / SUMMARY, to_json(results.summary, indent=2))
    out.put(SUMMARY, staged, digests=clips.digests if clips else None)
    shown = set(files_of(sample.details for sample in results.samples))
    out.remove([path for path in out.record.owners if path.startswith(f"{PREVIEWS}/") and path not in shown])


def method_names(read: Sequence[Results]) -> list[str]:
    """For ratings, which know a method by its name alone."""
    methods = [found.summary.method for found in read]
    if twice := [name for name in methods if methods.count(name) > 1]:
        raise InputError(f"two results are named {twice[0]!r}; score one again with another --method")
    return methods


def read_results(folder: Path) -> Results:
    if not (folder / SUMMARY).is_file():
        raise InputError(f"{folder}: not results, as it has no {SUMMARY}")
    summary = read_record(folder / SUMMARY, "results_summary", Summary)
    lines = {
        f"{folder / SAMPLES}, line {n}": line
        for n, line in enumerate(read_text(folder / SAMPLES).split("\n"), 1)
    }
    samples = [
        parse(parse_json(line, at), "results_sample", SampleResult, at) for at, line in lines.items() if line
    ]
    if _digest(samples) != summary.samples_digest:
        raise InputError(f"{folder}: {SAMPLES} is not the one that {SUMMARY} sums up; score again")
    return Results(summary, samples)
