"""A mask's pictures as segmenters and data sets store them, but for videos."""

import io
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.errors import MediaError
from reasonav.core.files import require_file
from reasonav.core.text import read_json
from reasonav.media.folders import numbers_in
from reasonav.media.images import read_image
from reasonav.media.probe import MAX_PICTURES, MAX_PIXELS
from reasonav.media.video import Image


@dataclass(frozen=True)
class Stills:
    """`picture(index)` is in 8 bits. `first` is the number in the first file's name.

    They are `sparse` if their numbers skip pictures all along.
    """

    count: int
    picture: Callable[[int], Image]
    first: int = 0
    sparse: bool = False

    def __len__(self) -> int:
        return self.count


def open_stills(path: Path) -> Stills | None:
    """None if it is neither a folder, a NumPy array nor COCO's run lengths."""
    if path.is_dir():
        return _folder(path)
    reader = {".npy": _array, ".json": _run_lengths}.get(path.suffix.lower())
    stills = reader(path) if reader else None
    if stills is not None and not stills.count:
        raise _unusable(path, "holds no masks")
    return stills


def _unusable(path: Path, why: str) -> MediaError:
    return MediaError(f"{path}: {why}", "mask_mismatch")


def _folder(folder: Path) -> Stills:
    shown = [path for path in folder.iterdir() if path.name[0] != "."]
    files = next(filter(None, ([p for p in shown if p.suffix.lower() == s] for s in (".png", ".npy"))), None)
    if not files:
        raise MediaError(f"{folder}: holds no PNG or .npy files", "missing_file")
    numbered = sorted((numbers_in(path), path) for path in files)
    for (before, _), (after, path) in pairwise(numbered):
        if sum(after) - sum(before) != 1:
            raise _unusable(path, "a mask needs one PNG for each picture, numbered without gaps")
    # Other numbers in a name, such as a clip's, are the same in every file.
    counting = (a for a, b in zip(numbered[0][0], numbered[-1][0], strict=False) if a != b)
    return Stills(len(files), lambda index: _picture(numbered[index][1]), next(counting, 0))


def _picture(path: Path) -> Image:
    """A palette's indices are the labels, whatever their colours, unless it marks by transparency."""
    if path.suffix.lower() == ".npy":
        return _levels(_load(path), path)
    image = read_image(path)
    if image.ndim == 3 and image.shape[2] == 3 and (content := path.read_bytes())[25:26] == b"\x03":
        from PIL import Image as Pillow

        indices = np.asarray(Pillow.open(io.BytesIO(content)))
        # An optimiser orders its palette as it likes. A data set's starts with the background.
        if (indices == 0).any() and not image[indices == 0].any():
            return indices if _is_labelled(image, indices) else image
    return image


def _is_labelled(image: Image, indices: Image) -> bool:
    """A palette of grays holds probabilities, or black and white."""
    return bool(np.ptp(image, axis=2).any()) or bool((image[..., 0] == indices).all())


def _load(path: Path) -> Any:
    require_file(path)
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OSError, EOFError) as error:
        raise _unusable(path, f"cannot be read as an array of masks: {error}") from error
    if (
        array.dtype.kind not in "biuf"
        or array.ndim < 2
        or not 0 < array.shape[-1] * array.shape[-2] <= MAX_PIXELS
    ):
        raise _unusable(path, f"holds {array.dtype} of shape {array.shape}, which are no masks")
    return array


def _array(path: Path) -> Stills:
    array = _load(path)
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    if array.ndim == 2:
        raise _unusable(path, "holds one mask; it needs the shape (pictures, rows, columns)")
    return Stills(len(array), lambda index: _levels(array[index], path))


def _levels(values: Any, path: Path) -> Image:
    """Axes before the rows are objects. Floats are logits if any is negative, else probabilities."""
    objects = np.asarray(values).reshape(-1, *values.shape[-2:])
    values = objects.max(axis=0) if len(objects) else np.zeros(objects.shape[1:], np.uint8)
    if values.dtype.kind == "f":
        if np.isnan(values).any():
            raise _unusable(path, "this mask holds NaN")
        whole = bool((values == np.rint(values)).all())
        if values.min() < 0 or not (whole or values.max() > 1):
            return (values > (0 if values.min() < 0 else 0.5)).astype(np.uint8)
    return np.clip(values, 0, 255).astype(np.uint8)


def _run_lengths(path: Path) -> Stills:
    try:
        frames = _frames(document := read_json(path))
        numbers = _numbers(document)
        sizes = {tuple(run["size"]) for runs in frames for run in runs}
        ((height, width),) = sizes
        if not 0 < height * width <= MAX_PIXELS:
            raise ValueError
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise _unusable(path, "holds no COCO run-length masks of one size, and of one video") from error

    def picture(index: int) -> Image:
        from pycocotools import mask

        union = np.zeros((height, width), np.uint8)
        try:
            for run in frames[index]:
                packed = mask.frPyObjects(run, height, width) if isinstance(run["counts"], list) else run
                union |= mask.decode(packed)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise _unusable(path, f"the run lengths of mask {index} are damaged") from error
        return union

    if len(numbers) < 2:
        return Stills(len(frames), picture)
    if np.median(np.diff(numbers)) > 1 or numbers[-1] - numbers[0] > MAX_PICTURES:
        return Stills(len(frames), picture, sparse=True)
    listed = dict(zip(numbers, frames, strict=True))  # a picture with nothing in it may be left out
    frames = [listed.get(number, []) for number in range(numbers[0], numbers[-1] + 1)]
    return Stills(len(frames), picture, numbers[0])


def _numbered(document: Any) -> list[tuple[int, Any]]:
    """COCO's images in order, each with the number in its file's name or, if those do not differ, its id."""
    images = document["images"]
    numbers = [found[-1] for image in images if (found := numbers_in(Path(image.get("file_name", ""))))]
    ids = [image["id"] for image in images]
    return sorted(zip(numbers if len(set(numbers)) == len(images) else ids, ids, strict=True))


def _numbers(document: Any) -> list[int]:
    found = [number for number, _ in _numbered(document)] if "images" in document else []
    return found if all(isinstance(number, int) for number in found) else []


def _frames(document: Any) -> list[list[Any]]:
    """Each picture's masks: from a list, from COCO's images and annotations, or from YouTube-VIS's tracks."""
    if isinstance(document, list):
        return [
            [_encoded(run) for run in (item if isinstance(item, list) else [item]) if run]
            for item in document
        ]
    if "images" in document:
        by_image = defaultdict(list)
        for annotation in document["annotations"]:
            by_image[annotation["image_id"]].append(_encoded(annotation))
        return [by_image[image] for _, image in _numbered(document)]
    tracks = document.get("annotations", [document])
    if len({track.get("video_id") for track in tracks}) > 1:
        raise ValueError
    return [
        list(filter(None, runs)) for runs in zip(*(track["segmentations"] for track in tracks), strict=True)
    ]


def _encoded(item: Any) -> Any:
    return item.get("segmentation", item)
