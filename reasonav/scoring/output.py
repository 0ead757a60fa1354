"""Reading an editor's output, and laying it over its source."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reasonav.core.errors import MediaError
from reasonav.media.audio import Samples, Sound, read_sound
from reasonav.media.excerpts import frames_at
from reasonav.media.probe import VideoInfo, converted_from, probe
from reasonav.media.reduced import Reduced, reduce_video
from reasonav.media.timeline import FPS, SAMPLE_RATE, Window, on_screen, to_frame
from reasonav.media.video import Image
from reasonav.metrics.constants import ALIGNMENT
from reasonav.metrics.picture import output_grid, target_sizes
from reasonav.metrics.registration import Indices, Registered, register, warp
from reasonav.metrics.scales import Floats
from reasonav.metrics.sound import sound_delay
from reasonav.scoring.task import Footage, ScoringTask

# Floats may pass full scale, but no editor means a sound to pass it by 40 dB.
_LOUDEST = 100


@dataclass(frozen=True)
class OutputPicture:
    info: VideoInfo
    registered: Registered
    """Its `pictures` are places in `info.times`."""
    source_side: float
    """The long side of its source."""

    def laid_over(
        self, places: Indices, like: Image, long_side: int, placement: Floats | None = None
    ) -> Image:
        """These of its registered pictures in RGB, on the grid of a source's picture read at `long_side`."""
        placement = self.registered.placement if placement is None else placement
        side = round(min(long_side, self.source_side) / min(placement[0, 0], placement[1, 1], 1))
        wanted, order = np.unique(self.registered.pictures[places], return_inverse=True)
        pictures = np.array(list(frames_at(self.info, wanted, side)))[order]
        return np.ascontiguousarray(
            warp(pictures.transpose(0, 3, 1, 2), placement, like[..., 0]).transpose(0, 2, 3, 1)
        )


@dataclass(frozen=True)
class OutputSound:
    """The output's sound on the source's clock, and all of it as it was given."""

    aligned: Samples
    covers: Window
    whole: Samples
    lost: bool = False
    """Whether the output has no sound where others of its method do."""


@dataclass(frozen=True)
class Output:
    """A stream that is None is taken to be the source's. `steps` say how the others were aligned."""

    picture: OutputPicture | None
    track: OutputSound | None
    steps: tuple[str, ...]


def read_output(task: ScoringTask, video: Path | None, audio: Path | None, *, writes_sound: bool) -> Output:
    """`audio` takes the place of the video's sound."""
    info = probe(video) if video else None
    steps = list[str]()
    picture = _picture(task.footage, info, steps) if info and task.footage else None
    if info is None and task.has_picture:
        steps.append("only sound was given, so the picture is the source's")
    if audio:
        track = _track(task, audio, predicted_sound(audio).starting(0), steps)
    elif info and info.has_audio:
        sound = predicted_sound(info.path)
        track = _track(task, info.path, sound.starting(sound.start - info.start), steps)
    elif writes_sound:
        silence = np.zeros_like(task.sound)
        track = OutputSound(silence, Window(0, task.frames), silence, lost=True)
        steps.append("it has no sound, which counts as silence")
    else:
        track = None
        steps.append("only a picture was given, so the sound is the source's")
    return Output(picture, track, tuple(steps))


def predicted_sound(path: Path) -> Sound:
    sound = read_sound(path)
    if (peak := float(np.abs(sound.samples).max())) > _LOUDEST:
        raise MediaError(f"{path}: its samples reach {peak:.3g}, where full scale is 1")
    return sound


def _track(task: ScoringTask, path: Path, sound: Sound, steps: list[str]) -> OutputSound:
    if form := converted_from(path):
        steps.append(f"sound converted from {form}")
    if sound.opposed:
        steps.append("its channels are in opposite phase and cancel in mono, so one was inverted")
    whole = Window(0, task.frames)
    if delay := sound_delay(task.sound, sound.cut(whole), task.stem):
        sound = sound.starting(sound.start - delay / SAMPLE_RATE)
        steps.append(f"sound moved by {-1000 * delay / SAMPLE_RATE:+.1f} ms")
    # New words may take longer than the old, but no model need hear an endless output to its end.
    return OutputSound(
        sound.cut(whole), sound.covers & whole, sound.samples[: 2 * len(task.sound) + 5 * SAMPLE_RATE]
    )


def _picture(source: Footage, info: VideoInfo, steps: list[str]) -> OutputPicture:
    width, height = info.display_size
    count = len(source.indices)
    if (width, height) != source.info.display_size:
        steps.append(f"scaled from {width:.0f}x{height:.0f}")
    rate, own_rate = (len(clip.times) / clip.duration for clip in (info, source.info))
    # Nothing past three times the source's length, or finer than half a frame, can matter.
    if abs(rate - own_rate) <= ALIGNMENT.same_fps:
        indices = on_screen(info.times, Window(0, np.clip(to_frame(info.duration), 1, 3 * count)))
        times = np.arange(len(indices), dtype=float)
    else:
        steps.append(f"resampled from {rate:.4g} fps")
        ticks, indices = np.unique(np.rint(info.times * 2 * FPS), return_index=True)
        indices = indices[(ticks < 6 * count) | (indices < len(source.info.times) + ALIGNMENT.most_lead)]
        times = info.times[indices] * FPS
    wider = width / height / np.divide(*source.info.display_size)
    cells = source.reduced.cells
    found = reduce_video(info, indices, output_grid((cells.shape[3], cells.shape[2]), wider))
    pace = rate / own_rate if abs(rate - own_rate) > ALIGNMENT.same_fps else 1.0
    registered = register(
        cells, found.cells, times, info.duration * FPS, wider, target_sizes(source.cover), pace
    )
    steps += registered.steps
    if found.matrix != source.reduced.matrix:  # it was converted, or else only lost its tag
        converted = Reduced(registered.cells, found.matrix).in_matrix(source.reduced.matrix).cells
        beside = cells[registered.shows[::10]][..., *registered.box].astype(np.int16)
        if (
            np.abs(converted[::10] - beside).clip(0, 24).mean()
            < np.abs(registered.cells[::10] - beside).clip(0, 24).mean()
        ):
            registered = replace(registered, cells=converted)
            steps.append("converted to the source's colour matrix")
    return OutputPicture(
        info, replace(registered, pictures=indices[registered.pictures]), max(source.info.display_size)
    )
