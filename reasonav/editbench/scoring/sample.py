"""Scoring one sample: a pure function of its files and its prediction's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError, MissingExtra, ReasonAVError
from reasonav.core.files import temporary_folder
from reasonav.editbench.bench.samples import Sample
from reasonav.editbench.scoring.edit import MeasuredEdit, measure_edit
from reasonav.editbench.scoring.models import ScoringModels
from reasonav.editbench.scoring.protocol import applies
from reasonav.editbench.scoring.reasoning import Truth
from reasonav.editbench.scoring.task import sample_task
from reasonav.editbench.scoring.trivial import trivial_scores


@dataclass(frozen=True)
class ScoreJob:
    sample: Sample
    given: Mapping[str, Path]
    """The prediction's files, by part."""
    models: ScoringModels
    writes_sound: bool
    """Whether the method gives a sound for any sample."""


def measure(job: ScoreJob) -> MeasuredEdit:
    """A prediction that cannot be read is a fault in the result. A damaged sample raises."""
    a, given, result = job.sample.annotation, job.given, MeasuredEdit()
    with temporary_folder() as scratch:
        try:
            truth, task = Truth(job.sample, given), sample_task(job.sample, scratch, "video" in given)
        except InputError as error:
            fault = str(error).replace(f"{scratch}/", "")
            raise ReasonAVError(f"the bench is damaged: {fault}", "damaged_bench") from error
        try:
            if given.keys() & {"video", "audio"}:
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
    return result
