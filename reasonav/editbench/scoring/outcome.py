"""The results of each sample and of the whole set: what was measured, and 0 for what the method left out."""

import os
from collections.abc import Collection, Iterable, Mapping, MutableMapping, Sequence
from pathlib import Path

import numpy as np

from reasonav.core.runner import Failure
from reasonav.editbench.scoring.sample import Added, ScoreJob
from reasonav.models.frechet import frechet_distance
from reasonav.report.intervals import Estimate
from reasonav.report.results import SIDE_FILE, UNMEASURED, UNSCORED, SampleResult
from reasonav.scoring.edit import MeasuredEdit
from reasonav.scoring.protocol import measures_for
from reasonav.scoring.registry import Measure, in_groups

_STREAMS = {"video": "picture", "audio": "sound track"}
_CAUSES = {
    "missing": "There is no output, so it scores 0.",
    "undecodable": "The output cannot be read, so it scores 0.",
    UNSCORED: "It could not be scored, which is not the method's fault.",
}


def unavailable_metrics(parts: Collection[str]) -> dict[str, str]:
    """Why each metric is unavailable whose files the method gives for no sample at all."""
    return {
        measure.name: f"the predictions have no {' or '.join(measure.parts)} files"
        for measure in in_groups("reasoning")
        if not set(measure.parts) & set(parts)
    }


def _worst_values(job: ScoreJob, parts: Collection[str], unmeasurable: Collection[str]) -> dict[str, float]:
    """The worst value of each metric that applies to this sample."""
    optional = {
        *unavailable_metrics(parts),
        *(() if "whisper" in job.models.names else ("word_error_rate",)),
        *unmeasurable,
        *(measure.name for measure in job.added if measure.of_set),
    }
    owed = (measure for measure in measures_for(job.models, job.added) if measure.name not in optional)
    return {measure.name: measure.worst for measure in owed}


def sample_result(
    job: ScoreJob,
    outcome: MeasuredEdit | Failure,
    added: Mapping[str, Added],
    sample_digest: str,
    parts: Collection[str],
    folders: Iterable[Path],
) -> SampleResult:
    """Results are passed on, so their notes do not say where the `folders` lie."""
    measured = MeasuredEdit(faults=[outcome.message]) if isinstance(outcome, Failure) else outcome
    owed = _worst_values(job, parts, measured.unmeasurable)
    if isinstance(outcome, Failure):
        faults = {UNSCORED: measured.faults}
        owed = {}
    else:
        faults = {
            "undecodable": measured.faults,
            "missing": [] if job.given.keys() & {"video", "audio"} else ["there is no edited clip"],
            UNMEASURED: list(
                dict.fromkeys(one.message for one in added.values() if isinstance(one, Failure))
            ),
            f"no_{measured.lacks}": [f"it has no {_STREAMS[measured.lacks]}"] if measured.lacks else [],
            f"{SIDE_FILE}_unreadable": measured.side_faults,
            f"{SIDE_FILE}_missing": [
                f"there is no {measure.parts[0]} for {measure.name}"
                for measure in in_groups("reasoning")
                if measure.name in owed.keys() - {"reasoning_score"}
                and not job.given.keys() & set(measure.parts)
            ],
        }
    status = next((name for name, found in faults.items() if found), "ok")
    notes = [_strip_folders(folders, note) for found in faults.values() for note in found]
    own = {name: None if isinstance(value, Failure | tuple) else value for name, value in added.items()}
    values = {
        m.name: {**owed, **measured.metrics, **own}.get(m.name) for m in measures_for(job.models, job.added)
    }
    return SampleResult(
        id=job.id,
        status=status,
        source=job.case.source,
        groups=job.case.groups,
        metrics={name: None if value is None else round(float(value), 6) for name, value in values.items()},
        notes=(*notes, *measured.notes),
        details={
            "alignment": measured.alignment,
            "checks": measured.checks,
            "unchecked": measured.unchecked,
            "trivial": measured.trivial,
            "digest": sample_digest,
            "cause": _CAUSES.get(status) or measured.cause,
        },
    )


def _strip_folders(folders: Iterable[Path], note: str) -> str:
    for folder in folders:
        note = note.replace(f"{folder}{os.sep}", "")
    return note


def whole_sets(
    measures: Iterable[Measure], found: Sequence[Mapping[str, Added]], unavailable: MutableMapping[str, str]
) -> dict[str, Estimate]:
    """The metrics of the whole set.

    With an output missing, one is `unavailable`, as leaving out could improve it.
    """
    distances = {}
    for name in (measure.name for measure in measures if measure.of_set):
        pairs = [pair for values in found if isinstance(pair := values.get(name), tuple)]
        lacking = sum(values.get(name, False) is not None for values in found) - len(pairs)
        if lacking or len(pairs) < 2:
            unavailable[name] = (
                f"{lacking} outputs are missing or broken" if lacking else "it takes two outputs"
            )
        else:
            sources, outputs = map(np.vstack, zip(*pairs, strict=True))
            distances[name] = Estimate(round(frechet_distance(sources, outputs), 6), None, None, len(pairs))
    return distances
