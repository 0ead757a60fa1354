"""Boxes around objects: whatever a few words name, by the OWL family, and common classes, by DETR's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reasonav.media.video import Image
from reasonav.models.loading import Pretrained, loader

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

FACE, FACE_SCORE = "human face", 0.05
_SAME_OBJECT = 0.7
# DETR was trained from this size upwards, and takes three times as long at its usual 800.
_COMMON_SIZE = {"shortest_edge": 480, "longest_edge": 854}

_NEEDS = "finding objects", "torchvision", "PIL"
_OPEN = "AutoModelForZeroShotObjectDetection", "AutoProcessor"
_load_exact, _load_fast = loader(*_OPEN, *_NEEDS), loader(*_OPEN, *_NEEDS, halved="*.vision_model.encoder.*")
_load_common = loader("AutoModelForObjectDetection", "AutoImageProcessor", *_NEEDS, "timm", halved="model.*")


@dataclass(frozen=True)
class Detection:
    label: str
    score: float
    box: Box


@dataclass(frozen=True)
class Detector(Pretrained):
    name: str = "google/owlvit-base-patch32"
    fast: bool = True
    """Whether it may multiply in bfloat16, which moves a box by a fraction of a pixel."""

    def detect(self, image: Image, labels: Sequence[str], threshold: float = 0.1) -> list[Detection]:
        """One detection for each instance of each label in an RGB image, the surest first."""
        return distinct(self.boxes(image, labels, threshold))

    def faces(self, image: Image) -> NDArray[np.float64]:
        """A row for each face's `Box`."""
        return np.array([found.box for found in self.detect(image, [FACE], FACE_SCORE)]).reshape(-1, 4)

    def boxes(self, image: Image, labels: Sequence[str], threshold: float) -> list[Detection]:
        """Every box that scores above `threshold`, several to an instance.

        Scores are not probabilities: OWL-ViT gives a plain instance 0.1 to 0.5.
        """
        boxes, scores = self.scores(image, labels)
        kept = np.flatnonzero(scores.max(axis=1) > threshold)
        return [Detection(labels[scores[n].argmax()], float(scores[n].max()), boxes[n]) for n in kept]

    def scores(self, image: Image, labels: Sequence[str]) -> tuple[list[Box], NDArray[np.float32]]:
        """Every box that it considers, and their scores, indexed `[box, label]`."""
        model, _ = _load(self)
        features, corners = _looked_at(self, image.tobytes(), image.shape)
        logits, _ = model.class_predictor(features, _queries(self, tuple(labels)))
        return _boxes(corners, image), logits[0].sigmoid().cpu().numpy()


def _load(detector: Detector) -> tuple[Any, Any]:
    return (_load_fast if detector.fast else _load_exact)(detector.name, detector.device)


@lru_cache(16)
def _looked_at(detector: Detector, pixels: bytes, shape: tuple[int, ...]) -> tuple[Any, Any]:
    """A picture's features and boxes, which do not depend on what is asked of it."""
    model, processor = _load(detector)
    from transformers.image_transforms import center_to_corners_format

    image = np.frombuffer(pixels, np.uint8).reshape(shape).copy()
    inputs = processor.image_processor(image, input_data_format="channels_last", return_tensors="pt").to(
        model.device
    )
    grid, _ = model.image_embedder(inputs.pixel_values)
    boxes = model.box_predictor(features := grid.flatten(1, 2), grid)[0]
    # OWLv2 pads a picture to a square, and OWL-ViT stretches it.
    size = (max(shape[:2]),) * 2 if getattr(processor.image_processor, "do_pad", False) else shape[1::-1]
    return features, center_to_corners_format(boxes) * boxes.new_tensor(size * 2)


@lru_cache(64)
def _queries(detector: Detector, labels: tuple[str, ...]) -> Any:
    model, processor = _load(detector)
    tokens = processor(
        text=[f"a photo of a {label}" for label in labels], truncation=True, return_tensors="pt"
    ).to(model.device)
    owl = model.owlv2 if hasattr(model, "owlv2") else model.owlvit
    return owl.get_text_features(**tokens).pooler_output[None]


@dataclass(frozen=True)
class CommonDetector(Pretrained):
    """A detector of fixed classes, such as COCO's. It misses and invents fewer of those than `Detector`."""

    name: str = "facebook/detr-resnet-50"

    @property
    def classes(self) -> set[str]:
        return set(_load_common(self.name, self.device)[0].config.id2label.values())

    def detect(self, image: Image, threshold: float) -> list[Detection]:
        """Scores are probabilities. The surest come first."""
        model, processor = _load_common(self.name, self.device)
        output = model(**processor(images=image, size=_COMMON_SIZE, return_tensors="pt").to(model.device))
        (found,) = processor.post_process_object_detection(output, threshold, [image.shape[:2]])
        labels = [model.config.id2label[number] for number in found["labels"].tolist()]
        detections = map(Detection, labels, found["scores"].tolist(), _boxes(found["boxes"], image))
        return sorted(detections, key=lambda one: -one.score)


def _boxes(corners: Any, image: Image) -> list[Box]:
    return list(map(tuple, corners.cpu().numpy().clip(0, image.shape[1::-1] * 2).tolist()))


def distinct(detections: Iterable[Detection]) -> list[Detection]:
    """The surest first, without those that lie in or around a surer one of their label."""
    kept: list[Detection] = []
    for found in sorted(detections, key=lambda found: -found.score):
        if all(other.label != found.label or _overlap(other.box, found.box) < _SAME_OBJECT for other in kept):
            kept.append(found)
    return kept


def _overlap(a: Box, b: Box) -> float:
    """The share of the smaller box that the other covers."""
    return common_area(a, b) / max(min(box_area(a), box_area(b)), 1e-9)


def box_iou(a: Box, b: Box) -> float:
    return common_area(a, b) / max(box_area(a) + box_area(b) - common_area(a, b), 1e-9)


def common_area(a: Box, b: Box) -> float:
    return box_area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def box_area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
