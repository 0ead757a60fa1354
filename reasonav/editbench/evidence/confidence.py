"""How far a sample can be trusted without a look at it. This orders a review; it is no probability."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from reasonav.editbench.annotation import CONFIDENCE, DOUBT, Evidence, TimedBy
from reasonav.editbench.evidence.scene import Scene
from reasonav.media.timeline import Window

_PLAIN_AREA = 0.01
_WORTH_NAMING = 0.97
# What is left of the confidence if a check gives 0, and the doubt.
_CHECKS = {
    "description_score": (0.0, "the description may suit another, or not the target"),
    "second_model_agreement": (0.3, "a second model, given the wording, did not always pick the target"),
    "word_agreement": (0.3, "two passes did not hear the same sentence"),
}


def confidence(
    scene: Scene, window: Window, targets: Sequence[int], found: Sequence[Evidence], timed_by: TimedBy | None
) -> list[Evidence]:
    """The product of all factors, and then each that lowers it, with its reason."""
    factors = [*_of_picture(scene, window, targets), *_of_sound(scene), *_of_wording(found)]
    if scene.identities and scene.identities.is_described:
        factors += _of_description(scene, targets, timed_by)
    factors.sort()
    doubts = [Evidence(DOUBT, round(f, 2), reason, "derived") for f, reason in factors if f < _WORTH_NAMING]
    return [Evidence(CONFIDENCE, round(math.prod(f for f, _ in factors), 2), None, "derived"), *doubts]


def _of_picture(scene: Scene, window: Window, targets: Sequence[int]) -> Iterator[tuple[float, str]]:
    if scene.row.empty_scene:
        yield 0.9, "nothing checks that the subject can stand at that place"
    if not (instances := scene.instances):
        return
    if instances.unfollowed_area(window):
        yield 0.85, "something of its kind may be in view without a mask"
    if len(instances) > 1 and not instances.identified:
        yield 0.9, "instances were told apart by the pieces of one mask"
    for target in targets:
        area = instances.area[target, window.frames]
        yield float(instances.score[target]), "the detectors did not always agree on the target"
        yield 0.6 + 0.4 * min(float(np.median(area)) / _PLAIN_AREA, 1), "the target is small"
        if len(area) > 1:
            steps = np.abs(np.diff(area)) / max(float(area.max()), 1e-9)
            yield 1 - max(float(steps.max()) - 0.1, 0) / 2, "the target's mask changes size abruptly"


def _of_description(
    scene: Scene, targets: Sequence[int], timed_by: TimedBy | None
) -> Iterator[tuple[float, str]]:
    if instances := scene.instances:
        plainness = sorted(instances.recognisable)
        yield (
            min((instances.recognisable[n] for n in targets), default=plainness[-1]),
            "the target is hard to make out",
        )
        if targets and plainness[1:]:
            yield 0.6 + 0.4 * plainness[-2], "the others of its kind are hard to make out"
    if timed_by == "seconds":
        yield 0.8, "its window is where the wording happens to hold, and matches no event"


def _of_sound(scene: Scene) -> Iterator[tuple[float, str]]:
    if scene.row.target_confidence and (scene.stems or scene.words):
        yield scene.row.target_confidence, "who speaks was judged from the mouth's motion"
    if scene.row.stem_origin == "separated":
        yield 0.85, "the stems are a model's estimate"


def _of_wording(found: Sequence[Evidence]) -> Iterator[tuple[float, str]]:
    for evidence in found:
        if evidence.name == "relation_margin" and evidence.value is not None:
            yield (
                min(0.6 + 0.2 * evidence.value, 1),
                "the position or size that names the target is a near thing",
            )
        if evidence.name in _CHECKS and evidence.value is not None:
            least, doubt = _CHECKS[evidence.name]
            yield least + (1 - least) * evidence.value, doubt
        if evidence.name == "writer":
            yield 0.9, "nobody has read the new words"
