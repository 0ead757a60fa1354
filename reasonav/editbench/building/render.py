"""Deriving every file of a sample from its `raw/` folder alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from msgspec import UNSET

from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.editbench import layout
from reasonav.editbench.annotation import GRAY, REF_SOURCE, Annotation, Evidence, Instance
from reasonav.editbench.building.correcting import corrected
from reasonav.editbench.evidence.confidence import confidence
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.evidence.voice import evidence_of
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.ingredients import open_raw
from reasonav.editbench.origin import Origin
from reasonav.editbench.tracks import TRACKS
from reasonav.editbench.tracks.track import Proposal, Track
from reasonav.media.audio import Samples, write_wav
from reasonav.media.encode import MASK_ENCODER, from_mask, write_video
from reasonav.media.images import write_image
from reasonav.media.reduced import shrink
from reasonav.media.video import Frame, Image, frame_at, luma, to_mask, to_rgb

# The evidence of a clip that is one picture throughout, but for a codec's noise of this many levels.
FROZEN, _STILL_LEVELS = "frozen_picture", 3


def render(raw: Path, origin: Origin, out: Path, writer: Writer | None = None) -> Annotation:
    """Measure the span again, and write the sample and its origin under `out`, laid out like a bench.

    Only a sample that is made for the first time has a `writer`; its origin then keeps what that proposed.
    """
    ingredients, track = open_raw(raw, origin), TRACKS[origin.sub_track]
    masks = list(ingredients.masks(origin.span))
    bodies = list(ingredients.bodies(masks, origin.span))
    scene = Scene.measure(origin.row, ingredients, origin.span, bodies, origin.settings, origin.voice)
    scene = replace(scene, rules=origin.format_version, writer=writer, new_words=origin.new_words or None)
    built = track.propose(scene)
    origin = replace(origin, voice=scene.listener.record(), new_words=built.new_words or UNSET)
    trust = confidence(scene, built.window, built.targets, built.evidence) if scene.rules > 1 else []
    proposal = built = replace(built, evidence=(*built.evidence, *evidence_of(origin.voice), *trust))
    if origin.correction:
        proposal = corrected(scene, track, built, origin.correction)
        origin = replace(origin, correction=replace(origin.correction, built_instruction=built.instruction))
    annotation = _annotate(scene, track, proposal, ingredients.framing.size, masks)
    if origin.correction and origin.correction.instruction not in (None, built.instruction):
        annotation = replace(annotation, instruction_origin="given")
    paths = {name: out / path for name, path in layout.media_paths(annotation).items()}

    moves: list[float] = []
    write_video(
        paths["video"], _watched(ingredients.frames(origin.span), moves), scene.mix, origin.settings.encoder
    )
    if proposal.targets and max(moves) <= _STILL_LEVELS:
        annotation = replace(
            annotation, evidence=(*annotation.evidence, Evidence.measured(FROZEN, max(moves)))
        )
    write_wav(paths["audio"], scene.mix)
    write_wav(paths["reason_audio"], _acoustic_truth(scene, annotation))
    if "mask" in paths:
        regions = _regions(scene, proposal, annotation, masks)
        write_video(paths["mask"], map(from_mask, regions), encoder=MASK_ENCODER)
        # Read back from the written files, these agree to the pixel with what users decode.
        region = to_mask(luma(frame_at(paths["mask"], annotation.anchor_frame)))
        write_image(paths["reason_visual_mask"], region)
        write_image(
            paths["reason_visual"], grayed(to_rgb(frame_at(paths["video"], annotation.anchor_frame)), region)
        )
    if "ref_image" in paths:
        write_file(paths["ref_image"], (raw / "ref_image.png").read_bytes())
    write_file(out / layout.origin_path(annotation.id), to_json(origin, indent=2))
    write_file(out / layout.annotation_path(annotation.id), to_json(annotation, indent=2))
    return annotation


def _watched(frames: Iterable[Frame], moves: list[float]) -> Iterator[Frame]:
    """Notes how far each frame's brightness lies from the first's, until something has plainly moved."""
    first = None
    for frame in frames:
        if not moves or moves[-1] <= _STILL_LEVELS:
            cells = shrink(luma(frame), (frame.width // 8, frame.height // 8))
            first = cells if first is None else first
            moves.append(float(cv2.absdiff(cells, first).max()))
        yield frame


def grayed(frame: Image, region: Image) -> Image:
    """The frame with gray 127 on the region and nowhere else. With no region, it is untouched."""
    if not region.any():
        return frame
    frame = frame.copy()
    frame[cv2.inRange(frame, (GRAY,) * 3, (GRAY,) * 3) > 0] = GRAY + 1
    return cv2.copyTo(np.full_like(frame, GRAY), region, frame)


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
        modalities=tuple(sorted(row.modalities or track.asks(has_stems), reverse=True)),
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
        moments = cv2.moments(pixels, binaryImage=True)
        if area := moments["m00"]:
            left, top, width, height = cv2.boundingRect(pixels)
            yield Instance(
                (left, top, left + width, top + height),
                (round(moments["m10"] / area, 1), round(moments["m01"] / area, 1)),
                round(area / pixels.size, 7),
                number in proposal.targets,
            )


def _regions(scene: Scene, proposal: Proposal, annotation: Annotation, masks: list[Image]) -> Iterator[Image]:
    """The target's mask in each frame: its instances, the box to add in, or nothing."""
    fixed = np.zeros((annotation.height, annotation.width), np.uint8)
    if proposal.box:
        left, top, right, bottom = np.rint(np.multiply(proposal.box, fixed.shape[::-1] * 2)).astype(int)
        fixed[top:bottom, left:right] = 255
    for t in range(annotation.num_frames):
        yield scene.need_instances().pixels(proposal.targets, t, masks[t]) if proposal.targets else fixed


def _acoustic_truth(scene: Scene, annotation: Annotation) -> Samples:
    kind, window = annotation.acoustic_reasoning_kind, annotation.edit_window.samples
    truth = np.zeros_like(scene.mix)
    if kind != "null_anchor":
        truth[window] = scene.sound(kind)[window]
    return truth
