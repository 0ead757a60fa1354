"""Origins from before format version 3 store no proposal. This reads it from the sample's annotation."""

import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import UNSET

from reasonav.editbench.annotation import FROZEN, REF_SOURCE, Annotation
from reasonav.editbench.bench.origin import BUILT_INSTRUCTION, BUILT_WINDOW, InstanceBox, Origin
from reasonav.editbench.building.corrections import reworded
from reasonav.editbench.building.targets import instance_number, without_struck
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.tracks import TRACKS, adding
from reasonav.editbench.tracks.track import Track
from reasonav.media.timeline import Window
from reasonav.media.video import Image

_TIMES = re.compile(r"\AFrom [\d.]+ to [\d.]+ seconds, ")


def migrated(origin: Origin, annotation: Annotation, scene: Scene, masks: Sequence[Image]) -> Origin:
    """The origin with its proposal, read from the annotation.

    If a reviewer changed the instances, the built target is unknown.
    """
    track = TRACKS[origin.sub_track]
    correction = origin.correction
    has_other_instances = bool(correction and (correction.target or correction.struck))
    scene = without_struck(scene, correction, masks)
    if track.legacy and not has_other_instances:  # some of its targets may not show at the anchor
        targets = track.test(scene).targets
    else:
        boxes = (
            InstanceBox(annotation.anchor_frame, one.bbox) for one in annotation.instances if one.is_target
        )
        targets = tuple(instance_number(scene, box, masks) for box in boxes)
    shown = Proposal(
        strength=1.0,
        window=annotation.edit_window,
        instruction=annotation.instruction,
        evidence=tuple(
            one for one in annotation.evidence if one.name not in ("edit_frac", REF_SOURCE, FROZEN)
        ),
        targets=targets,
        box=_box(track, scene, annotation),
        speech=annotation.speech,
        new_words=origin.new_words or None,
        is_given=annotation.instruction_origin == "given",
    )
    built = UNSET if has_other_instances else _as_built(shown, track, scene)
    return replace(origin, proposal=built, correction=correction and replace(correction, proposal=shown))


def _box(track: Track, scene: Scene, annotation: Annotation) -> tuple[float, float, float, float] | None:
    for found in annotation.evidence:
        if found.name == "free_place" and found.text:
            return adding.box_beside(scene, found.text)
    return track.test(scene).box if track.test is adding.from_reference else None


def _as_built(shown: Proposal, track: Track, scene: Scene) -> Proposal:
    """Without a reviewer's window and wording."""
    first = {one.name: one.text for one in shown.evidence if one.name in (BUILT_INSTRUCTION, BUILT_WINDOW)}
    frames = first.get(BUILT_WINDOW)
    window = Window(*map(int, frames.split(":"))) if frames else shown.window
    instruction = first.get(BUILT_INSTRUCTION) or shown.instruction
    evidence = tuple(one for one in shown.evidence if one.name not in first)
    built = replace(shown, window=window, evidence=evidence, is_given=bool(scene.row.instruction))
    built = reworded(scene, track, built, instruction, window)
    if built.is_given or track.own_timing(scene):
        return built
    untimed = _TIMES.sub("", instruction)
    return replace(built, untimed=untimed[0].upper() + untimed[1:])
