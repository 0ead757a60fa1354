"""`reasonav score-edit`: one source and one output, with no bench."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import repeat
from math import isfinite
from pathlib import Path

import numpy as np

from reasonav.core.errors import InputError, MediaError
from reasonav.core.files import StrPath
from reasonav.editbench.scoring.edit import measure_edit, needed_roles
from reasonav.editbench.scoring.models import WHISPER, find_models
from reasonav.editbench.scoring.outcome import unavailable_content, unchecked_notes
from reasonav.editbench.scoring.output import predicted_sound
from reasonav.editbench.scoring.protocol import CONTENT, EDIT, protocol_for
from reasonav.editbench.scoring.task import ScoringTask, read_footage
from reasonav.language.goals import read_goals
from reasonav.media.excerpts import sound_of, whole_window
from reasonav.media.folders import IMAGE_SUFFIXES
from reasonav.media.geometry import Framing
from reasonav.media.images import marked_region, read_image
from reasonav.media.masks import open_mask
from reasonav.media.probe import VideoInfo, has_stream, probe
from reasonav.media.timeline import FPS, SAMPLES_PER_FRAME, Window, on_screen, to_frame
from reasonav.media.video import Image
from reasonav.report.results import Protocol

MOST_SECONDS = 120


@dataclass(frozen=True)
class EditResult:
    metrics: Mapping[str, float | None]
    """None where a metric does not apply, or is `unavailable`."""
    modalities: tuple[str, ...]
    checks: Mapping[str, float]
    """What the models looked and listened for, and what they found."""
    notes: tuple[str, ...]
    """What could not be checked."""
    alignment: tuple[str, ...]
    unavailable: Mapping[str, str]
    protocol: Protocol


def score_edit(
    source: StrPath,
    output: StrPath,
    instruction: str,
    modalities: Collection[str] | None = None,
    mask: StrPath | None = None,
    window: tuple[float, float] | None = None,
    *,
    ref_image: StrPath | None = None,
    models: str | None = "auto",
    whisper: str | None = WHISPER,
    device: str = "auto",
    cache: StrPath | None = None,
) -> EditResult:
    """Score one edit, with no bench.

    Args:
        source: a video of any shape, with or without sound, or a sound.
        output: what the editor made of it.
        instruction: what was asked, in English.
        modalities: the streams that were to change, of `video` and `audio`. By default the wording decides.
            With none, only `preservation` and `scene_kept` are measured.
        mask: the target: one picture, a video, or a folder with a PNG for each of the source's pictures.
        window: when the edit was to be, as `(start, end)` in seconds.
        ref_image: a picture of what was to be put in.
        models: `default`, `none`, or other models by role, as in `scene=facebook/dinov2-base`. `auto` is
            what `REASONAV_MODELS` says, or else `default`.
        whisper: the model that hears speech edits, or None to leave their words unchecked.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.
        cache: where the sources' embeddings are kept; by default, in Hugging Face's cache.

    Returns:
        The `metrics` by name, each from 0 to 1, and `notes` on what could not be checked.

    Examples:
        >>> clip = "demo/bench/videos/synthetic_C3.mp4"
        >>> reasonav.score_edit(clip, clip, "Add a beep.", models="none").metrics["edit_score"]
        0.0
    """
    task = _task(Path(source), instruction or "", modalities, mask, window, ref_image)
    needed = needed_roles(task.goals, has_picture=task.has_picture, has_stem=False, partial=task.partial)
    edited, found = Path(output), find_models(models, whisper, device, cache, needed)
    video, audio = (edited, None) if has_stream(edited, "video") and task.footage else (None, edited)
    measured = measure_edit(task, video, audio, False, found)
    if task.footage is None or task.footage.cover is None or "video" not in task.modalities:
        measured.metrics.pop("edit_where", None)
    measured.metrics.pop("edit_which", None)  # it needs stems
    values = {metric.name: measured.metrics.get(metric.name) for metric in (*CONTENT, *EDIT)}
    return EditResult(
        metrics={name: None if value is None else round(float(value), 6) for name, value in values.items()},
        modalities=tuple(task.modalities),
        checks=measured.checks,
        notes=tuple(unchecked_notes(measured)),
        alignment=tuple(measured.alignment),
        unavailable=unavailable_content(found),
        protocol=protocol_for(found),
    )


def _task(
    source: Path,
    instruction: str,
    modalities: Collection[str] | None,
    mask: StrPath | None,
    window: tuple[float, float] | None,
    ref_image: StrPath | None,
) -> ScoringTask:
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
    asked = [modalities] if isinstance(modalities, str) else modalities
    if unknown := set(asked or ()) - {"video", "audio"}:
        raise InputError(f"a modality is video or audio, not {min(unknown)!r}")
    if info is None and (mask or "video" in (asked or ())):
        raise InputError(f"{source}: has no picture to edit")
    goals = read_goals(instruction, ["audio"] if info is None and asked is None else asked, frames / FPS)
    named = {goal.modality for goal in goals} if asked is None else asked
    footage = read_footage(info, _masks(Path(mask), info) if mask else None) if info else None
    if footage and footage.cover is not None and not footage.cover.any():
        raise InputError(f"{mask}: marks nothing")
    return ScoringTask(
        goals=goals,
        modalities=[name for name in ("video", "audio") if name in named],
        frames=frames,
        window=_window(window, frames, source),
        footage=footage,
        has_picture=info is not None,
        sound=sound,
        reference=read_image(Path(ref_image)) if ref_image else None,
    )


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
        if abs(region.shape[1] / region.shape[0] / np.divide(*video.display_size) - 1) > 0.03:
            size = "{:.0f}x{:.0f}".format(*video.display_size)
            raise MediaError(
                f"{path}: is {region.shape[1]}x{region.shape[0]}, not the shape of its video ({size})"
            )
        return repeat(region * np.uint8(255), whole.length)
    mask = open_mask(path, video)
    stored, indices = mask.stored, on_screen(video.times, whole)
    if isinstance(stored, VideoInfo) and len(mask) != len(video.times):
        indices = on_screen(stored.times, whole)
        short = stored.duration < video.duration - 0.2
    else:
        short = len(mask) < len(video.times)
    if short:
        raise MediaError(f"{path}: ends before its video does", "mask_mismatch")
    return mask.read(indices, Framing.fit(video.display_size, video.orientation, 1280))
