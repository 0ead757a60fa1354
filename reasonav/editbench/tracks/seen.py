"""The tests of sub-tracks that edit one visible instance."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reasonav.editbench.annotation import Evidence
from reasonav.editbench.evidence.scene import Scene, Unfit, need
from reasonav.editbench.tracks import english
from reasonav.editbench.tracks.naming import POSITIONS, RELATIONS, Name, names
from reasonav.editbench.tracks.track import Proposal
from reasonav.language.goals import Goal, matching_sound
from reasonav.media.timeline import Window, longest_run

_TIME_STEP = 5
_LEAST_SCORE, _SLIVER = 0.5, 0.05
# What is cut off, and centred within this share of the frame's side, is most often the back of a head.
_SIDE = 0.15
# The goals, and their wording.
_Asked = tuple[tuple[Goal, ...], str]


@dataclass(frozen=True)
class _Choice:
    target: int
    name: Name
    window: Window

    def proposal(self, scene: Scene, strength: float, asked: _Asked, *evidence: Evidence) -> Proposal:
        count = Evidence.measured("instance_count", len(scene.need_instances()))
        strength *= self.window.length / scene.span.length
        found = (count, *evidence, *self.name.evidence(self.window))
        return Proposal(strength, self.window, asked[1], found, (self.target,), goals=asked[0])


def _choose(
    scene: Scene,
    relations: Collection[str] = RELATIONS,
    passes: Callable[[int], NDArray[np.bool_]] | None = None,
    reason: str = "no wording picks out the target clearly for long enough",
    *,
    heard: bool = True,
) -> _Choice:
    """The target and name that hold longest, within the frames in which the target `passes`.

    If the edit is to be `heard`, a target with a stem must sound in the window.
    """
    choices = []
    for target in _plain_targets(scene):
        for name in names(scene, target, relations):
            holds = name.holds if passes is None else name.holds & passes(target)
            window = scene.given_window or _rounded(longest_run(holds), scene)
            long_enough = scene.given_window or window.length >= scene.limits.min_window_frames
            if long_enough and holds[window.frames].all():
                choices.append(_Choice(target, name, window))
    if not choices:
        raise Unfit(reason)
    scene.chance("name").shuffle(choices)
    best = max(choices, key=lambda choice: choice.window.length)
    if heard and scene.stems:
        need(scene.stems.target.active[best.window.frames].any(), "the target is silent while it shows")
    return best


def _plain_targets(scene: Scene) -> list[int]:
    """None that the detectors doubt, no sliver at the frame's side, and none cut off if another is whole."""
    instances, targets = scene.need_instances(), scene.editable()
    if scene.rules == 1 or scene.chosen is not None:
        return targets
    sure = [number for number in targets if instances.score[number] >= _LEAST_SCORE]
    whole = [number for number in sure if not instances.is_cut_off(number)]
    return whole or [
        number
        for number in sure
        if instances.usual_area[number] >= _SLIVER
        and _SIDE < np.median(instances.centre[number, instances.shows[number], 0]) < 1 - _SIDE
    ]


def _rounded(window: Window, scene: Scene) -> Window:
    """Inwards to fifths of a second, as the instruction will give its times."""
    if scene.rules == 1 or window.length < 2 * _TIME_STEP:
        return window
    start, end = window.bounds
    return Window(start + -start % _TIME_STEP, end if end == scene.span.length else end - end % _TIME_STEP)


def _replacing(scene: Scene, choice: _Choice) -> _Asked:
    new = english.stand_in(english.subject(scene.row), scene.chance("stand-in"), closely=scene.rules > 1)
    goal = Goal("video", "thing", old=choice.name.phrase, new=new)
    if not scene.stems:
        return (goal,), english.phrase(scene, "replace", goal, sound="")
    sound = f", and change {english.its_sound(scene.row)} to match"
    return (goal, matching_sound(goal)), english.phrase(scene, "replace", goal, sound=sound)


def same_class_pair(scene: Scene) -> Proposal:
    instances = scene.need_instances()
    need(len(instances) == 2, f"needs 2 instances, not {len(instances)}")
    ratio = instances.area.min(axis=0) / np.maximum(instances.area.max(axis=0), 1e-9)
    alike = ratio >= scene.limits.pair_area_ratio
    need(alike.any(), "the two instances differ too much in area")
    alike &= instances.counted(0) & instances.counted(1)
    need(alike.any(), "a third instance may be in view")
    choice = _choose(scene, POSITIONS, lambda _: alike)
    least = ratio[choice.window.frames].min()
    return choice.proposal(scene, least, _replacing(scene, choice), Evidence.measured("area_ratio", least))


def spatial_reference(scene: Scene) -> Proposal:
    need(len(scene.need_instances()) >= 2, "needs 2 or more instances")
    choice = _choose(scene)
    return choice.proposal(scene, choice.name.clarity(choice.window), _replacing(scene, choice))


def small_target(scene: Scene) -> Proposal:
    instances, limit = scene.need_instances(), scene.limits.small_area
    reason = f"no target that can be named stays under {limit:.1%} of the frame"
    # A large thing is small while it leaves the frame; only a thing that is usually small counts.
    choice = _choose(
        scene, RELATIONS, lambda n: np.maximum(instances.area[n], instances.usual_area[n]) < limit, reason
    )
    area = instances.area[choice.target, choice.window.frames].max()
    evidence = Evidence.measured("target_area_fraction", area)
    return choice.proposal(scene, 1 - area / limit, _replacing(scene, choice), evidence)


def busy_removal(scene: Scene) -> Proposal:
    in_view, least = scene.need_instances().shows.sum(axis=0), scene.limits.busy_instances
    need(in_view.max() >= least, f"needs {least} or more instances in view")
    choice = _choose(scene, RELATIONS, lambda _: in_view >= least)
    fewest = in_view[choice.window.frames].min()
    seen, heard = (
        Goal("video", "thing", old=choice.name.phrase),
        Goal("audio", "sound", old=english.its_sound(scene.row)),
    )
    goals, sound = ((seen, heard), f", along with {heard.old}") if scene.stems else ((seen,), "")
    asked = goals, english.phrase(scene, "remove", seen, sound=sound)
    return choice.proposal(scene, 1 - 1 / fewest, asked, Evidence.measured("instances_in_view", fewest))


def person_identity(scene: Scene) -> Proposal:
    label, shown = english.subject(scene.row), english.plain(scene.row.ref_label or "person")
    need(english.is_person(label) and english.is_person(shown), "needs a person, and a reference of a person")
    choice = _choose(scene, heard=False)
    area, phrase = scene.need_instances().usual_area[choice.target], choice.name.phrase
    if not choice.name.relation:  # the mask may cover one of several people, so say where it is
        x = scene.need_instances().centre[choice.target, choice.window.frames, 0] - 0.5
        margin = scene.limits.position_margin
        phrase += (
            " on the left" if x.max() < -margin else " on the right" if x.min() > margin else " on screen"
        )
    goal = Goal("video", "thing", old=phrase, new=f"the {shown}")
    return choice.proposal(
        scene,
        min(area / 0.1, 1),
        ((goal,), english.phrase(scene, "identity", goal)),
        Evidence.declared("label", label),
        Evidence.measured("target_area_fraction", area),
    )
