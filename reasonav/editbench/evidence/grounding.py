"""A phrase checked from the other side: given only a frame and the words, what does a second model pick?"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reasonav.editbench.evidence.instances import Instances
from reasonav.language.lexicon import ANIMAL_LABELS, PEOPLE
from reasonav.language.phrases import RELATION, thing
from reasonav.media.timeline import Window
from reasonav.media.video import Image
from reasonav.models.detector import Box, Detection, Detector, box_area, box_iou, distinct

CHECKER = Detector()
_FRAMES = 3
# A box is an instance if it scores this much, and this share of the best one's score.
_LEAST_SCORE, _SHARE_OF_BEST = 0.02, 0.25
_SAME_BOX = 0.3
_HEARD = re.compile(r"whoever .+|.+? (?:who|that) .+")
_HEIGHTS = {
    "top": re.compile(r" that is high\w+ in the frame"),
    "bottom": re.compile(r" that is low\w+ in the frame"),
}


def agreement(
    phrase: str, frame: Callable[[int], Image], instances: Instances, target: int, window: Window
) -> float:
    """The share of some of the window's frames in which the model picks the target."""
    shown = window.start_frame + np.flatnonzero(instances.shows[target, window.frames])
    frames = shown[np.linspace(0, len(shown) - 1, _FRAMES).round().astype(int)].tolist()
    hits = [_picks_target(phrase, frame(t), instances.box[:, t], target) for t in frames]
    return round(sum(hits) / len(hits), 2)


def _picks_target(phrase: str, frame: Image, boxes: np.ndarray, target: int) -> bool:
    """`boxes` are the instances', in 0..1."""
    for picked in _picks(phrase, frame):
        overlaps = [box_iou(picked, tuple(box * (frame.shape[1::-1] * 2))) for box in boxes]
        if overlaps[target] >= max(*overlaps, _SAME_BOX):
            return True
    return False


def _picks(phrase: str, frame: Image) -> list[Box]:
    """The one box that the phrase means. A detector cannot hear, so a phrase of sound may mean any."""
    if related := RELATION.fullmatch(phrase):
        marks = _picks(related[3], frame)
        others = [one.box for one in _candidates(related[1], frame)]
        return list(related_to(others, related[2], marks[0])) if marks else []
    if _HEARD.fullmatch(phrase) and "in the frame" not in phrase:
        return [one.box for one in _candidates(f"the {_head(phrase)}", frame)]
    which = next((side for side, words in _HEIGHTS.items() if words.search(phrase)), thing(phrase).which)
    for words in _HEIGHTS.values():
        phrase = words.sub("", phrase)
    if not (found := _candidates(phrase, frame)):
        return []
    if which == "centre":
        return [sorted(found, key=lambda one: _centre(one.box)[0])[len(found) // 2].box]
    ranks: dict[str | None, Callable[[_Candidate], float]] = {
        "left": lambda one: -_centre(one.box)[0],
        "right": lambda one: _centre(one.box)[0],
        "top": lambda one: -_centre(one.box)[1],
        "bottom": lambda one: _centre(one.box)[1],
        "largest": lambda one: box_area(one.box),
        "smallest": lambda one: -box_area(one.box),
    }
    return [max(found, key=ranks.get(which, lambda one: one.suits)).box]


@dataclass(frozen=True)
class _Candidate:
    box: Box
    suits: float


def _candidates(phrase: str, frame: Image) -> list[_Candidate]:
    """The instances of the phrase's kind, and how well its description suits each."""
    name = thing(phrase).name
    kinds = list(dict.fromkeys([_head(name), "man", "woman"] if _head(name) == "person" else [_head(name)]))
    boxes, scores = CHECKER.scores(frame, [name, *kinds])
    kind = scores[:, 1:].max(axis=1)
    kept = np.flatnonzero(kind >= max(_LEAST_SCORE, _SHARE_OF_BEST * kind.max()))
    suits = {boxes[n]: float(scores[n, 0] / (1 if name in kinds[:1] else math.sqrt(kind[n]))) for n in kept}
    found = distinct(Detection("", float(kind[n]), boxes[n]) for n in kept)
    return [_Candidate(one.box, suits[one.box]) for one in found]


def _head(name: str) -> str:
    """Any word for a person is `person`, so that a man is chosen among women too."""
    words = name.split()
    if any(word in PEOPLE | {"whoever", "one", "baby"} for word in words[:2]):
        return "person"
    return next((word for word in words if word in ANIMAL_LABELS), name)


def related_to(boxes: list[Box], relation: str, mark: Box) -> Iterator[Box]:
    """The one that stands so to the mark, if any does."""
    boxes = [box for box in boxes if box_iou(box, mark) < 0.5]
    if side := {"to the left of": -1, "to the right of": 1}.get(relation):
        boxes = [box for box in boxes if side * (_centre(box)[0] - _centre(mark)[0]) > 0]
    if boxes:
        yield min(boxes, key=lambda box: math.dist(_centre(box), _centre(mark)))


def _centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
