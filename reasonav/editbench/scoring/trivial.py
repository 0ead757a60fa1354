"""What each metric gives to an answer that needs no thought: the score to beat."""

import numpy as np

from reasonav.editbench.annotation import Annotation
from reasonav.editbench.scoring.reasoning import Truth
from reasonav.editbench.scoring.task import applies
from reasonav.metrics.reasoning import temporal_iou, visual_iou
from reasonav.metrics.words import word_error_rate
from reasonav.scoring.registry import in_groups


def trivial_scores(a: Annotation, truth: Truth) -> dict[str, dict[str, float]]:
    """By answer and metric. A copy's scores follow from the metrics' definitions."""
    always = temporal_iou((0, a.num_frames), a.edit_window.bounds)
    copy = {
        metric.name: float(metric.name in ("scene_kept", "preservation"))
        for metric in in_groups("content", "edit")
    }
    answers = {
        "a copy": copy | truth.source_metrics(truth.mix),
        "the whole clip": {"temporal_iou": always, "edit_when": always},
        "silence": truth.source_metrics(np.zeros_like(truth.mix)),
    }
    if a.speech:
        unchanged = word_error_rate(a.speech.wanted_transcript, a.speech.transcript)
        answers["a copy, heard without error"] = {"word_error_rate": unchanged}
    if (region := truth.region) is not None:
        answers["the whole frame"] = {"visual_iou": visual_iou(np.ones_like(region), region)}
        answers["no region"] = {"visual_iou": visual_iou(np.zeros_like(region), region)}
    return {
        answer: {name: round(float(value), 4) for name, value in scores.items() if applies(name, a)}
        for answer, scores in answers.items()
    }
