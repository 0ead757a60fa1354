"""Blur or pixelate an object, a face, the background or everything."""

from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np

from reasonav.agent.tools.call import Missed, ObjectTrack, ToolCall, ToolResult
from reasonav.agent.tools.filling import blend, softened, widened
from reasonav.agent.tools.finding import follow
from reasonav.agent.tools.framing import repainted
from reasonav.media.video import Image

# What stays sharp before a blurred background: the first group that is seen.
_SUBJECTS = (("persons", "animals", "musical instruments"), ("vehicles",))
# As shares of the picture's long side, and of a hidden thing's.
_OF_PICTURE, _OF_THING = 0.012, 0.12


def blur(call: ToolCall) -> ToolResult:
    if not call.step.target:
        return repainted(call, lambda _, frame: _blurred(call, frame, _OF_PICTURE * max(frame.shape)))
    found = follow(call)
    size = np.percentile(
        [cv2.connectedComponentsWithStats(mask)[2][1:, 2:4].max(initial=0) for mask in found.masks], 90
    )
    share = size / max(found.masks.shape[1:])
    # A mask is a little late on what moves, so each takes in its neighbours'.
    near = (found.masks[max(index - 2, 0) : index + 3].max(axis=0) for index in range(len(found.masks)))
    masks = np.array([widened(_filled(mask), mask.shape, 0.08 * share) for mask in near])

    def paint(index: int, frame: Image) -> Image:
        radius = min(_OF_THING * share, 0.04) * max(frame.shape)
        return blend(frame, _blurred(call, frame, radius), softened(masks[index], frame))

    return replace(repainted(call, paint), track=replace(found, masks=masks), found=found)


def blur_background(call: ToolCall) -> ToolResult:
    subjects = _subjects(call)

    def paint(index: int, frame: Image) -> Image:
        # Without the subject's colours, which would else glow around it.
        ground = np.dstack([frame, np.full(frame.shape[:2], 255, np.uint8)]).astype(np.float32)
        ground[widened(subjects.masks[index], frame.shape, 0.003) > 0] = 0
        spread = _blurred(call, ground, _OF_PICTURE * max(frame.shape))
        behind = np.where(spread[..., 3:] > 1, 255 * spread[..., :3] / np.maximum(spread[..., 3:], 1), frame)
        return blend(behind.clip(0, 255).astype(np.uint8), frame, softened(subjects.masks[index], frame))

    return replace(repainted(call, paint), track=ObjectTrack(~subjects.masks))


def _subjects(call: ToolCall) -> ObjectTrack:
    for kinds in _SUBJECTS:
        masks = []
        for kind in kinds:
            with suppress(Missed):
                masks.append(follow(call.with_step(target=kind)).masks)
        if masks:
            return ObjectTrack(np.max(masks, axis=0))
    raise Missed("object", "no person, animal or vehicle stands before the background")


def _filled(mask: Image) -> Image:
    """Without holes or bays, such as the eyes in a mask of skin."""
    pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = np.zeros_like(mask)
    for piece in pieces:
        cv2.fillConvexPoly(filled, cv2.convexHull(piece), 255)
    return filled


def _blurred(call: ToolCall, image: np.ndarray, radius: float) -> np.ndarray:
    """Shrinking does most of the work."""
    size = image.shape[1::-1]
    scale = 1 / max(radius, 2)
    if call.step.new == "pixelate":
        blocks = cv2.resize(
            image, np.ceil(np.multiply(size, scale)).astype(int).tolist(), interpolation=cv2.INTER_AREA
        )
        return cv2.resize(blocks, size, interpolation=cv2.INTER_NEAREST)
    shrunk = cv2.resize(
        image, np.ceil(np.multiply(size, 2 * scale)).astype(int).tolist(), interpolation=cv2.INTER_AREA
    )
    return cv2.resize(cv2.GaussianBlur(shrunk, (0, 0), 2), size, interpolation=cv2.INTER_LINEAR)
