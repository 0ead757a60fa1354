"""A clip as it passes from step to step: two streams, each named by how it came to be."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from reasonav.core.errors import InputError
from reasonav.core.hashing import digest, sha256_file
from reasonav.media import native
from reasonav.media.assemble import Copied, NewPicture, NewSound, assemble, can_copy
from reasonav.media.audio import Samples
from reasonav.media.probe import probe
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.media.video import Image


@dataclass(frozen=True, order=True)
class Span:
    """A stretch in seconds, as the two streams of a clip may have any rates."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def at(self, rate: float | Fraction) -> slice:
        """Its frames or samples."""
        return slice(round(self.start * rate), round(self.end * rate))

    def padded(self, seconds: float, limit: float) -> "Span":
        return Span(max(self.start - seconds, 0.0), min(self.end + seconds, limit))

    def __and__(self, other: "Span") -> "Span":
        start = max(self.start, other.start)
        return Span(start, max(start, min(self.end, other.end)))

    def __str__(self) -> str:
        return f"{self.start:.2f}-{self.end:.2f} s"


@dataclass(frozen=True, eq=False)
class VideoStream:
    rate: Fraction
    length: int
    load: Callable[[], Image]
    key: str = ""
    origin: Copied | None = None
    """Where its packets are, as long as no step has touched it."""

    @cached_property
    def frames(self) -> Image:
        """(n, height, width, 3) RGB. An edit of the sound alone never decodes them."""
        return self.load()

    @classmethod
    def of(cls, frames: Iterable[Image], rate: Fraction) -> Self:
        stored = native.frame_array(frames)
        return cls(rate, len(stored), lambda: stored)

    def index(self, time: float) -> int:
        return min(round(time * self.rate), self.length - 1)


@dataclass(frozen=True, eq=False)
class Soundtrack:
    """Every array is (n, channels). What steps add stays apart from the `bed`, so that it can be remixed."""

    rate: int
    bed: Samples
    layers: Mapping[str, Samples] = field(default_factory=dict)
    """By the step that added each."""
    stems: Mapping[str, Samples] = field(default_factory=dict)
    """The sources within the bed that the user has named."""
    key: str = ""
    origin: Copied | None = None

    @property
    def mixed(self) -> Samples:
        return sum(self.layers.values(), self.bed)

    @property
    def silent(self) -> bool:
        return float(np.abs(self.mixed).max(initial=0)) < 1e-4

    def mapped(self, change: Callable[[Samples], Samples]) -> "Soundtrack":
        layers, stems = ({k: change(v) for k, v in part.items()} for part in (self.layers, self.stems))
        return Soundtrack(self.rate, change(self.bed), layers, stems)

    def adding(self, step: str, layer: Samples, bed: Samples | None = None) -> "Soundtrack":
        return replace(self, bed=self.bed if bed is None else bed, layers={**self.layers, step: layer})

    def for_models(self, samples: Samples) -> Samples:
        """16 kHz mono."""
        return native.resampled(samples.mean(axis=1), self.rate, SAMPLE_RATE)


@dataclass(frozen=True)
class WorkingClip:
    picture: VideoStream
    sound: Soundtrack
    source: VideoStream
    """The picture before any step."""
    had_track: bool = True

    @property
    def seconds(self) -> float:
        return float(self.picture.length / self.picture.rate)

    @classmethod
    def open(cls, path: Path, stems: Mapping[str, Path] | None = None) -> Self:
        info = probe(path)
        key = sha256_file(path)
        origin = Copied(path, info.start)
        rate = native.frame_rate(info)
        picture = VideoStream(
            rate,
            len(info.times),
            lambda: native.frame_array(native.native_pictures(info)),
            f"{key}:v",
            origin,
        )
        samples = np.zeros((0, 1), np.float32)
        hertz = 48000
        if info.has_audio:
            samples, hertz = native.read_channels(path, info.start)
        bed = native.fitted(samples, round(picture.length / rate * hertz))
        named = {name: _stem(file, bed, hertz) for name, file in (stems or {}).items()}
        key = digest(key, {name: sha256_file(file) for name, file in (stems or {}).items()})
        sound = Soundtrack(hertz, bed, {}, named, key, origin if info.has_audio else None)
        return cls(picture, sound, picture, info.has_audio)

    def write(self, path: Path, *, lossless: bool = False) -> list[str]:
        """Write the clip, and return the kinds of the untouched streams that could not be copied."""
        origins = {"video": self.picture.origin, "audio": self.sound.origin}
        copies = {
            kind: origin
            for kind, origin in origins.items()
            if origin and can_copy(origin.path, kind, path.suffix.lower())
        }
        picture = copies.get("video") or NewPicture(self.picture.frames, self.picture.rate)
        sound = copies.get("audio") or NewSound(np.clip(self.sound.mixed, -1, 1), self.sound.rate)
        assemble(path, picture, sound if self.had_track or not self.sound.silent else None, lossless=lossless)
        return [kind for kind, origin in origins.items() if origin and kind not in copies]


def _stem(path: Path, bed: Samples, rate: int) -> Samples:
    samples, own = native.read_channels(path)
    if samples.shape[1] != bed.shape[1]:
        samples = np.repeat(samples.mean(axis=1, keepdims=True), bed.shape[1], axis=1)
    stem = native.fitted(native.resampled(samples, own, rate), len(bed))
    if np.square(bed - stem).sum() >= np.square(bed).sum():
        raise InputError(f"{path}: is no stem of this clip: taking it away leaves the sound no quieter")
    return stem
