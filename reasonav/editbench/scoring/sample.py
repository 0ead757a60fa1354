"""Scoring one sample: a pure function of its files and its prediction's."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError, MissingExtra, ReasonAVError
from reasonav.core.files import temporary_folder
from reasonav.core.runner import Failure
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench.samples import Sample
from reasonav.editbench.goals import goals_of
from reasonav.editbench.scoring.reasoning import Truth
from reasonav.editbench.scoring.task import applies, sample_task
from reasonav.editbench.scoring.trivial import PARTS, reasoning_score, trivial_scores
from reasonav.media.audio import read_sound
from reasonav.media.probe import has_stream
from reasonav.media.video import decoded
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.edit import MeasuredEdit, measure_edit, needed_roles, unmeasurable
from reasonav.scoring.files import EditFiles
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.registry import Measure


@dataclass(frozen=True)
class ScoreJob:
    sample: Sample
    given: Mapping[str, Path]
    """The prediction's files, by part."""
    models: ScoringModels
    writes_sound: bool
    """Whether the method gives a sound for any sample."""
    added: tuple[Measure, ...] = ()
    """The metrics that have functions of their own."""
    clip_fault: str | None = None
    """Why its clip is not to be opened."""

    @property
    def id(self) -> str:
        return self.sample.annotation.id


def roles_for(a: Annotation) -> set[str]:
    return needed_roles(
        goals_of(a),
        has_picture=True,
        has_stem=a.acoustic_reasoning_kind in ("target", "residual"),
        partial=a.edit_window.length < a.num_frames,
    )


def decode_clip(job: ScoreJob) -> None:
    """Only decode the prediction. If that alone kills or hangs a worker, the fault is the prediction's."""
    for path in (job.given[part] for part in ("video", "audio") if part in job.given):
        if has_stream(path, "video"):
            deque(decoded(path), maxlen=0)
        if has_stream(path, "audio"):
            read_sound(path)


def measure(job: ScoreJob) -> MeasuredEdit:
    """A prediction that cannot be read is a fault in the result. A damaged sample raises."""
    a, given, result = job.sample.annotation, job.given, MeasuredEdit()
    with temporary_folder() as scratch:
        try:
            truth = Truth(job.sample, given)
            task = sample_task(job.sample, scratch, "video" in given or job.models.check_content)
        except InputError as error:
            fault = str(error).replace(f"{scratch}/", "")
            raise ReasonAVError(f"the bench is damaged: {fault}", "damaged_bench") from error
        try:
            if job.clip_fault:
                result.faults.append(job.clip_fault)
            elif given.keys() & {"video", "audio"}:
                result = measure_edit(
                    task,
                    given.get("video"),
                    given.get("audio"),
                    job.writes_sound,
                    job.models,
                    illustrate=True,
                )
        except MissingExtra:
            raise
        except InputError as error:
            result.faults.append(str(error))
        if not result.metrics:
            result.unmeasurable = unmeasurable(task, job.models)
    for read, metric in (
        (truth.where, "visual_iou"),
        (truth.which, "acoustic_score"),
        (truth.when, "temporal_iou"),
    ):
        try:
            result.metrics |= read()
        except InputError as error:
            result.side_faults.append(str(error))
            result.metrics.pop(metric, None)
    result.metrics = {name: value for name, value in result.metrics.items() if applies(name, a)}
    result.trivial = trivial_scores(a, truth)
    if (reasoned := reasoning_score(a, result.metrics, result.trivial)) is None:
        result.unmeasurable.append("reasoning_score")
    elif result.metrics.keys() & set(PARTS):
        result.metrics["reasoning_score"] = reasoned
    return result


def measure_added(job: ScoreJob) -> dict[str, float | Failure | None]:
    """A built-in one gives its worst value to an output that lacks the stream it measures."""
    a, files, values = job.sample.annotation, job.sample.files, dict[str, float | Failure | None]()
    with temporary_folder() as scratch:
        source = files["video"].on_disk(scratch)
        edit = EditFiles(
            source=source,
            output=job.given.get("video", source),
            instruction=a.instruction,
            goals=goals_of(a),
            audio=job.given.get("audio"),
            mask=files["mask"].on_disk(scratch) if "mask" in files else None,
            window=a.edit_window.seconds,
            device=job.models.device,
        )
        is_mute = not (edit.audio or has_stream(edit.output, "audio"))
        for one in job.added:
            try:
                values[one.name] = one.worst if one.listens and is_mute else one.value(edit)
            except Unmeasurable:
                values[one.name] = None
            except ReasonAVError as error:
                if error.fatal:
                    raise
                values[one.name] = Failure(error.code, str(error))
    return values
