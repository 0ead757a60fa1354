"""A published sample's media: copied as they are or, where one follows from the others, derived."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from reasonav.core.errors import InputError
from reasonav.core.files import write_file
from reasonav.editbench.annotation import AcousticKind, Evidence, Instance, VisualKind
from reasonav.editbench.bench import layout
from reasonav.editbench.building.derivation import measure_instance
from reasonav.editbench.building.render import grayed
from reasonav.editbench.importing.published import PublishedSample
from reasonav.editbench.tracks.track import Track
from reasonav.media.audio import Samples, read_sound, read_wav, write_wav
from reasonav.media.encode import MASK_ENCODER, from_mask, write_video
from reasonav.media.images import foreground, read_image, write_image
from reasonav.media.probe import probe
from reasonav.media.timeline import SAMPLE_RATE, Window
from reasonav.media.video import Image, frame_at, luma, to_mask, to_rgb


@dataclass
class Media:
    """Writes under `out`, which is laid out like a bench. `evidence` marks all that was derived."""

    sample: PublishedSample
    out: Path
    evidence: list[Evidence] = field(default_factory=list)

    def path(self, column: str) -> Path:
        return self.out / layout.MEDIA[column].format(self.sample.id)

    def derived(self, name: str, source: str) -> None:
        self.evidence.append(Evidence(name, None, f"from {source}", "derived"))

    def missing(self, *columns: str) -> InputError:
        paths = (layout.MEDIA[column].format(self.sample.id) for column in columns)
        return InputError(f"the download lacks {' and '.join(paths)}", "missing_file")

    def copy(self, track: Track) -> None:
        for column in ("video", "ref_image") if track.needs_reference else ("video",):
            if column not in self.sample.files:
                raise self.missing(column)
        for column in layout.MEDIA.keys() & self.sample.files.keys():
            data = self.sample.files[column].read()
            if column == "ref_image" and not data.startswith(b"\x89PNG"):
                write_image(self.path(column), read_image(data))
            else:
                write_file(self.path(column), data)

    def wav(self, column: str) -> Samples | None:
        if column not in self.sample.files:
            return None
        samples, rate = read_wav(self.path(column))
        if samples.ndim > 1 or rate != SAMPLE_RATE:
            raise InputError(f"{self.path(column)}: is not 16 kHz mono", "invalid")
        return samples

    def mix(self, length: int) -> Samples:
        if (mix := self.wav("audio")) is None:
            write_wav(self.path("audio"), mix := read_sound(self.path("video")).cut(Window(0, length)))
            self.derived("audio", "the video's lossy sound")
        return mix

    def write_truth(self, kind: AcousticKind, window: Window, mix: Samples) -> None:
        if kind not in ("mixture", "null_anchor"):
            raise self.missing("reason_audio")
        truth = np.zeros_like(mix)
        if kind == "mixture":
            truth[window.samples] = mix[window.samples]
        write_wav(self.path("reason_audio"), truth)
        self.derived("reason_audio", "its kind, the audio and the window")

    def region(self, expected: VisualKind, anchor: int) -> Image:
        files = self.sample.files
        if "reason_visual_mask" in files:
            region = foreground(read_image(self.path("reason_visual_mask")))
        elif "mask" in files:
            region = to_mask(luma(frame_at(self.path("mask"), anchor)))
            write_image(self.path("reason_visual_mask"), region)
            self.derived("reason_visual_mask", "the mask's anchor frame")
        else:
            raise self.missing("mask", "reason_visual_mask")
        if "mask" not in files:
            if region.any() or expected != "null_anchor":
                raise self.missing("mask")
            write_video(
                self.path("mask"),
                (from_mask(region) for _ in probe(self.path("video")).times),
                encoder=MASK_ENCODER,
            )
            self.derived("mask", "the empty region")
        if "reason_visual" not in files:
            write_image(
                self.path("reason_visual"), grayed(to_rgb(frame_at(self.path("video"), anchor)), region)
            )
            self.derived("reason_visual", "the video and the region")
        return region

    def instances(self, region: Image | None) -> tuple[Instance, ...]:
        """The target alone: the files say nothing of the others."""
        if region is None or not region.any():
            return ()
        self.derived("instances", "the region")
        return (measure_instance(region, is_target=True),)
