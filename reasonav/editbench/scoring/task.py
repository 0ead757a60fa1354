"""What an output is held against: a source, what was asked of it, and whatever truth there is."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reasonav.editbench.annotation import Annotation, Speech
from reasonav.editbench.bench.samples import Sample
from reasonav.language.goals import Goal, read_goals
from reasonav.media.audio import Samples, read_wav
from reasonav.media.excerpts import whole_window
from reasonav.media.images import read_image
from reasonav.media.probe import VideoInfo, probe
from reasonav.media.reduced import Reduced, reduce_video, shrink
from reasonav.media.timeline import FPS, Window, on_screen
from reasonav.media.video import Image, decoded, luma, to_mask
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.registration import Indices, grid


@dataclass(frozen=True)
class Footage:
    """A source's picture at 25 frames a second. `cover` is how much of each cell the target covers."""

    info: VideoInfo
    indices: Indices
    """Which of the file's pictures each frame shows."""
    reduced: Reduced
    cover: Image | None


def read_footage(info: VideoInfo, masks: Iterable[Image] | None) -> Footage:
    """`masks` has a picture of 0 and 255 for each frame."""
    indices, size = on_screen(info.times, whole_window(info)), grid(*info.display_size)
    cover = None if masks is None else np.array([shrink(mask, size) for mask in masks])
    return Footage(info, indices, reduce_video(info, indices, size), cover)


@dataclass(frozen=True, kw_only=True)
class ScoringTask:
    goals: tuple[Goal, ...]
    modalities: Collection[str]
    frames: int
    window: Window
    footage: Footage | None
    """None where there is no picture to compare."""
    has_picture: bool = True
    sound: Samples
    stem: Samples | None = None
    """The target's part of `sound`; silent where something is to be added."""
    reference: Image | None = None
    speech: Speech | None = None
    keep: Collection[str] = ()
    """The streams in which nothing is the target."""

    @property
    def partial(self) -> bool:
        return self.window.length < self.frames

    @property
    def has_stem(self) -> bool:
        return self.stem is not None and not is_silent(self.stem)

    def goals_of(self, modality: str) -> list[Goal]:
        return [goal for goal in self.goals if goal.modality == modality]

    def has_truth(self, modality: str) -> bool:
        """Whether it is known where or when this stream must stay."""
        if modality == "video":
            return self.footage is not None and (self.partial or self.footage.cover is not None)
        return self.partial or self.stem is not None


def read_masks(path: Path) -> Iterator[Image]:
    return (to_mask(luma(frame)) for frame in decoded(path))


def sample_task(sample: Sample, scratch: Path, with_picture: bool) -> ScoringTask:
    a, files, footage = sample.annotation, sample.files, None
    if with_picture:
        masks = read_masks(files["mask"].on_disk(scratch)) if "mask" in files else None
        footage = read_footage(probe(files["video"].on_disk(scratch)), masks)
    kinds = {"video": a.visual_reasoning_kind, "audio": a.acoustic_reasoning_kind}
    return ScoringTask(
        goals=sample_goals(a),
        modalities=a.modalities,
        frames=a.num_frames,
        window=a.edit_window,
        footage=footage,
        sound=read_wav(files["audio"].read())[0],
        stem=None if kinds["audio"] == "mixture" else read_wav(files["reason_audio"].read())[0],
        reference=read_image(files["ref_image"].read()) if "ref_image" in files else None,
        speech=a.speech,
        keep=[name for name, kind in kinds.items() if kind == "null_anchor"],
    )


def sample_goals(a: Annotation) -> tuple[Goal, ...]:
    """The operation says what kind of thing is asked, and the instruction only what it is to be."""
    read = read_goals(a.instruction, a.modalities, a.num_frames / FPS)
    if a.operation == "free_form":
        return read
    seen, heard = (
        next((goal for goal in read if goal.modality == name), Goal("look")) for name in ("video", "audio")
    )
    look, sound = Goal("look", seen.new, seen.old), Goal("sound", heard.new, heard.old)
    if a.operation == "replace_words":
        spoken = Goal("words", a.speech.replacement, a.speech.original) if a.speech else heard
        return (spoken if spoken.kind == "words" else Goal("sound"),)
    look, sound = {
        "change_voice": (look, Goal("voice")),
        "remove_sound": (look, Goal("sound", old=heard.old or "a sound")),
        "add_instance": (replace(look, old=None, adds=True), replace(sound, old=None, adds=True)),
        "remove_instance": (
            Goal("look", old=a.label or seen.old),
            Goal("sound", old=heard.old or "its sound"),
        ),
    }.get(a.operation, (look, heard if heard.kind == "voice" else sound))
    return tuple(goal for goal in (look, sound) if goal.modality in a.modalities)
