"""A tracker's instances in a clip, of every label."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import UNSET, UnsetType
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.fields import Amount, Positive, Share, Text, rule, versions
from reasonav.core.schemas import peek, read_record
from reasonav.media.probe import MAX_PIXELS, VideoInfo
from reasonav.media.timeline import Window
from reasonav.media.video import Image

Turn = tuple[Amount, Amount]
"""When an instance starts and ends to speak or call, in seconds."""
SPEECH = "speech"
BLUR = 0.25
"""What is less `recognisable` than this is taken for nothing."""
_RunLengths = Annotated[str, rule(pattern="^[0-o]+$")]
TraitKind = Literal["noun", "looks", "action"]


@dataclass(frozen=True)
class Trait:
    """How well a phrase suits an instance."""

    kind: TraitKind
    phrase: Text
    """A noun such as woman, or what follows one: in the green sweater, playing the guitar."""
    score: Share


@dataclass(frozen=True)
class Followed:
    """One instance."""

    label: Text
    score: Share
    """How sure it is that these masks are one instance of the label."""
    masks: tuple[_RunLengths | None, ...]
    """For each of the video's pictures, the counts of a compressed COCO run-length mask, or null."""
    recognisable: Share | UnsetType = UNSET
    """How plainly it shows: low for a blur, a lone hand or the back of a head at the frame's edge."""
    traits: tuple[Trait, ...] | UnsetType = UNSET
    """How well each phrase suits it. A phrase names an instance only if each of the others has a low score
    for it.
    """
    sound: Text | UnsetType = UNSET
    """What it does in its turns: speech, or the name of a call, such as bark."""
    turns: tuple[Turn, ...] | UnsetType = UNSET
    """When it sounds, as [start, end] in seconds. Empty if it is silent, and unset if unknown."""

    def suits(self, phrase: str) -> float | None:
        return next((trait.score for trait in self.traits or () if trait.phrase == phrase), None)


@dataclass(frozen=True)
class Sighting:
    """Something that may be in these pictures, and was not followed."""

    label: Text
    score: Share
    box: tuple[Share, Share, Share, Share]
    """[left, top, right, bottom] in 0..1."""
    pictures: Window
    """When it may be there; half-open."""


@dataclass(frozen=True, kw_only=True)
class Identities:
    """A tracker's instances in one clip, of every label, and what else may be in view, all upright."""

    format_version: Annotated[int, versions(2)] = 2
    """Version 2 added what an instance looks like and when it sounds."""
    width: Positive
    """Of the masks, in pixels."""
    height: Positive
    """Of the masks, in pixels."""
    instances: Annotated[tuple[Followed, ...], rule(minItems=1, maxItems=254)]
    sightings: tuple[Sighting, ...] = ()
    """What was seen and not followed: too small, doubtful, one too many, or of another class."""
    setting: Text | UnsetType = UNSET
    """The kind of place, which new things are chosen to suit: one of the lexicon's settings."""

    @property
    def is_described(self) -> bool:
        """Whether models have said what its instances look like, as `annotate` has them do."""
        return any(one.recognisable is not UNSET for one in self.instances)

    def __len__(self) -> int:
        return len(self.instances[0].masks)

    def mask(self, number: int, picture: int) -> NDArray[np.bool_]:
        return decode_mask(self.instances[number].masks[picture], self.height, self.width)

    def showing(self, picture: int) -> Iterator[int]:
        return (number for number, one in enumerate(self.instances) if one.masks[picture])

    def owners(self, picture: int) -> Image:
        """For each pixel, 1 more than the number of its instance, or 0. The smaller of two lies on top."""
        masks = {number: self.mask(number, picture) for number in self.showing(picture)}
        owners = np.zeros((self.height, self.width), np.uint8)
        for number in sorted(masks, key=lambda number: -np.count_nonzero(masks[number])):
            owners[masks[number]] = number + 1
        return owners

    def parts(self, picture: int) -> Iterator[tuple[int, int]]:
        """Each instance that lies within one of another label, as a tie does in its wearer, and that one."""
        showing = list(self.showing(picture))
        if len({self.instances[number].label for number in showing}) > 1:
            masks = {number: self.mask(number, picture) for number in showing}
            for part, host in permutations(showing, 2):
                if self.instances[part].label != self.instances[host].label:
                    inside = masks[host][masks[part]]
                    if inside.mean() > 0.5 and inside.size < np.count_nonzero(masks[host]):
                        yield part, host

    def first_at(self, x: float, y: float) -> int | None:
        """The first instance to be at this point in 0..1."""
        pixel = min(int(y * self.height), self.height - 1), min(int(x * self.width), self.width - 1)
        return next((int(n) - 1 for t in range(len(self)) if (n := self.owners(t)[pixel])), None)


def encode_mask(mask: NDArray[np.bool_]) -> str | None:
    from pycocotools.mask import encode

    return encode(np.asfortranarray(mask, np.uint8))["counts"].decode() if mask.any() else None


def decode_mask(counts: str | None, height: int, width: int) -> NDArray[np.bool_]:
    from pycocotools.mask import decode

    if counts is None:
        return np.zeros((height, width), bool)
    try:
        return np.ascontiguousarray(decode({"size": [height, width], "counts": counts})).view(bool)
    except ValueError as error:
        raise MediaError("the run lengths of an instance's mask are damaged", "mask_mismatch") from error


def read_identities(path: Path) -> Identities:
    return read_record(path, "instances", Identities)


def is_described(path: Path) -> bool:
    """A file that cannot be read is not, and its row is rejected for that later."""
    return bool((known := peek(path, Identities)) and known.is_described)


def check_identities(found: Identities, video: VideoInfo, path: Path) -> None:
    width, height = video.display_size
    if found.width * found.height > MAX_PIXELS or abs(found.width / found.height * height / width - 1) > 0.03:
        fault = f"is {found.width}x{found.height}, not the shape of its video ({width:.0f}x{height:.0f})"
    elif any(len(one.masks) != len(video.times) for one in found.instances):
        fault = f"each instance needs a mask, or null, for each of its video's {len(video.times)} pictures"
    else:
        return
    raise MediaError(f"{path}: {fault}", "mask_mismatch")
