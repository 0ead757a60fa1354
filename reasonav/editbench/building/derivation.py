"""A sample's annotation, from its `raw/` folder: the edit as it was proposed, and a reviewer's correction."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2

from reasonav.core.errors import InputError, ReasonAVError, Rejection
from reasonav.core.schemas import peek
from reasonav.editbench.annotation import REF_SOURCE, Annotation, Evidence, Instance, Modality
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import BUILT_INSTRUCTION, Correction, Origin
from reasonav.editbench.building.corrections import corrected
from reasonav.editbench.building.migration import migrated
from reasonav.editbench.building.targets import retargeted, without_struck
from reasonav.editbench.evidence.bodies import mask_box
from reasonav.editbench.evidence.confidence import confidence
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.evidence.voice import can_measure, evidence_of
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.goals import goals_of, in_window, streams_asked
from reasonav.editbench.inputs.ingredients import Ingredients, open_raw
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.reviewing.decisions import REFUSED, STALE, Decision, Seen
from reasonav.editbench.tracks import TRACKS
from reasonav.editbench.tracks.track import Track
from reasonav.language.reader import completed
from reasonav.media.timeline import FPS, Window
from reasonav.media.video import Image, to_rgb


@dataclass(frozen=True)
class Derived:
    """The sample's two records, what its media are made from, and why a correction was not applied."""

    annotation: Annotation
    origin: Origin
    ingredients: Ingredients
    masks: list[Image]
    scene: Scene
    proposal: Proposal
    refusal: Rejection | None


def derive(
    raw: Path,
    stored: Origin,
    corrections: Sequence[Decision | None],
    home: Path | None = None,
    writer: Writer | None = None,
) -> Derived:
    """The sample with the first of the `corrections` that applies, or else with the one that it has.

    `home` is the bench that has the sample already. Only a new one is checked by a model, or has a `writer`.
    """
    if fault := stored.fault:
        raise InputError(f"{layout.origin_path(stored.row.id)}: {fault}")
    ingredients = open_raw(raw, stored)
    masks = list(ingredients.masks(stored.span))
    bodies = list(ingredients.bodies(masks, stored.span))
    scene = Scene.measure(stored.row, ingredients, stored.span, bodies, stored.settings, stored.voice)
    scene = replace(scene, writer=writer, new_words=stored.new_words or None, aim=stored.aim)
    if home is None and is_checked(ingredients):
        scene = replace(scene, frame=partial(_frame, ingredients, stored))
    older = None
    if home and stored.format_version < Origin.format_version:
        older = peek(home / layout.annotation_path(stored.row.id), Annotation)
    origin = migrated(stored, older, scene, masks) if older else stored

    track = TRACKS[origin.sub_track]
    if not (origin.proposal or (origin.correction and origin.correction.proposal)):
        origin = replace(origin, proposal=_proposed(scene, track))
    correction, refusal = _first_that_applies(corrections, origin, scene, masks)
    if not (origin.proposal or correction):  # a retargeting from before version 3 was withdrawn
        origin = replace(origin, proposal=_proposed(scene, track))
    proposal = correction.proposal if correction else origin.proposal
    assert proposal
    scene = without_struck(scene, correction, masks)
    if max(proposal.targets, default=-1) >= len(scene.instances or ()):
        raise InputError(
            f"{layout.origin_path(stored.row.id)}: its mask has no instance {max(proposal.targets)}"
        )
    if older and correction is origin.correction:  # its records keep their bytes
        return Derived(older, stored, ingredients, masks, scene, proposal, refusal)
    origin = replace(
        origin, format_version=Origin.format_version, voice=scene.voice_scores.record(), correction=correction
    )
    annotation = _annotate(scene, track, proposal, ingredients.framing.size, masks)
    return Derived(annotation, origin, ingredients, masks, scene, proposal, refusal)


def _proposed(scene: Scene, track: Track) -> Proposal:
    return _with_confidence(scene, track.propose(scene))


def _with_confidence(scene: Scene, proposal: Proposal) -> Proposal:
    voice = evidence_of(scene.voice_scores.record())
    trust = confidence(scene, proposal.window, proposal.targets, proposal.evidence, proposal.timed_by)
    strength = round(float(proposal.strength), 3)
    return replace(proposal, strength=strength, evidence=(*proposal.evidence, *voice, *trust))


def _first_that_applies(
    corrections: Sequence[Decision | None], origin: Origin, scene: Scene, masks: list[Image]
) -> tuple[Correction | None, Rejection | None]:
    """The first correction that can be applied, and why the first in the list was refused, if it was."""
    refusal = None
    for decision in corrections:
        try:
            return _applied(decision, origin, scene, masks) if decision else None, refusal
        except ReasonAVError as error:
            if error.code not in (REFUSED, STALE):
                raise
            refusal = refusal or Rejection(origin.row.id, str(error), code=error.code)
    own = origin.correction
    return (own if own and own.proposal else None), refusal


def _applied(decision: Decision, origin: Origin, scene: Scene, masks: list[Image]) -> Correction:
    asked = decision.correction
    own = origin.correction
    track = TRACKS[origin.sub_track]
    if own and own.proposal and own.changes == asked.changes:
        return own
    proposal = origin.proposal or _proposed(scene, track)
    built_instruction = (own and own.built_instruction) or proposal.instruction
    if change := decision.outdated_by(Seen(origin.sub_track, origin.span, built_instruction)):
        raise ReasonAVError(change, STALE)
    if asked.target or asked.struck:
        scene, proposal = retargeted(scene, track, proposal, asked, masks)
        proposal = _with_confidence(scene, proposal)
    proposal = corrected(scene, track, proposal, asked)
    if proposal.instruction != built_instruction:
        first = Evidence(BUILT_INSTRUCTION, None, built_instruction, "derived")
        proposal = replace(proposal, evidence=(*proposal.evidence, first))
    return replace(asked, built_instruction=built_instruction, proposal=proposal)


def is_checked(ingredients: Ingredients) -> bool:
    """Whether a second model checks the target.

    It does so only for masks that a model made, not a user's own.
    """
    return bool(ingredients.identities and ingredients.identities.is_described and can_measure())


def _frame(ingredients: Ingredients, origin: Origin, index: int) -> Image:
    (frame,) = ingredients.frames(Window(index, index + 1).shifted(origin.span.start_frame))
    return to_rgb(frame)


def _annotate(
    scene: Scene, track: Track, proposal: Proposal, size: tuple[int, int], masks: list[Image]
) -> Annotation:
    row = scene.row
    has_stems = scene.stems is not None
    anchor = proposal.window.start_frame
    has_region = bool(proposal.targets or proposal.box)
    has_reference = bool(row.ref_image and (track.needs_reference or row.instruction))
    given = [Evidence.declared("edit_frac", "{:g}-{:g}".format(*row.edit_frac))] if row.edit_frac else []
    if has_reference and row.ref_source_id:
        given.append(Evidence.declared(REF_SOURCE, row.ref_source_id))
    visual = "unavailable" if track.visual == "region" and not has_region else track.visual
    annotation = Annotation(
        format_version=3,
        id=row.id,
        source_id=row.source,
        sub_track=track.name,
        category=track.category,
        instruction=proposal.instruction,
        instruction_origin="given" if proposal.is_given else "templated",
        num_frames=scene.span.length,
        width=size[0],
        height=size[1],
        edit_window=proposal.window,
        anchor_frame=anchor,
        operation=row.operation or track.operation,
        modalities=tuple(sorted(_modalities(scene, track, proposal), reverse=True)),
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
        referred_by=proposal.referred_by,
        timed_by=proposal.timed_by,
    )
    if not proposal.goals:
        return replace(annotation, goals=goals_of(annotation))
    return replace(annotation, goals=in_window(completed(proposal.goals, annotation.modalities), annotation))


def _modalities(scene: Scene, track: Track, proposal: Proposal) -> Collection[Modality]:
    """As the row declares. A user's wording outranks the sub-track, unless that is a legacy one."""
    row = scene.row
    declared = row.modalities or {goal.stream for goal in row.goals or () if not goal.follows}
    usual = declared or track.asks(scene.stems is not None)
    is_declared = bool(declared) and proposal.instruction == row.instruction
    if is_declared or track.legacy or not proposal.is_given:
        return usual
    return streams_asked(proposal.instruction, usual, scene.span.length / FPS)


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
