"""Measuring one output against its task: its locality, and with models its content."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path

from reasonav.editbench.scoring.costs import factors, main_cost
from reasonav.editbench.scoring.findings import Findings
from reasonav.editbench.scoring.illustration import Illustration
from reasonav.editbench.scoring.models import ScoringModels
from reasonav.editbench.scoring.output import Output, read_output
from reasonav.editbench.scoring.picture_content import check_picture, why_unseen
from reasonav.editbench.scoring.sound_content import SoundContent, check_for, check_sound, why_unheard
from reasonav.editbench.scoring.task import ScoringTask
from reasonav.language.goals import Goal
from reasonav.metrics import picture, sound
from reasonav.metrics.change import Change, edit_metrics
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.words import word_error_rate

_NO_TRUTH = (
    "where and when: with no mask and no partial window, only content can tell an edit from another change"
)


@dataclass
class MeasuredEdit:
    """The metrics that the given files allow, each file that was unusable, and how the clip was read."""

    metrics: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    alignment: list[str] = field(default_factory=list)
    checks: dict[str, float] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)
    trivial: dict[str, dict[str, float]] = field(default_factory=dict)
    side_faults: list[str] = field(default_factory=list)
    """Faults of the predicted region, source or window. `faults` are those of the clip."""
    checkable: bool = True
    """Whether any goal of the sample can be checked. If not, no method has a score for its content."""
    cause: str | None = None
    illustration: Illustration = field(default_factory=Illustration)


def needed_roles(goals: Iterable[Goal], *, has_picture: bool, has_stem: bool, partial: bool) -> set[str]:
    """The models that scoring may call. Any speech that is heard is held against the source's."""
    roles = {"speech", "whisper", "speaker", *(("picture", "scene") if has_picture else ())}
    checks = {check_for(goal, has_stem, partial) for goal in goals if goal.modality == "audio"}
    return roles | ({"sound"} & checks)


def is_checkable(task: ScoringTask, models: ScoringModels) -> bool:
    heard = SoundContent(task, None, models)
    return any(
        not (why_unseen(goal, task) if goal.modality == "video" else why_unheard(goal, heard))
        for goal in task.goals
    )


def measure_edit(
    task: ScoringTask,
    video: Path | None,
    audio: Path | None,
    writes_sound: bool,
    models: ScoringModels,
    illustrate: bool = False,
) -> MeasuredEdit:
    output = read_output(task, video, audio, writes_sound=writes_sound)
    changes = {"video": _picture_change(task, output), "audio": _sound_change(task, output)}
    result = MeasuredEdit(alignment=list(output.steps))
    if (gain := changes["audio"].global_change) > 0.5:
        result.alignment.append(f"level matched, from {gain:.1f} dB apart")
    if (colour := changes["video"].global_change) > 2:
        result.alignment.append(f"colour matched, from {colour:.0f} levels apart")
    if task.modalities:
        result.metrics = edit_metrics(
            changes["video"], changes["audio"], task.modalities, task.window.bounds, keep=task.keep
        )
        if not any(map(task.has_truth, task.modalities)):
            result.unchecked.append(_NO_TRUTH)
    else:
        result.metrics = {"preservation": prod(change.preservation for change in changes.values())}
    heard, found = SoundContent(task, output.track, models), Findings()
    if task.speech and "whisper" in models.names:
        result.metrics["word_error_rate"] = word_error_rate(task.speech.wanted_transcript, heard.said_after)
    if models.check_content:
        check_picture(task, output.picture, changes["video"], models, found)
        check_sound(heard, output.track is not None, changes["audio"], found)
        result.metrics |= _content_metrics(task, changes, found)
        result.checks = found.checks
        result.unchecked = list(dict.fromkeys(result.unchecked + found.unchecked))
    result.cause = main_cost(factors(task, changes, found))
    if illustrate:
        result.illustration = Illustration.of(changes, output.picture)
    return result


def _picture_change(task: ScoringTask, output: Output) -> Change:
    if output.picture is None or task.footage is None:
        return Change.none(task.frames)
    goals, cover = task.goals_of("video"), task.footage.cover
    ask: picture.Ask = "change" if "video" in task.modalities else "keep"
    if cover is None and any(goal.scope == "whole" for goal in goals):
        ask = "filter"
    elif goals and all(goal.adds for goal in goals):
        ask = "add"
    return picture.cell_change(
        task.footage.reduced.cells, output.picture.registered, cover, task.window.bounds, ask
    )


def _sound_change(task: ScoringTask, output: Output) -> Change:
    goals, track = task.goals_of("audio"), output.track
    if track is None or (is_silent(task.sound) and not goals):  # a silent source has no sound to spoil
        return Change.none(task.frames)
    ask: sound.Ask = "change"
    if not goals:
        ask = "keep"
    elif all(goal.scope == "whole" for goal in goals):
        ask = "filter"
    elif all(goal.removes for goal in goals):
        ask = "remove"
    elif all(goal.adds and goal.kind == "sound" for goal in goals):
        ask = "add"
    window, covers = task.window.bounds, track.covers.bounds
    change = sound.sound_change(
        task.sound, track.aligned, window=window, target=task.stem, ask=ask, covers=covers
    )
    return replace(change, response=0.0) if track.lost else change  # a lost track is no edit of it


def _content_metrics(task: ScoringTask, changes: dict[str, Change], found: Findings) -> dict[str, float]:
    """Where a stream has a truth, its response counts too, and its preservation beside what the models saw.

    The two measure one thing, so their geometric mean is taken.
    """
    metrics = {"scene_kept": prod(found.kept.values())}
    if (content := found.content_match) is None:
        return metrics
    response = min((changes[name].response for name in task.modalities if task.has_truth(name)), default=1.0)
    kept = prod(
        (value * changes[name].preservation) ** 0.5 if task.has_truth(name) else value
        for name, value in found.kept.items()
    )
    return metrics | {"content_match": content, "intent_score": content * response * kept}
