"""The tests of sub-tracks that add something at a named place."""

import math
import re

from reasonav.editbench.annotation import Evidence
from reasonav.editbench.evidence.scene import Scene, Unfit, need
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.tracks import english
from reasonav.language.goals import Goal

# Each place is a third of the frame's width.
_PLACES = {
    "left": (0.0, 1 / 3, "on the left side of the frame"),
    "middle": (1 / 3, 2 / 3, "in the middle of the frame"),
    "right": (2 / 3, 1.0, "on the right side of the frame"),
}
_LEAST_HEIGHT = 0.25
# A place is still free if a hand or a tail passes over this much of it.
_MOST_OCCUPIED = 0.02


def _places(scene: Scene) -> list[str]:
    """All places in a seeded order, or the one that the row's own instruction names."""
    if scene.row.instruction is None:
        return scene.chance("place").sample(list(_PLACES), len(_PLACES))
    words = set(re.findall(r"\w+", re.sub(r"cent(re|er)", "middle", scene.row.instruction.lower())))
    named = [place for place in _PLACES if place in words]
    need(len(named) == 1, "its instruction must name one place: left, middle or right")
    return named


def box_beside(scene: Scene, place: str) -> tuple[float, float, float, float]:
    """A box level with the instances that are there, so that a new one stands on their ground."""
    instances = scene.need_instances()
    boxes = instances.box[instances.shows]
    top = float(boxes[:, 1].mean())
    bottom = float(boxes[:, 3].mean())
    grow = max(_LEAST_HEIGHT - (bottom - top), 0) / 2
    left, right, _ = _PLACES[place]
    return left, max(top - grow, 0.0), right, min(bottom + grow, 1.0)


def another(scene: Scene) -> Proposal:
    instances = scene.need_instances()
    need(max(instances.recognisable) >= scene.limits.least_check, "no instance can be made out")
    occupied = instances.occupied()
    height, width = occupied.shape
    for place in _places(scene):
        left, top, right, bottom = box_beside(scene, place)
        level = occupied[math.floor(top * height) : math.ceil(bottom * height)]
        if level[:, math.floor(left * width) : math.ceil(right * width)].mean() <= _MOST_OCCUPIED:
            break
    else:
        raise Unfit("no third of the frame stays free of instances")
    phrase = _PLACES[place][2]
    room = 1 - level.max(axis=0).mean()
    noun = english.subject(scene.row)
    people = english.local_people(scene) if noun == "person" else []
    goal = Goal(
        "video", "thing", new=scene.chance("newcomer").choice(people) if people else f"another {noun}"
    )
    return Proposal(
        float(room),
        scene.given_window or scene.whole,
        english.phrase(scene, "newcomer" if people else "another", goal, noun=noun, place=phrase),
        (Evidence.measured("free_place", place), Evidence.measured("free_width", room)),
        box=(left, top, right, bottom),
        goals=(goal,),
        referred_by="place",
    )


def from_reference(scene: Scene) -> Proposal:
    need(scene.row.empty_scene, "needs an empty_scene")
    need(not scene.instances, "the scene is declared empty, but its mask shows an instance")
    left, right, phrase = _PLACES[_places(scene)[0]]
    goal = Goal("video", "thing", new=f"the {english.plain(scene.row.ref_label or 'subject')}")
    return Proposal(
        scene.span.length / 121,
        scene.given_window or scene.whole,
        english.phrase(scene, "reference", goal, place=phrase),
        (Evidence.declared("empty_scene", "true"),),
        box=(left, 0.1, right, 0.95),
        goals=(goal,),
        referred_by="place",
    )
