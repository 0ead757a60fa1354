"""What an output is held against: a source, what was asked of it, and whatever truth there is."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from reasonav.language.goals import Goal
from reasonav.media.audio import Samples
from reasonav.media.excerpts import whole_window
from reasonav.media.probe import VideoInfo
from reasonav.media.reduced import Reduced, reduce_video, shrink
from reasonav.media.timeline import Window, on_screen
from reasonav.media.video import Image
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
    indices = on_screen(info.times, whole_window(info))
    size = grid(*info.display_size)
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
    transcript: str | None = None
    """All that is to be said."""
    keep: Collection[str] = ()
    """The streams in which nothing is the target."""

    @property
    def partial(self) -> bool:
        return self.window.length < self.frames

    def window_of_at_least(self, frames: int) -> Window:
        margin = max(frames - self.window.length, 0) // 2
        wider = Window(self.window.start_frame - margin, self.window.end_frame + margin)
        return wider & Window(0, self.frames)

    @property
    def quotes_words(self) -> bool:
        return bool(self.transcript) or any(goal.kind == "words" for goal in self.goals)

    @property
    def has_stem(self) -> bool:
        return self.stem is not None and not is_silent(self.stem)

    def goals_of(self, stream: str) -> list[Goal]:
        """The stream's goals that the instruction asks for, without those that only follow."""
        return [goal for goal in self.goals if goal.stream == stream and not goal.follows]

    def following(self, stream: str) -> list[Goal]:
        return [goal for goal in self.goals if goal.stream == stream and goal.follows]

    def allows(self, metric: str) -> bool:
        """Whether there is a truth to hold this metric of an edit against."""
        has_mask = self.footage is not None and self.footage.cover is not None
        return {
            "edit_where": has_mask and "video" in self.modalities,
            "edit_which": self.has_stem and "audio" in self.modalities,
            "steadiness": self.has_picture,
            "word_error_rate": self.quotes_words,
        }.get(metric, True)

    def has_truth(self, modality: str) -> bool:
        """Whether it is known where or when this stream must stay."""
        if modality == "video":
            return self.footage is not None and (self.partial or self.footage.cover is not None)
        return self.partial or self.stem is not None
