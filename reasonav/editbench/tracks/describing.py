"""Phrases that pick out an instance by its looks, its action, its neighbour or its sound."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from reasonav.editbench.annotation import ReferredBy
from reasonav.editbench.evidence.identities import BLUR, SPEECH
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.tracks.english import is_animal, is_person, noun_for, plain, subject
from reasonav.editbench.tracks.name import CLEAR, Name
from reasonav.media.timeline import FPS

# A trait names an instance if it scores this much, and no other's scores more than that.
_SUITS, _RULED_OUT = 0.8, 0.3
# The nearest is at most this share of the next one's distance away.
_NEARER = 0.6
# What was seen without a mask, and has less than this share of the target's area, is not taken for it.
_BACKGROUND = 0.4
_ORDER = ("first", "second")


def described_names(scene: Scene, target: int) -> Iterator[Name]:
    instances = scene.need_instances()
    if not instances.followed:
        return
    in_view = np.where(instances.shows[target] & instances.counted(target), CLEAR, 0)
    if len(instances) > 1:
        yield from _by_traits(scene, target)
        yield from _by_neighbour(scene, target)
    if scene.row.residual_kind != "voice":  # with a voice from off screen, "who speaks" has two answers
        yield from (Name(phrase, in_view, "sound", relation) for phrase, relation in _by_sound(scene, target))


def _by_traits(scene: Scene, target: int) -> Iterator[Name]:
    instances = scene.need_instances()
    noun = noun_for(scene, [target])
    for trait in instances.followed[target].traits or ():
        if trait.score < _SUITS or (trait.kind == "noun" and trait.phrase != noun):
            continue
        holds = instances.shows[target] & instances.counted(target, _BACKGROUND)
        sure = trait.score
        for other, one in enumerate(instances.followed):
            score = one.suits(trait.phrase)
            # Nobody takes a blur for "the woman in the red coat", though it may be a woman.
            if other == target or (trait.kind != "noun" and instances.recognisable[other] < BLUR):
                continue
            if score is None:
                holds &= instances.is_bystander(other, target)
            elif score > _RULED_OUT:
                holds[:] = False
            else:
                sure = min(sure, 1 - score)
        phrase = f"the {noun}" if trait.kind == "noun" else f"the {noun} {trait.phrase}"
        if trait.kind == "looks" and not is_person(noun):
            phrase = f"the {trait.phrase} {noun}"
        kind: ReferredBy = "action" if trait.kind == "action" else "looks"
        yield Name(phrase, np.where(holds, CLEAR, 0), kind, score=sure)


def _by_neighbour(scene: Scene, target: int) -> Iterator[Name]:
    """The neighbour is the one thing of another label, or one of the target's kind that its traits name."""
    instances = scene.need_instances()
    noun = subject(scene.row)
    others = [number for number in range(len(instances)) if number != target]
    for one, centres in instances.landmarks():
        yield Name(
            f"the {noun} nearest the {plain(one.label)}",
            _nearness(scene, target, others, centres),
            "relation",
        )
    for neighbour in others:
        rivals = [number for number in others if number != neighbour]
        names = [name for name in _by_traits(scene, neighbour) if name.holds.any()]
        if not names or instances.recognisable[neighbour] < scene.limits.least_check:
            continue
        named = replace(max(names, key=lambda name: name.score), kind="relation")
        offsets = (
            instances.centre[..., 0] - instances.centre[neighbour, :, 0]
        ) / scene.limits.position_margin
        margins = {"next to": _nearness(scene, target, rivals, instances.centre[neighbour])} if rivals else {}
        for words, side in (("to the left of", -1), ("to the right of", 1)):
            alone = ~(instances.shows[rivals] & (side * offsets[rivals] > -0.5)).any(axis=0)
            margins[words] = np.where(alone & instances.counted(target), side * offsets[target], 0)
        for words, margin in margins.items():
            margin = np.where(named.holds & instances.shows[target], margin, 0)
            yield replace(named, phrase=f"the {noun} {words} {named.phrase}", margin=margin)


def _nearness(scene: Scene, target: int, rivals: list[int], to: NDArray[np.float64]) -> NDArray[np.float64]:
    """In each frame, how clearly the target is nearer than each rival, as a multiple of the least."""
    instances = scene.need_instances()
    distances = np.linalg.norm((instances.centre - to) * (instances.aspect, 1), axis=2)
    next_nearest = np.where(instances.shows[rivals], distances[rivals], np.inf).min(axis=0)
    margin = np.minimum(_NEARER * next_nearest / np.maximum(distances[target], 1e-6), CLEAR)
    comparable = instances.shows[target] & instances.counted(target) & instances.shows[rivals].any(axis=0)
    return np.where(comparable, np.nan_to_num(margin), 0)


def _by_sound(scene: Scene, target: int) -> Iterator[tuple[str, str]]:
    """Phrases and their relations. It must be known of all the target's kind when they sound."""
    followed = scene.need_instances().followed
    noun = subject(scene.row)
    if any(one.turns is UNSET for one in followed):
        return
    heard = {number: turns for number, one in enumerate(followed) if (turns := scene.turns(one))}
    if is_animal(noun):
        assert scene.identities
        others = [one for one in scene.identities.instances if one is not followed[target]]
        animals = [one for one in others if is_animal(plain(one.label))]
        if target in heard and animals and not any(one.turns for one in animals):
            yield "the animal that is calling", "calling"
        return
    spoken = [sum((turn & scene.whole).length for turn in turns) for turns in heard.values()]
    if len(followed) < 2 or not heard or min(spoken) < FPS // 2:
        return
    if any(followed[number].sound != SPEECH for number in heard):
        return
    if target not in heard:
        if len(heard) == len(followed) - 1:
            yield "the one who is silent", "silent"
    elif len(heard) == 1:
        yield f"the {noun} who is speaking", "speaking"
    elif len(heard) == len(_ORDER):
        order = sorted(heard, key=lambda number: heard[number][0].start_frame)
        yield f"whoever speaks {_ORDER[order.index(target)]}", "order"
