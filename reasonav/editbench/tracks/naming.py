"""Naming one instance: by its position or size, and the choice among all its names."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import get_args

import numpy as np

from reasonav.editbench.annotation import ReferredBy
from reasonav.editbench.evidence.grounding import agreement
from reasonav.editbench.evidence.scene import Scene, Unfit, need
from reasonav.editbench.tracks.describing import described_names
from reasonav.editbench.tracks.english import noun_for
from reasonav.editbench.tracks.name import CLEAR, Name
from reasonav.media.timeline import Window

ANY_KIND: tuple[ReferredBy, ...] = get_args(ReferredBy)
MOST_CHECKED = 4
NOT_CONFIRMED = "a second model, given the wording, does not pick the target"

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


def names(scene: Scene, target: int, kinds: Collection[ReferredBy] = ANY_KIND) -> Iterator[Name]:
    """Every way of these kinds to name the target. Alone in its scene, it needs no more than its label."""
    instances = scene.need_instances()
    noun = noun_for(scene, range(len(instances)))
    if scene.named:
        yield Name(f"the {noun}", np.where(instances.shows[target], CLEAR, 0))
        return
    if instances.usual_area[target] < scene.limits.least_area:
        return
    if len(instances) == 1:
        yield Name(f"the {noun}", np.where(instances.apart[target] & instances.counted(target), CLEAR, 0))
    else:
        yield from (name for name in _by_place(scene, target, noun) if name.kind in kinds)
    yield from (name for name in described_names(scene, target) if name.kind in kinds)


def _by_place(scene: Scene, target: int, noun: str) -> Iterator[Name]:
    instances = scene.need_instances()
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
    # Of things that differ in size, the eye compares the edges as much as the centres.
    padding = (0, len(instances.unfollowed)), (0, 0), (0, 0)
    edges = np.pad(instances.box[others] - instances.box[target], padding)
    followed = (np.arange(len(shows)) < len(others))[:, None]
    for relation, lead in (("top", edges[..., 1]), ("bottom", -edges[..., 3])):
        leads[relation] = np.where(followed & (lead < 0.02), 0, leads[relation])
    # Beside a far larger one, that one is taken to be meant.
    leads["middle"] = np.where(ratio >= _LEAST_MIDDLE_RATIO, leads["middle"], 0)
    comparable = instances.apart[target] & instances.shows[others].any(axis=0)
    many = len(instances) > 2 or not instances.counted(target).all()
    for relation, wordings in _WORDING.items():
        margin = np.where(comparable, np.where(shows, leads[relation], np.inf).min(axis=0), 0)
        kind: ReferredBy = "size" if relation in ("larger", "smaller") else "position"
        yield Name(wordings[many].format(noun), margin, kind, relation)


def checked(scene: Scene, name: Name, target: int, window: Window) -> Name | None:
    """None if a second model, given the phrase, does not pick the target. A reviewer's choice stands."""
    if scene.frame is None or scene.chosen is not None or scene.row.instruction:
        return name
    share = agreement(name.phrase, scene.frame, scene.need_instances(), target, window)
    return replace(name, agreement=share) if share >= scene.limits.least_check else None


def name_over(scene: Scene, target: int, window: Window) -> Name:
    """A name for a target that is heard: among several it must hold throughout, alone only at the start."""
    # "The speech of the person who is speaking" would name nobody.
    found = [name for name in names(scene, target) if name.relation != "speaking"]
    chance = scene.chance("name")
    found.sort(key=lambda name: -chance.random() if name.takes_reasoning else 0)
    found = [
        name
        for name in found
        if name.holds[window.start_frame if name.kind == "label" else window.frames].all()
    ]
    need(found, "the target is not in view, or cannot be named, while it sounds")
    for name in found[:MOST_CHECKED]:
        if confirmed := checked(scene, name, target, window):
            return confirmed
    raise Unfit(NOT_CONFIRMED)
