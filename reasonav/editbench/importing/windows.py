"""A published sample's edit window, whichever way it is written."""

from typing import Any

import numpy as np

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.editbench.importing.fields import Fields
from reasonav.media.audio import Samples, frame_power
from reasonav.media.timeline import FPS, Window, to_frame

Pair = tuple[float, float]
_TIMES = (
    "frames",
    "start_frame",
    "end_frame",
    "seconds",
    "start_sec",
    "end_sec",
    "edit_frac",
    "window",
    "start",
    "end",
)


def number(value: Any) -> float | None:
    found = typed(value, {"type": "number"})
    return found if isinstance(found, int | float) and not isinstance(found, bool) else None


def _pair(value: Any) -> Pair | None:
    items = typed(value, {"type": "array", "items": {"type": "number"}})
    if isinstance(items, list) and len(items) == 2:
        start, end = map(number, items)
        if start is not None and end is not None:
            return start, end
    return None


def _take(fields: Fields, both: str, start: str, end: str) -> Pair | None:
    if pair := fields.take(both, _pair):
        return pair
    first = fields.take(start, number)
    last = fields.take(end, number)
    if first is None or last is None:
        fields.give_back(start, end)
        return None
    return first, last


def sounding(truth: Samples | None) -> Window | None:
    """The frames in which the acoustic truth is not zero: it is zero outside the edit window."""
    frames = np.flatnonzero(frame_power(truth)) if truth is not None else np.empty(0)
    return Window(int(frames[0]), int(frames[-1]) + 1) if len(frames) else None


def stated_window(fields: Fields, length: int, heard: Window | None) -> Window | None:
    """The window that the fields give, if any. `heard` settles whether its last frame is included."""
    whole = Window(0, length)

    def in_frames(start: float, end: float) -> Window:
        # An end frame that still sounds is the window's last, not the first after it.
        inclusive = heard is not None and heard.end_frame == end + 1
        return Window(round(start), round(end) + 1 if inclusive else round(end))

    def in_seconds(start: float, end: float) -> Window:
        window = Window(to_frame(start), to_frame(end))
        if heard and not window.holds(heard):  # times need not fall on frames
            window = Window.covering(start, end)
        return window & whole if window.end_frame <= length + 1 else window

    def in_fractions(start: float, end: float) -> Window:
        return in_seconds(start * length / FPS, end * length / FPS)

    if pair := _take(fields, "frames", "start_frame", "end_frame"):
        return in_frames(*pair)
    if pair := _take(fields, "seconds", "start_sec", "end_sec"):
        return in_seconds(*pair)
    if pair := fields.take("edit_frac", _pair):
        return in_fractions(*pair)
    if (pair := _take(fields, "window", "start", "end")) is None:
        _refuse_unread(fields)
        return None
    in_unit = {"window": "seconds", "start": "start_sec", "end": "end_sec"}
    example = " ".join(
        f"--map {in_unit[name]}={fields.taken[name]}" for name in in_unit if name in fields.taken
    )
    raise InputError(
        f"nothing says whether its window, {pair[0]:g} to {pair[1]:g}, is in frames, seconds or "
        f"fractions; map it to the fields of its unit, as in {example}",
        "window",
    )


def _refuse_unread(fields: Fields) -> None:
    """A time that was published is never swapped for a derived one."""
    for name in _TIMES:
        if (value := fields.take(name, lambda given: given)) is not None:
            raise InputError(
                f"no window can be read from its {fields.taken[name]}, {value!r}; give two numbers, as in "
                "--map start_sec=COLUMN --map end_sec=COLUMN",
                "window",
            )
