"""A sample's annotation, from its `raw/` folder alone: the sub-track's test, and a reviewer's correction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
from msgspec import UNSET

from reasonav.core.errors import ReasonAVError
from reasonav.editbench.annotation import REF_SOURCE, Annotation, Evidence, Instance
from reasonav.editbench.bench.origin import BUILT_INSTRUCTION, Origin
from reasonav.editbench.building.correcting import corrected
from reasonav.editbench.building.retargeting import retargeted
from reasonav.editbench.evidence.bodies import mask_box
from reasonav.editbench.evidence.confidence import confidence
from reasonav.editbench.evidence.grounding import Checks
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.evidence.voice import can_measure, evidence_of
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.goals import goals_of, in_window
from reasonav.editbench.inputs.ingredients import Ingredients, open_raw
from reasonav.editbench.reviewing.ledger import STALE
from reasonav.editbench.tracks import TRACKS
from reasonav.editbench.tracks.track import Proposal, Track
from reasonav.language.reader import completed
from reasonav.media.timeline import Window
from reasonav.media.video import Image, to_rgb


@dataclass(frozen=True)
class Derived:
    """The sample's two records, and what its media are made from."""

    annotation: Annotation
    origin: Origin
    ingredients: Ingredients
    masks: list[Image]
    scene: Scene
    proposal: Proposal


def derive(raw: Path, origin: Origin, writer: Writer | None = None, is_new: bool = False) -> Derived:
    """Only a sample that `is_new` is checked or has a `writer`. Its origin keeps what they gave."""
    ingredients, track = open_raw(raw, origin), TRACKS[origin.sub_track]
    masks = list(ingredients.masks(origin.span))
    bodies = list(ingredients.bodies(masks, origin.span))
    scene = Scene.measure(origin.row, ingredients, origin.span, bodies, origin.settings, origin.voice)
    scene = replace(scene, rules=origin.format_version, writer=writer, new_words=origin.new_words or None)
    checks = Checks(
        origin.checks or (),
        partial(_frame, ingredients, origin) if is_new and is_checked(ingredients) else None,
    )
    scene = replace(scene, checks=checks, aim=origin.aim)
    proposal = built = track.propose(scene)
    origin = replace(
        origin,
        voice=scene.voice_scores.record(),
        new_words=built.new_words or UNSET,
        checks=checks.record() or UNSET,
    )
    if correction := origin.correction:
        if (seen := correction.built_instruction) not in (None, built.instruction):
            raise ReasonAVError(
                f"it was made about {seen!r}, and the sample now asks {built.instruction!r}", STALE
            )
        origin = replace(origin, correction=replace(correction, built_instruction=built.instruction))
        if correction.target or correction.struck:
            scene, proposal = retargeted(scene, track, built, correction, masks)
    trust = (
        confidence(scene, proposal.window, proposal.targets, proposal.evidence, proposal.timed_by)
        if scene.rules > 1
        else []
    )
    proposal = replace(proposal, evidence=(*proposal.evidence, *evidence_of(origin.voice), *trust))
    reworded = correction and correction.instruction not in (None, proposal.instruction)
    if correction:
        proposal = corrected(scene, track, proposal, correction)
    if proposal.instruction != built.instruction:
        first = Evidence(BUILT_INSTRUCTION, None, built.instruction, "derived")
        proposal = replace(proposal, evidence=(*proposal.evidence, first))
    annotation = _annotate(scene, track, proposal, ingredients.framing.size, masks)
    if reworded:
        annotation = replace(annotation, instruction_origin="given")
    if scene.rules > 2:
        made = (
            in_window(completed(proposal.goals, annotation.modalities), annotation) if proposal.goals else ()
        )
        annotation = replace(
            annotation,
            format_version=3,
            goals=made or goals_of(annotation),
            referred_by=proposal.referred_by,
            timed_by=proposal.timed_by,
        )
    return Derived(annotation, origin, ingredients, masks, scene, proposal)


def is_checked(ingredients: Ingredients) -> bool:
    """What models found is checked by another. A weak detector does not overrule a user's own masks."""
    return bool(ingredients.identities and ingredients.identities.is_described and can_measure())


def _frame(ingredients: Ingredients, origin: Origin, index: int) -> Image:
    (frame,) = ingredients.frames(Window(index, index + 1).shifted(origin.span.start_frame))
    return to_rgb(frame)


def _annotate(
    scene: Scene, track: Track, proposal: Proposal, size: tuple[int, int], masks: list[Image]
) -> Annotation:
    row, has_stems, anchor = scene.row, scene.stems is not None, proposal.window.start_frame
    has_region = bool(proposal.targets or proposal.box)
    has_reference = bool(row.ref_image and (track.needs_reference or row.instruction))
    given = [Evidence.declared("edit_frac", "{:g}-{:g}".format(*row.edit_frac))] if row.edit_frac else []
    if has_reference and row.ref_source_id:
        given.append(Evidence.declared(REF_SOURCE, row.ref_source_id))
    visual = "unavailable" if track.visual == "region" and not has_region else track.visual
    streams = {goal.stream for goal in row.goals or () if not goal.follows}
    return Annotation(
        format_version=row.format_version,
        id=row.id,
        source_id=row.source,
        sub_track=track.name,
        category=track.category,
        instruction=proposal.instruction,
        instruction_origin="given" if row.instruction else "templated",
        num_frames=scene.span.length,
        width=size[0],
        height=size[1],
        edit_window=proposal.window,
        anchor_frame=anchor,
        operation=row.operation or track.operation,
        modalities=tuple(sorted(row.modalities or streams or track.asks(has_stems), reverse=True)),
        visual_reasoning_kind=visual,
        acoustic_reasoning_kind=track.acoustic_kind(has_stems),
        has_reference=has_reference,
        label=row.label,
        ref_label=row.ref_label if has_reference else None,
        instances=() if visual == "unavailable" else tuple(_instances(scene, proposal, masks)),
        evidence=(*proposal.evidence, *given),
        speech=proposal.speech,
        license=row.license,
        meta=row.meta,
        stem_origin=row.stem_origin,
        mixed_in=row.mixed_in,
    )


def _instances(scene: Scene, proposal: Proposal, masks: list[Image]) -> Iterator[Instance]:
    anchor = proposal.window.start_frame
    for number in range(len(scene.instances or ())):
        pixels = scene.need_instances().pixels([number], anchor, masks[anchor])
        if pixels.any():
            yield measure_instance(pixels, is_target=number in proposal.targets)


def measure_instance(pixels: Image, is_target: bool) -> Instance:
    moments = cv2.moments(pixels, binaryImage=True)
    area = moments["m00"]
    centroid = round(moments["m10"] / area, 1), round(moments["m01"] / area, 1)
    return Instance(mask_box(pixels), centroid, round(area / pixels.size, 7), is_target)
