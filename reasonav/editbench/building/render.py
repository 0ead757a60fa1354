"""Writing every file of a sample."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.editbench.annotation import FROZEN, GRAY, Annotation, Evidence
from reasonav.editbench.bench import layout
from reasonav.editbench.building.derivation import Derived
from reasonav.editbench.evidence.scene import Scene
from reasonav.editbench.proposal import Proposal
from reasonav.media.audio import Samples, write_wav
from reasonav.media.encode import MASK_ENCODER, from_mask, write_video
from reasonav.media.images import write_image
from reasonav.media.reduced import shrink
from reasonav.media.video import Frame, Image, frame_at, luma, to_mask, to_rgb

# A clip is frozen if it is one picture throughout, but for a codec's noise of this many levels.
_STILL_LEVELS = 3


def render(found: Derived, raw: Path, out: Path) -> Annotation:
    """Write the sample and its origin under `out`, laid out like a bench."""
    annotation = found.annotation
    origin = found.origin
    scene = found.scene
    proposal = found.proposal
    paths = {name: out / path for name, path in layout.media_paths(annotation).items()}

    motion: list[float] = []
    write_video(
        paths["video"],
        _measuring_motion(found.ingredients.frames(origin.span), motion),
        scene.mix,
        origin.settings.encoder,
    )
    if proposal.targets and max(motion) <= _STILL_LEVELS:
        others = (one for one in annotation.evidence if one.name != FROZEN)
        annotation = replace(annotation, evidence=(*others, Evidence.measured(FROZEN, max(motion))))
    write_wav(paths["audio"], scene.mix)
    write_wav(paths["reason_audio"], _acoustic_truth(scene, annotation))
    if "mask" in paths:
        regions = _regions(scene, proposal, annotation, found.masks)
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


def _measuring_motion(frames: Iterable[Frame], motion: list[float]) -> Iterator[Frame]:
    """Notes how far each frame's brightness lies from the first's, until something has plainly moved."""
    first = None
    for frame in frames:
        if not motion or motion[-1] <= _STILL_LEVELS:
            cells = shrink(luma(frame), (frame.width // 8, frame.height // 8))
            first = cells if first is None else first
            motion.append(float(cv2.absdiff(cells, first).max()))
        yield frame


def grayed(frame: Image, region: Image) -> Image:
    """The frame with gray 127 on the region and nowhere else. With no region, it is untouched."""
    if not region.any():
        return frame
    frame = frame.copy()
    frame[cv2.inRange(frame, (GRAY,) * 3, (GRAY,) * 3) > 0] = GRAY + 1
    return cv2.copyTo(np.full_like(frame, GRAY), region, frame)


def _regions(scene: Scene, proposal: Proposal, annotation: Annotation, masks: list[Image]) -> Iterator[Image]:
    """The target's mask in each frame: its instances, the box to add in, or nothing."""
    fixed = np.zeros((annotation.height, annotation.width), np.uint8)
    if proposal.box:
        left, top, right, bottom = np.rint(np.multiply(proposal.box, fixed.shape[::-1] * 2)).astype(int)
        fixed[top:bottom, left:right] = 255
    for t in range(annotation.num_frames):
        yield scene.need_instances().pixels(proposal.targets, t, masks[t]) if proposal.targets else fixed


def _acoustic_truth(scene: Scene, annotation: Annotation) -> Samples:
    kind = annotation.acoustic_reasoning_kind
    window = annotation.edit_window.samples
    truth = np.zeros_like(scene.mix)
    if kind != "null_anchor":
        truth[window] = scene.sound(kind)[window]
    return truth
