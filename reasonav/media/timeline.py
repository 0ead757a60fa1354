"""Time as whole frames in half-open windows. Seconds exist only at the edges."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reasonav.core.errors import InputError
from reasonav.core.fields import (
    Count,
    Positive,
)

FPS = 25
SAMPLE_RATE = 16_000
SAMPLES_PER_FRAME = SAMPLE_RATE // FPS


def to_frame(seconds: float) -> int:
    """The frame boundary nearest to a time."""
    return math.floor(seconds * FPS + 0.5 + 1e-6)


@dataclass(frozen=True, order=True)
class Window:
    """The frames from `start_frame` up to, but not including, `end_frame`."""

    start_frame: Count
    end_frame: Positive

    @classmethod
    def covering(cls, start: float, end: float) -> "Window":
        """The smallest window that holds a stretch given in seconds."""
        first = math.floor(start * FPS + 1e-6)
        return cls(first, max(math.ceil(end * FPS - 1e-6), first + 1))

    @property
    def length(self) -> int:
        return self.end_frame - self.start_frame

    @property
    def bounds(self) -> tuple[int, int]:
        return self.start_frame, self.end_frame

    @property
    def frames(self) -> slice:
        return slice(self.start_frame, self.end_frame)

    @property
    def samples(self) -> slice:
        return slice(self.start_frame * SAMPLES_PER_FRAME, self.end_frame * SAMPLES_PER_FRAME)

    @property
    def seconds(self) -> tuple[float, float]:
        return self.start_frame / FPS, self.end_frame / FPS

    def shifted(self, frames: int) -> "Window":
        return Window(self.start_frame + frames, self.end_frame + frames)

    def holds(self, other: "Window") -> bool:
        return self.start_frame <= other.start_frame and other.end_frame <= self.end_frame

    def __and__(self, other: "Window") -> "Window":
        start = max(self.start_frame, other.start_frame)
        return Window(start, max(start, min(self.end_frame, other.end_frame)))


def runs(flags: ArrayLike, bridge: int = 0) -> list[Window]:
    """The stretches of true flags, in order. Gaps of up to `bridge` frames do not end one."""
    on = np.flatnonzero(np.asarray(flags))
    parts = np.split(on, np.flatnonzero(np.diff(on) > bridge + 1) + 1) if on.size else []
    return [Window(int(part[0]), int(part[-1]) + 1) for part in parts]


def longest_run(flags: ArrayLike) -> Window:
    """The longest stretch of true flags, the earliest of equals; empty if there is none."""
    return max(runs(flags), key=lambda run: run.length, default=Window(0, 0))


def on_screen(times: NDArray[np.float64], window: Window, offset: float = 0.0) -> NDArray[np.intp]:
    """For each frame of `window`, the index of the picture to show, given when each picture starts.

    That is the last picture to start before the frame's middle. `offset` is added to `times`.
    """
    middles = (np.arange(window.start_frame, window.end_frame) + 0.475) / FPS
    return np.maximum(np.searchsorted(times + offset, middles) - 1, 0)


def parse_seconds(text: str, given_as: str) -> tuple[float, float]:
    """Of a window that a user wrote."""
    try:
        start, end = map(float, text.split(":"))
    except ValueError as error:
        raise InputError(f"{given_as} {text}: write it as START:END in seconds, such as 1.5:3") from error
    return start, end
