"""What cost an output the most, in one sentence. A score is a product, so that is its smallest factor."""

from collections.abc import Mapping

from reasonav.editbench.scoring.findings import Findings
from reasonav.editbench.scoring.task import ScoringTask
from reasonav.language.goals import Goal
from reasonav.metrics.change import Change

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
_NOT_KEPT = {
    "video": "the models do not see the same scene in the rest",
    "audio": "the rest does not sound like the source",
}
# A factor above the first is no loss to speak of. One below the second is named even if another is smaller.
_SLIGHT, _GRAVE = 0.95, 0.8


def factors(task: ScoringTask, changes: Mapping[str, Change], found: Findings) -> dict[str, float]:
    """Those of `intent_score` if the models `found` anything, and else those of `edit_score`."""
    costs, weight = {}, 1.0
    if (content := found.content_match) is not None:
        costs[_unmet(min(found.goals, key=found.goals.__getitem__))] = content
        costs |= {
            _NOT_KEPT[name]: kept ** (0.5 if task.has_truth(name) else 1) for name, kept in found.kept.items()
        }
        changes, weight = {name: change for name, change in changes.items() if task.has_truth(name)}, 0.5
    costs |= {_NO_RESPONSE[name]: changes[name].response for name in changes if name in task.modalities}
    for name, change in changes.items():
        costs |= {_LOSSES[name][loss]: factor**weight for loss, factor in change.losses.items()}
    return {cause: round(float(factor), 3) for cause, factor in costs.items()}


def _unmet(goal: Goal) -> str:
    new, sense = (goal.new or "").rstrip(",. "), "seen" if goal.modality == "video" else "heard"
    if new:
        return f"“{new}” is not clearly {sense}"
    if goal.old:
        return f"“{goal.old}” can still be {sense}"
    return "the voice hardly changed" if goal.kind == "voice" else f"too little change can be {sense}"


def main_cost(costs: Mapping[str, float]) -> str:
    first, *others = sorted(costs, key=costs.__getitem__) or [""]
    if costs.get(first, 1) >= _SLIGHT:
        return "Nothing cost it much."
    named = [first, *(cause for cause in others[:1] if costs[cause] < _GRAVE)]
    causes = ", and ".join(f"{cause} (\N{MULTIPLICATION SIGN}{costs[cause]:.2f})" for cause in named)
    return f"What cost the most: {causes}."
