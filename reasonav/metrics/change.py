"""What one stream's change says about an edit, and the edit's metrics from both streams."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reasonav.metrics.constants import EDIT
from reasonav.metrics.scales import Flags, Floats, ramp, share

Frames = tuple[int, int]
"""A half-open window: its first frame, and the frame after its last."""


@dataclass(frozen=True)
class Change:
    """How the picture or the sound changed. A number runs from 0 to 1 unless it says otherwise.

    Examples:
        >>> Change.none(50).response
        0.0
    """

    response: float
    """How surely the target changed, beyond what happened to everything."""
    preservation: float
    """How much of all else stayed."""
    aim: float
    """How far what changed, whenever it did, was the right region or source."""
    changed: Floats
    """For each of the source's frames, how surely it changed."""
    noticeable: Flags
    """For each of them, whether a change of the target could be noticed."""
    global_change: float = 0.0
    """The size of what happened to everything: in 8-bit levels for the picture, and in dB for the sound."""
    losses: dict[str, float] = field(default_factory=dict)
    """The factors whose product is `preservation`, by their cause."""
    cells: NDArray[Any] | None = field(default=None, repr=False)
    """How surely each `[frame, row, column]` changed, from 0 to 255; or each `[frame, band]`'s move in dB."""

    @classmethod
    def none(cls, frames: int) -> Self:
        """Of a stream that was left exactly as it was."""
        return cls(0.0, 1.0, 0.0, np.zeros(frames), np.zeros(frames, bool))


def window_flags(window: Frames | None, count: int, slack: int = 0) -> Flags:
    start, end = window or (0, count)
    if not 0 <= start < end <= count:
        raise ValueError(f"the window {start}:{end} does not lie within the clip's {count} frames")
    return (np.arange(count) >= start - slack) & (np.arange(count) < end + slack)


def length_kept(frames: int, count: int) -> float:
    return min(frames / max(count - EDIT.short_frames, count / 2), 1)


def edit_metrics(
    picture: Change,
    sound: Change,
    modalities: Collection[str],
    window: Frames | None = None,
    *,
    keep: Collection[str] = (),
) -> dict[str, float]:
    """`edit_score` and its parts, from the changes of the two streams.

    Args:
        picture: from `picture_change`, or `Change.none` for an absent stream.
        sound: the same, from `sound_change`.
        modalities: the streams that were to change, of `video` and `audio`.
        window: the frames that were to change; by default, all.
        keep: the streams in which nothing is the target, as for an off-screen sound.

    Returns:
        `edit_score`, `edit_response`, `preservation`, `edit_where`, `edit_which` and `edit_when`, from 0 to
        1.

    Examples:
        >>> edit_metrics(Change.none(50), Change.none(50), ["video"])["edit_score"]
        0.0
    """
    streams = {"video": picture, "audio": sound}
    if not modalities or set(modalities) - streams.keys():
        raise ValueError(f"modalities must be video, audio or both, not {list(modalities)}")
    asked = [streams[modality] for modality in modalities]
    inside, near = (window_flags(window, len(picture.changed), slack) for slack in (0, 1))

    def acted(change: Change) -> float:
        return float(ramp(change.changed.sum() / inside.sum(), *EDIT.acted))

    def aim(name: str) -> float:
        if name in keep:  # an untouched stream earns credit only if the method edits at all
            return float(ramp(streams[name].preservation, *EDIT.left_alone)) * max(map(acted, asked))
        return streams[name].aim * acted(streams[name])

    changed = np.max([change.changed for change in asked], axis=0)
    noticeable = np.any([change.noticeable for change in asked], axis=0)
    union = np.maximum(changed, noticeable)[inside].sum() + changed[~near].sum()
    response = min(c.response for c in asked)
    preservation = picture.preservation * sound.preservation
    return {
        "edit_score": response * preservation,
        "edit_response": response,
        "preservation": preservation,
        "edit_where": aim("video"),
        "edit_which": aim("audio"),
        "edit_when": share(changed[inside].sum(), union),
    }
