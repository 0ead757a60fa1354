"""Reading a method's stated region, source and window, and holding them against a sample's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reasonav.core.errors import InputError
from reasonav.core.schemas import parse
from reasonav.core.text import read_json
from reasonav.editbench.annotation import GRAY
from reasonav.editbench.bench.samples import Sample
from reasonav.editbench.scoring.task import applies
from reasonav.media.audio import Samples, read_wav
from reasonav.media.images import marked_region, read_image
from reasonav.media.timeline import Window
from reasonav.media.video import Image
from reasonav.metrics.reasoning import (
    Region,
    acoustic_score,
    is_silent,
    si_sdr,
    sounding_window,
    temporal_iou,
    visual_iou,
)
from reasonav.scoring.output import predicted_sound


@dataclass(frozen=True)
class _PredictedAnnotation:
    edit_window: Window


class Truth:
    """A sample's reasoning. Each method gives the metrics that the prediction's `given` files allow."""

    def __init__(self, sample: Sample, given: Mapping[str, Path]) -> None:
        self.a = sample.annotation
        self.given = given
        files = sample.files
        self.mix, self.stem = (read_wav(files[name].read())[0] for name in ("audio", "reason_audio"))
        self.region = self.grayed = None
        if applies("visual_iou", self.a):
            self.region = read_image(files["reason_visual_mask"].read()) > 0
            self.grayed = read_image(files["reason_visual"].read()) if "reason_visual" in given else None

    def _sized(self, image: Image) -> Image:
        return cv2.resize(image, (self.a.width, self.a.height), interpolation=cv2.INTER_NEAREST_EXACT)

    def where(self) -> dict[str, float]:
        if self.region is None:
            return {}
        if "reason_visual_mask" in self.given:
            marked = marked_region(read_image(self.given["reason_visual_mask"]))
            predicted = self._sized(marked.view(np.uint8)) > 0
        elif self.grayed is not None:
            image = read_image(self.given["reason_visual"])
            image = self._sized(image[..., :3] if image.ndim == 3 else np.dstack([image] * 3))
            predicted = _grayed_region(image, self.grayed, self.region)
        else:
            return {}
        return {"visual_iou": visual_iou(predicted, self.region)}

    def which(self) -> dict[str, float]:
        if "reason_audio" not in self.given:
            return {}
        predicted = predicted_sound(self.given["reason_audio"]).starting(0).cut(Window(0, self.a.num_frames))
        silent = self.a.acoustic_reasoning_kind == "null_anchor" and is_silent(predicted)
        when = 1.0 if silent else temporal_iou(sounding_window(predicted), self.a.edit_window.bounds)
        return self.source_metrics(predicted) | {"temporal_iou": when}

    def source_metrics(self, predicted: Samples) -> dict[str, float]:
        mixture = np.zeros_like(self.mix)
        part = self.a.edit_window.samples
        mixture[part] = self.mix[part]
        return {
            "acoustic_score": acoustic_score(predicted, self.stem, mixture),
            "si_sdr_improvement": si_sdr(predicted, self.stem) - si_sdr(mixture, self.stem),
        }

    def when(self) -> dict[str, float]:
        """A window that is given outranks the one read from the predicted sound."""
        if (path := self.given.get("annotation")) is None:
            return {}
        document = read_json(path)
        if isinstance(document, dict) and "edit_window" not in document and "reason_audio" in self.given:
            return {}
        window = parse(document, "predicted_annotation", _PredictedAnnotation, path).edit_window
        if window.length < 0:
            raise InputError(f"{path}: edit_window ends before it starts")
        return {"temporal_iou": temporal_iou(window.bounds, self.a.edit_window.bounds)}


def _grayed_region(predicted: Image, truth: Image, region: Region) -> Region:
    """What a predicted picture has painted gray 127, but for the scene's own gray and stray pixels."""
    gray = cv2.inRange(predicted, (GRAY,) * 3, (GRAY,) * 3) > 0
    natural = cv2.inRange(truth, (GRAY - 3,) * 3, (GRAY + 3,) * 3) > 0
    solid = cv2.morphologyEx(
        (gray & (region | ~natural)).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
    )
    return (gray & region) | (solid > 0)
