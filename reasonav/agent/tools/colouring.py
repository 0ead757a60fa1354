"""Recolouring an object: only the colour that is named, or that dominates it."""

from dataclasses import replace

import cv2
import numpy as np

from reasonav.agent.tools.call import Missed, ObjectTrack, ToolCall, ToolResult
from reasonav.agent.tools.filling import blend, softened
from reasonav.agent.tools.finding import follow
from reasonav.agent.tools.framing import repainted
from reasonav.agent.tools.pictures import small
from reasonav.language.lexicon import WORN, bare, is_a
from reasonav.media.colours import HUES, has_colour
from reasonav.media.video import Image
from reasonav.metrics.scales import Floats, ramp

COLOURS = {
    "red": (205, 30, 35),
    "orange": (240, 130, 25),
    "yellow": (240, 215, 40),
    "gold": (212, 170, 55),
    "green": (45, 155, 60),
    "teal": (20, 135, 135),
    "cyan": (50, 200, 220),
    "blue": (35, 80, 205),
    "navy": (20, 35, 95),
    "purple": (125, 50, 170),
    "violet": (150, 90, 215),
    "magenta": (215, 45, 180),
    "pink": (245, 140, 180),
    "brown": (115, 72, 40),
    "beige": (220, 200, 165),
    "black": (25, 25, 25),
    "grey": (128, 128, 128),
    "gray": (128, 128, 128),
    "silver": (190, 190, 195),
    "white": (238, 238, 238),
}
# In Lab: from this chroma a pixel has a hue; and the degrees of hue, or the lightness, within one colour.
_HUED, _SAME_HUE, _SAME_LIGHTNESS = 14, (20, 35), (35, 60)
# Windows, tyres and shadows are gray, so a hue dominates from this share of the object.
_DOMINANT, _PRESENT = 0.15, 0.04
_NEW_TINT = 0.9
_BLACK = np.array([0, 128, 128])


def lab(colour: str) -> np.ndarray:
    """A name from `COLOURS`, perhaps after `dark` or `light`, in OpenCV's 8-bit Lab."""
    *shade, name = colour.split()
    rgb = np.array(COLOURS[name], float)
    rgb = rgb * 0.55 if shade == ["dark"] else (rgb + 255) / 2 if shade else rgb
    return cv2.cvtColor(rgb.astype(np.uint8)[None, None], cv2.COLOR_RGB2LAB)[0, 0].astype(np.float32)


def _polar(colours: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """Lightness, chroma, and hue in degrees."""
    lightness, a, b = np.moveaxis(colours.astype(np.float32), -1, 0)
    return lightness, np.hypot(a - 128, b - 128), np.degrees(np.arctan2(b - 128, a - 128))


def _likeness(colours: np.ndarray, colour: np.ndarray) -> Floats:
    """From 0 to 1: how far each is that colour, in light or in shade."""
    lightness, chroma, hue = _polar(colours)
    own_lightness, own_chroma, own_hue = _polar(colour)
    if own_chroma < _HUED:
        return (1 - ramp(chroma, _HUED, 1.6 * _HUED)) * (
            1 - ramp(abs(lightness - own_lightness), *_SAME_LIGHTNESS)
        )
    apart = abs((hue - own_hue + 180) % 360 - 180)
    return ramp(chroma / own_chroma, 0.25, 0.5) * (1 - ramp(apart, *_SAME_HUE))


def is_coloured(pixels: Image, colour: str) -> Floats:
    """From 0 to 1, for RGB pixels. A real colour is paler than its name, and people call olive green."""
    named = lab(colour)
    like = _likeness(
        cv2.cvtColor(pixels[None], cv2.COLOR_RGB2LAB)[0], named + (128 - named) * np.array([0, 0.5, 0.5])
    )
    plain = colour.split()[-1].replace("gray", "grey")
    return np.maximum(like, has_colour(pixels, plain)) if plain in (*HUES, "black", "white", "grey") else like


def _passes_for(call: ToolCall, track: ObjectTrack, colour: str) -> bool:
    """Whether the checker names this colour. It allows for coloured light, as people do."""
    checker = call.resources.checker
    index = int(np.count_nonzero(track.masks, axis=(1, 2)).argmax())
    return bool(
        checker
        and colour
        in checker.colours(
            small(call.clip.picture.frames[index]), bare(str(call.step.target)).rpartition(" ")[2]
        )
    )


def _old_colour(call: ToolCall, track: ObjectTrack) -> np.ndarray:
    """The mean of the object's pixels that have the colour which is to go."""
    frames = call.clip.picture.frames
    step = call.step
    shown = [index for index, mask in enumerate(track.masks) if mask.any()]
    pixels = np.concatenate(
        [
            cv2.cvtColor(small(frames[i]), cv2.COLOR_RGB2LAB)[track.masks[i] > 0]
            for i in shown[:: len(shown) // 6 + 1]
        ]
    )
    pixels = pixels[:: len(pixels) // 4000 + 1]
    chroma = _polar(pixels)[1]
    if name := step.old or next((word for word in str(step.target).split() if word in COLOURS), None):
        weights = is_coloured(cv2.cvtColor(pixels[None], cv2.COLOR_LAB2RGB)[0], name)
        if weights.mean() < _PRESENT:
            if not _passes_for(call, track, name):
                raise Missed("colour", f"nothing of the {step.target} is {name}")
            weights = np.ones(len(pixels))
    else:
        hued, gray = (
            [_likeness(pixels, one) for one in part[:: len(part) // 60 + 1]]
            for part in (pixels[chroma >= 1.5 * _HUED], pixels[chroma < _HUED])
        )
        weights = max(hued, key=lambda found: found @ chroma, default=np.zeros(len(pixels)))
        if weights.mean() < _DOMINANT:
            weights = max([*hued, *gray], key=np.sum, default=np.ones(len(pixels)))
    return np.average(pixels, axis=0, weights=weights)


def _in_this_light(colour: str, frames: Image) -> np.ndarray:
    """In a dim scene, a red coat is a dark red."""
    white = np.percentile(small(frames[len(frames) // 2]).max(axis=2), 98)
    return (lab(colour) - _BLACK) * np.clip(white / 255, 0.55, 1) + _BLACK


def recolour(call: ToolCall) -> ToolResult:
    """It keeps its shading, and its other colours."""
    track = follow(call)
    wanted = _in_this_light(str(call.step.new), call.clip.picture.frames)
    old = _old_colour(call, track)
    # What is dark stays rather dark, as too few levels are left to shade a bright thing with.
    lightness = min(wanted[0], 2 * old[0] + 25) if _polar(wanted)[1] >= _HUED else wanted[0]
    is_worn = is_a(call.step.target, WORN)

    def paint(index: int, frame: Image) -> Image:
        alpha = softened(track.masks[index], frame)
        if not alpha.any():
            return frame
        colours = cv2.cvtColor(frame, cv2.COLOR_RGB2LAB)
        if not call.tuning.whole:
            own = _likeness(blurred := cv2.blur(colours, (3, 3)), old)
            if is_worn:  # its folds are too dark to have a hue
                own = np.maximum(own, 1 - ramp(blurred[..., 0] / max(old[0], 1), 0.7, 1.0))
            alpha = (alpha * own).astype(np.uint8)
        shade = ((colours[..., :1] + np.float32(8)) / (old[0] + 8)) ** 0.8
        tint = (wanted[1:] - 128) * np.minimum(shade * (lightness / max(wanted[0], 1)) ** 0.6, 1.1)
        new = np.dstack(
            [
                lightness * shade,
                128 + _NEW_TINT * tint + (1 - _NEW_TINT) * (colours[..., 1:] - np.float32(128)),
            ]
        )
        return blend(frame, cv2.cvtColor(new.clip(0, 255).astype(np.uint8), cv2.COLOR_LAB2RGB), alpha)

    return replace(repainted(call, paint), track=track, found=track)
