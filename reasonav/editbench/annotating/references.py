"""Reference images for R1 and R3: cut from other sources' instances, or taken from a folder."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from reasonav.core.errors import InputError, MediaError, Rejection, listing
from reasonav.core.hashing import digest, sha256_file
from reasonav.editbench.annotating.appearance import QUESTIONS, clear_moments, on_square
from reasonav.editbench.annotating.detecting import Finder
from reasonav.editbench.annotating.products import StageCache
from reasonav.editbench.annotating.speaking import Faces
from reasonav.editbench.evidence.bodies import mask_box
from reasonav.editbench.evidence.identities import Identities
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.tracks.english import is_person, plain
from reasonav.media.folders import find_images, label_of, printable
from reasonav.media.images import read_image, write_image
from reasonav.media.video import Image, frame_at, to_rgb
from reasonav.models.detector import Box
from reasonav.models.siglip import Siglip

# In pixels: the longer side of a cutout, and the height of a person's face in it.
_LEAST_SIDE, _LEAST_FACE = 96, 48
# Of a face: the share of its box that the mask covers; and its brightness and detail at a size of 64 pixels.
_COVERED, _BRIGHT, _SHARP = 0.8, 55, 0.06
_PHOTOGRAPHIC, _FRONTAL, _RECOGNISABLE = 0.8, 0.5, 0.8
# The same person may be in several sources. So of this many, a row takes the first whose colours overlap
# its own by less than this, or else the least alike.
_CHOICES, _ALIKE = 6, 0.7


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


@dataclass(frozen=True)
class Cutouts:
    """By label."""

    found: dict[str, Reference]

    @property
    def files(self) -> list[str]:
        return [reference.file for reference in self.found.values()]


def cut_out(
    video: Path, known: Identities, faces: Faces, matcher: Siglip, corpus: Path, prefix: str
) -> Cutouts:
    """For each label, the largest instance that is in the open. A person's face must be fit to recognise."""
    found: dict[str, Reference] = {}
    choices = [
        (index, number)
        for number, one in enumerate(known.instances)
        if one.score == 1 and (one.recognisable or 0) >= _RECOGNISABLE and not one.suits("child")
        for index in (faces.boxes if is_person(plain(one.label)) else clear_moments(known, number))
        if _is_in_the_open(known, number, index)
    ]
    for index, number in sorted(choices, key=lambda at: -np.count_nonzero(known.mask(at[1], at[0]))):
        if (label := known.instances[number].label) in found:
            continue
        frame = to_rgb(frame_at(video, index))
        mask = known.mask(number, index)
        left, top, right, bottom = mask_box(mask)
        alpha = mask * np.uint8(255)
        # Tools that drop the alpha then show it on white.
        image = np.dstack([np.where(mask[..., None], frame, np.uint8(255)), alpha])
        if is_person(plain(label)) and face_fault(image, faces.boxes[index].get(number), matcher):
            continue
        counts = cv2.calcHist([frame], [0, 1, 2], alpha, [4, 4, 4], [0, 256] * 3).ravel()
        colours = tuple((counts / counts.sum()).astype(float).round(3).tolist())
        found[label] = Reference(f"{prefix}/{number}.png", label, colours)
        write_image(corpus / found[label].file, image[top:bottom, left:right])
    return Cutouts(found)


def _is_in_the_open(known: Identities, number: int, index: int) -> bool:
    left, top, right, bottom = mask_box(known.mask(number, index))
    others = (known.mask(other, index) for other in known.showing(index) if other != number)
    is_whole = left > 0 and top > 0 and right < known.width and max(right - left, bottom - top) >= _LEAST_SIDE
    return is_whole and not any(other[top:bottom, left:right].mean() > 0.05 for other in others)


def face_fault(image: Image, box: Box | None, matcher: Siglip) -> str | None:
    """Why the person in an RGB or RGBA picture, with a face in this box, can be no reference."""
    if box is None or box[3] - box[1] < _LEAST_FACE:
        return f"it shows no face of {_LEAST_FACE} pixels or more"
    left, top, right, bottom = map(round, box)
    face = image[top:bottom, left:right]
    height, width = image.shape[:2]
    is_covered = face.shape[2] < 4 or face[..., 3].mean() >= 255 * _COVERED
    if not (is_covered and left > 0 and top > 0 and right < width and bottom < height):
        return "its face is not whole"
    gray = cv2.cvtColor(cv2.resize(face[..., :3], (64, 64), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY)
    middle = np.s_[12:56, 14:50]
    if (
        gray[middle].mean() < _BRIGHT
        or cv2.Laplacian(gray, cv2.CV_32F)[middle].std() < _SHARP * gray[middle].mean()
    ):
        return "its face is too dark or blurred"
    pad = (bottom - top) // 4
    head = matcher.images(
        [on_square(image[max(top - pad, 0) : bottom + pad, max(left - pad, 0) : right + pad, :3])]
    )
    if matcher.chances(head, QUESTIONS["media"])[0, 0] < _PHOTOGRAPHIC:
        return "it is no photograph of a person"
    return (
        "its face is turned away or hidden"
        if matcher.chances(head, QUESTIONS["faces"])[0, 0] < _FRONTAL
        else None
    )


def read_references(
    folder: Path, finder: Finder, cache: StageCache
) -> tuple[list[Reference], list[Rejection]]:
    """The folder's pictures, copied into the corpus without their tags, and why each other cannot be used."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    found = []
    rejected = []
    for name in find_images(folder):
        label = plain(printable(label_of(name))) or finder.labels[0]
        source = " ".join(printable(Path(name).stem).split())
        try:
            copied = cache.fetch(
                "references",
                (sha256_file(folder / name), label),
                Reference,
                partial(_copy, folder / name, label, finder, cache.corpus),
            )
        except MediaError as error:
            reason = printable(str(error).replace(f"{folder}/", ""))
            rejected.append(Rejection(source, reason, code=error.code))
        else:
            found.append(replace(copied, source=source))
    if not found:
        raise InputError(f"{folder}: has no usable picture{listing((why.reason for why in rejected), 3)}")
    return found, rejected


def _copy(path: Path, label: str, finder: Finder, corpus: Path, prefix: str) -> Reference:
    image = read_image(path)
    if is_person(plain(label)):
        colour = image if image.ndim == 3 else np.dstack([image] * 3)
        box = next(map(tuple, finder.detector.faces(np.ascontiguousarray(colour[..., :3])).tolist()), None)
        if fault := face_fault(colour, box, finder.matcher):
            raise MediaError(f"{path}: cannot be a person's reference, as {fault}", "bad_reference")
    write_image(corpus / f"{prefix}.png", image)
    return Reference(f"{prefix}.png", label)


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
