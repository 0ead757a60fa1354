"""Measurements of the picture, by `reasonav.metrics` and the scorer's check of content."""

from collections.abc import Callable

import cv2
import numpy as np

from reasonav.agent.measures.presence import SEEN, region_crops
from reasonav.agent.measures.reading import (
    NO_RECOGNISER,
    Moments,
    Reading,
    at_least,
    at_most,
    between,
    moments,
    new_picture,
)
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.colouring import lab
from reasonav.agent.tools.filling import widened
from reasonav.agent.tools.pictures import bounds, small
from reasonav.language.lexicon import bare
from reasonav.media.video import Image
from reasonav.metrics import picture_change

_MATCH = (0.1, 0.4)


def _crops(seen: Moments) -> tuple[list[Image], list[Image]]:
    return region_crops(seen.before, seen.masks), region_crops(seen.after, seen.masks)


def object_gone(call: ToolCall, outcome: ToolResult) -> Reading:
    """The detector sees none where it was, and no more elsewhere than before; SigLIP must agree."""
    found, name, recogniser = outcome.found, str(call.step.target), call.resources.recogniser
    assert found is not None
    seen, left = moments(call, outcome, found), 0
    staying = found.others + 1 if call.step.action == "move_object" else found.others
    for image, mask in zip(seen.after, seen.masks, strict=True):
        boxes = [
            one.box
            for one in call.resources.perception.detect(image, found.name)
            if one.score > found.score / 2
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
    if recogniser is None:
        return NO_RECOGNISER
    before, after = _crops(seen)
    if (lead := max(recogniser.picture_leads(after, name))) >= SEEN[1]:
        return False, 0.5, f"SigLIP still takes its place for {name!r}, by {lead:+.3f}"
    match = recogniser.picture_match(before, after, name, gone=True)
    return between(match, *_MATCH, f"the content match is {match:.2f}")


def gap_filled(call: ToolCall, outcome: ToolResult) -> Reading:
    """What no picture shows behind an object is painted in, as a smear with far less detail than its rim."""
    seen, shares = moments(call, outcome, outcome.found), []
    for image, mask in zip(seen.after, seen.masks, strict=True):
        detail = np.abs(cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.CV_32F))
        rim = widened(mask, mask.shape, 0.1) & ~widened(mask, mask.shape, 0.05)
        shares.append((cv2.mean(detail, mask)[0] + 1) / (cv2.mean(detail, rim)[0] + 1))
    # Something detailed beside a clean gap lowers the share too, so only a very low one is a fault.
    return between(float(min(shares)), 0.3, 0.5, f"the gap has {min(shares):.2f} of the detail around it")


def object_placed(call: ToolCall, outcome: ToolResult) -> Reading:
    changed, name, recogniser = picture_changed(call, outcome), call.step.target, call.resources.recogniser
    if not (changed[0] and name):
        return changed
    if recogniser is None:
        return NO_RECOGNISER
    lead = float(np.median(recogniser.picture_leads(_crops(moments(call, outcome, outcome.track))[1], name)))
    return between(
        lead, *SEEN, f"there, SigLIP's likeness to {name!r} is {lead:+.3f} beside its likeliest rival"
    )


def picture_changed(call: ToolCall, outcome: ToolResult) -> Reading:
    seen = moments(call, outcome, outcome.track, count=8)
    mask = np.array(seen.masks) if outcome.track else None
    change = picture_change(
        np.array(seen.before), np.array(seen.after), mask=mask, ask="change" if outcome.track else "filter"
    )
    return at_least(change.response, 0.5, f"its response is {change.response:.2f}")


def colour_reached(call: ToolCall, outcome: ToolResult) -> Reading:
    step, seen = call.step, moments(call, outcome, outcome.found)
    changed = [
        cv2.cvtColor(after, cv2.COLOR_RGB2LAB)[cv2.absdiff(before, after).max(axis=2) > 20]
        for before, after in zip(seen.before, seen.after, strict=True)
    ]
    share = sum(map(len, changed)) / sum(map(np.count_nonzero, seen.masks))
    if share < 0.1:
        return False, 5 * share, f"only {share:.2f} of it changed"
    # Shading stays, so lightness counts for less.
    distance = float(
        np.linalg.norm((np.concatenate(changed).mean(axis=0) - lab(str(step.new))) * (0.5, 1, 1))
    )
    if not (reached := at_most(distance, 30, f"what changed is {distance:.0f} from {step.new} in Lab"))[0]:
        return reached
    if call.resources.recogniser is None:
        return NO_RECOGNISER
    text = f"a {step.new} {bare(str(step.target)).rpartition(' ')[2]}"
    match = call.resources.recogniser.picture_match(*_crops(seen), text, gone=False)
    return between(
        match, *_MATCH, f"{share:.2f} of it changed, and its content match with {text!r} is {match:.2f}"
    )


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
    seen, look = moments(call, outcome, None), str(call.step.new)
    before, after = np.concatenate(seen.before), np.concatenate(seen.after)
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
    picture, step = call.clip.picture, call.step
    index = range(picture.length)[call.span.at(picture.rate)][-1 if step.new == "in" else 0]
    before, after = (small(held.frames[index]) for held in (picture, new_picture(outcome)))
    scale = 1 / (step.amount or 1.5)
    part = cv2.resize(after, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    fit = float(cv2.matchTemplate(before, part, cv2.TM_CCOEFF_NORMED).max())
    return at_least(fit, 0.8, f"shrunk {1 / scale:g} times, it is {fit:.2f} like a part of the source")


def shape_right(call: ToolCall, outcome: ToolResult) -> Reading:
    (height, width), old = new_picture(outcome).frames.shape[1:3], call.clip.picture.frames.shape[1:3]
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
