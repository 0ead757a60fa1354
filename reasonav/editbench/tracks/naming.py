"""Phrases that pick out one instance, and the frames in which each is clearly true."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reasonav.editbench.annotation import Evidence
from reasonav.editbench.evidence.scene import Scene, Unfit
from reasonav.editbench.tracks.english import subject
from reasonav.media.timeline import Window

POSITIONS = ("left", "right", "middle", "top", "bottom")
RELATIONS = (*POSITIONS, "larger", "smaller")

# With less than this share of a neighbour's area, an instance is not the one in the middle.
_LEAST_MIDDLE_RATIO = 0.15
# The wording among two instances, and among more.
_WORDING = {
    "left": ("the {} on the left", "the leftmost {}"),
    "right": ("the {} on the right", "the rightmost {}"),
    "middle": ("the {} in the middle", "the {} in the middle"),
    "top": ("the {} that is higher in the frame", "the {} that is highest in the frame"),
    "bottom": ("the {} that is lower in the frame", "the {} that is lowest in the frame"),
    "larger": ("the larger {}", "the largest {}"),
    "smaller": ("the smaller {}", "the smallest {}"),
}


@dataclass(frozen=True)
class Name:
    """`margin` is how clearly the phrase holds in each frame, as a multiple of the recipe's least."""

    phrase: str
    margin: NDArray[np.float64]
    relation: str | None = None

    @property
    def holds(self) -> NDArray[np.bool_]:
        return self.margin >= 1

    def clarity(self, window: Window) -> float:
        """In 0..1: half at the least margin, and all at twice that."""
        return min(float(self.margin[window.frames].min()) / 2, 1.0)

    def evidence(self, window: Window) -> tuple[Evidence, ...]:
        if self.relation is None:
            return ()
        least = self.margin[window.frames].min()
        return Evidence.measured("relation", self.relation), Evidence.measured("relation_margin", least)


def names(scene: Scene, target: int, relations: Collection[str] = RELATIONS) -> Iterator[Name]:
    """Every way to name the target. Alone in its scene, it needs no more than its label."""
    instances, noun = scene.need_instances(), subject(scene.row)
    if scene.named:
        yield Name(f"the {noun}", np.where(instances.shows[target], 2.0, 0))
        return
    if scene.rules > 1 and instances.usual_area[target] < scene.limits.least_area:
        return
    if len(instances) == 1:
        yield Name(f"the {noun}", np.where(instances.apart[target] & instances.counted(target), 2.0, 0))
        return
    # What was seen without a mask must be beaten too.
    others = np.delete(np.arange(len(instances)), target)
    shows = np.concatenate([instances.shows[others], instances.unfollowed > 0])
    centres = np.concatenate([instances.centre[others], instances.unfollowed_centre])
    areas = np.concatenate([instances.area[others], instances.unfollowed])
    x, y = (centres - instances.centre[target]).transpose(2, 0, 1) / scene.limits.position_margin
    ratio = np.maximum(instances.area[target], 1e-9) / np.maximum(areas, 1e-9)
    size = np.log(ratio) / np.log(scene.limits.size_margin)
    between = (shows.sum(axis=0) == 2) & ((np.sign(x) * shows).sum(axis=0) == 0)
    leads = {"left": x, "right": -x, "middle": np.where(between, abs(x), 0), "top": y, "bottom": -y}
    leads |= {"larger": size, "smaller": -size}
    if scene.rules > 1:  # of things that differ in size, the eye compares the edges as much as the centres
        edges = np.pad(
            instances.box[others] - instances.box[target], ((0, len(instances.unfollowed)), (0, 0), (0, 0))
        )
        followed = (np.arange(len(shows)) < len(others))[:, None]
        for relation, lead in (("top", edges[..., 1]), ("bottom", -edges[..., 3])):
            leads[relation] = np.where(followed & (lead < 0.02), 0, leads[relation])
        # Beside a far larger one, that one is taken to be meant.
        leads["middle"] = np.where(ratio >= _LEAST_MIDDLE_RATIO, leads["middle"], 0)
    comparable = instances.apart[target] & instances.shows[others].any(axis=0)
    many = len(instances) > 2 or not instances.counted(target).all()
    for relation in relations:
        margin = np.where(comparable, np.where(shows, leads[relation], np.inf).min(axis=0), 0)
        yield Name(_WORDING[relation][1 if many else 0].format(noun), margin, relation)


def name_over(scene: Scene, target: int, window: Window) -> Name:
    """A name for a target that is heard: among several it must hold throughout, alone only at the start."""
    for name in names(scene, target):
        if name.holds[window.frames if name.relation else window.start_frame].all():
            return name
    raise Unfit("the target is not in view, or cannot be named, while it sounds")
