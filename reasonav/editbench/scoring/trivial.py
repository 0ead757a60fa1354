"""What each metric gives to an answer that needs no thought, and how far a method goes beyond that."""

from collections.abc import Mapping
from itertools import product
from statistics import fmean

import numpy as np

from reasonav.editbench.annotation import Annotation
from reasonav.editbench.scoring.reasoning import Truth
from reasonav.editbench.scoring.task import applies
from reasonav.media.audio import Samples, frame_power
from reasonav.media.timeline import SAMPLES_PER_FRAME
from reasonav.metrics.change import Frames
from reasonav.metrics.reasoning import Region, sounding_window, temporal_iou, visual_iou
from reasonav.metrics.scales import beyond
from reasonav.metrics.words import word_error_rate
from reasonav.scoring.registry import in_groups

PARTS = ("visual_iou", "acoustic_score", "temporal_iou")
# Above this, a trivial answer is as good as right.
_RIGHT = 0.95
# The start and end of each trivial window or box, as shares of the whole.
_Part = tuple[float, float]
_WHOLE, _HALVES, _MIDDLES = (0, 1), ((0, 1 / 2), (1 / 2, 1)), ((1 / 4, 3 / 4), (1 / 3, 2 / 3))
_REGIONS: dict[str, list[tuple[_Part, _Part]]] = {
    "the whole frame": [(_WHOLE, _WHOLE)],
    "no region": [((0, 0), (0, 0))],
    "half of the frame": [*product([_WHOLE], _HALVES), *product(_HALVES, [_WHOLE])],
    "the middle of the frame": list(product([_WHOLE, *_MIDDLES], _MIDDLES)),
}


def scores_of_a_copy() -> dict[str, float]:
    """What an unchanged copy scores, which follows from the metrics' definitions."""
    kept = ("scene_kept", "preservation", "lip_sync", "steadiness")
    return {metric.name: float(metric.name in kept) for metric in in_groups("content", "edit")}


def trivial_scores(a: Annotation, truth: Truth) -> dict[str, dict[str, float]]:
    """By answer and metric."""

    def when(*windows: Frames) -> dict[str, float]:
        """The best of these windows, each with the mixture in it as the source."""
        frames = np.arange(len(truth.mix)) // SAMPLES_PER_FRAME
        cut = (truth.mix * (start <= frames) * (frames < end) for start, end in windows)
        return {
            "temporal_iou": max(temporal_iou(window, a.edit_window.bounds) for window in windows),
            "acoustic_score": max(truth.source_metrics(sound)["acoustic_score"] for sound in cut),
        }

    always = when((0, a.num_frames))
    answers = {
        "a copy": scores_of_a_copy() | truth.source_metrics(truth.mix) | {"reasoning_score": 0},
        "the whole clip": always | {"edit_when": always["temporal_iou"]},
        "a half or the middle of the clip": when(
            *(_part(a.num_frames, *part) for part in _HALVES + _MIDDLES)
        ),
        "whenever there is sound": when(sounding_window(truth.mix), _loud_stretch(truth.mix)),
        "silence": truth.source_metrics(np.zeros_like(truth.mix))
        | {"temporal_iou": float(a.acoustic_reasoning_kind == "null_anchor")},
    }
    if a.speech:
        unchanged = word_error_rate(a.speech.wanted_transcript, a.speech.transcript)
        answers["a copy, heard without error"] = {"word_error_rate": unchanged}
    if (region := truth.region) is not None:
        for answer, boxes in _REGIONS.items():
            answers[answer] = {"visual_iou": max(visual_iou(_box(region, *box), region) for box in boxes)}
    return {
        answer: {name: round(float(value), 4) for name, value in scores.items() if applies(name, a)}
        for answer, scores in answers.items()
    }


def _part(length: int, start: float, end: float) -> Frames:
    return round(length * start), round(length * end)


def _box(like: Region, rows: _Part, columns: _Part) -> Region:
    box = np.zeros_like(like)
    box[slice(*_part(len(like), *rows)), slice(*_part(like.shape[1], *columns))] = True
    return box


def _loud_stretch(sound: Samples) -> Frames:
    """From the first frame within 20 dB of the loudest to the last."""
    power = frame_power(sound)
    loud = np.flatnonzero(power >= power.max() / 100)
    return int(loud[0]), int(loud[-1]) + 1


def reasoning_score(
    a: Annotation, found: Mapping[str, float], trivial: Mapping[str, Mapping[str, float]]
) -> float | None:
    """The mean of how far each part goes from its best trivial answer to the truth. A missing one is 0.

    A part that a trivial answer gets right earns nothing, and costs its share if it is wrong. Where all are
    so, there is no score.
    """
    best = {
        part: max(scores)
        for part in PARTS
        if (scores := [answer[part] for answer in trivial.values() if part in answer])
    }
    if a.acoustic_reasoning_kind == "mixture":  # there is no source to tell from another
        del best["acoustic_score"]
    gains = [beyond(found.get(part, 0), value + 1e-4) for part, value in best.items() if value < _RIGHT]
    held = [min(found.get(part, 0) / value, 1) if value >= _RIGHT else 1 for part, value in best.items()]
    return fmean(gains) * fmean(held) if gains else None
