"""A sample's line of the results: what was measured, and 0 for what the method should have given."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from reasonav.core.runner import Failure
from reasonav.editbench.scoring.edit import MeasuredEdit
from reasonav.editbench.scoring.models import ScoringModels
from reasonav.editbench.scoring.protocol import CONTENT, WER, applies, protocol_for
from reasonav.editbench.scoring.sample import ScoreJob
from reasonav.report.results import SIDE_FILE, UNSCORED, SampleResult

# The parts of a prediction from which each metric of the reasoning is read.
_READ_FROM = {
    "visual_iou": ("reason_visual_mask", "reason_visual"),
    "acoustic_score": ("reason_audio",),
    "si_sdr_improvement": ("reason_audio",),
    "temporal_iou": ("annotation", "reason_audio"),
}
_CAUSES = {
    "missing": "There is no output, so it scores 0.",
    "undecodable": "The output cannot be read, so it scores 0.",
    UNSCORED: "It could not be scored, which is not the method's fault.",
}


def unavailable_metrics(parts: Collection[str]) -> dict[str, str]:
    """Why each metric is unavailable whose files the method gives for no sample at all."""
    return {
        metric: f"the predictions have no {' or '.join(needed)} files"
        for metric, needed in _READ_FROM.items()
        if not set(needed) & set(parts)
    }


def unavailable_content(models: ScoringModels) -> dict[str, str]:
    """Why the metrics of content could not be had, unless nobody asked for them."""
    reason = models.missing.get("picture")
    return {metric.name: reason for metric in CONTENT} if reason else {}


def unchecked_notes(measured: MeasuredEdit) -> list[str]:
    return [f"not checked: {what}" for what in measured.unchecked]


def _worst_values(job: ScoreJob, parts: Collection[str], checkable: bool) -> dict[str, float]:
    """The worst value of each metric that this sample should have."""
    optional = {
        WER.name,
        *unavailable_metrics(parts),
        *(() if checkable else ("content_match", "intent_score")),
    }
    worst = {metric.name: 0.0 for metric in protocol_for(job.models).metrics if metric.name not in optional}
    if "whisper" in job.models.names:
        worst[WER.name] = 1.0
    return {name: value for name, value in worst.items() if applies(name, job.sample.annotation)}


def sample_result(
    job: ScoreJob,
    outcome: MeasuredEdit | Failure,
    sample_digest: str,
    parts: Collection[str],
    folders: Iterable[Path],
) -> SampleResult:
    """Results are passed on, so their notes do not say where the `folders` lie."""
    annotation = job.sample.annotation
    measured = MeasuredEdit(faults=[outcome.message]) if isinstance(outcome, Failure) else outcome
    owed = _worst_values(job, parts, measured.checkable)
    if isinstance(outcome, Failure):
        faults, owed = {UNSCORED: measured.faults}, {}
    else:
        faults = {
            "undecodable": measured.faults,
            "missing": [] if job.given.keys() & {"video", "audio"} else ["there is no edited clip"],
            f"{SIDE_FILE}_unreadable": measured.side_faults,
            f"{SIDE_FILE}_missing": [
                f"there is no {needed[0]} for {metric}"
                for metric, needed in _READ_FROM.items()
                if metric in owed and not job.given.keys() & set(needed)
            ],
        }
    status = next((name for name, found in faults.items() if found), "ok")
    notes = [_strip_folders(folders, note) for found in faults.values() for note in found]
    values = {m.name: (owed | measured.metrics).get(m.name) for m in protocol_for(job.models).metrics}
    has_stems = annotation.acoustic_reasoning_kind in ("target", "residual")
    stems = {"stem_origin": annotation.stem_origin or "given"} if has_stems else {}
    return SampleResult(
        id=annotation.id,
        status=status,
        source=annotation.source_id,
        groups={"category": annotation.category, "sub_track": annotation.sub_track, **stems},
        metrics={name: None if value is None else round(float(value), 6) for name, value in values.items()},
        notes=(*notes, *unchecked_notes(measured)),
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
