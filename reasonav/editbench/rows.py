"""A row of `load_dataset` as numpy arrays, without torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reasonav.core.files import temporary_folder
from reasonav.media.audio import read_wav
from reasonav.media.images import read_image
from reasonav.media.video import Image, decoded, luma, to_mask, to_rgb


def decode_row(row: Mapping[str, Any]) -> dict[str, Any]:
    """The row with each of its media as an array. Absent media stay None.

    | column | shape | type |
    |---|---|---|
    | `video` | frames, height, width, 3 | uint8 RGB |
    | `mask` | frames, height, width | bool |
    | `audio`, `reason_audio` | frames * 640 | float32 |
    | `reason_visual` | height, width, 3 | uint8 RGB |
    | `reason_visual_mask` | height, width | bool |
    | `ref_image` | its own, with 3 or 4 channels | uint8 RGB or RGBA |
    """
    return {
        name: _DECODERS[name](value["bytes"]) if name in _DECODERS and value is not None else value
        for name, value in row.items()
    }


def _video(content: bytes, as_mask: bool = False) -> np.ndarray:
    with temporary_folder() as folder:
        path = folder / "row.mp4"
        path.write_bytes(content)
        return np.stack([to_mask(luma(frame)) > 0 if as_mask else to_rgb(frame) for frame in decoded(path)])


def _colour(content: bytes) -> Image:
    image = read_image(content)
    return image if image.ndim == 3 else np.dstack([image] * 3)


_DECODERS: dict[str, Any] = {
    "video": _video,
    "mask": lambda content: _video(content, as_mask=True),
    "audio": lambda content: read_wav(content)[0],
    "reason_audio": lambda content: read_wav(content)[0],
    "reason_visual": _colour,
    "reason_visual_mask": lambda content: read_image(content) > 0,
    "ref_image": _colour,
}
