"""The tests of sub-tracks that edit one visible instance."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reasonav.editbench.annotation import Evidence, ReferredBy
from reasonav.editbench.evidence.scene import Scene, Unfit, need
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.tracks import english
from reasonav.editbench.tracks.name import Name
from reasonav.editbench.tracks.naming import ANY_KIND, MOST_CHECKED, NOT_CONFIRMED, checked, names
from reasonav.editbench.tracks.timing import cues
from reasonav.language.goals import Goal, matching_sound
from reasonav.media.timeline import Window, longest_run

_TIME_STEP = 5
_LEAST_SCORE, _SLIVER = 0.5, 0.05
# What is cut off, and centred within this share of the frame's side, is most often the back of a head.
_SIDE = 0.15
# A name that takes reasoning counts as holding this many times as long.
_FOR_REASONING = 1.3
_CUED_SHARE, _LEAST_SHARE = 0.5, 0.4
# A lone person is on a side of the frame only with its centre this far from the middle.
_OFF_CENTRE = 0.2
# The goals, and their wording.
_Asked = tuple[tuple[Goal, ...], str]


@dataclass(frozen=True)
class _Choice:
    target: int
    name: Name
    window: Window
    when: str | None = None

    def proposal(self, scene: Scene, strength: float, asked: _Asked, *evidence: Evidence) -> Proposal:
        count = Evidence.measured("instance_count", len(scene.need_instances()))
        if not self.when:
            strength *= self.window.length / scene.span.length
        found = (count, *evidence, *self.name.evidence(self.window))
        goals, instruction = asked
        return Proposal(
            strength,
            self.window,
            instruction,
            found,
            (self.target,),
            goals=goals,
            referred_by=self.name.kind,
            when=self.when,
        )


def _choose(
    scene: Scene,
    kinds: Collection[ReferredBy] = ANY_KIND,
    passes: Callable[[int], NDArray[np.bool_]] | None = None,
    reason: str = "no wording picks out the target clearly for long enough",
    *,
    heard: bool = True,
) -> _Choice:
    """The target and name that hold longest, within the frames in which the target `passes`.

    Of those that hold about as long, a name that takes reasoning comes first.
    If the edit is to be `heard`, a target with a stem must sound in the window.
    """
    choices = []
    least = scene.limits.min_window_frames
    if scene.identities and scene.identities.is_described:  # a tracker that holds on only briefly is lost
        least = max(least, round(_LEAST_SHARE * scene.span.length))
    for target in _plain_targets(scene):
        for name in names(scene, target, kinds):
            holds = name.holds if passes is None else name.holds & passes(target)
            window = scene.given_window or _rounded(longest_run(holds), scene)
            long_enough = scene.given_window or window.length >= least
            if long_enough and holds[window.frames].all():
                choices.append(_Choice(target, name, window))
    need(choices, reason)
    scene.chance("name").shuffle(choices)
    choices.sort(
        key=lambda choice: -choice.window.length * (_FOR_REASONING if choice.name.takes_reasoning else 1)
    )
    for choice in choices[:MOST_CHECKED]:
        best = _cued(scene, choice)
        if heard and scene.stems:
            need(scene.stems.target.active[best.window.frames].any(), "the target is silent while it shows")
        if confirmed := checked(scene, best.name, best.target, best.window):
            return replace(best, name=confirmed)
    raise Unfit(NOT_CONFIRMED)


def _cued(scene: Scene, choice: _Choice) -> _Choice:
    """A window that an event gives, in place of one that needs seconds, and of some whole clips."""
    chance = scene.chance("cue")
    if scene.given_window or scene.row.instruction:
        return choice
    if choice.window == scene.whole and chance.random() > _CUED_SHARE:
        return choice
    fitting = [cue for cue in cues(scene) if choice.window.holds(cue.window)]
    if not fitting:
        return choice
    cue = chance.choice(fitting)
    return replace(choice, window=cue.window, when=cue.clause)


def _plain_targets(scene: Scene) -> list[int]:
    """None that the detectors doubt, no sliver at the frame's side, and none cut off if another is whole."""
    instances = scene.need_instances()
    targets = scene.editable()
    if scene.chosen is not None:
        return targets
    sure = [
        number
        for number in range(len(instances))
        if instances.score[number] >= _LEAST_SCORE
        and instances.recognisable[number] >= scene.limits.least_check
    ]
    if scene.aim is None:
        sure = [number for number in sure if number in targets]
    whole = [number for number in sure if not instances.is_cut_off(number)]
    plain = whole or [
        number
        for number in sure
        if instances.usual_area[number] >= _SLIVER
        and _SIDE < np.median(instances.centre[number, instances.shows[number], 0]) < 1 - _SIDE
    ]
    return [number for number in plain if number in targets]


def _rounded(window: Window, scene: Scene) -> Window:
    """Inwards to fifths of a second, as the instruction will give its times."""
    if window.length < 2 * _TIME_STEP:
        return window
    start, end = window.bounds
    return Window(start + -start % _TIME_STEP, end if end == scene.span.length else end - end % _TIME_STEP)


def _replacing(scene: Scene, choice: _Choice) -> _Asked:
    noun = english.noun_for(scene, [choice.target])
    chance = scene.chance("stand-in")
    if noun in ("person", "man", "woman") and (people := english.local_people(scene)):
        new = chance.choice(people)
    else:
        new = english.stand_in(noun, chance)
    goal = Goal("video", "thing", old=choice.name.phrase, new=new)
    if not scene.stems:
        return (goal,), english.phrase(scene, "replace", goal, sound="")
    sound = f", and change {english.its_sound(scene.row)} to match"
    return (goal, matching_sound(goal)), english.phrase(scene, "replace", goal, sound=sound)


def same_class_pair(scene: Scene) -> Proposal:
    instances = scene.need_instances()
    need(len(instances) == 2, f"needs 2 instances, not {len(instances)}")
    need(min(instances.recognisable) >= scene.limits.least_check, "one of the two cannot be made out")
    ratio = instances.area.min(axis=0) / np.maximum(instances.area.max(axis=0), 1e-9)
    alike = ratio >= scene.limits.pair_area_ratio
    need(alike.any(), "the two instances differ too much in area")
    alike &= instances.counted(0) & instances.counted(1)
    need(alike.any(), "a third instance may be in view")
    choice = _choose(scene, ["position"], lambda _: alike)
    least = ratio[choice.window.frames].min()
    return choice.proposal(scene, least, _replacing(scene, choice), Evidence.measured("area_ratio", least))


def spatial_reference(scene: Scene) -> Proposal:
    need(len(scene.need_instances()) >= 2, "needs 2 or more instances")
    need(
        sorted(scene.need_instances().recognisable)[-2] >= scene.limits.least_check,
        "only one can be made out",
    )
    choice = _choose(scene, ["position", "size", "relation"])
    return choice.proposal(scene, choice.name.clarity(choice.window), _replacing(scene, choice))


def small_target(scene: Scene) -> Proposal:
    instances = scene.need_instances()
    limit = scene.limits.small_area
    reason = f"no target that can be named stays under {limit:.1%} of the frame"
    # A large thing is small while it leaves the frame; only a thing that is usually small counts.
    choice = _choose(
        scene, ANY_KIND, lambda n: np.maximum(instances.area[n], instances.usual_area[n]) < limit, reason
    )
    area = instances.area[choice.target, choice.window.frames].max()
    evidence = Evidence.measured("target_area_fraction", area)
    return choice.proposal(scene, 1 - area / limit, _replacing(scene, choice), evidence)


def busy_removal(scene: Scene) -> Proposal:
    in_view = scene.need_instances().shows.sum(axis=0)
    least = scene.limits.busy_instances
    need(in_view.max() >= least, f"needs {least} or more instances in view")
    choice = _choose(scene, ANY_KIND, lambda _: in_view >= least)
    fewest = in_view[choice.window.frames].min()
    seen = Goal("video", "thing", old=choice.name.phrase)
    heard = Goal("audio", "sound", old=english.its_sound(scene.row))
    goals, sound = ((seen, heard), f", along with {heard.old}") if scene.stems else ((seen,), "")
    asked = goals, english.phrase(scene, "remove", seen, sound=sound)
    return choice.proposal(scene, 1 - 1 / fewest, asked, Evidence.measured("instances_in_view", fewest))


def person_identity(scene: Scene) -> Proposal:
    label = english.subject(scene.row)
    shown = english.plain(scene.row.ref_label or "person")
    need(english.is_person(label) and english.is_person(shown), "needs a person, and a reference of a person")
    choice = _choose(scene, heard=False)
    need(english.noun_for(scene, [choice.target]) != "child", "a child is given no other person's looks")
    area = scene.need_instances().usual_area[choice.target]
    phrase = choice.name.phrase
    # Without a tracker's instances, the mask may cover one of several people, so say where it is.
    if choice.name.kind == "label" and not scene.identities:
        x = scene.need_instances().centre[choice.target, choice.window.frames, 0] - 0.5
        if x.max() < -_OFF_CENTRE:
            phrase += " on the left"
        elif x.min() > _OFF_CENTRE:
            phrase += " on the right"
        else:
            phrase += " on screen"
    goal = Goal("video", "thing", old=phrase, new=f"the {shown}")
    return choice.proposal(
        scene,
        min(area / 0.1, 1),
        ((goal,), english.phrase(scene, "identity", goal)),
        Evidence.declared("label", label),
        Evidence.measured("target_area_fraction", area),
    )
