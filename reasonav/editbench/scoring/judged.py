"""`score --judge`: AVE-Compass's Editing Intent and Realism beside the metrics of locality."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from reasonav.core.errors import MediaError
from reasonav.editbench.bench.samples import Sample
from reasonav.editbench.scoring import judging
from reasonav.editbench.scoring.sample import ScoreJob
from reasonav.media.audio import read_sound
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.video import read_frames
from reasonav.models.chat import Chat
from reasonav.report.results import SIDE_FILE, Protocol, SampleResult

_NAMES = (
    "editing_intent",
    "editing_intent_video",
    "instruction_following",
    "fidelity_preserving",
    "realism",
    "realism_video",
    "realism_gated",
)


def with_judge(
    protocol: Protocol,
    results: Sequence[SampleResult],
    jobs: Sequence[ScoreJob],
    judge: str | Chat,
    max_calls: int | None,
    concurrency: int,
    scratch: Path,
) -> tuple[Protocol, list[SampleResult], judging.Judgement]:
    """The protocol and the results with the judge's metrics added, and the judgement behind them."""
    edits = [(job.sample.annotation, partial(_shown, job.sample), _clip(job, scratch)) for job in jobs]
    judgement = judging.judge_edits(
        judge, scratch.with_name("answers"), max_calls, edits, concurrency=concurrency
    )
    extended = []
    for result in results:
        judged = judgement.samples[result.id]
        has_clip = result.status == "ok" or result.status.startswith(SIDE_FILE)
        extended.append(
            replace(
                result,
                status=judged.status if has_clip and judged.status != "ok" else result.status,
                metrics={**result.metrics, **{name: judged.metrics.get(name) for name in _NAMES}},
                notes=(*result.notes, *judged.notes) if has_clip else result.notes,
            )
        )
    metrics = (*protocol.metrics, *(metric for metric in judging.METRICS if metric.name in _NAMES))
    return (
        replace(protocol, metrics=metrics, settings={**protocol.settings, **judgement.settings}),
        extended,
        judgement,
    )


def _shown(sample: Sample, scratch: Path) -> tuple[Path, Path | None]:
    reference = sample.files.get("ref_image")
    return sample.files["video"].on_disk(scratch), reference.on_disk(scratch) if reference else None


def _clip(job: ScoreJob, scratch: Path) -> Path | None:
    """The edit as one file. A sound that is given apart is put with its picture."""
    if "audio" not in job.given:
        return job.given.get("video")
    path = scratch / f"{job.sample.annotation.id}.mp4"
    picture = job.given.get("video") or job.sample.files["video"].on_disk(scratch)
    try:
        write_video(path, map(from_rgb, read_frames(picture)), read_sound(job.given["audio"]).samples)
    except MediaError:
        return None  # it is listed as undecodable already, and scores 0 here too
    return path
