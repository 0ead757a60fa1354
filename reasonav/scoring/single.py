"""`reasonav score-edit`: one source and one output, with no bench."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from reasonav.core.errors import InputError, MissingExtra
from reasonav.core.files import StrPath, temporary_folder
from reasonav.core.hashing import code_digest
from reasonav.language.goals import Goal
from reasonav.media.animations import as_video
from reasonav.media.probe import has_stream
from reasonav.metrics.constants import constants_digest
from reasonav.models.chat import Chat
from reasonav.report.results import Protocol
from reasonav.scoring import asking, registry
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.edit import CODE, measure_edit, needed_roles
from reasonav.scoring.files import EditFiles
from reasonav.scoring.models import WHISPER, find_models
from reasonav.scoring.pairs import pair_task, sound_at, with_goals, with_named_window
from reasonav.scoring.protocol import VERSION, protocol_for, unavailable_content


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
        output: what the editor made of it, which may be an animation or a folder of frames.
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
    added = registry.added(metrics, models)
    asked = asking.checked_modalities(modalities)
    if of_set := [measure.name for measure in added if measure.of_set]:
        raise InputError(f"{of_set[0]} is of a whole set of outputs; give it to `score`")
    task = pair_task(Path(source), asked, mask, window, target_audio, ref_image)
    if source_audio:
        task = replace(task, sound=sound_at(source_audio, task.frames))
    task = with_goals(task, instruction or "", asked, goals, reader)
    task = task if window else with_named_window(task)
    needed = needed_roles(
        task.goals, has_picture=task.has_picture, has_stem=task.has_stem, partial=task.partial
    )
    found = find_models(models, whisper, device, cache, needed)
    with temporary_folder() as scratch:
        edited = as_video(Path(output), scratch / "output.mp4")
        video, audio = (edited, None) if has_stream(edited, "video") and task.footage else (None, edited)
        measured = measure_edit(task, video, audio, False, found)
        usual = (one.name for one in registry.in_groups("content", "edit", "speech"))
        values = {name: measured.metrics.get(name) if task.allows(name) else None for name in usual}
        stem, marked = (Path(file) if file else None for file in (target_audio, mask))
        files = EditFiles(Path(source), edited, instruction, task.goals, None, marked, window, device, stem)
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
