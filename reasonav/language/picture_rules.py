"""Clauses about the picture, and about things that are both seen and heard."""

import re
from dataclasses import replace

from reasonav.language.clauses import Clause, Request, Requests
from reasonav.language.lexicon import (
    ADD,
    COLOUR,
    COLOURS,
    LESS,
    REMOVE,
    REPLACE,
    VERB,
    VOICES,
    bare,
    is_a,
    is_whole,
)
from reasonav.language.phrases import Thing, degree, factor, split_place, thing
from reasonav.language.sound_rules import taken_out

_LOOKS = {
    "black and white": r"black[ -](?:and|&)[ -]white|gr[ae]yscale|monochrome",
    "sepia": r"sepia",
    "negative": r"\binvert|negative",
    "less contrast": rf"(?:{LESS}|less|low) (?:the )?contrast",
    "more contrast": r"contrast",
    "less saturated": rf"desaturate|muted|less (?:saturat|colou?rful|vivid)|{LESS} (?:the )?saturation",
    "more saturated": r"saturat|more (?:vivid|vibrant|colou?rful)",
    "darker": rf"darken|darker|less bright|\bdim(?:mer)?\b|{LESS} (?:the )?(?:brightness|exposure)",
    "brighter": r"bright(?:en|er|ness)|less dark|exposure",
    "warmer": r"(?<!less )\bwarm(?:er)?\b|less co(?:ol|ld)",
    "cooler": r"\b(?:cool|cold)(?:er)?\b|less warm",
}
# By how many percent the usual amount of a look changes what it names.
_PERCENT = {"brighter": 20, "darker": 35, "more contrast": 35, "less contrast": 30}
_PERCENT |= {"more saturated": 50, "less saturated": 50}
# What a clause may hold beside a look, and still be about the whole picture.
_PLAIN = (
    rf"{VERB}|the|an?|to|in|into|it|up|by|and|more|much|bit|little|slightly|lot|very|whole|entire|overall|"
    r"video|clip|picture|image|footage|scene|frame|everything|colou?rs?|look|tones?|filter|effect|grade|"
    r"lighting|screen|whole|thing|old|fashioned|vintage|classic|feel|little|touch|some|of|all|them|play|"
    r"from|like|film|shot|this"
)
_NO_OBJECT = (
    rf"(?:very )?(?:beginning|start|end(?:ing)?|intro|first|second|both)|background|zoom|blur|echo|reverb|"
    rf"fade|(?:{'|'.join(_LOOKS.values())})|"
    r".*\b(?:filter|effect|tint|tone|look)"
)
# "On the left cup" names a thing, and "on the left side" a place.
_PLACED_THING = re.compile(
    r"the (left|right|top|bottom|middle) (?!(?:side|corner|half|third|part|edge|left|right|twice)$)([a-z]+)$"
)
_SHADES = {"dark": "dark ", "deep": "dark ", "light": "light ", "pale": "light ", "bright": "", "pure": ""}
_SHAPES = {"square": 1.0, "vertical|portrait": 9 / 16, "widescreen|landscape": 16 / 9}


def framing(clause: Clause) -> Requests:
    text = clause.text
    if not re.search(r"\bzoom\w*(?! lens)\b|^crop|close-up", text) or re.match(rf"{REMOVE}|{LESS}", text):
        return None
    ratio = re.search(r"(\d*\.?\d+):([1-9]\d*)", text)
    percent = re.search(r"(by )?(\d+) ?%", text)
    shape = next((value for word, value in _SHAPES.items() if re.search(word, text)), None)
    text = re.sub(r"(?:by |to )?(?:\d*\.?\d+ ?(?:x\b|times|%|:\d+))|slowly|gradually|slightly", "", text)
    text, place = split_place(_PLACED_THING.sub(r"the \2 on the \1", text.strip()))
    subject = re.search(r"\b(?:on|onto|into|to|around|of|from) ((?:the|his|her) .+)", text)
    on = thing(subject[1]) if subject and not is_whole(thing(subject[1]).name) else None
    if not on and re.search(r"\d|\b(?:left|right|top|bottom)\b", text):  # "crop the top" may keep or drop it
        return None
    on, place = (replace(on, which=on.which or place), None) if on else (None, place)
    if text.startswith("crop"):
        amount = float(ratio[1]) / int(ratio[2]) if ratio else shape
        cropped = clause.asks("camera", on, way="closer", manner="crop", amount=amount, place=place)
        return None if " out " in text or percent else [cropped]
    way = "farther" if re.search(r"\bout\b", text) else "closer"
    manner = "gradual" if re.search("slow|gradual", clause.text) else None
    amount = int(percent[2]) / 100 if percent else None
    if percent and amount is not None and (percent[1] or amount <= 1):  # "by 20%" adds to the whole
        amount += 1
    return [
        clause.asks("camera", on, way=way, manner=manner, amount=amount or factor(clause.text), place=place)
    ]


def grading(clause: Clause) -> Requests:
    looks = []
    rest = clause.text
    for look, cue in _LOOKS.items():
        rest, count = re.subn(rf"\w*(?:{cue})\w*", "", rest)
        if count:
            looks.append(look)
    percent = re.search(r"(?<!to )\b(\d+) ?%", rest) if _PERCENT.keys() >= set(looks) else None
    words = re.findall(r"\w+", rest.replace(percent[0], "") if percent else rest)
    # "Remove the sepia" names a look, but does not ask for it.
    if re.search(rf"{REMOVE}|{LESS}", rest) or not all(re.fullmatch(_PLAIN, word) for word in words):
        return None
    amounts = (
        round(int(percent[1]) / _PERCENT[look], 2) if percent else degree(clause.text) for look in looks
    )
    return [
        clause.asks("style", new=look, amount=amount) for look, amount in zip(looks, amounts, strict=True)
    ]


def blurring(clause: Clause) -> Requests:
    if not (found := re.fullmatch(r"(?:(blur)|pixell?ate)(?: out)? (.+?)(?: out)?", clause.text)):
        return None
    manner = "blur" if found[1] else "pixelate"
    what = thing(found[2])
    done = "blurred" if found[1] else "pixelated"
    if what.name == "background":
        return [clause.asks("background", new=f"a {done} background", manner=manner)]
    if is_whole(what.name):
        return [clause.asks("style", new=done, manner=manner)]
    return None if "background" in what.name else [clause.asks("look", what, new=done, manner=manner)]


def subtitling(clause: Clause) -> Requests:
    asked = rf"(?:{ADD}|burn(?: in)?|show|generate) (?:some |the )?(?:subtitles|captions)"
    found = re.fullmatch(rf"{asked}(?: (?:to|for|of|on) (.+))?", clause.text)
    if found and (is_whole(name := thing(found[1] or "").name) or is_a(name, VOICES)):
        return [clause.asks("thing", new="subtitles", manner="subtitles")]
    return None


def removal(clause: Clause) -> Requests:
    if not (found := re.fullmatch(rf"{REMOVE}:? (.+)", clause.text)):
        return None
    steps: list[Request] = []
    for phrase in re.split(r",? and (?=all )|, (?=(?:the|its|his|her|their|all) )", found[1]):
        heard = clause.source(phrase)
        seen = thing(phrase)
        if heard or seen.which == "off screen":
            steps += taken_out(clause, heard or seen)
        elif re.fullmatch(_NO_OBJECT, seen.name) or (is_whole(seen.name) and seen.name != "it"):
            return None
        else:
            steps.append(clause.asks("thing", seen, goes=True))
    return steps


def colouring(clause: Clause) -> Requests:
    found = re.fullmatch(
        rf"(?:{REPLACE}|make|recolou?r|colou?r|paint|dye) (?:the colou?r of )?(.+?)(?:'s)?(?: colou?r)?"
        rf"(?: from (\w+))?(?: (?:to|into|in))? (?:({'|'.join(_SHADES)}) )?({COLOUR})",
        clause.text,
    )
    if not found or re.search(r"\b(?:with|to|into|background|and|than|look|of$)\b", found[1]):
        return None
    coloured = thing(found[1])
    colour = _SHADES.get(found[3], "") + found[4]
    old = next((word for word in (found[2], *bare(coloured.name).split()[:-1]) if word in COLOURS), None)
    whole = is_whole(coloured.name) and coloured.name != "it"
    return None if whole else [clause.asks("colour", coloured, old=old, new=colour)]


def placing(clause: Clause) -> Requests:
    text, place = split_place(clause.text, last=True)
    if "camera" in text:
        return None
    if found := re.fullmatch(
        r"(?:move|shift) (.+?)(?<! the)(?<! top)(?<! bottom) (up|down|left|right)(?:wards?)?", clause.text
    ):
        way = {"up": "top", "down": "bottom"}.get(found[2], found[2])
        return [clause.asks("place", thing(found[1]), new=way, place=way)]
    if place and (found := re.fullmatch(r"(?:move|shift) (.+?)(?: over)?", text)):
        return [clause.asks("place", thing(found[1]), new=place, place=place)]
    if found := re.fullmatch(
        rf"(?:{ADD} (?:another|a second|one more|a copy of)|duplicate|copy|clone) (.+)", text
    ):
        return [_added(clause, thing(found[1]), f"another {thing(found[1]).name}", "copy", place)]
    reference = r"(?:the|this|my) (?:reference|attached|given|provided)(?: (?:image|picture|photo))?"
    found = re.match(
        rf"{ADD} (?:(.+?) (?:(?:shown|seen|pictured) )?(?:from|in|of) )?{reference}"
        r"(?: (?!(?:to|in|into|on|at) )(\w+))?(.*)",
        text,
    )
    if found and not re.search(r"\w{3}ing\b", found[3]):  # a still cannot do anything
        shown = thing(found[1] or found[2] or "")
        return [
            _added(clause, shown, f"the {shown.name or 'thing'} in the reference image", "reference", place)
        ]
    return None


def _added(clause: Clause, like: Thing, new: str, manner: str, place: str | None) -> Request:
    return replace(clause.asks("thing", new=new, manner=manner, place=place), thing=like)
