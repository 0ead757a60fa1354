"""Scoring one sample: a pure function of its files and its prediction's."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError, MissingExtra, ReasonAVError
from reasonav.core.files import temporary_folder
from reasonav.core.runner import Failure
from reasonav.editbench.scoring.cases import Case
from reasonav.editbench.scoring.reasoning import Truth
from reasonav.editbench.scoring.trivial import PARTS, reasoning_score, scores_of_a_copy, trivial_scores
from reasonav.media.audio import read_sound
from reasonav.media.probe import has_stream
from reasonav.media.timeline import Window
from reasonav.media.video import decoded
from reasonav.metrics.scales import Floats
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.edit import MeasuredEdit, measure_edit, unmeasurable
from reasonav.scoring.files import EditFiles
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.registry import MEASURES, Measure


@dataclass(frozen=True)
class ScoreJob:
    case: Case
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
        return self.case.id


def decode_clip(job: ScoreJob) -> None:
    """Only decode the prediction. If that alone kills or hangs a worker, the fault is the prediction's."""
    for path in (job.given[part] for part in ("video", "audio") if part in job.given):
        if has_stream(path, "video"):
            deque(decoded(path), maxlen=0)
        if has_stream(path, "audio"):
            read_sound(path)


def measure(job: ScoreJob) -> MeasuredEdit:
    """A prediction that cannot be read is a fault in the result. A damaged sample raises."""
    case = job.case
    given = job.given
    result = MeasuredEdit()
    with temporary_folder() as scratch:
        try:
            truth = Truth(case.sample, given) if case.sample else None
            task = case.task(scratch, "video" in given or job.models.check_content)
        except InputError as error:
            fault = str(error).replace(f"{scratch}/", "")
            what = "the bench is damaged" if case.sample else "its row cannot be used"
            raise ReasonAVError(f"{what}: {fault}", "damaged_bench") from error
        try:
            if job.clip_fault:
                result.faults.append(job.clip_fault)
            elif given.keys() & {"video", "audio"}:
                clips = given.get("video"), given.get("audio")
                result = measure_edit(task, *clips, job.writes_sound, job.models, illustrate=True)
        except MissingExtra:
            raise
        except InputError as error:
            result.faults.append(str(error))
        if not result.metrics:
            result.unmeasurable = unmeasurable(task, job.models)
    result.frames = task.frames
    result.window = task.window.bounds
    result.goals = task.goals
    result.unmeasurable += [name for name in MEASURES if not case.applies(name, task)]
    result.trivial = {"a copy": scores_of_a_copy()}
    if truth:
        _add_reasoning(truth, result)
    result.metrics = {
        name: value for name, value in result.metrics.items() if name not in result.unmeasurable
    }
    return result


def _add_reasoning(truth: Truth, result: MeasuredEdit) -> None:
    for read, metric in zip((truth.where, truth.which, truth.when), PARTS, strict=True):
        try:
            result.metrics |= read()
        except InputError as error:
            result.side_faults.append(str(error))
            result.metrics.pop(metric, None)
    result.trivial = trivial_scores(truth.a, truth)
    if (reasoned := reasoning_score(truth.a, result.metrics, result.trivial)) is None:
        result.unmeasurable.append("reasoning_score")
    elif result.metrics.keys() & set(PARTS):
        result.metrics["reasoning_score"] = reasoned


Added = float | tuple[Floats, Floats] | Failure | None
"""A metric of a whole set gives the features of the source and of the output."""


def measure_added(given: tuple[ScoreJob, MeasuredEdit]) -> dict[str, Added]:
    """The metrics that `--metrics` adds. A built-in one scores its worst if the output lacks the stream."""
    job, measured = given
    values = dict[str, Added]()
    with temporary_folder() as scratch:
        files = job.case.files
        source, mask, stem = (
            files[n].on_disk(scratch) if n in files else None for n in ("video", "mask", "reason_audio")
        )
        assert source
        edit = EditFiles(
            source=source,
            output=job.given.get("video", source if job.case.has_picture else job.given.get("audio", source)),
            instruction=job.case.instruction,
            goals=measured.goals,
            audio=job.given.get("audio"),
            mask=mask,
            window=Window(*measured.window).seconds,
            device=job.models.device,
            target_audio=stem,
        )
        is_mute = not (edit.audio or has_stream(edit.output, "audio")) and has_stream(source, "audio")
        for one in job.added:
            try:
                if one.of_set:
                    values[one.name] = one.features(edit)
                else:
                    values[one.name] = one.worst if one.listens and is_mute else one.value(edit)
            except Unmeasurable:
                values[one.name] = None
            except ReasonAVError as error:
                if error.fatal:
                    raise
                values[one.name] = Failure(error.code, str(error))
    return values
