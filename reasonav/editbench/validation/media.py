"""`--deep`: decoding a sample's media and checking them against its annotation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from reasonav.core.errors import Finding, MediaError
from reasonav.core.files import temporary_folder
from reasonav.editbench.annotation import GRAY, Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import Origin
from reasonav.media.audio import Samples, Sound, read_sound, read_wav
from reasonav.media.images import read_image
from reasonav.media.probe import Codecs, codecs
from reasonav.media.timeline import SAMPLES_PER_FRAME, Window
from reasonav.media.video import Frame, Image, decoded, luma, to_mask, to_rgb
from reasonav.release.stored import Stored

Faults = Iterator[tuple[str, str]]

_H264, _AAC, _PCM = ("h264 yuv420p 25 fps",), ("aac 16000 Hz mono",), ("pcm_s16le 16000 Hz mono",)
_ROUNDING = 1e-3
# Decoders and their versions differ a little in how they turn YUV into RGB.
_COLOUR_LEVELS = 4


@dataclass(frozen=True)
class SampleMedia:
    """The files that are there, by column; and the raw stem that the acoustic truth was cut from."""

    annotation: Annotation
    files: Mapping[str, Stored]
    stem: tuple[Stored, float, Window] | None

    @classmethod
    def of(cls, annotation: Annotation, origin: Origin | None, files: Mapping[str, Stored]) -> Self:
        media = {name: files[path] for name, path in layout.media_paths(annotation).items() if path in files}
        for copy in origin.files if origin else ():
            path = f"{layout.raw_folder(annotation.id)}/{copy.file}"
            if origin and copy.role == f"{annotation.acoustic_reasoning_kind}_audio" and path in files:
                return cls(annotation, media, (files[path], copy.start, origin.span))
        return cls(annotation, media, None)


def check_media(sample: SampleMedia) -> list[Finding]:
    findings = []
    with temporary_folder() as scratch:
        checker = _Checker(sample, scratch)
        for name in filter(sample.files.__contains__, _ORDER):
            stored = sample.files[name]
            path = stored.on_disk(scratch)
            try:
                for fault in getattr(checker, name)(path):
                    findings.append(Finding(stored.path, *fault))
            except MediaError as error:
                findings.append(Finding(stored.path, "undecodable", str(error).removeprefix(f"{path}: ")))
    return findings


_ORDER = ("audio", "reason_audio", "video", "mask", "reason_visual_mask", "reason_visual", "ref_image")


class _Checker:
    """One method for each column. A file that is sound is kept, for later ones to be compared with."""

    def __init__(self, sample: SampleMedia, scratch: Path) -> None:
        self.a = sample.annotation
        self.stem = sample.stem
        self.scratch = scratch
        self.sounds: dict[str, Samples] = {}
        self.anchors: dict[str, Image] = {}

    def _wav(self, name: str, path: Path) -> Faults:
        yield from _format(path, Codecs((), _PCM))
        samples = read_wav(path)[0]
        wanted = self.a.num_frames * SAMPLES_PER_FRAME
        if len(samples) != wanted:
            yield "length", f"has {len(samples)} samples, not {wanted}"
        elif samples.ndim == 1:
            self.sounds[name] = samples

    def _mp4(self, name: str, path: Path, convert: Callable[[Frame], Image]) -> Faults:
        count = 0
        sizes = set()
        for count, frame in enumerate(decoded(path), 1):
            sizes.add((frame.width, frame.height))
            if count - 1 == self.a.anchor_frame and sizes == {(self.a.width, self.a.height)}:
                self.anchors[name] = convert(frame)
        if count != self.a.num_frames:
            yield "length", f"has {count} frames, not {self.a.num_frames}"
        for width, height in sizes - {(self.a.width, self.a.height)}:
            yield "size", f"is {width}x{height}, not {self.a.width}x{self.a.height}"

    def _png(self, name: str, path: Path, *channels: int) -> Faults:
        image = read_image(path)
        wanted = (self.a.height, self.a.width, *channels)
        if image.shape == wanted:
            self.anchors[name] = image
        else:
            yield "size", f"has the shape {image.shape}, not {wanted}"

    def audio(self, path: Path) -> Faults:
        yield from self._wav("audio", path)
        if "audio" in self.sounds and not self.sounds["audio"].any():
            yield "silent", "is all zeros"

    def reason_audio(self, path: Path) -> Faults:
        yield from self._wav("truth", path)
        if (truth := self.sounds.get("truth")) is None:
            return
        kind = self.a.acoustic_reasoning_kind
        window = self.a.edit_window.samples
        if truth[: window.start].any() or truth[window.stop :].any():
            yield "silence", "is not zero outside the edit window"
        source = self.sounds.get("audio") if kind == "mixture" else None
        if self.stem:
            stored, start, span = self.stem
            source = Sound(read_sound(stored.on_disk(self.scratch)).samples, start).cut(span)
        if kind == "null_anchor":
            if truth.any():
                yield "null_anchor", "is not all zeros, as a null anchor is"
        elif source is not None and len(source) == len(truth):
            if np.abs(truth - source.clip(-1, 1))[window].max(initial=0) > _ROUNDING:
                yield "acoustic_truth", f"is not the {kind} within the edit window"
        elif not truth.any() and self.a.category != "legacy":
            yield "acoustic_truth", f"is all zeros, but should hold the {kind}"

    def video(self, path: Path) -> Faults:
        yield from _format(path, Codecs(_H264, _AAC))
        yield from self._mp4("video", path, to_rgb)
        wav = self.sounds.get("audio")
        if wav is not None and codecs(path).audio:
            heard = read_sound(path).cut(Window(0, self.a.num_frames))
            if np.square(heard - wav).sum() > 0.5 * np.square(wav).sum() + _ROUNDING:
                yield "sound", "its sound is not the WAV's, or is out of step with it"

    def mask(self, path: Path) -> Faults:
        yield from _format(path, Codecs(_H264, ()))
        yield from self._mp4("mask", path, lambda frame: to_mask(luma(frame)))

    def reason_visual_mask(self, path: Path) -> Faults:
        yield from self._png("region", path)
        if (region := self.anchors.get("region")) is None:
            return
        if (to_mask(region) != region).any():
            yield "binary", "has values other than 0 and 255"
        if region.any() != (self.a.visual_reasoning_kind == "region"):
            state = "not empty" if region.any() else "empty"
            yield "region", f"is {state}, but its kind is {self.a.visual_reasoning_kind}"
        if "mask" in self.anchors and (self.anchors["mask"] != to_mask(region)).any():
            yield "region", "is not the mask video's anchor frame"
        area = (
            sum(instance.area_fraction for instance in self.a.instances if instance.is_target) * region.size
        )
        if area and abs(cv2.countNonZero(region) - area) > 0.05 * area + 16:
            yield "instances", "does not have the area of the annotation's target"

    def reason_visual(self, path: Path) -> Faults:
        yield from self._png("grayed", path, 3)
        if not {"grayed", "region"} <= self.anchors.keys():
            return
        picture = self.anchors["grayed"]
        inside = self.anchors["region"] > 0
        gray = cv2.inRange(picture, (GRAY,) * 3, (GRAY,) * 3) > 0
        if missed := int((inside & ~gray).sum()):
            yield "gray", f"{missed} pixels of the region are not gray {GRAY}"
        if "video" in self.anchors:
            differs = (
                cv2.inRange(cv2.absdiff(picture, self.anchors["video"]), (0,) * 3, (_COLOUR_LEVELS,) * 3) == 0
            )
            if stray := int((differs & ~inside & gray).sum()):
                yield "gray", f"{stray} pixels outside the region have been made gray {GRAY}"
            if changed := int((differs & ~inside & ~gray).sum()):
                yield "anchor", f"{changed} pixels outside the region are not the anchor frame's"

    def ref_image(self, path: Path) -> Faults:
        read_image(path)
        if not path.read_bytes().startswith(b"\x89PNG"):
            yield "format", "is not a PNG"


def _format(path: Path, wanted: Codecs) -> Faults:
    if (found := codecs(path)) != wanted:
        have, want = (" + ".join(streams.video + streams.audio) for streams in (found, wanted))
        yield "format", f"is {have}, not {want}"
