"""Measurements of length and order."""

import numpy as np

from reasonav.agent.measures.reading import Reading, at_most, new_picture, new_sound
from reasonav.agent.tools.call import ToolCall, ToolResult


def length_right(call: ToolCall, outcome: ToolResult) -> Reading:
    picture = new_picture(outcome)
    sound = new_sound(outcome)
    wanted = outcome.expected_seconds
    lengths = float(picture.length / picture.rate), len(sound.bed) / sound.rate
    frames = max(abs(length - wanted) for length in lengths) * float(picture.rate)
    allowed = len(outcome.spans) + 1 / min(call.step.amount or 1, 1)
    return at_most(frames, allowed, f"it lasts {lengths[0]:.2f} s, {frames:.1f} frames from {wanted:.2f} s")


def runs_backwards(call: ToolCall, outcome: ToolResult) -> Reading:
    inside = call.span.at(call.clip.picture.rate)
    old = call.clip.picture.frames[inside]
    new = new_picture(outcome).frames[inside]
    swapped = np.array_equal(old[0], new[-1]) and np.array_equal(old[-1], new[0])
    return (
        swapped,
        float(swapped),
        f"the first and last pictures have {'' if swapped else 'not '}changed places",
    )
