"""A sample as the scorer's task."""

from collections.abc import Iterator
from pathlib import Path

from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench.samples import Sample
from reasonav.editbench.goals import goals_of
from reasonav.media.audio import read_wav
from reasonav.media.images import read_image
from reasonav.media.probe import probe
from reasonav.media.video import Image, decoded, luma, to_mask
from reasonav.scoring.task import ScoringTask, read_footage


def read_masks(path: Path) -> Iterator[Image]:
    return (to_mask(luma(frame)) for frame in decoded(path))


def sample_task(sample: Sample, scratch: Path, with_picture: bool) -> ScoringTask:
    a = sample.annotation
    files = sample.files
    footage = None
    if with_picture:
        masks = read_masks(files["mask"].on_disk(scratch)) if "mask" in files else None
        footage = read_footage(probe(files["video"].on_disk(scratch)), masks)
    kinds = {"video": a.visual_reasoning_kind, "audio": a.acoustic_reasoning_kind}
    return ScoringTask(
        goals=goals_of(a),
        modalities=a.modalities,
        frames=a.num_frames,
        window=a.edit_window,
        footage=footage,
        sound=read_wav(files["audio"].read())[0],
        stem=None if kinds["audio"] == "mixture" else read_wav(files["reason_audio"].read())[0],
        reference=read_image(files["ref_image"].read()) if "ref_image" in files else None,
        transcript=a.speech.wanted_transcript if a.speech else None,
        keep=[name for name, kind in kinds.items() if kind == "null_anchor"],
    )


def applies(metric: str, annotation: Annotation) -> bool:
    """Whether the sample has a truth to hold this metric against."""
    visual = annotation.visual_reasoning_kind
    acoustic = annotation.acoustic_reasoning_kind
    stems = acoustic in ("target", "residual")
    return {
        "visual_iou": visual != "unavailable",
        "si_sdr_improvement": stems,
        "edit_where": visual == "null_anchor" or (visual == "region" and "video" in annotation.modalities),
        "edit_which": acoustic == "null_anchor" or (stems and "audio" in annotation.modalities),
        "word_error_rate": annotation.speech is not None,
    }.get(metric, True)
