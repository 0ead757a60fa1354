"""Measurements of the picture, beside the scorer's."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from reasonav.agent.measures.presence import looks_like, region_crops
from reasonav.agent.measures.reading import Reading, at_least, at_most, moments, new_picture
from reasonav.agent.measures.scoring import content
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.colouring import is_coloured
from reasonav.agent.tools.filling import widened
from reasonav.agent.tools.finding import sightings
from reasonav.agent.tools.pictures import bounds, small
from reasonav.language.lexicon import WORN, is_a
from reasonav.media.video import Image
from reasonav.metrics import picture_change
from reasonav.models.detector import FACE

# The share of a picture that may be painted in anywhere, and the levels within which a ground is even.
_SPECK, _EVEN = 0.003, 30
_MOSTLY = 0.6


def object_gone(call: ToolCall, outcome: ToolResult) -> Reading:
    """The detector sees none where it was, and no more elsewhere than before; the scorer must agree."""
    found = outcome.found
    assert found is not None
    seen = moments(call, outcome, found, count=5)
    left = 0
    staying = found.others + 1 if call.step.action == "move_object" else found.others
    for image, mask in zip(seen.after, seen.masks, strict=True):
        boxes = [
            one.box
            for one in call.resources.perception.detect(image, found.name)
            if one.score > found.score / 3
        ]
        x0, y0, x1, y1 = bounds(mask)
        there = any(x0 < (box[0] + box[2]) / 2 < x1 and y0 < (box[1] + box[3]) / 2 < y1 for box in boxes)
        if there or len(boxes) > staying:
            left += 1
    if left:
        return (
            False,
            1 - left / len(seen.after),
            f"the detector still sees it in {left} of {len(seen.after)} pictures",
        )
    return content(call, outcome)


def gap_filled(call: ToolCall, outcome: ToolResult) -> Reading:
    """What no picture shows behind an object is painted in. That suits only an even ground."""
    seen = moments(call, outcome, outcome.found)
    shares = []
    spreads = []
    for image, mask in zip(seen.after, seen.masks, strict=True):
        detail = _detail(image)
        rim = (widened(mask, mask.shape, 0.06) & ~widened(mask, mask.shape, 0.03)) > 0
        if not rim.any():
            return False, 0.0, "it fills the picture, so nothing shows what is behind it"
        shares.append((np.median(detail[mask > 0]) + 2) / (np.median(detail[rim]) + 2))
        ground = cv2.blur(image, (5, 5))[widened(mask, mask.shape, 0.06) > 0]
        spreads.append(np.ptp(np.percentile(ground, [3, 97], axis=0), axis=0).max())
    if outcome.invented > _SPECK and np.median(spreads) > _EVEN:
        return False, 0.0, f"it was painted in, on a ground that varies by {np.median(spreads):.0f} levels"
    return at_least(
        float(np.median(shares)), 0.45, f"the gap has {np.median(shares):.2f} of the detail around it"
    )


def object_placed(call: ToolCall, outcome: ToolResult) -> Reading:
    changed = picture_changed(call, outcome)
    name = call.step.target
    if not (changed[0] and name):
        return changed
    seen = moments(call, outcome, outcome.track)
    return looks_like(call, region_crops(seen.after, seen.masks), name)


def picture_changed(call: ToolCall, outcome: ToolResult) -> Reading:
    seen = moments(call, outcome, outcome.track, count=8)
    mask = np.array(seen.masks) if outcome.track else None
    change = picture_change(
        np.array(seen.before), np.array(seen.after), mask=mask, ask="change" if outcome.track else "filter"
    )
    return at_least(change.response, 0.5, f"its response is {change.response:.2f}")


def colour_reached(call: ToolCall, outcome: ToolResult) -> Reading:
    seen = moments(call, outcome, outcome.found)
    colour = str(call.step.new)
    pairs = zip(seen.before, seen.after, strict=True)
    if not len(
        pixels := np.concatenate(
            [after[cv2.absdiff(before, after).max(axis=2) > 12] for before, after in pairs]
        )
    ):
        return False, 0.0, "nothing changed"
    share = float(is_coloured(pixels, colour).mean())
    reached = at_least(share, 0.6, f"{share:.2f} of what changed is {colour}")
    return content(call, outcome) if reached[0] else reached


def colour_even(call: ToolCall, outcome: ToolResult) -> Reading:
    """Of a garment nearly all must change. Other things have windows, wheels and eyes that stay."""
    seen = moments(call, outcome, outcome.found)
    changed = np.concatenate(
        [
            cv2.absdiff(before, after).max(axis=2)[cv2.erode(mask, np.ones((5, 5), np.uint8)) > 0] > 12
            for before, after, mask in zip(seen.before, seen.after, seen.masks, strict=True)
        ]
    )
    share = float(changed.mean()) if changed.size else 0.0
    return at_least(share, 0.85 if is_a(call.step.target, WORN) else 0.15, f"{share:.2f} of it changed")


def colour_stays(call: ToolCall, outcome: ToolResult) -> Reading:
    """Finds parts that the mask missed: places that still have a colour which was changed elsewhere."""
    assert outcome.found is not None
    if outcome.found.others:
        return True, 1.0, "others of its kind may have its old colour"
    seen = moments(call, outcome, None, count=12)
    pairs = zip(seen.before, seen.after, strict=True)
    changed = [(cv2.absdiff(before, after).max(axis=2) > 12) * np.uint8(255) for before, after in pairs]
    size = max(int(np.count_nonzero(changed)) / len(changed), 1)
    kept = [own & ~mask for own, mask in zip(_own_colours(seen.before, changed), changed, strict=True)]
    share = max(cv2.countNonZero(cv2.medianBlur(mask, 3)) for mask in kept) / size
    return at_most(share, 0.02, f"at worst, {share:.2f} of its size has the old colour")


def _own_colours(images: Sequence[Image], masks: Sequence[Image]) -> list[Image]:
    """In each small picture, what lies on the masks' path and has a colour that is mostly found in them."""
    colours = [cv2.cvtColor(image, cv2.COLOR_RGB2LAB) for image in images]
    channels = [0, 1, 2]
    bins = [6, 32, 32]
    ranges = [0, 256] * 3
    everywhere = sum(cv2.calcHist([one], channels, None, bins, ranges) for one in colours)
    within = sum(
        cv2.calcHist([one], channels, mask, bins, ranges) for one, mask in zip(colours, masks, strict=True)
    )
    is_own = np.asarray(within > _MOSTLY * everywhere, np.uint8) * 255
    path = widened(np.max(masks, axis=0), masks[0].shape, 0.02)
    return [
        path & is_own[one[..., 0].astype(int) * bins[0] // 256, one[..., 1] // 8, one[..., 2] // 8]
        for one in colours
    ]


def detail_gone(call: ToolCall, outcome: ToolResult) -> Reading:
    """Whether detail is gone where it was blurred.

    A face is checked in more pictures, as one miss reveals it.
    """
    seen = moments(call, outcome, outcome.track, count=6)
    kept = []
    for before, after, mask in zip(seen.before, seen.after, seen.masks, strict=True):
        old, new = (np.median(_detail(image)[mask > 0]) for image in (before, after))
        kept.append(new / max(old, 1))
    blurred = at_most(float(max(kept)), 0.6, f"{max(kept):.2f} of its detail is left")
    if not (blurred[0] and outcome.found and outcome.found.name == FACE):
        return blurred
    left = sum(
        _sharp_faces(call, *moment) > outcome.found.others
        for moment in zip(seen.before, seen.after, strict=True)
    )
    return (
        not left,
        1 - left / len(seen.after),
        f"a face that was to go is sharp in {left} of {len(seen.after)} pictures",
    )


def _sharp_faces(call: ToolCall, before: Image, after: Image) -> int:
    boxes = (np.rint(face.box).astype(int) for face in sightings(call, before, FACE))
    changed = cv2.absdiff(before, after).max(axis=2) > 0
    return sum(changed[top:bottom, left:right].mean() < 0.6 for left, top, right, bottom in boxes)


def _detail(image: Image) -> np.ndarray:
    return np.abs(cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.CV_32F))


def _warmth(image: Image) -> float:
    return float(image[..., 0].mean() - image[..., 2].mean())


def _colourfulness(image: Image) -> float:
    return float(np.ptp(image, axis=2).mean())


# For each look, what it raises or, with -1, lowers.
_LOOKS: dict[str, tuple[str, Callable[[Image], float], int]] = {
    "brighter": ("brightness", np.mean, 1),
    "darker": ("brightness", np.mean, -1),
    "warmer": ("warmth", _warmth, 1),
    "cooler": ("warmth", _warmth, -1),
    "more contrast": ("contrast", np.std, 1),
    "less contrast": ("contrast", np.std, -1),
    "more saturated": ("colourfulness", _colourfulness, 1),
    "less saturated": ("colourfulness", _colourfulness, -1),
    "black and white": ("colourfulness", _colourfulness, -1),
}


def look_reached(call: ToolCall, outcome: ToolResult) -> Reading:
    seen = moments(call, outcome, None)
    look = str(call.step.new)
    before = np.concatenate(seen.before)
    after = np.concatenate(seen.after)
    if look == "negative":
        apart = float(cv2.absdiff(255 - before, after).mean())
        return at_most(apart, 3, f"it is {apart:.0f} levels from the source's negative")
    if look == "sepia":
        brown = float(np.mean((after[..., 0] >= after[..., 1]) & (after[..., 1] > after[..., 2])))
        return at_least(brown, 0.9, f"{brown:.2f} of it is brown")
    name, measure, sign = _LOOKS[look]
    moved = sign * (measure(after) - measure(before))
    return at_least(moved, 1, f"its {name} {'rose' if sign > 0 else 'fell'} by {moved:.1f} levels")


def view_closer(call: ToolCall, outcome: ToolResult) -> Reading:
    """At its closest, the new picture is a part of the old, enlarged."""
    picture = call.clip.picture
    step = call.step
    index = range(picture.length)[call.span.at(picture.rate)][-1 if step.new == "in" else 0]
    before, after = (small(held.frames[index]) for held in (picture, new_picture(outcome)))
    scale = 1 / (step.amount or 1.5)
    part = cv2.resize(after, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    fit = float(cv2.matchTemplate(before, part, cv2.TM_CCOEFF_NORMED).max())
    return at_least(fit, 0.8, f"shrunk {1 / scale:g} times, it is {fit:.2f} like a part of the source")


def shape_right(call: ToolCall, outcome: ToolResult) -> Reading:
    height, width = new_picture(outcome).frames.shape[1:3]
    old = call.clip.picture.frames.shape[1:3]
    right = abs(width / height / call.step.amount - 1) < 0.03 if call.step.amount else (height, width) != old
    return right, float(right), f"the picture is {width}x{height}"


def picture_fades(call: ToolCall, outcome: ToolResult) -> Reading:
    picture = call.clip.picture
    frames = range(picture.length)[outcome.spans[0].at(picture.rate)][:: 1 if call.step.new == "in" else -1]
    dark, bright = (
        new_picture(outcome).frames[index].mean() / max(picture.frames[index].mean(), 1)
        for index in (frames[0], frames[-1])
    )
    return at_least(
        bright - dark, 0.7, f"its brightness runs from {dark:.2f} of the source's to {bright:.2f}"
    )
