"""What to change after a failed attempt: the setting that the failed check points to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reasonav.agent.actions import ACTIONS
from reasonav.agent.plan import Step
from reasonav.agent.tools.call import Tuning
from reasonav.agent.trace import Check

_HARDEST_SEARCH = 2


def improve(step: Step, tuning: Tuning, verdicts: Sequence[Check]) -> tuple[str, Tuning] | None:
    """What is changed, in words, and the new settings; None if no setting bears on the failure."""
    for verdict in verdicts:
        if verdict.passed is False and (remedy := _remedy(step, tuning, verdict)):
            words, changes = remedy
            return words, replace(tuning, **changes)
    return None


def _remedy(step: Step, now: Tuning, verdict: Check) -> tuple[str, dict[str, Any]] | None:
    check = verdict.check
    action = ACTIONS[step.action]
    made = action.capability or step.action in ("add_sound", "replace_sound")
    if check == "generator" or (made and check in ("judge", "picture_changed", "sound_named")):
        guidance = now.guidance
        if check != "generator":
            guidance += f" Make sure that {verdict.statement}; last time: {verdict.detail}"
        return "another take, told what was wrong", {"seed": now.seed + 1, "guidance": guidance.strip()}
    match next(iter(action.criteria)) if check == "judge" else check:
        case "object" | "sound" | "words" if now.search < _HARDEST_SEARCH:
            return "look harder", {"search": now.search + 1}
        case "colour_even" if not now.whole:
            return "recolour all of it", {"whole": True}
        case "voice_changed" | "filter_heard" | "look_reached":
            return "a stronger change", {"strength": now.strength * 1.5}
        case "source_gone" | "noise_lower":
            return "take out more", {"strength": now.strength * 2.5, "margin": now.margin * 1.6}
        case "sound_heard":
            return "louder", {"level_db": now.level_db + 6}
    return None
