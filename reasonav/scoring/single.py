"""`reasonav score-edit`: one source and one output, with no bench."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from math import isfinite
from pathlib import Path

import numpy as np

from reasonav.core.errors import InputError, MediaError, MissingExtra
from reasonav.core.files import StrPath
from reasonav.core.hashing import code_digest
from reasonav.language.goals import Goal
from reasonav.media.audio import Samples
from reasonav.media.excerpts import sound_of, whole_window
from reasonav.media.folders import IMAGE_SUFFIXES
from reasonav.media.geometry import Framing
from reasonav.media.images import marked_region, read_image
from reasonav.media.masks import open_mask
from reasonav.media.probe import VideoInfo, has_stream, probe
from reasonav.media.timeline import FPS, SAMPLES_PER_FRAME, Window, on_screen, to_frame
from reasonav.media.video import Image
from reasonav.metrics.constants import constants_digest
from reasonav.models.chat import Chat
from reasonav.report.results import Protocol
from reasonav.scoring import asking, registry
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.edit import CODE, measure_edit, needed_roles
from reasonav.scoring.files import EditFiles
from reasonav.scoring.models import WHISPER, find_models
from reasonav.scoring.output import predicted_sound
from reasonav.scoring.protocol import VERSION, protocol_for, unavailable_content
from reasonav.scoring.task import ScoringTask, read_footage

MOST_SECONDS = 120
# A mask is refused if its aspect is this far from its video's, or it is this much shorter.
_MASK_ASPECT, _MASK_SECONDS = 0.03, 0.2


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
    goals: tuple[Goal, ...]
    cause: str | None
    """What cost it the most."""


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
    source_audio: StrPath | None = None,
    target_audio: StrPath | None = None,
    goals: asking.GivenGoals | None = None,
    reader: str | Chat | None = None,
    metrics: registry.Named | Iterable[registry.Named] = (),
) -> EditResult:
    """Score one edit, with no bench.

    Args:
        source: a video of any shape, with or without sound, or a sound.
        output: what the editor made of it.
        instruction: what was asked, in English.
        modalities: the streams that were to change, of `video` and `audio`. By default the wording decides.
            With none, only `preservation` and `scene_kept` are measured.
        mask: the target: one picture, a video, or a folder with a PNG for each of the source's pictures.
        window: when the edit was to be, as `(start, end)` in seconds; by default, what the wording says.
        ref_image: a picture of what was to be put in.
        models: `default`, `none`, or other models by role, as in `scene=facebook/dinov2-base`. `auto` is
            what `REASONAV_MODELS` says, or else `default`.
        whisper: the model that hears speech edits, or None to leave their words unchecked.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.
        cache: where the sources' embeddings are kept; by default, in Hugging Face's cache.
        source_audio: the source's sound, where that is a file of its own, as in a bench.
        target_audio: the target's stem of the source's sound.
        goals: what was asked, as data: a list, JSON text or a JSON file. The instruction is then not read.
        reader: a chat model to read the instruction, in place of the built-in reader.
        metrics: further ones, each as a function, its `MODULE:FUNCTION` or a name.

    Returns:
        The `metrics` by name, each from 0 to 1, and `notes` on what could not be checked.

    Examples:
        >>> clip = "demo/bench/videos/synthetic_C3.mp4"
        >>> reasonav.score_edit(clip, clip, "Add a beep.", models="none").metrics["edit_score"]
        0.0
    """
    if goals is not None and reader is not None:
        raise InputError("give goals or a reader, not both")
    added, edited, asked = registry.added(metrics), Path(output), asking.checked_modalities(modalities)
    task = pair_task(Path(source), asked, mask, window, target_audio, ref_image)
    if source_audio:
        task = replace(task, sound=_heard(source_audio, task.frames))
    task = with_goals(task, instruction or "", asked, goals, reader)
    task = task if window else replace(task, window=_named_window(task))
    needed = needed_roles(
        task.goals, has_picture=task.has_picture, has_stem=task.has_stem, partial=task.partial
    )
    found = find_models(models, whisper, device, cache, needed)
    video, audio = (edited, None) if has_stream(edited, "video") and task.footage else (None, edited)
    measured = measure_edit(task, video, audio, False, found)
    values = {one.name: measured.metrics.get(one.name) for one in registry.in_groups("content", "edit")}
    if task.footage is None or task.footage.cover is None or "video" not in task.modalities:
        values["edit_where"] = None
    if not (task.has_stem and "audio" in task.modalities):
        values["edit_which"] = None
    files = EditFiles(
        Path(source), edited, instruction, task.goals, None, Path(mask) if mask else None, window, device
    )
    for measure in added:
        try:
            values[measure.name] = measure.value(files)
        except Unmeasurable as reason:
            values[measure.name] = None
            measured.unchecked.append(f"{measure.name}: {reason}")
    return EditResult(
        metrics={name: None if value is None else round(float(value), 6) for name, value in values.items()},
        modalities=tuple(task.modalities),
        checks=measured.checks,
        notes=tuple(measured.notes),
        alignment=tuple(measured.alignment),
        unavailable=unavailable_content(found),
        protocol=protocol_for(found, added),
        goals=task.goals,
        cause=measured.cause,
    )


def scorer_versions(models: str) -> dict[str, str]:
    """Of all that `score_edit` depends on. The models that every pair needs are downloaded."""
    found = find_models(
        models, WHISPER, "auto", None, needed_roles((), has_picture=True, has_stem=False, partial=False)
    )
    if models != "none" and not found.check_content:
        raise MissingExtra(found.missing.get("picture", "the models are set to none"))
    return {"scorer": f"{VERSION}-{constants_digest()}-{code_digest(*CODE)[:8]}", **found.versions}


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
    """It has no goals yet."""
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
        stem=_heard(stem, frames) if stem else None,
        reference=read_image(Path(ref_image)) if ref_image else None,
    )


def _named_window(task: ScoringTask) -> Window:
    """The stretch that the goals name, if all of them name one."""
    asked = [goal for goal in task.goals if not goal.follows]
    if not asked or any(
        goal.kind in ("time", "fade") or (goal.start, goal.end) == (None, None) for goal in asked
    ):
        return task.window
    start, end = min(goal.start or 0 for goal in asked), max(goal.end or task.frames / FPS for goal in asked)
    named = Window(to_frame(min(start, MOST_SECONDS)), to_frame(min(end, MOST_SECONDS))) & task.window
    return named if named.length else task.window


def _heard(path: StrPath, frames: int) -> Samples:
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
    stored, indices = mask.stored, on_screen(video.times, whole)
    if isinstance(stored, VideoInfo) and len(mask) != len(video.times):
        indices = on_screen(stored.times, whole)
        short = stored.duration < video.duration - _MASK_SECONDS
    else:
        short = len(mask) < len(video.times)
    if short:
        raise MediaError(f"{path}: ends before its video does", "mask_mismatch")
    return mask.read(indices, Framing.fit(video.display_size, video.orientation, 1280))
