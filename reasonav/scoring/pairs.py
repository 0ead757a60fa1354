"""A user's own files as the scorer's task."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import repeat
from math import isfinite
from pathlib import Path

import numpy as np

from reasonav.core.errors import InputError, MediaError
from reasonav.core.files import StrPath
from reasonav.media.audio import Samples
from reasonav.media.excerpts import sound_of, whole_window
from reasonav.media.folders import IMAGE_SUFFIXES
from reasonav.media.geometry import Framing
from reasonav.media.images import marked_region, read_image
from reasonav.media.masks import check_in_step, open_mask
from reasonav.media.probe import VideoInfo, has_stream, probe
from reasonav.media.timeline import FPS, SAMPLES_PER_FRAME, Window, on_screen, to_frame
from reasonav.media.video import Image
from reasonav.models.chat import Chat
from reasonav.scoring import asking
from reasonav.scoring.output import predicted_sound
from reasonav.scoring.task import ScoringTask, read_footage

MOST_SECONDS = 120
# A mask is refused if its aspect is this far from its video's, or it is this much shorter.
_MASK_ASPECT, _MASK_SECONDS = 0.03, 0.2


def with_goals(
    task: ScoringTask,
    instruction: str,
    modalities: Collection[str] | None,
    given: asking.GivenGoals | None = None,
    reader: str | Chat | None = None,
) -> ScoringTask:
    asked = ["audio"] if modalities is None and not task.has_picture else modalities
    if given is None:
        goals = asking.goals(instruction, asked, seconds=task.frames / FPS, reader=reader)
    else:
        goals = asking.given_goals(given, asked)
    named = {goal.stream for goal in goals if not goal.follows} if asked is None else asked
    return replace(task, goals=goals, modalities=[name for name in ("video", "audio") if name in named])


def pair_task(
    source: Path,
    modalities: Collection[str] | None = None,
    mask: StrPath | None = None,
    window: tuple[float, float] | None = None,
    stem: StrPath | None = None,
    ref_image: StrPath | None = None,
) -> ScoringTask:
    """The task of one source and its ground truth. The caller adds the goals."""
    info = probe(source) if has_stream(source, "video") else None
    if info:
        if info.duration > MOST_SECONDS:
            raise _too_long(source)
        frames = whole_window(info).length
        sound = sound_of(info) if info.has_audio else np.zeros(frames * SAMPLES_PER_FRAME, np.float32)
    else:
        heard = predicted_sound(source).starting(0)
        if (frames := max(heard.covers.length, 1)) > MOST_SECONDS * FPS:
            raise _too_long(source)
        sound = heard.cut(Window(0, frames))
    if info is None and (mask or "video" in (modalities or ())):
        raise InputError(f"{source}: has no picture to edit")
    footage = read_footage(info, _masks(Path(mask), info) if mask else None) if info else None
    if footage and footage.cover is not None and not footage.cover.any():
        raise InputError(f"{mask}: marks nothing")
    return ScoringTask(
        goals=(),
        modalities=(),
        frames=frames,
        window=_window(window, frames, source),
        footage=footage,
        has_picture=info is not None,
        sound=sound,
        stem=sound_at(stem, frames) if stem else None,
        reference=read_image(Path(ref_image)) if ref_image else None,
    )


def with_named_window(task: ScoringTask) -> ScoringTask:
    """With the stretch that the goals name, if all of them name one."""
    asked = [goal for goal in task.goals if not goal.follows]
    if not asked or any(
        goal.kind in ("time", "fade") or (goal.start, goal.end) == (None, None) for goal in asked
    ):
        return task
    start = min(goal.start or 0 for goal in asked)
    end = max(goal.end or task.frames / FPS for goal in asked)
    named = Window(to_frame(min(start, MOST_SECONDS)), to_frame(min(end, MOST_SECONDS))) & task.window
    return replace(task, window=named) if named.length else task


def sound_at(path: StrPath, frames: int) -> Samples:
    return predicted_sound(Path(path)).starting(0).cut(Window(0, frames))


def _too_long(source: Path) -> MediaError:
    return MediaError(f"{source}: lasts longer than the limit of {MOST_SECONDS} s", "too_long")


def _window(seconds: tuple[float, float] | None, frames: int, source: Path) -> Window:
    whole = Window(0, frames)
    if seconds is None:
        return whole
    start, end = seconds
    if not (isfinite(start) and isfinite(end) and 0 <= start < end and to_frame(start) < frames):
        raise InputError(
            f"the window {start:g}:{end:g} is no stretch of {source}, which lasts {frames / FPS:g} s"
        )
    return Window(to_frame(start), max(to_frame(end), to_frame(start) + 1)) & whole


def _masks(path: Path, video: VideoInfo) -> Iterable[Image]:
    """One for each frame."""
    whole = whole_window(video)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        region = marked_region(read_image(path))
        if abs(region.shape[1] / region.shape[0] / np.divide(*video.display_size) - 1) > _MASK_ASPECT:
            size = "{:.0f}x{:.0f}".format(*video.display_size)
            raise MediaError(
                f"{path}: is {region.shape[1]}x{region.shape[0]}, not the shape of its video ({size})"
            )
        return repeat(region * np.uint8(255), whole.length)
    mask = open_mask(path, video)
    stored = mask.stored
    indices = on_screen(video.times, whole)
    if isinstance(stored, VideoInfo) and len(mask) != len(video.times):
        indices = on_screen(stored.times, whole)
        short = stored.duration < video.duration - _MASK_SECONDS
    else:
        check_in_step(mask, video)
        short = len(mask) < len(video.times)
    if short:
        raise MediaError(f"{path}: ends before its video does", "mask_mismatch")
    return mask.read(indices, Framing.fit(video.display_size, video.orientation, 1280))
