"""What is in one frame. An instance of a label counts only if two models agree on it.

For a class that the common detector knows, it proposes and the open-vocabulary detector checks. For any other
label, that detector proposes and SigLIP checks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from reasonav.editbench.tracks.english import is_animal, is_person, look_alikes, plain
from reasonav.media.video import Image
from reasonav.models.detector import (
    FACE,
    Box,
    CommonDetector,
    Detection,
    Detector,
    box_area,
    box_iou,
    common_area,
    distinct,
)
from reasonav.models.siglip import Siglip

# The common detector's probabilities: of what may be there, and of what is proposed.
_POSSIBLE, SURE = 0.5, 0.85
# Two boxes with this IoU show the same thing.
SAME_BOX = 0.5
# Less of the frame, or fewer pixels, cannot be made out or edited.
_LEAST_SHARE, _LEAST_PIXELS = 0.0035, 600
_VEHICLES = {"bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat"}
# Something can be added on or in front of these.
_SURFACES = {"bed", "bench", "chair", "couch", "dining table", "desk", "potted plant", "window", "door"}
# What lies within one of these is only a picture of a thing. The second pair is asked of the open detector.
_SCREENS, _PICTURES = ("tv", "laptop"), ("television", "picture frame")
_SCENERY = ("a wall", "graffiti", "a sign", "a poster", "furniture", "a plant", "the ground", "a building")
_PEOPLE = {
    "man": "a woman",
    "woman": "a man",
    "boy": "a girl",
    "girl": "a boy",
    "baby": "an adult",
    "child": "an adult",
}


@dataclass(frozen=True)
class Finder:
    labels: tuple[str, ...]
    detector: Detector
    common: CommonDetector
    matcher: Siglip
    threshold: float

    def is_common(self, label: str) -> bool:
        return plain(label) in self.common.classes


class FrameDetections:
    """One frame. The open-vocabulary detector runs only if something is asked of it."""

    def __init__(self, finder: Finder, frame: Image) -> None:
        self.finder = finder
        self.frame = frame
        self._common = _without_twins(finder.common.detect(frame, _POSSIBLE))

    @cached_property
    def _open(self) -> list[Detection]:
        # A box has one label, so asking for faces keeps a face from passing for a whole person.
        finder = self.finder
        return finder.detector.boxes(self.frame, (*finder.labels, FACE, *_PICTURES), finder.threshold / 2)

    @cached_property
    def candidates(self) -> list[Detection]:
        """What one model takes for an instance of a label, the surest first."""
        finder = self.finder
        found = list[Detection]()
        for label in finder.labels:
            if finder.is_common(label):
                found += (replace(one, label=label) for one in self._common if one.label == plain(label))
            else:
                found += distinct(
                    one for one in self._open if one.label == label and one.score >= finder.threshold
                )
        return found

    def confirms(self, found: Detection) -> bool:
        if box_area(found.box) < max(_LEAST_SHARE * self.frame[..., 0].size, _LEAST_PIXELS):
            return False
        if self.finder.is_common(found.label):
            return (
                found.score >= SURE
                and self._is_open_box(found.label, found.box)
                and not self._is_pictured(found)
            )
        return not self._is_pictured(found) and self._looks_like(found)

    def shows(self, label: str, box: Box) -> bool:
        """Whether either detector sees the label in about this box."""
        alike = (one for one in self.candidates if one.label == label)
        return any(box_iou(one.box, box) >= 0.8 * SAME_BOX for one in alike) or self._is_open_box(label, box)

    def others(self) -> Iterator[Detection]:
        """Things of common classes that no label names. A person may also be a `man` who was missed."""
        named = {plain(label) for label in self.finder.labels}
        for found in self._common:
            if found.label not in named | _SURFACES and (is_subject(found.label) or found.score >= SURE):
                yield found
                if found.label == "person":
                    yield from (
                        replace(found, label=label) for label in self.finder.labels if is_person(label)
                    )

    def _is_pictured(self, found: Detection) -> bool:
        """Whether it is on a screen or in a frame. A box of the whole view is no frame within it."""
        if plain(found.label) in (*_SCREENS, *_PICTURES):
            return False
        frames = [one.box for one in self._common if one.label in _SCREENS]
        frames += (
            one.box
            for one in self._open
            if one.label in _PICTURES
            and one.score >= 2 * self.finder.threshold
            and box_area(one.box) < self.frame[..., 0].size / 2
        )
        return any(common_area(frame, found.box) > 0.9 * box_area(found.box) for frame in frames)

    def _is_open_box(self, label: str, box: Box) -> bool:
        return any(one.label == label and box_iou(one.box, box) >= SAME_BOX for one in self._open)

    def _looks_like(self, found: Detection) -> bool:
        """The label must suit the box better than what is most often mistaken for something."""
        left, top, right, bottom = map(round, found.box)
        label = plain(found.label)
        matcher = self.finder.matcher
        rivals = [
            one.label for one in self._common if one.score >= SURE and box_iou(one.box, found.box) >= SAME_BOX
        ]
        # A cockatoo suits `cockatoo` better than `bird`, but most people suit `person` best.
        rivals = [f"a {name}" for name in rivals if not (name == "person" and is_person(label))]
        names = (f"a {label}", *_SCENERY, *look_alikes(label), *rivals, *filter(None, [_PEOPLE.get(label)]))
        (chances,) = matcher.chances(matcher.images([self.frame[top:bottom, left:right]]), names)
        return int(chances.argmax()) == 0


def is_subject(label: str) -> bool:
    """A scene without any of these is empty."""
    return is_person(label) or is_animal(label) or label in _VEHICLES


def _without_twins(found: list[Detection]) -> list[Detection]:
    """A box inside another may be someone who stands behind, so only boxes that are alike are one."""
    kept: list[Detection] = []
    for one in found:
        if all(other.label != one.label or box_iou(other.box, one.box) < 0.7 for other in kept):
            kept.append(one)
    return kept
