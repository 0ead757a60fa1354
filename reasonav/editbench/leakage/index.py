"""The fingerprints of a bench, and the search for one clip among them.

A search reads a bounded number of postings for each key and compares a bounded number of samples, so the
work grows with the bench's length plus the clips', not with their product.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.runner import Failure
from reasonav.editbench.leakage import picture, sound
from reasonav.editbench.leakage.overlap import Overlap
from reasonav.editbench.leakage.postings import Keys, Places, Postings
from reasonav.media.audio import Samples
from reasonav.media.probe import probe
from reasonav.media.video import Image

Medium = Literal["picture", "sound"]
THRESHOLDS: dict[Medium, float] = {"picture": picture.ALIKE_IN_MOTION, "sound": sound.COHERENT}

_CANDIDATES = 12
_LEAST_VOTES = 3
_TICKS = 1024  # more than a sample or a block has, so that a number holds a sample and a tick


@dataclass(frozen=True)
class Fingerprint:
    """One sample's fingerprints."""

    thumbs: Image
    picture_keys: Keys
    samples: NDArray[np.float16]
    sound_keys: Keys
    ticks: Places

    @classmethod
    def of(cls, thumbs: Image, samples: Samples) -> Self:
        kept = thumbs[:: picture.STEP]
        keys = picture.keys(kept[::2], 2 * picture.STEP)
        return cls(kept, keys, samples.astype(np.float16), *sound.landmarks(samples))


def fingerprint(files: tuple[Path, Path]) -> Fingerprint:
    """Of a sample's video and audio, neither of which is longer than a block."""
    video, audio = files
    _, thumbs = next(picture.blocks(probe(video)))
    _, samples = next(sound.blocks(sound.read(audio)))
    return Fingerprint.of(thumbs, samples)


@dataclass(frozen=True)
class Hit:
    """What a clip shares with the sample of this number."""

    sample: int
    medium: Medium
    overlap: Overlap
    mirrored: bool = False


@dataclass(frozen=True)
class Index:
    """Flat arrays, so that workers can map one copy from disk. `ends` has each sample's end in both media."""

    thumbs: Image
    samples: NDArray[np.float16]
    ends: Places
    pictures: Postings
    sounds: Postings

    @classmethod
    def of(cls, prints: Sequence[Fingerprint]) -> Self:
        owners = [np.full(len(found.picture_keys), number) for number, found in enumerate(prints)]
        places = [number * _TICKS + found.ticks for number, found in enumerate(prints)]
        return cls(
            np.concatenate([found.thumbs for found in prints]),
            np.concatenate([found.samples for found in prints]),
            np.cumsum([(0, 0), *((len(found.thumbs), len(found.samples)) for found in prints)], axis=0),
            Postings.of([found.picture_keys for found in prints], owners),
            Postings.of([found.sound_keys for found in prints], places),
        )

    def save(self, folder: Path) -> None:
        postings = (self.pictures.keys, self.pictures.values, self.sounds.keys, self.sounds.values)
        arrays: tuple[NDArray[np.generic], ...] = (self.thumbs, self.samples, self.ends, *postings)
        for number, array in enumerate(arrays):
            np.save(folder / f"{number}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Self:
        thumbs, samples, ends, *rest = (np.load(folder / f"{n}.npy", mmap_mode="r") for n in range(7))
        return cls(thumbs, samples, ends, Postings(*rest[:2]), Postings(*rest[2:]))

    def seen(self, thumbs: Image) -> Iterator[Hit]:
        """Every sample that was compared with a block of pictures, however low its score."""
        for mirrored, view in ((False, thumbs), (True, thumbs[:, :, ::-1])):
            _, owners, counts = self.pictures.find(picture.keys(view))
            numbers, which = np.unique(owners, return_inverse=True)
            # A key that many samples share, as those of one studio do, counts for little.
            votes = np.bincount(which, 1 / counts)
            for number in numbers[np.argsort(-votes, kind="stable")[:_CANDIDATES]].tolist():
                kept = self.thumbs[self.ends[number, 0] : self.ends[number + 1, 0]]
                if overlap := picture.compare(np.asarray(kept), view):
                    yield Hit(number, "picture", overlap, mirrored)

    def heard(self, samples: Samples) -> Iterator[Hit]:
        """Every sample that was compared with a block of sound, however low its score."""
        keys, ticks = sound.landmarks(samples)
        asked, places, _ = self.sounds.find(keys)
        shifts = ticks[asked] - places % _TICKS
        ballots, votes = np.unique(places // _TICKS * 2 * _TICKS + shifts + _TICKS, return_counts=True)
        # A cut between two ticks splits its votes between two shifts.
        votes[:-1] += np.where(np.diff(ballots) == 1, votes[1:], 0)
        ranked = ballots[np.argsort(-votes, kind="stable")[: np.count_nonzero(votes >= _LEAST_VOTES)]]
        _, firsts = np.unique(ranked // (2 * _TICKS), return_index=True)
        for ballot in ranked[np.sort(firsts)[:_CANDIDATES]].tolist():
            number, shift = divmod(ballot, 2 * _TICKS)
            kept = self.samples[self.ends[number, 1] : self.ends[number + 1, 1]]
            if overlap := sound.compare(np.asarray(kept, np.float32), samples, shift - _TICKS):
                yield Hit(number, "sound", overlap)

    def compared(self, path: Path) -> Iterator[Hit]:
        """The same for a whole file, which may lack either medium."""
        try:
            video = probe(path)
        except MediaError as error:
            if error.code != "no_video":
                raise
            video = None
        for start, thumbs in picture.blocks(video) if video else ():
            yield from _shifted(self.seen(thumbs), start)
        for start, samples in sound.blocks(sound.read(path)) if not video or video.has_audio else ():
            yield from _shifted(self.heard(samples), start)


def _shifted(hits: Iterable[Hit], frames: int) -> Iterator[Hit]:
    return (replace(hit, overlap=replace(hit.overlap, shift=hit.overlap.shift + frames)) for hit in hits)


@dataclass(frozen=True)
class Searched:
    """The best match with each sample in each medium, and why the file could not be read to its end."""

    hits: tuple[Hit, ...]
    fault: Failure | None = None


_mapped = lru_cache(maxsize=1)(Index.load)


def search(path: Path, index: Path) -> Searched:
    """Look for a file in the index saved in the folder `index`. A file that breaks off keeps its matches."""
    best: dict[tuple[int, Medium], Hit] = {}
    fault = None
    try:
        for hit in _mapped(index).compared(path):
            rival = best.get((hit.sample, hit.medium))
            if hit.overlap.score >= THRESHOLDS[hit.medium] and (not rival or _merit(hit) > _merit(rival)):
                best[hit.sample, hit.medium] = hit
    except MediaError as error:
        fault = Failure(error.code, str(error))
    return Searched(tuple(hit for _, hit in sorted(best.items())), fault)


def _merit(hit: Hit) -> float:
    return hit.overlap.score * hit.overlap.window.length
