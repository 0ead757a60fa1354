"""A reviewer's target and struck instances. With them, the sub-track's test must pass again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from reasonav.core.errors import ReasonAVError
from reasonav.editbench.annotation import Evidence
from reasonav.editbench.bench.origin import Correction, InstanceBox
from reasonav.editbench.evidence.bodies import mask_box
from reasonav.editbench.evidence.scene import Scene, Unfit
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.reviewing.decisions import REFUSED
from reasonav.editbench.tracks.track import Track
from reasonav.language.phrases import thing
from reasonav.language.reader import read_goals
from reasonav.media.timeline import FPS
from reasonav.media.video import Image
from reasonav.models.detector import box_iou

_SAME_BOX = 0.5


def without_struck(scene: Scene, correction: Correction | None, masks: Sequence[Image]) -> Scene:
    if not (correction and correction.struck):
        return scene
    struck = {instance_number(scene, box, masks) for box in correction.struck}
    left = [number for number in range(len(scene.need_instances())) if number not in struck]
    return replace(scene, instances=scene.need_instances().only(left))


def retargeted(
    scene: Scene, track: Track, built: Proposal, correction: Correction, masks: Sequence[Image]
) -> tuple[Scene, Proposal]:
    struck = {instance_number(scene, box, masks) for box in correction.struck or ()}
    if correction.target and not built.targets:
        raise ReasonAVError(f"no instance is the target in {track.name}", REFUSED)
    targets = {instance_number(scene, correction.target, masks)} if correction.target else set(built.targets)
    if targets and targets <= struck:
        raise ReasonAVError("the target is struck; choose another, or reject the sample", REFUSED)
    left = [number for number in range(len(scene.need_instances())) if number not in struck]
    chosen = [left.index(number) for number in targets - struck]
    scene = replace(
        without_struck(scene, correction, masks),
        chosen=chosen[0] if len(chosen) == 1 else None,
        aim=None,
        writer=None,
        frame=None,
        new_words=built.new_words,
    )
    proposal = _propose(scene, track, reworded=bool(correction.instruction))
    if correction.target and targets != set(built.targets):
        _check_wording(scene, built, proposal, correction.instruction)
    evidence = [Evidence("struck_instances", len(struck), None, "derived")] if struck else []
    if box := correction.target:
        evidence.append(
            Evidence.declared("target", f"chosen in review: {list(box.bbox)} in frame {box.frame}")
        )
    return scene, replace(proposal, evidence=(*proposal.evidence, *evidence))


def _propose(scene: Scene, track: Track, reworded: bool) -> Proposal:
    with suppress(Unfit):
        return track.propose(scene)
    try:
        proposal = track.propose(replace(scene, named=True))
    except Unfit as reason:
        fault = f"with these instances it is no {track.name} sample ({reason}); if they are right, reject it"
        raise ReasonAVError(fault, REFUSED) from None
    if not reworded:
        raise ReasonAVError("no position or size picks out this target; give a wording that does", REFUSED)
    return proposal


def _check_wording(scene: Scene, built: Proposal, proposal: Proposal, given: str | None) -> None:
    """Only a generated wording follows a new target by itself."""
    if given is None:
        if scene.row.instruction:
            fault = "its wording was written for the old target; give the wording too, changed or not"
            raise ReasonAVError(fault, REFUSED)
        return
    instances = scene.need_instances()
    anchor = proposal.window.start_frame
    across = instances.centre[:, anchor, 0]
    own = across[list(proposal.targets)].mean()
    shown = across[instances.shows[:, anchor]]
    seconds = scene.span.length / FPS
    old_names = _named(built.instruction, seconds) - _named(proposal.instruction, seconds)
    for phrase in _named(given, seconds):
        side = thing(phrase).which
        is_other_side = (side == "left" and own > shown.min()) or (side == "right" and own < shown.max())
        if is_other_side or phrase in old_names:
            raise ReasonAVError(f"the wording says {phrase!r}, which is not the new target", REFUSED)


def _named(instruction: str, seconds: float) -> set[str]:
    """The phrases for what the picture's edit is done to."""
    goals = (goal for goal in read_goals(instruction, None, seconds) if goal.stream == "video")
    return {phrase for goal in goals if (phrase := goal.old or goal.target)}


def instance_number(scene: Scene, box: InstanceBox, masks: Sequence[Image]) -> int:
    overlaps = [
        box_iou(box.bbox, mask_box(scene.need_instances().pixels([n], box.frame, masks[box.frame])))
        for n in range(len(scene.instances or ()) if box.frame < len(masks) else 0)
    ]
    if max(overlaps, default=0) < _SAME_BOX:
        raise ReasonAVError(f"no instance has the box {list(box.bbox)} in frame {box.frame}", REFUSED)
    return int(np.argmax(overlaps))
