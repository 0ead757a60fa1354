"""Reference images for R1 and R3: cut from other sources' instances, or taken from a folder."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import InputError, MediaError, Rejection, listing
from reasonav.core.hashing import digest, sha256_file
from reasonav.editbench.annotating.detecting import FrameDetections
from reasonav.editbench.annotating.products import StageCache
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.tracks.english import is_person, plain
from reasonav.media.folders import find_images, label_of, printable
from reasonav.media.images import read_image, write_image
from reasonav.media.video import Image

# In pixels: the longer side of a cutout, and the height of a person's face in it.
_LEAST_SIDE, _LEAST_FACE = 96, 32
# The same person may be in several sources. So of this many, a row takes the first whose colours overlap
# its own by less than this, or else the least alike.
_CHOICES, _ALIKE = 6, 0.5


@dataclass(frozen=True, eq=False)
class Cutout:
    image: Image
    colours: tuple[float, ...]


@dataclass(frozen=True)
class Reference:
    """`colours` is the histogram of a cutout."""

    file: str
    label: str
    colours: tuple[float, ...] = ()
    source: str = ""

    @property
    def files(self) -> list[str]:
        return [self.file]


def cut_out(
    detections: FrameDetections, label: str, mask: NDArray[np.bool_], others: Iterable[NDArray[np.bool_]]
) -> Cutout | None:
    """The instance on a transparent ground, if it is large and in the open. A person's face must show."""
    left, top, width, height = cv2.boundingRect(alpha := mask * np.uint8(255))
    box = np.s_[top : top + height, left : left + width]
    hidden = any(other[box].mean() > 0.05 for other in others)
    if hidden or max(width, height) < _LEAST_SIDE or not left or left + width == mask.shape[1]:
        return None
    if is_person(label):
        faces = (face for face in detections.faces() if face[3] - face[1] >= _LEAST_FACE)
        if not any(mask[int(y0 + y1) // 2, int(x0 + x1) // 2] for x0, y0, x1, y1 in faces):
            return None
    counts = cv2.calcHist([detections.frame], [0, 1, 2], alpha, [4, 4, 4], [0, 256] * 3).ravel()
    # Tools that drop the alpha then show it on white.
    image = np.dstack([np.where(mask[..., None], detections.frame, np.uint8(255)), alpha])[box]
    return Cutout(image, tuple((counts / counts.sum()).astype(float).round(3).tolist()))


def read_references(
    folder: Path, unlabelled: str, cache: StageCache
) -> tuple[list[Reference], list[Rejection]]:
    """The folder's pictures, copied into the corpus without their tags, and why each other cannot be used."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found, rejected = [], []
    for name in find_images(folder):

        def copy(prefix: str, path: Path = folder / name) -> Reference:
            write_image(cache.corpus / f"{prefix}.png", read_image(path))
            return Reference(f"{prefix}.png", "")

        source = " ".join(printable(Path(name).stem).split())
        try:
            copied = cache.fetch("references", sha256_file(folder / name), Reference, copy)
        except MediaError as error:
            reason = printable(str(error).replace(f"{folder}/", ""))
            rejected.append(Rejection(source, reason, code=error.code))
        else:
            found.append(replace(copied, label=plain(printable(label_of(name))) or unlabelled, source=source))
    if not found:
        raise InputError(f"{folder}: has no usable picture{listing((why.reason for why in rejected), 3)}")
    return found, rejected


def with_references(
    rows: Iterable[CorpusRow], references: Sequence[Reference], own: Mapping[str, Reference]
) -> Iterator[CorpusRow]:
    """A person gets another person, and an empty scene any subject. `own` has the rows' cutouts by id.

    References stand in a ring by their hashes, so that one more changes few rows' choices.
    """
    anything = sorted((digest(one.source, one.file), index) for index, one in enumerate(references))
    people = [place for place in anything if is_person(references[place[1]].label)]
    for row in rows:
        ring = anything if row.empty_scene else people if is_person(plain(row.label or "")) else []
        start = bisect(ring, (digest(row.id), 0))
        following = (references[ring[(start + step) % len(ring)][1]] for step in range(len(ring)))
        if choices := list(islice((one for one in following if one.source != row.source), _CHOICES)):
            colours = own[row.id].colours if row.id in own else ()
            best = min(choices, key=lambda one: max(sum(map(min, one.colours, colours)), _ALIKE))
            row = replace(row, ref_image=best.file, ref_label=best.label, ref_source_id=best.source)
        yield row
