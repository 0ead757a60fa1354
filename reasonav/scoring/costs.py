"""What cost an output the most, in one sentence. A score is a product, so that is its smallest factor."""

from collections.abc import Mapping

from reasonav.language.goals import Goal
from reasonav.language.voices import voice_ways
from reasonav.metrics.change import Change
from reasonav.scoring.findings import Findings
from reasonav.scoring.intent import Intent
from reasonav.scoring.task import ScoringTask

_NO_RESPONSE = {
    "video": "the target changed too little in the picture",
    "audio": "the target's sound changed too little",
}
_LOSSES = {
    "video": {
        "beside": "the picture changed outside the true region",
        "elsewhen": "the picture changed outside the window",
        "anywhere": "the picture changed, though it was to stay",
        "layout": "the rest of the picture is no longer the same scene",
        "colour": "the colour of the whole picture changed",
        "noise": "the whole picture became grainy, blurred or redrawn",
        "framing": "the picture was cropped, shifted, retimed or cut short",
    },
    "audio": {
        "beside": "a sound changed that was to stay",
        "elsewhen": "the sound changed outside the window",
        "anywhere": "the sound changed, though it was to stay",
        "detail": "the rest of the sound is no longer the source's",
        "length": "the sound was cut short",
        "level": "the level or tone of the whole sound changed",
    },
}
_RIGHT_PLACE = {"beside": "at the target", "elsewhen": "within it"}
_NOT_KEPT = {
    "video": "the models do not see the same scene in the rest",
    "audio": "the rest does not sound like the source",
}
_PART_OF_WINDOW = {
    "video": "the picture changed for only part of the window",
    "audio": "the sound changed for only part of the window",
}
_ABSENT = {"video": "The output has no picture.", "audio": "The output has no sound track."}
# These choose how a cause is worded, and move no score. A factor above the first is no loss. One below the
# second is named even if a later one is smaller. Below the third, all count as a total loss.
_SLIGHT, _GRAVE, _RUINOUS = 0.95, 0.8, 0.2
# A change in the wrong place is noticed from this factor on.
_MISPLACED = 0.995


def factors(
    task: ScoringTask, changes: Mapping[str, Change], found: Findings, intent: Intent | None
) -> dict[str, float]:
    """Those of `intent_score` if the models `found` anything, and else those of `edit_score`.

    Causes come before their effects: what changed in the wrong place also lowers the response and the rest.
    """
    intent = None if found.content_match is None else intent
    misplaced: dict[str, float] = {}
    costs = {"what was removed can still be heard": found.followed}
    for name, change in changes.items():
        if intent and not task.has_truth(name):
            continue
        losses = {loss: factor ** (0.5 if intent else 1) for loss, factor in change.losses.items()}
        response = intent.response(name) if intent else change.response if name in task.modalities else 1
        place = next(
            (loss for loss in ("elsewhen", "beside") if change.losses.get(loss, 1) < _MISPLACED), None
        )
        if place and name in task.modalities and change.response < 0.5 and change.changed.any():
            misplaced[f"{_LOSSES[name][place]}, and no more so {_RIGHT_PLACE[place]}"] = (
                losses.pop(place) * response
            )
        else:
            misplaced |= {_LOSSES[name][place]: losses.pop(place)} if place else {}
            costs[_too_little(task, name, change)] = response
        costs |= {_LOSSES[name][loss]: factor for loss, factor in losses.items()}
    costs |= _of_content(intent) if intent else {}
    return {cause: round(float(factor), 3) for cause, factor in (misplaced | costs).items()}


def _of_content(intent: Intent) -> dict[str, float]:
    found = intent.found
    steady = intent.steady
    has_truth = intent.task.has_truth("video")
    unmet = _unmet(min(found.goals, key=found.goals.__getitem__))
    return {
        "writing or a picture was laid over the scene": 1 - found.laid_over,
        unmet: min((found.content_match or 0) / found.followed / max(1 - found.laid_over, 1e-9), 1),
        _NOT_KEPT["video"]: found.kept.get("video", 1) ** (0.5 if has_truth else 1),
        _NOT_KEPT["audio"]: found.kept.get("audio", 1),
        "the lips do not follow the speech, or the face is spoilt": intent.lips,
        "the picture flickers": steady.smooth,
        "the edit comes and goes": steady.lasting,
        "what is new is frozen, where it should move": steady.moving,
    }


def _too_little(task: ScoringTask, name: str, change: Change) -> str:
    changed = change.changed[task.window.frames][change.noticeable[task.window.frames]]
    return (
        _PART_OF_WINDOW[name] if changed.max(initial=0) == 1 and changed.mean() < 0.5 else _NO_RESPONSE[name]
    )


def _unmet(goal: Goal) -> str:
    new = (goal.new or "").rstrip(",. ")
    sense = "seen" if goal.stream == "video" else "heard"
    if goal.kind == "voice":
        return (
            f"the voice is not clearly {goal.way or new}" if voice_ways(goal) else "the voice hardly changed"
        )
    if new:
        return f"“{new}” is not clearly {sense}"
    if goal.old:
        return f"“{goal.old}” can still be {sense}"
    return f"it is not clearly {goal.way}" if goal.way else f"too little change can be {sense}"


def main_cost(costs: Mapping[str, float], lacks: str | None = None) -> str:
    if lacks:
        return _ABSENT[lacks]
    first, *others = sorted(costs, key=lambda cause: max(costs[cause], _RUINOUS)) or [""]
    if costs.get(first, 1) >= _SLIGHT:
        return "Nothing cost it much."
    named = [first, *(cause for cause in others[:1] if costs[cause] < _GRAVE)]
    causes = "; and ".join(f"{cause} (\N{MULTIPLICATION SIGN}{costs[cause]:.2f})" for cause in named)
    return f"What cost the most: {causes}."
