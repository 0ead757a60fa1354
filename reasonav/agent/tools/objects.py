"""Remove, move or copy an object, and insert the reference image."""

from dataclasses import replace

import cv2
import numpy as np

from reasonav.agent.plan import PLACES
from reasonav.agent.tools.call import Lacking, ObjectTrack, ToolCall, ToolResult
from reasonav.agent.tools.filling import Background, blend, softened
from reasonav.agent.tools.finding import cut_out, follow
from reasonav.agent.tools.framing import repainted
from reasonav.agent.tools.pictures import bounds, small_shape
from reasonav.media.images import read_image
from reasonav.media.video import Image

# Of the picture's long side: a mask's edge is a little off, and a moving thing is blurred beyond it.
_REACH = 0.012


def remove_object(call: ToolCall) -> ToolResult:
    track = follow(call)
    background = Background(call.clip.picture.frames, track.masks, _REACH)
    done = repainted(call, lambda index, _: background[index])
    return replace(done, track=track, found=track, invented=background.invented)


def move_object(call: ToolCall) -> ToolResult:
    track = follow(call)
    return _pasted(
        call,
        track,
        Background(call.clip.picture.frames, track.masks, _REACH),
    )


def copy_object(call: ToolCall) -> ToolResult:
    return _pasted(call, follow(call), call.clip.picture.frames)


def _pasted(call: ToolCall, track: ObjectTrack, under: Background | Image) -> ToolResult:
    """The object, with its own motion, at another place. The outcome's track is where it now is."""
    shape = np.array(track.masks.shape[:0:-1])
    left_top, right_bottom = bounds(next(mask for mask in track.masks if mask.any())).reshape(2, 2) / shape
    middle = (left_top + right_bottom) / 2
    half = (right_bottom - left_top) / 2
    place = np.array(PLACES[call.step.place or ("left" if middle[0] > 0.5 else "right")])
    # A thing sent left or right stays on its ground, and one already there still moves that way.
    named = place != 0.5 if (place != 0.5).any() else np.array([True, False])
    away = np.sign(place - 0.5)
    arrived = named.sum() == 1 and away.any() and away @ (place - middle) < 0.1
    goal = middle + 0.2 * away if arrived else place
    offset = np.where(named, np.clip(goal, half, 1 - half) - middle, 0)

    def shifted(image: Image) -> Image:
        x, y = (offset * image.shape[1::-1]).round()
        return cv2.warpAffine(image, np.array([[1, 0, x], [0, 1, y]]), image.shape[1::-1])

    def paint(index: int, frame: Image) -> Image:
        return blend(under[index], shifted(frame), shifted(softened(track.masks[index], frame)))

    there = replace(track, masks=np.stack([*map(shifted, track.masks)]))
    return replace(repainted(call, paint), track=there, found=track)


def insert_image(call: ToolCall) -> ToolResult:
    """The reference as a still cut-out, `amount` of the picture high."""
    if call.resources.reference is None:
        raise Lacking("needs a reference image (--reference)")
    image = cut_out(call, read_image(call.resources.reference))
    picture = call.clip.picture
    height, width = picture.frames.shape[1:3]
    scale = min((call.step.amount or 0.45) * height / image.shape[0], 0.4 * width / image.shape[1])
    size = np.maximum(np.rint(np.multiply(image.shape[1::-1], scale)).astype(int), 1)
    image = cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)
    centre = np.array(PLACES[call.step.place or "centre"]) * (width, height)
    x, y = np.clip(centre - size / 2, 0, (width, height) - size).astype(int)
    canvas = np.zeros((height, width, 4), np.uint8)
    canvas[y : y + size[1], x : x + size[0]] = image
    outcome = repainted(call, lambda _, frame: blend(frame, canvas[..., :3], canvas[..., 3]))
    mask = cv2.compare(cv2.resize(canvas[..., 3], small_shape(canvas.shape)[::-1]), 127, cv2.CMP_GT)
    return replace(outcome, track=ObjectTrack(np.broadcast_to(mask, (picture.length, *mask.shape))))
