"""What a measurement gives, and the parts of the clips that it looks at."""

from dataclasses import dataclass

import numpy as np

from reasonav.agent.clip import Soundtrack, VideoStream
from reasonav.agent.tools.call import ObjectTrack, ToolCall, ToolResult
from reasonav.agent.tools.pictures import small
from reasonav.media.video import Image

# Whether the criterion holds, or None if that cannot be told; how nearly, in 0..1; and the figures in words.
Reading = tuple[bool | None, float, str]

NO_CHECKER: Reading = None, 0.0, "the scorer's models are not in use"


def at_least(value: float, least: float, words: str) -> Reading:
    return bool(value >= least), float(np.clip(value / least, 0, 1)), f"{words} (wanted {least:g} or more)"


def at_most(value: float, most: float, words: str) -> Reading:
    return bool(value <= most), float(most / max(value, most)), f"{words} (wanted {most:g} or less)"


def new_picture(outcome: ToolResult) -> VideoStream:
    assert outcome.picture is not None
    return outcome.picture


def new_sound(outcome: ToolResult) -> Soundtrack:
    assert outcome.sound is not None
    return outcome.sound


@dataclass(frozen=True)
class Moments:
    """Small pictures before and after a step, and a region in each."""

    before: list[Image]
    after: list[Image]
    masks: list[Image]


def moments(call: ToolCall, outcome: ToolResult, track: ObjectTrack | None, count: int = 3) -> Moments:
    """Spread over those of the step's frames in which the track's region is at least half its usual size."""
    picture = call.clip.picture
    shown = np.arange(picture.length)[call.span.at(picture.rate)]
    if track:
        sizes = np.count_nonzero(track.masks[shown], axis=(1, 2))
        shown = shown[sizes >= np.median(sizes[sizes > 0]) / 2] if sizes.any() else shown
    indices = np.unique(shown[(2 * np.arange(count) + 1) * len(shown) // (2 * count)])
    before, after = (
        [small(held.frames[index]) for index in indices] for held in (picture, new_picture(outcome))
    )
    masks = [
        track.masks[index] if track else np.full(before[0].shape[:2], 255, np.uint8) for index in indices
    ]
    return Moments(before, after, masks)
