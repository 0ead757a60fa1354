"""Speed, reverse and trim: both streams together."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from reasonav.agent.clip import VideoStream
from reasonav.agent.tools.call import Missed, ToolCall, ToolResult
from reasonav.media.audio import Samples
from reasonav.media.native import fitted, stretched

Indices = NDArray[np.intp]


def speed(call: ToolCall) -> ToolResult:
    """Pictures are dropped or repeated, and the sound keeps its pitch."""
    factor = call.step.amount or 1.0

    def resample(shown: Indices) -> Indices:
        count = max(round(len(shown) / factor), 1)
        return shown[(np.arange(count) * len(shown) / count).astype(int)]

    rate = call.clip.sound.rate
    seconds = call.clip.seconds + call.span.seconds * (1 / factor - 1)
    return _retimed(call, resample, lambda part, length: stretched(part, rate, length), seconds)


def reverse(call: ToolCall) -> ToolResult:
    return _retimed(call, lambda shown: shown[::-1], lambda part, _: part[::-1], call.clip.seconds)


def cut(call: ToolCall) -> ToolResult:
    """Take the span out."""
    return _retimed(
        call, lambda shown: shown[:0], lambda part, _: part[:0], call.clip.seconds - call.span.seconds
    )


def trim(call: ToolCall) -> ToolResult:
    """Keep the span alone."""
    return _retimed(call, lambda shown: shown, lambda part, _: part, call.span.seconds, keep_rest=False)


def _retimed(
    call: ToolCall,
    reorder: Callable[[Indices], Indices],
    resound: Callable[[Samples, int], Samples],
    seconds: float,
    keep_rest: bool = True,
) -> ToolResult:
    picture = call.clip.picture
    sound = call.clip.sound
    inside = call.span.at(picture.rate)
    every = np.arange(picture.length)
    middle = reorder(every[inside])
    order = np.concatenate([every[: inside.start], middle, every[inside.stop :]]) if keep_rest else middle
    if not len(order):
        raise Missed("span", "nothing of the clip would be left")

    def sample(frame: int) -> int:
        return round(frame / picture.rate * sound.rate)

    def change(samples: Samples) -> Samples:
        first, last = sample(inside.start), sample(inside.stop)
        part = resound(samples[first:last], sample(len(middle)))
        whole = np.concatenate([samples[:first], part, samples[last:]]) if keep_rest else part
        if keep_rest and not len(part) and 0 < first < len(whole):  # a join would click
            whole = (
                whole
                * np.minimum(abs(np.arange(len(whole), dtype=np.float32) - first) / (0.004 * sound.rate), 1)[
                    :, None
                ]
            )
        return fitted(whole, sample(len(order)))

    moved = VideoStream.of((picture.frames[index] for index in order), picture.rate)
    return ToolResult(moved, sound.mapped(change), (call.span,), expected_seconds=seconds)
