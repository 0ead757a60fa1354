"""Grade, crop and zoom: the whole picture."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from reasonav.agent.clip import VideoStream
from reasonav.agent.plan import PLACES
from reasonav.agent.tools.call import Missed, ObjectTrack, ToolCall, ToolResult
from reasonav.agent.tools.finding import follow
from reasonav.agent.tools.pictures import bounds
from reasonav.media.video import Image

_GRAY = np.tile([0.299, 0.587, 0.114], (3, 1))
_EYE = np.eye(3)
# Each look is a colour matrix and an offset.
LOOKS = {
    "brighter": (_EYE * 1.2, 12),
    "darker": (_EYE * 0.65, 0),
    "warmer": (np.diag([1.12, 1.0, 0.82]), 0),
    "cooler": (np.diag([0.85, 1.0, 1.15]), 0),
    "more contrast": (_EYE * 1.35, -45),
    "less contrast": (_EYE * 0.7, 38),
    "more saturated": (1.5 * _EYE - 0.5 * _GRAY, 0),
    "less saturated": (0.5 * _EYE + 0.5 * _GRAY, 0),
    "black and white": (_GRAY, 0),
    "sepia": (_GRAY * np.array([[1.15], [0.97], [0.72]]), 8),
    "negative": (-_EYE, 255),
}
_ALL_OR_NOTHING = ("black and white", "sepia", "negative")


def repainted(call: ToolCall, paint: Callable[[int, Image], Image]) -> ToolResult:
    """The picture with `paint` applied to each frame of the step's stretches."""
    picture = call.clip.picture
    inside = {index for span in call.spans for index in range(picture.length)[span.at(picture.rate)]}
    frames = (paint(index, frame) if index in inside else frame for index, frame in enumerate(picture.frames))
    return ToolResult(VideoStream.of(frames, picture.rate), spans=call.spans)


def grade(call: ToolCall) -> ToolResult:
    matrix, offset = LOOKS[str(call.step.new)]
    share = 1.0 if call.step.new in _ALL_OR_NOTHING else (call.step.amount or 1.0) * call.tuning.strength
    transform = np.column_stack([_EYE + share * (matrix - _EYE), np.full(3, share * offset)])
    return repainted(call, lambda _, frame: cv2.transform(frame, transform))


def zoom(call: ToolCall) -> ToolResult:
    """A closer view at the same size, of a place or following an object."""
    factor = call.step.amount or 1.5
    centres, found = _centres(call)
    height, width = call.clip.picture.frames.shape[1:3]
    inside = call.span.at(call.clip.picture.rate)

    def paint(index: int, frame: Image) -> Image:
        progress = min((index - inside.start) / max(inside.stop - inside.start - 1, 1), 1)
        scale = factor ** {"in": progress, "out": 1 - progress}.get(call.step.new or "", 1.0)
        x, y = np.clip(centres[index] * scale - 0.5, 0, scale - 1) * (width, height)
        move = np.array([[scale, 0, -x], [0, scale, -y]])
        return cv2.warpAffine(frame, move, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)

    return replace(repainted(call, paint), found=found)


def crop(call: ToolCall) -> ToolResult:
    """A smaller picture: the largest of the aspect ratio `amount`, or else the part at a place."""
    picture = call.clip.picture
    step = call.step
    height, width = picture.frames.shape[1:3]
    if step.amount:
        wanted = np.array([min(width, height * step.amount), min(height, width / step.amount)])
    else:
        halved = np.array(PLACES[step.place or "centre"]) != 0.5
        wanted = np.where(halved if halved.any() else True, 0.5, 1.0) * (width, height)
    size = np.maximum(wanted // 2 * 2, 2).astype(int)
    if tuple(size) == (width, height):
        raise Missed("shape", "the picture already has that shape")
    centres, found = _centres(call)
    if not step.target:
        centres = np.where(centres == 0.5, 0.5, centres.round())
    corners = np.clip(centres * (width, height) - size / 2, 0, (width, height) - size).astype(int)
    frames = (f[y : y + size[1], x : x + size[0]] for f, (x, y) in zip(picture.frames, corners, strict=True))
    return ToolResult(VideoStream.of(frames, picture.rate), spans=(call.span,), found=found)


def _centres(call: ToolCall) -> tuple[np.ndarray, ObjectTrack | None]:
    """Where to look in each picture, in 0..1. An object is followed as smoothly as a camera would."""
    picture = call.clip.picture
    if not call.step.target:
        return np.tile(PLACES[call.step.place or "centre"], (picture.length, 1)), None
    track = follow(call.over_whole_clip())
    masks = track.masks
    seen = [index for index, mask in enumerate(masks) if mask.any()]
    middles = np.array([bounds(masks[index]).reshape(2, 2).mean(axis=0) for index in seen])
    path = np.column_stack([np.interp(range(picture.length), seen, axis) for axis in middles.T])
    smooth = cv2.GaussianBlur(
        path, (1, 0), 0, sigmaY=float(picture.rate) / 4, borderType=cv2.BORDER_REPLICATE
    )
    return smooth / masks.shape[:0:-1], track
