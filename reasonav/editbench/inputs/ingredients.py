"""A row's picture, mask, sound, stems and words, opened and put on one clock.

The clock starts at the source video's first picture. The same record describes a corpus's files and
their copies in `raw/`, so that both are measured by the same code.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.editbench.annotation import LONG_SIDE, SIDE_MULTIPLE
from reasonav.editbench.bench.origin import Origin
from reasonav.editbench.evidence.bodies import Bodies, find_bodies, identified_bodies
from reasonav.editbench.evidence.identities import Identities, check_identities, read_identities
from reasonav.editbench.evidence.stems import stem_start
from reasonav.editbench.evidence.words import Word, tidy
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.recipe import Thresholds
from reasonav.editbench.inputs.transcripts import aligned, check_times, read_transcript
from reasonav.media.audio import Sound, read_sound
from reasonav.media.geometry import Framing, Orientation
from reasonav.media.masks import Mask, check_in_step, open_mask
from reasonav.media.probe import VideoInfo, probe
from reasonav.media.timeline import Window, on_screen, to_frame
from reasonav.media.video import Frame, Image, Normaliser, pictures

STEMS = ("target_audio", "residual_audio")


@dataclass(frozen=True, kw_only=True)
class Ingredients:
    video: VideoInfo
    mix: Sound
    stems: Mapping[str, Sound]
    words: tuple[Word, ...]
    mask: Mask | None
    paired_mask: bool
    """Whether the mask has a picture for each of the video's, rather than times of its own."""
    video_start: float = 0.0
    mask_start: float = 0.0
    mask_shift: int = 0
    """What to add to the index of a video's picture to get its paired mask's."""
    identities: Identities | None = None
    first_picture: int = 0
    """Which picture of `identities` is the video's first."""

    @property
    def framing(self) -> Framing:
        return Framing.fit(self.video.display_size, self.video.orientation, LONG_SIDE, SIDE_MULTIPLE)

    def coverage(self) -> dict[str, Window]:
        """The frames that each of a corpus's ingredients covers."""
        covers = {"video": Window(0, to_frame(self.video.duration)), "audio": self.mix.covers}
        if self.mask is not None:
            ends = np.append(self.video.times, self.video.duration)
            stored = self.mask.stored
            timed = isinstance(stored, VideoInfo) and not self.paired_mask
            end = stored.duration if timed else ends[min(len(self.mask), len(ends) - 1)]  # type: ignore[union-attr]
            covers["mask"] = Window(0, to_frame(end))
        return covers | {role: stem.covers for role, stem in self.stems.items()}

    @property
    def covered(self) -> Window:
        return reduce(and_, self.coverage().values())

    def frames(self, window: Window) -> Iterator[Frame]:
        return pictures(
            self.video, on_screen(self.video.times, window, self.video_start), Normaliser(self.framing)
        )

    def mask_indices(self, window: Window) -> NDArray[np.intp]:
        assert self.mask is not None
        if isinstance(self.mask.stored, VideoInfo) and not self.paired_mask:
            return on_screen(self.mask.stored.times, window, self.mask_start)
        indices = on_screen(self.video.times, window, self.video_start) + self.mask_shift
        return np.clip(indices, 0, len(self.mask) - 1)

    def masks(self, window: Window) -> Iterator[Image]:
        return iter(()) if self.mask is None else self.mask.read(self.mask_indices(window), self.framing)

    def bodies(self, masks: Iterable[Image], window: Window) -> Iterator[Bodies]:
        """Those of the window's `masks`: as the tracker told them apart, or else by their pieces."""
        if (known := self.identities) is None:
            yield from find_bodies(masks)
            return
        framing = replace(self.framing, orientation=Orientation())
        labels = set[str]()
        indices = on_screen(self.video.times, window, self.video_start) + self.first_picture
        for mask, index in zip(masks, indices.tolist(), strict=True):
            owners = cv2.resize(known.owners(index), framing.scaled, interpolation=cv2.INTER_NEAREST_EXACT)
            owners = framing.apply(owners)
            for part, host in known.parts(index):
                if 2 * np.count_nonzero(mask[own := owners == host + 1]) > np.count_nonzero(own):
                    owners = np.where(owners == part + 1, np.uint8(host + 1), owners)
            # The row's label may have been reworded, so its kind is that of the instances in its mask.
            inside = np.bincount(owners[::4, ::4][mask[::4, ::4] > 0], minlength=1)[1:]
            labels = {
                known.instances[n].label for n in np.flatnonzero(inside > 0.05 * inside.sum())
            } or labels
            sightings = [
                ((*framing.point(*seen.box[:2]), *framing.point(*seen.box[2:])), seen.label in labels)
                for seen in known.sightings
                if seen.pictures.start_frame <= index < seen.pictures.end_frame
            ]
            yield identified_bodies(mask, owners, sightings)


def open_row(row: CorpusRow, base: Path, thresholds: Thresholds, encoding: str | None = None) -> Ingredients:
    """The row's own files. A `MediaError` says why they cannot make a sample."""
    files = row.files(base)
    video = probe(files["video"])
    _check_shape(video)
    mix = read_sound(video.path)
    if not mix.samples.any():
        raise MediaError(f"{video.path}: its audio is all zeros", "silent_audio")
    mix = mix.starting(mix.start - video.start)
    stems = {role: read_sound(files[role]) for role in STEMS if role in files}
    start = stem_start(mix, {files[role]: stem for role, stem in stems.items()}, thresholds.stem_error_db)
    mask = open_mask(files["mask"], video) if "mask" in files else None
    if mask:
        check_in_step(mask, video)
    identities = read_identities(files["instances"]) if "instances" in files else None
    if identities:
        check_identities(identities, video, files["instances"])
    if "words" in files:
        spoken = stems.get("target_audio", mix).samples
        words = aligned(read_transcript(files["words"], encoding), spoken, files["words"])
    else:
        words = tidy(row.words or (), "words")  # type: ignore[arg-type]
    check_times(words, video.duration, files.get("words", "words"))
    return Ingredients(
        video=video,
        mix=mix,
        stems={role: stem.starting(start) for role, stem in stems.items()},
        words=tuple(word.shifted(start) for word in words),
        mask=mask,
        identities=identities,
        paired_mask=mask is not None
        and (not isinstance(mask.stored, VideoInfo) or len(mask) == len(video.times)),
    )


def _check_shape(video: VideoInfo) -> None:
    width, height = Framing.fit(video.display_size, video.orientation, LONG_SIDE, SIDE_MULTIPLE).size
    shown = "{:.0f}x{:.0f}".format(*video.display_size)
    if not min(width, height):
        raise MediaError(f"{video.path}: is {shown}; a side needs {SIDE_MULTIPLE} pixels", "too_small")
    if width <= height:
        raise MediaError(f"{video.path}: is portrait or square ({shown}), not landscape", "portrait")


def open_raw(folder: Path, origin: Origin) -> Ingredients:
    """The copies in `folder`, placed as `origin` records."""
    files = {file.role: file for file in origin.files}
    clip = files["video"]
    mask = files.get("mask")
    video = probe(folder / clip.file)
    return Ingredients(
        video=video,
        mix=Sound(read_sound(video.path).samples, clip.sound_start or 0.0),
        stems={
            role: Sound(read_sound(folder / files[role].file).samples, files[role].start)
            for role in STEMS
            if role in files
        },
        words=read_transcript(folder / files["words"].file).words if "words" in files else (),
        mask=open_mask(folder / mask.file, video, plain=True) if mask else None,
        paired_mask=origin.paired_mask,
        video_start=clip.start,
        mask_start=mask.start if mask else 0.0,
        mask_shift=clip.first_picture - mask.first_picture if mask else 0,
        identities=read_identities(folder / files["instances"].file) if "instances" in files else None,
        first_picture=clip.first_picture,
    )
