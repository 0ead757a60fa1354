"""Times that a clause ties to something that is heard, as in `when the phone rings`."""

import re
from dataclasses import dataclass

from reasonav.language.lexicon import (
    CALLERS,
    CALLS,
    HUMMERS,
    HUMS,
    INSTRUMENTS,
    PEOPLE,
    VOICES,
    is_a,
    stem,
    stems,
)
from reasonav.language.times import NTH, ORDINALS

_TIMINGS = {
    "from": r"from (?:when|the moment|the point where)|starting (?:when|at|with)|as soon as",
    "before": r"(?:right |just )?before|(?:up )?(?:un)?till?|up to",
    "after": r"(?:right |just )?after|once",
    "during": rf"when(?:ever)?|while|during|where|as long as|(?:every|each|any|the (?:{NTH})) time|as|at",
}
_WORD = re.compile("|".join(rf"\b(?P<{timing}>{words}) " for timing, words in _TIMINGS.items()))
_PRONOUNS = frozenset({"he", "she", "they", "anyone", "anybody", "people", "it"})
_SPEAKS = stems("speak talk sing")
# What a thing may do that is heard, beside the calls that have a name. `The dog jumps` is only seen.
_VERBS = """blow rumble play sound chime crow go goes sing off pop break shatter fire hit close shut explode
    strike bounce rev hiss buzz boil rattle smash snap crack blast blare toll"""
_SOUNDS = frozenset(map(stem, _VERBS.split()))
_FROM, _UNTIL = r"(?:starts?|begins?|kicks? in|comes? in)(?: to)?", r"(?:stops?|ends?|finish(?:es)?)"


@dataclass(frozen=True)
class EventPhrase:
    name: str
    """A source, or quoted words as `<0>`."""
    timing: str
    occurrence: int | None


def split_event(text: str) -> tuple[str, EventPhrase | None]:
    """The clause without its event, and the event. One that is not heard stays in the text."""
    for word in _WORD.finditer(text):
        said, _, rest = text[word.end() :].partition(",")
        rest = f"{text[: word.start()]} {rest}".strip(" ,")
        said, starts = re.subn(rf" {_FROM}\b", "", said)
        said, stops = re.subn(rf" {_UNTIL}\b", "", said)
        nth = re.search(rf"\b({NTH}) ", word[0] + said)
        said = re.sub(rf"\b(?:{NTH}) |(?: for)? the (?:{NTH}) time", "", said.strip())
        if not (name := _heard(said)) or (name.startswith("<") and "<" in rest):
            continue
        if word[0] == "at " and not is_a(name, CALLS):  # "at the piano" is a place
            continue
        timing = str(word.lastgroup)
        if stops and timing == "before":  # from the clip's start to the event's end, which no timing covers
            continue
        timing = "after" if stops else "from" if starts and timing != "before" else timing
        return rest, EventPhrase(name, timing, ORDINALS[nth[1]] if nth else None)
    return text, None


def _heard(said: str) -> str | None:
    if quoted := re.fullmatch(r"(?:.*\b(?:says?|said|saying) (?:the words? )?|the words? )(<\d+>)", said):
        return quoted[1]
    said = re.sub(
        r"^(?:you hear |there(?:'s| is) )?(?:(?:the|an?|each|every) )?(?:sound of (?:the )?)?", "", said
    )
    words = re.sub(r"(?:'s|'re| is| are| has)\b", "", said).split()
    if not 0 < len(words) <= 4:
        return None
    *before, last = words
    subject = " ".join(word for word in before if stem(word) not in _SOUNDS)
    if subject in _PRONOUNS or is_a(subject, PEOPLE):
        if stem(last) in _SPEAKS:
            return "speech" if subject in (*_PRONOUNS, "someone", "somebody") else subject
        return last if is_a(last, CALLS) else None
    if subject and stem(last) in _SOUNDS:
        return subject
    heard = is_a(last, CALLS, HUMS, VOICES) or (is_a(last, CALLERS, HUMMERS, INSTRUMENTS) and not subject)
    return " ".join(words) if heard else None
