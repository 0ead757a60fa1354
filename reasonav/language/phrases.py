"""The parts of a clause: places, amounts and noun phrases."""

import re
from dataclasses import dataclass, replace

from reasonav.language.lexicon import (
    CALLS,
    COLOUR,
    FRAME,
    HUMS,
    PEOPLE,
    REPLACE,
    SOUND,
    THINGS_IN_ING,
    VOICES,
    WORN,
    bare,
    is_a,
    is_whole,
)
from reasonav.language.times import NTH, NUMBER, ORDINALS, number

_SIDE = r"(?:(top|upper|bottom|lower)[ -])?(left|right|cent(?:er|re)|middle|top|bottom)"
_PLACE = re.compile(
    rf"\b(?:(?:on|at|in|to|into|towards?) )the (?:far )?{_SIDE}\b(?:[ -]hand)?"
    rf"(?: (?:side|corner|half|part|edge))?(?: of {FRAME})?"
)
# A thing, how it stands to another, and that other.
RELATION = re.compile(r"(.+?) (nearest|next to|to the left of|to the right of) (the .+)")
# Where one of these is left in a thing's name, the rules have missed a time, an amount or a condition.
_UNREAD = re.compile(
    r"(?<![\w-])\d[\d.,:]*(?![\w-])|\b(?:except|but|not|or|unless|if|when(?:ever)?|where|while|until|after|"
    r"before|"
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
    """`phrase` is all the words that the others were read from."""

    name: str
    which: str | None = None
    occurrence: int | None = None
    phrase: str = ""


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
    if (related := RELATION.fullmatch(phrase)) and not is_whole(thing(related[3]).name):
        own = thing(related[1])
        return replace(own, name=f"{own.name} {related[2]} {related[3]}", phrase=phrase.strip(" ,:"))
    text, which = split_place(phrase)
    if found := re.search(rf"(?:^|\bthe ){_SIDE}(?:-?most|-hand)? ", text):
        text = text.replace(found[0], "the ", 1)
        which = _side(found)
    for name, words in _SIZES.items():
        text, count = re.subn(rf"\b(?:{words})\b", "", text)
        which = which or (name if count else None)
    text = re.sub(r"\b(?:whoever|anyone|the one)\b", "person who" if "whoever" in text else "person", text)
    speaking = re.search(r" (?:(?:who|that)(?: is|'s)? )?(?:speak|talk)(?:ing|s)\b", text)
    if speaking and is_a(text[: speaking.start()], PEOPLE):
        text = text.replace(speaking[0], "")
        which = which or "speaking"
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
    return Thing(text.strip(" ,:"), which, ORDINALS[ordinal[1]] if ordinal else None, phrase.strip(" ,:"))


def source(phrase: str, is_heard: bool = False) -> Thing | None:
    """The source, if the phrase names a sound or is known to. One with no name is the whole soundtrack."""
    plain, in_sound = re.subn(
        r" (?:in|from|on|to|into|out of) the (?:soundtrack|audio(?: track)?|mix|recording)\b", "", phrase
    )
    found = replace(thing(plain), phrase=plain.strip(" ,:"))
    name = re.sub(r"\b(?:background|original|overall|in the background)\b", "", found.name).strip()
    if re.fullmatch(rf"(?:{SOUND} ?)+(?: track)?", name):
        return replace(found, name="noise" if "noise" in name or "background" in found.name else "")
    sound_of = rf"(?:(?:bursts?|bits?) of )?(?:{SOUND}|voices?) (?:of|from|made by|that) (.+?)(?: makes)?"
    if named := re.fullmatch(
        rf"{sound_of}|((?:\S+ ){{0,3}}?\S+?)(?:'s)? (?:{SOUND}|voice)(?: effects?)?", name
    ):
        name = thing(named[1] or named[2]).name
        return replace(found, name="" if is_whole(name) else name)
    if is_heard and is_whole(name):
        return replace(found, name="")
    # "The woman crying" is a woman, but "the dog barking" is a sound.
    is_sound = is_a(name, CALLS, HUMS, VOICES) and not is_a(name, PEOPLE) and bare(name) != "crow"
    is_sound = is_sound or bool(re.fullmatch(r"\w{3,}ing", bare(name)) and not is_a(name, THINGS_IN_ING))
    says_so = in_sound or re.search(rf"\b{SOUND}(?: effects?)?$", bare(name))
    return replace(found, name=name) if is_heard or is_sound or says_so else None


def unread(name: str) -> str | None:
    """The word that shows a supposed name to be more than one thing's: `or` in `dog or cat`."""
    joined = re.search(r"\band\b|, (?=the )", re.sub(f"{COLOUR} and {COLOUR}", "", bare(name)))
    found = _UNREAD.search(name) or joined
    return found[0].strip() if found else None


def counts_off(text: str, name: str) -> bool:
    """Whether the text picks the thing by number, as in `the second dog`."""
    return any(f"the {ordinal} {name}" in text for ordinal in ORDINALS)


def swapped(text: str) -> tuple[str, str] | None:
    """What is replaced, and by what. In `replace the man with glasses with a robot`, that is a robot."""
    if not (verb := re.match(rf"{REPLACE}:? (?!up |down )", text)):
        return None
    text = text[verb.end() :]
    usual = {"replace": "with|by", "swap": "for|with", "substitute": "with|for"}.get(
        verb[0].strip(": "), "into|to"
    )
    joins = [
        *re.finditer(
            r"(?<! next)(?<! close)(?<! closer) (with|into|for|by|to)(?: be(?:come)?| look like)?:? ", text
        )
    ]
    described = text.find(",", joins[0].end()) if joins else -1

    def merit(join: re.Match[str]) -> tuple[bool, ...]:
        new = text[join.end() :]
        return (
            not 0 <= described < join.start(),
            bool(re.fullmatch(usual, join[1])),
            not (join[1] == "with" and is_a(new, WORN) and is_a(text[: join.start()], PEOPLE)),
            bool(re.match(r"(?:an?|some) |the [\w ]+ reference", new)),
        )

    join = max(joins, key=merit, default=None)
    return (text[: join.start()], text[join.end() :]) if join else None
