"""Finding the object that a step names, and following it through the clip."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.agent.plan import PLACES
from reasonav.agent.tools.call import Call, Missed, Track
from reasonav.language.lexicon import PEOPLE, bare, is_a, is_plural
from reasonav.media.video import Image
from reasonav.models.detector import Detection

SIDE = 512
# The least score that counts as a sighting, by how hard we look.
_SCORES = (0.08, 0.03, 0.015)
_RIVAL = 0.4


def small_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width at which models see a picture, and masks are kept."""
    scale = min(SIDE / max(shape[:2]), 1.0)
    return round(shape[0] * scale), round(shape[1] * scale)


def small(frame: Image) -> Image:
    return cv2.resize(frame, small_shape(frame.shape)[::-1], interpolation=cv2.INTER_AREA)


def gray(frame: Image, shape: tuple[int, ...]) -> Image:
    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), shape[::-1], interpolation=cv2.INTER_AREA)


def bounds(mask: Image) -> NDArray[np.intp]:
    """Left, top, right and bottom."""
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(mask))
    return np.array([x, y, x + width, y + height])


def sightings(call: Call, image: Image, name: str) -> list[Detection]:
    """The instances in a small picture, the surest first."""
    found = call.kit.senses.detect(image, name)
    least = max([_SCORES[min(call.tuning.search, 2)], *(_RIVAL * seen.score for seen in found)])
    return [seen for seen in found if seen.score >= least]


def choose(found: Sequence[Detection], which: str | None, shape: tuple[int, ...]) -> Detection:
    corners = np.array([seen.box for seen in found]).reshape(-1, 2, 2) / shape[1::-1]
    areas, offsets = np.diff(corners, axis=1)[:, 0].prod(axis=1), corners.mean(axis=1) - 0.5
    if which in ("largest", "smallest"):
        return found[(areas if which == "largest" else -areas).argmax()]
    if which == "centre":
        return found[abs(offsets[:, 0]).argmin()]
    if which in PLACES:
        return found[(offsets @ np.sign(np.array(PLACES[which]) - 0.5)).argmax()]
    return found[0]


def locate(call: Call, indices: Sequence[int]) -> tuple[int, list[Detection], int]:
    """The first of these pictures that shows the target, its boxes there, and how many others show."""
    target = str(call.step.target)
    # A detector that misses a long description often knows its noun, and any man or woman as a person.
    plainer = [bare(target), *["person"] * is_a(target, PEOPLE)]
    names = dict.fromkeys([target, *plainer] if call.tuning.search else [target])
    for index in indices:
        image = small(call.clip.picture.frames[index])
        for name in names:
            if found := sightings(call, image, name):
                every = is_plural(target) and not call.step.which
                chosen = found if every else [choose(found, call.step.which, image.shape)]
                return index, chosen, len(found) - len(chosen)
    raise Missed("object", f"no {target} was found in the picture")


def follow(call: Call) -> Track:
    """The segmenter sees a few pictures a second. Optical flow carries its masks over the rest.

    The whole clip is covered whatever the step's span, as any picture may show what is behind the object.
    """
    picture = call.clip.picture
    inside = range(picture.length)[call.span.at(picture.rate)]
    seed, seen, others = locate(call, inside[:: max(len(inside) // (2 + 2 * call.tuning.search), 1)])
    stride = max(round(picture.rate / call.tuning.keyframes), 1)
    images = [small(frame) for frame in picture.frames]
    masks = _masks(call, images[seed:], seen, stride)
    if seed:
        masks = np.concatenate([_masks(call, images[seed::-1], seen, stride)[:0:-1], masks])
    if not masks[inside].any():
        raise Missed("object", f"the {call.step.target} could not be outlined")
    return Track(masks, seen[0].score, others)


def outline(call: Call, index: int) -> Image:
    """The target's small mask in one picture."""
    _, seen, _ = locate(call, [index])
    return _masks(call, [small(call.clip.picture.frames[index])], seen)[0]


def _masks(call: Call, images: Sequence[Image], seen: Sequence[Detection], stride: int = 1) -> Image:
    return reduce(np.maximum, (call.kit.senses.segment(images, one.box, stride) for one in seen))


def cut_out(call: Call, image: Image) -> Image:
    """The reference as RGBA: by its own alpha, else the target in it, else whole."""
    rgba = cv2.cvtColor(image, cv2.COLOR_GRAY2RGBA if image.ndim == 2 else cv2.COLOR_RGB2RGBA)
    if image.ndim == 3 and image.shape[2] == 4:
        rgba = image.copy()
    if rgba[..., 3].min() == 255 and call.step.target:
        seen = small(np.ascontiguousarray(rgba[..., :3]))
        if not (found := sightings(call, seen, call.step.target)):
            raise Missed("object", f"no {call.step.target} was found in the reference image")
        rgba[..., 3] = cv2.resize(call.kit.senses.segment([seen], found[0].box)[0], rgba.shape[1::-1])
    left, top, right, bottom = bounds(rgba[..., 3])
    if right == left:
        raise Missed("reference", "the reference image is wholly transparent")
    return rgba[top:bottom, left:right]
