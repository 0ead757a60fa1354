"""Pictures of the changes that the scorer saw, for the results' page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from reasonav.media.images import image_bytes
from reasonav.media.reduced import shrink
from reasonav.metrics.change import Change
from reasonav.metrics.registration import Indices
from reasonav.metrics.scales import Floats
from reasonav.scoring.output import OutputPicture

_WIDEST_MAP = 160
_FULL_DB = 20
_LOUDER, _QUIETER = (230, 80, 40), (40, 120, 240)


@dataclass(frozen=True)
class Illustration:
    pictures: dict[str, bytes] = field(default_factory=dict)
    """PNGs: `change` has each frame's changed cells, one below another, and `spectrum` the sound's."""
    changed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, changes: Mapping[str, Change], picture: OutputPicture | None) -> Self:
        pictures = {}
        changed = {}
        if picture and (cells := changes["video"].cells) is not None:
            held = _held(picture.registered.frames, len(cells))
            height, width = cells.shape[1:]
            size = (width // 2, height // 2) if width > _WIDEST_MAP else (width, height)
            sheet = np.concatenate([shrink(frame, size) for frame in cells[held]])
            pictures["change"] = image_bytes((sheet > 127) * np.uint8(255))
            changed["picture"] = _digits(changes["video"].changed[held])
        if (moved := changes["audio"].cells) is not None:
            bands = moved.T[::-1, :, None]
            opacity = np.rint(np.minimum(np.abs(bands) / _FULL_DB, 1) * 15) * 17
            pictures["spectrum"] = image_bytes(
                np.dstack([np.where(bands > 0, _LOUDER, _QUIETER) * (opacity > 0), opacity]).astype(np.uint8)
            )
            changed["sound"] = _digits(changes["audio"].changed)
        return cls(pictures, changed)


def _held(shown: Indices, count: int) -> Indices:
    """For each frame, the one whose picture is still on screen: an output of a low rate skips some."""
    frames = np.arange(count)
    last = shown[(np.searchsorted(shown, frames, side="right") - 1).clip(0)]
    return np.where((last <= frames) & (frames - last < np.diff(shown).max(initial=1)), last, frames)


def _digits(shares: Floats) -> str:
    return "".join(map(str, np.rint(9 * shares).astype(int).tolist()))
