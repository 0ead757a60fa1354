"""`score --judge`: AVE-Compass's Editing Intent and Realism beside the metrics of locality."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from reasonav.compass.judge import Case
from reasonav.compass.judging import Judged, find_faults, judge_all, judge_details, remarks
from reasonav.compass.model_judge import ModelAnswers
from reasonav.compass.scores import METRICS
from reasonav.core.errors import MediaError
from reasonav.core.files import temporary_folder
from reasonav.core.hashing import digest
from reasonav.core.threads import CONCURRENCY
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench.samples import Sample
from reasonav.editbench.scoring.checklists import checklist_for
from reasonav.editbench.scoring.sample import ScoreJob
from reasonav.media.audio import read_sound
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import read_frames
from reasonav.models.chat import Chat
from reasonav.report.results import SIDE_FILE, UNSCORED, Protocol, SampleResult

_REPORTED = (
    "editing_intent",
    "editing_intent_video",
    "instruction_following",
    "fidelity_preserving",
    "realism",
    "realism_video",
    "realism_gated",
)

Edit = tuple[Annotation, Callable[[Path], tuple[Path, Path | None]], Path | None]
"""An annotation; a function from a scratch folder to the source and the reference image; the output."""


@dataclass(frozen=True)
class Judgement:
    """`samples` has each id's `metrics`, `notes` and `status`. `settings` belong in the protocol."""

    samples: Mapping[str, Judged]
    settings: Mapping[str, Any]
    notes: Sequence[str]
    """For the summary: what the judge could not do, and the bounds that this leaves."""
    details: Mapping[str, object]


def judge_edits(
    spec: str | Chat,
    cache: Path,
    max_calls: int | None,
    edits: Sequence[Edit],
    *,
    concurrency: int = CONCURRENCY,
) -> Judgement:
    """An output must carry its sound: one that is missing, broken or without a track scores 0."""
    judge = ModelAnswers(spec, cache, max_calls)
    with temporary_folder() as folder:
        cases = []
        for number, (annotation, fetch, edited) in enumerate(edits):
            (scratch := folder / str(number)).mkdir()
            source, reference = fetch(scratch)
            edited = edited or Path(folder, "absent", f"{annotation.id}.mp4")
            checklist = checklist_for(annotation)
            cases.append(Case(annotation.id, annotation.instruction, checklist, source, edited, reference))
        samples = judge_all(cases, find_faults(cases), judge, concurrency=concurrency)
    return Judgement(
        samples,
        judge.settings,
        remarks(list(samples.values()), judge),
        judge_details(samples.values(), judge),
    )


def with_judge(
    protocol: Protocol,
    results: Sequence[SampleResult],
    jobs: Sequence[ScoreJob],
    judge: str | Chat,
    max_calls: int | None,
    concurrency: int,
    scratch: Path,
) -> tuple[Protocol, list[SampleResult], Judgement]:
    """The protocol and the results with the judge's metrics added, and the judgement behind them."""
    samples = [job.case.sample for job in jobs if job.case.sample]
    edits = [
        (sample.annotation, partial(_source_files, sample), _edited_clip(job, scratch))
        for job, sample, result in zip(jobs, samples, results, strict=True)
        if result.status != UNSCORED
    ]
    judgement = judge_edits(judge, scratch.with_name("answers"), max_calls, edits, concurrency=concurrency)
    extended = []
    for result in results:
        judged = judgement.samples.get(result.id, Judged(UNSCORED, {}))
        has_clip = result.status == "ok" or result.status.startswith(SIDE_FILE)
        extended.append(
            replace(
                result,
                status=judged.status if has_clip and judged.status != "ok" else result.status,
                metrics={**result.metrics, **{name: judged.metrics.get(name) for name in _REPORTED}},
                notes=(*result.notes, *judged.notes) if has_clip else result.notes,
            )
        )
    metrics = (*protocol.metrics, *(metric for metric in METRICS if metric.name in _REPORTED))
    checklists = digest(sorted(digest(checklist_for(sample.annotation)) for sample in samples))
    settings = {**protocol.settings, **judgement.settings, "checklists": checklists}
    return replace(protocol, metrics=metrics, settings=settings), extended, judgement


def _source_files(sample: Sample, scratch: Path) -> tuple[Path, Path | None]:
    reference = sample.files.get("ref_image")
    return sample.files["video"].on_disk(scratch), reference.on_disk(scratch) if reference else None


def _edited_clip(job: ScoreJob, scratch: Path) -> Path | None:
    """The edit as one file. A sound that is given apart is put with its picture."""
    if "audio" not in job.given:
        return job.given.get("video")
    path = scratch / f"{job.id}.mp4"
    picture = job.given.get("video") or job.case.files["video"].on_disk(scratch)
    try:
        write_video(path, map(from_rgb, read_frames(picture)), read_sound(job.given["audio"]).samples)
    except MediaError:
        return None  # it is listed as undecodable already, and scores 0 here too
    return path
