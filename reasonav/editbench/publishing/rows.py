"""A row of `load_dataset` as numpy arrays, without torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reasonav.core.files import temporary_folder
from reasonav.media.audio import read_wav
from reasonav.media.images import read_image
from reasonav.media.probe import probe
from reasonav.media.video import Image, decoded, luma, to_rgb


def decode_row(row: Any) -> Any:
    """Decode a row's media as numpy arrays. It is safe in a `DataLoader`'s workers.

    | column | shape | type |
    |---|---|---|
    | `video` | frames, height, width, 3 | uint8 RGB |
    | `mask` | frames, height, width | bool |
    | `audio`, `reason_audio` | frames * 640 | float32 |
    | `reason_visual` | height, width, 3 | uint8 RGB |
    | `reason_visual_mask` | height, width | bool |
    | `ref_image` | its own, with 3 or 4 channels | uint8 RGB or RGBA |

    Args:
        row: a row of `load_dataset`; or a batch, as a dict of lists or a list of rows.

    Returns:
        The same, with arrays in place of files. Absent media stay None.

    Examples:
        >>> row = reasonav.decode_row(load_dataset("demo/release", "where", split="test")[0])
        >>> len(row["audio"]) // len(row["video"])
        640
    """
    if not isinstance(row, Mapping):
        return [decode_row(one) for one in row]
    return {name: _decoded(name, value) if name in _DECODERS else value for name, value in row.items()}


def collate_rows(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """A `collate_fn` for torch's `DataLoader`, whose own cannot take a row's nulls.

    Args:
        rows: rows of `load_dataset`.

    Returns:
        The decoded rows by column. Arrays that all have one shape are stacked; any other column is a list.

    Examples:
        >>> rows = load_dataset("demo/release", "where", split="test")
        >>> len(reasonav.collate_rows([rows[0], rows[1]])["video"])
        2
    """
    rows = decode_row(rows)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return {name: _stacked(cells) if _are_alike(cells) else cells for name, cells in columns.items()}


def _stacked(cells: list[np.ndarray]) -> np.ndarray:
    return cells[0][None] if len(cells) == 1 else np.stack(cells)


def _are_alike(cells: list[Any]) -> bool:
    return all(isinstance(cell, np.ndarray) and cell.shape == cells[0].shape for cell in cells)


def _decoded(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(name, one) for one in value]
    return _DECODERS[name](value["bytes"]) if isinstance(value, Mapping) else value


def _video(content: bytes, as_mask: bool = False) -> np.ndarray:
    with temporary_folder() as folder:
        path = folder / "row.mp4"
        path.write_bytes(content)
        info = probe(path)
        images = (luma(frame) > 127 if as_mask else to_rgb(frame) for frame in decoded(path))
        # Each goes straight to its place, as a clip is too large to hold twice.
        each = (bool, (info.height, info.width)) if as_mask else (np.uint8, (info.height, info.width, 3))
        return np.fromiter(images, np.dtype(each), len(info.times))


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
