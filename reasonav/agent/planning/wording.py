"""What the planner reads in a clause: places, amounts and noun phrases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from reasonav.agent.plan import Step
from reasonav.agent.planning.events import EventPhrase, split_event
from reasonav.agent.planning.requests import as_commands
from reasonav.agent.tools.colouring import COLOURS
from reasonav.language import clauses as language
from reasonav.language.clauses import FRAME, NTH, NUMBER, ORDINALS, number
from reasonav.language.lexicon import PEOPLE, bare, is_a

Steps = list[Step] | None
"""What a rule makes of a clause: None passes it on to the next rule."""

_SIDE = r"(?:(top|upper|bottom|lower)[ -])?(left|right|cent(?:er|re)|middle|top|bottom)"
_PLACE = re.compile(
    rf"\b(?:(?:on|at|in|to|into|towards?) )the (?:far )?{_SIDE}\b(?:[ -]hand)?"
    rf"(?: (?:side|corner|half|part|edge))?(?: of {FRAME})?"
)
# Where one of these is left in a thing's name, the rules have missed a time, an amount or a condition.
_UNREAD = re.compile(
    r"(?<![\w-])\d[\d.,:]*(?![\w-])|\b(?:except|but|not|or|unless|if|when(?:ever)?|where|while|until|after|before|"
    r"during|between|(?:milli)?seconds?|minutes?|frames?|pixels|beginning|(?<!\w )(?:start|end)$|"
    r"the (?:start|end)(?! of))\b"
)
_SIZES = {
    "largest": "largest|larger|biggest|bigger|nearest|nearer|closest|closer",
    "smallest": "smallest|smaller|farthest|farther|furthest|distant",
    "off screen": "off[ -]?(?:screen|camera)|unseen",
    "on screen": "on[ -](?:screen|camera)|visible",
}


@dataclass(frozen=True)
class Thing:
    name: str
    which: str | None = None
    occurrence: int | None = None


@dataclass(frozen=True)
class PlannerClause(language.Clause):
    event: EventPhrase | None = None

    def step(self, action: str, of: Thing | None = None, **fields: Any) -> Step:
        named: dict[str, Any] = {"target": self.quoted(of.name), "which": of.which} if of and of.name else {}
        if event := self.event:
            name = f'"{self.quoted(event.name)}"' if event.name.startswith("<") else event.name
            fields |= {"event": name, "timing": event.timing, "occurrence": event.occurrence}
        return Step("", action, start=self.start, end=self.end, **(named | fields))


def clauses(instruction: str, seconds: float) -> Iterator[PlannerClause]:
    # "When the phone rings, mute it": the event belongs to the next clause.
    leading: PlannerClause | None = None
    for said in language.clauses(as_commands(instruction), seconds):
        text, event = split_event(said.text)
        clause = PlannerClause(**vars(said), event=event or (leading.event if leading else None))
        leading = None if text else clause
        if text:
            yield replace(clause, text=text)
    if leading:
        yield leading


def degree(text: str) -> float:
    if re.search(r"slight|a (?:bit|little)", text):
        return 0.5
    return 1.5 if re.search(r"much|a lot|very", text) else 1.0


def factor(text: str) -> float | None:
    if found := re.search(rf"{NUMBER} ?(?:x\b|\u00d7|times)|of (\d*\.?\d+)", text):
        return number(found[1] or found[2])
    words = {"twice|double": 2.0, "triple": 3.0, "hal[fv]": 0.5, "quarter": 0.25}
    return next((value for word, value in words.items() if re.search(word, text)), None)


def _side(found: re.Match[str]) -> str:
    side = {"center": "centre", "middle": "centre"}.get(found[2], found[2])
    height = {"upper": "top", "lower": "bottom"}.get(found[1], found[1])
    return f"{height} {side}" if height and side in ("left", "right") else height or side


def split_place(text: str, last: bool = False) -> tuple[str, str | None]:
    """The text without the first, or the last, place that it names; and that place."""
    if not (places := list(_PLACE.finditer(text))):
        return text, None
    found = places[-1 if last else 0]
    return " ".join(f"{text[: found.start()]} {text[found.end() :]}".split()), _side(found)


def thing(phrase: str) -> Thing:
    """`the second bark of the leftmost dog in the video`: what it is, which, and which time."""
    text, which = split_place(phrase)
    if found := re.search(rf"(?:^|\bthe ){_SIDE}(?:-?most|-hand)? ", text):
        text, which = text.replace(found[0], "the ", 1), _side(found)
    for name, words in _SIZES.items():
        text, count = re.subn(rf"\b(?:{words})\b", "", text)
        which = which or (name if count else None)
    text = re.sub(r"\b(?:whoever|anyone|the one)\b", "person who" if "whoever" in text else "person", text)
    speaking = re.search(r" (?:(?:who|that)(?: is|'s)? )?(?:speak|talk)(?:ing|s)\b", text)
    if speaking and is_a(text[: speaking.start()], PEOPLE):
        text, which = text.replace(speaking[0], ""), which or "speaking"
    ordinal = re.search(rf"\b({NTH}) ", text)
    text = re.sub(
        rf"\b(?:in|from|of|out of) {FRAME}\b|\b(?:completely|entirely|slightly|only)\b|"
        r" a (?:bit|little)$| in the way\b",
        "",
        text.replace(ordinal[0], "") if ordinal else text,
    )
    text = re.sub(
        r"^(?:(?:the|an?|all|any|of|two|this|that|these|those|some|his|her|their|its) )+",
        "",
        " ".join(text.split()),
    )
    return Thing(text.strip(" ,:"), which, ORDINALS[ordinal[1]] if ordinal else None)


def unread(name: str) -> str | None:
    """The word that shows a supposed name to be more than one thing's: `or` in `dog or cat`."""
    colour = f"(?:{'|'.join(COLOURS)})"
    joined = re.search(r"\band\b|, (?=the )", re.sub(f"{colour} and {colour}", "", bare(name)))
    found = _UNREAD.search(name) or joined
    return found[0].strip() if found else None


def counts_off(text: str, name: str) -> bool:
    """Whether the text picks the thing by number, as in `the second dog`."""
    return any(f"the {ordinal} {name}" in text for ordinal in ORDINALS)
