"""How each stream of an output changed, given what its goals ask of that stream."""

from dataclasses import replace

from reasonav.language.goals import Goal
from reasonav.metrics import picture, sound_changes
from reasonav.metrics.change import Change
from reasonav.metrics.reasoning import is_silent
from reasonav.scoring.output import Output
from reasonav.scoring.task import ScoringTask


def changes_of(task: ScoringTask, output: Output) -> dict[str, Change]:
    return {"video": picture_change(task, output), "audio": sound_change(task, output)}


def picture_change(task: ScoringTask, output: Output) -> Change:
    if output.picture is None or task.footage is None:
        return Change.none(task.frames)
    goals, cover = task.goals_of("video"), task.footage.cover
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


def sound_change(task: ScoringTask, output: Output) -> Change:
    goals, track = task.goals_of("audio") or task.following("audio"), output.track
    if track is None or (is_silent(task.sound) and not task.goals_of("audio")):  # it has no sound to spoil
        return Change.none(task.frames)
    if any(goal.kind == "time" for goal in goals) and not is_silent(track.aligned):
        return Change.none(task.frames)
    change = sound_changes.sound_change(
        task.sound,
        track.aligned,
        window=task.window.bounds,
        target=task.stem,
        ask=_asked_of_sound(goals, task),
        covers=track.covers.bounds,
    )
    return replace(change, response=0.0) if track.lost else change  # a lost track is no edit of it


def _asked_of_sound(goals: list[Goal], task: ScoringTask) -> sound_changes.Ask:
    if not goals:
        return "keep"
    if all(goal.is_of_all for goal in goals):
        return "filter"
    if all(goal.removes or goal.way == "quieter" for goal in goals):
        seen_to_go = any(goal.kind == "thing" and goal.removes for goal in task.goals)
        return "silence" if seen_to_go else "remove"
    if all(goal.adds or goal.way == "louder" for goal in goals):
        return "add"
    return "respeak" if all(goal.follows for goal in goals) else "change"
