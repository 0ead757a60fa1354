"""The ways in which a voice is asked to change, as far as they can be measured."""

import re

from reasonav.language.goals import Goal

_WAYS = {
    "higher": r"\b(?:higher|high[ -]pitched|squeak\w+|shriller)\b",
    "deeper": r"\b(?:deep\w*|lower|low[ -]pitched)\b",
    "quieter": r"\b(?:soft(?:er|ly)|quiet(?:er|ly))\b",
    "louder": r"\b(?:loud(?:er|ly))\b",
    "faster": r"\b(?:faster|quick(?:er|ly))\b",
    "slower": r"\bslow(?:er|ly)\b",
    "breathier": r"\b(?:breath(?:y|ier)|whisper\w*)\b",
    "flatter": r"\b(?:monoton\w+|flat(?:ter)?)\b",
}
# These name whose voice it is to be, which the words before them do not.
_BECOMES = r"(?:^|\b(?:to|into|like|with|sound|him|her) )(?:an? )?(?:(?!the |voice )\w+ ){0,2}?"
_SEXES = {
    "female": rf"{_BECOMES}(?:female|feminine|woman|girl|lady|child)\b",
    "male": rf"{_BECOMES}(?:male|masculine|man)\b",
}


def voice_ways(goal: Goal) -> list[str]:
    """Its `way`, and those that its `new` names."""
    text = re.sub(r"\b(?:less|not) \w+|\b(?:instead of|rather than) .*", "", (goal.new or "").lower())
    named = [way for way, cue in (_WAYS | _SEXES).items() if re.search(cue, text)]
    return list(dict.fromkeys([goal.way, *named] if goal.way else named))
