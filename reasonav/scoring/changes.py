"""How each stream of an output changed, given what its goals ask of that stream."""

from dataclasses import replace

import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.lexicon import ANIMAL_LABELS, PEOPLE, STILL, WORN, is_a
from reasonav.language.near_misses import is_flat, is_written
from reasonav.media.timeline import Window
from reasonav.metrics import picture, sound_changes
from reasonav.metrics.change import Change
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.steadiness import Moves, Steadiness, steadiness
from reasonav.scoring.output import Output, OutputSound
from reasonav.scoring.task import ScoringTask


def changes_of(task: ScoringTask, output: Output) -> dict[str, Change]:
    return {"video": picture_change(task, output), "audio": sound_change(task, output)}


def picture_change(task: ScoringTask, output: Output) -> Change:
    if output.picture is None or task.footage is None:
        return Change.none(task.frames)
    goals = task.goals_of("video")
    cover = task.footage.cover
    ask: picture.Ask = (
        "change" if "video" in task.modalities else "lips" if task.following("video") else "keep"
    )
    if cover is None and any(goal.is_of_all for goal in goals):
        ask = "filter"
    elif goals and all(goal.adds for goal in goals):
        ask = "add"
    return picture.cell_change(
        task.footage.reduced.cells, output.picture.registered, cover, task.window.bounds, ask
    )


def steadiness_of(task: ScoringTask, output: Output, change: Change) -> Steadiness:
    goals = task.goals_of("video")
    if not (output.picture and task.footage) or change.cells is None:
        return Steadiness(1, 1, 1)
    cover = task.footage.cover if goals else None
    moves = _moves(goals)
    registered = output.picture.registered
    cells = task.footage.reduced.cells
    found = steadiness(cells, registered, change.cells, cover, task.window.bounds, moves)
    return found if goals else replace(found, lasting=1)  # what was not asked for need not last


def _moves(goals: list[Goal]) -> Moves:
    """How what these goals bring into the picture is expected to move."""
    if any(is_written(goal.new or "") or goal.kind in ("time", "fade", "camera", "other") for goal in goals):
        return "or not"
    if goals and all(goal.adds and is_a(goal.new, PEOPLE, ANIMAL_LABELS) for goal in goals):
        return "by itself"
    if any(goal.adds and is_flat(goal.new or "") for goal in goals):
        return "or not"
    leaves_a_still = any(goal.removes or goal.kind == "background" or is_a(goal.new, STILL) for goal in goals)
    only_adds = bool(goals) and all(goal.adds and not is_a(goal.new, WORN) for goal in goals)
    return "with the camera" if leaves_a_still or only_adds else "as the source"


def sound_change(task: ScoringTask, output: Output) -> Change:
    goals = [*task.goals_of("audio"), *task.following("audio")]
    track = output.track
    if track is None or (is_silent(task.sound) and not task.goals_of("audio")):  # it has no sound to spoil
        return Change.none(task.frames)
    if timed := next((goal for goal in goals if goal.kind == "time"), None):
        if is_silent(track.whole) or not (timed.way == "shorter" or timed.start or timed.end):
            track = _played_back(track, timed, task)
        else:  # which part of the source it has is not known
            return Change.none(task.frames)
    change = sound_changes.sound_change(
        task.sound,
        track.aligned,
        window=task.window.bounds,
        target=task.stem,
        ask=_asked_of_sound(goals, task),
        covers=track.covers.bounds,
    )
    return replace(change, response=0.0) if track.lost else change  # dropping the sound track is no edit


def _played_back(track: OutputSound, goal: Goal, task: ScoringTask) -> OutputSound:
    """At the source's length, and forwards."""
    places = np.linspace(0, len(track.whole) - 1, len(task.sound)).astype(int)
    aligned = track.whole[places[::-1] if goal.way == "reversed" else places]
    return replace(track, aligned=aligned, covers=Window(0, task.frames))


def _asked_of_sound(goals: list[Goal], task: ScoringTask) -> sound_changes.Ask:
    if not goals:
        return "keep"
    if any(goal.way == "silent" and goal.is_of_all for goal in goals):
        return "silence"
    if all(goal.is_of_all and not goal.follows for goal in goals):
        return "filter"
    if all(goal.removes or goal.way == "quieter" for goal in goals):
        seen_to_go = any(goal.kind == "thing" and goal.removes for goal in task.goals)
        return "silence" if seen_to_go and not any(goal.target for goal in goals) else "remove"
    if all(goal.adds or goal.way == "louder" for goal in goals):
        return "add"
    return "respeak" if all(goal.follows for goal in goals) else "change"
