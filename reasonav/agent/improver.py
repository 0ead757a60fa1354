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
    check, action = verdict.check, ACTIONS[step.action]
    made = action.capability or step.action in ("add_sound", "replace_sound")
    if check == "generator" or (made and check in ("judge", "picture_changed", "sound_named")):
        guidance = now.guidance
        if check != "generator":
            guidance += f" Make sure that {verdict.statement}; last time: {verdict.detail}"
        return "another take, told what was wrong", {"seed": now.seed + 1, "guidance": guidance.strip()}
    match next(iter(action.criteria)) if check == "judge" else check:
        case "object" | "sound" | "words" if now.search < _HARDEST_SEARCH:
            return "look harder", {"search": now.search + 1}
        case "object_gone":
            return "track more closely, erase more widely", {
                "keyframes": now.keyframes * 2,
                "margin": now.margin * 1.7,
            }
        case "steady" if step.action in ("remove_object", "move_object") and now.fill == "shown":
            return "hold one fill", {"fill": "held"}
        case "steady":
            return "track more closely", {"keyframes": now.keyframes * 2}
        case "colour_stays" if not now.by_colour:
            return "follow it by its colour too", {"by_colour": True}
        case "colour_even" if not now.whole:
            return "recolour all of it", {"whole": True}
        case "detail_gone":
            return "track more closely, blur more widely", {
                "keyframes": now.keyframes * 2,
                "margin": now.margin * 1.7,
                "strength": now.strength * 1.5,
            }
        case "colour_reached" | "voice_changed" | "filter_heard" | "look_reached":
            return "a stronger change", {"strength": now.strength * 1.5}
        case "words_gone" | "other_words_kept" | "words_heard" if not now.search:
            return "time the words with the careful model", {"search": 1, "seed": now.seed + 1}
        case "source_gone" | "noise_lower" | "words_gone":
            return "take out more", {"strength": now.strength * 2.5, "margin": now.margin * 1.6}
        case "speech_kept" | "foreground_kept":
            return "take out less", {"strength": now.strength / 2}
        case "sound_heard":
            return "louder", {"level_db": now.level_db + 6}
        case "words_heard" if now.margin == 1:
            return "more room for the words, and louder", {"margin": 1.7, "level_db": now.level_db + 2}
    return None
