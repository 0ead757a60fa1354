"""Clauses about the picture, and about things that are both seen and heard."""

import re
from dataclasses import replace
from typing import Any

from reasonav.agent.plan import Step
from reasonav.agent.planning.sound_rules import SOUND, source, taken_out
from reasonav.agent.planning.wording import PlannerClause, Steps, degree, factor, split_place, thing
from reasonav.agent.tools.colouring import COLOURS
from reasonav.language.clauses import ADD, LESS, REMOVE, REPLACE, VERB, is_whole
from reasonav.language.lexicon import bare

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
    r"lighting|screen|whole|thing|old|fashioned|vintage|classic|feel|little|touch|some|of|all|them|play|from|like|film|shot|this"
)
_NO_OBJECT = (
    rf"background|zoom|blur|echo|reverb|fade|(?:{'|'.join(_LOOKS.values())})|"
    r".*\b(?:filter|effect|tint|tone|look)"
)
# "On the left cup" names a thing, and "on the left side" a place.
_PLACED_THING = re.compile(
    r"the (left|right|top|bottom|middle) (?!(?:side|corner|half|third|part|edge|left|right|twice)$)([a-z]+)$"
)
_SHADES = {"dark": "dark ", "deep": "dark ", "light": "light ", "pale": "light ", "bright": "", "pure": ""}
_SHAPES = {"square": 1.0, "vertical|portrait": 9 / 16, "widescreen|landscape": 16 / 9}


def framing(clause: PlannerClause) -> Steps:
    text = clause.text
    if not re.search(r"\bzoom\w*(?! lens)\b|^crop|close-up", text) or re.match(rf"{REMOVE}|{LESS}", text):
        return None
    ratio, percent = re.search(r"(\d*\.?\d+):([1-9]\d*)", text), re.search(r"(by )?(\d+) ?%", text)
    shape = next((value for word, value in _SHAPES.items() if re.search(word, text)), None)
    text = re.sub(r"(?:by |to )?(?:\d*\.?\d+ ?(?:x\b|times|%|:\d+))|slowly|gradually|slightly", "", text)
    text, place = split_place(_PLACED_THING.sub(r"the \2 on the \1", text.strip()))
    subject = re.search(r"\b(?:on|onto|into|to|around|of|from) ((?:the|his|her) .+)", text)
    on = thing(subject[1]) if subject and not is_whole(thing(subject[1]).name) else None
    if not on and re.search(r"\d|\b(?:left|right|top|bottom)\b", text):  # "crop the top" may keep or drop it
        return None
    where: dict[str, Any] = {"which": on.which or place} if on else {"place": place}
    if text.startswith("crop"):
        amount = float(ratio[1]) / int(ratio[2]) if ratio else shape
        return None if " out " in text or percent else [clause.step("crop", on, amount=amount, **where)]
    motion = (
        "out" if re.search(r"\bout\b", text) else "in" if re.search("slow|gradual", clause.text) else None
    )
    amount = int(percent[2]) / 100 if percent else None
    if percent and amount is not None and (percent[1] or amount <= 1):  # "by 20%" adds to the whole
        amount += 1
    return [clause.step("zoom", on, new=motion, amount=amount or factor(clause.text), **where)]


def grading(clause: PlannerClause) -> Steps:
    looks, rest = [], clause.text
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
        clause.step("grade", new=look, amount=amount) for look, amount in zip(looks, amounts, strict=True)
    ]


def removal(clause: PlannerClause) -> Steps:
    found = re.fullmatch(
        rf"{REMOVE} (.+)|make (.+) (?:disappear|vanish)|take (.+) (?:out|away)\b.*", clause.text
    )
    if not found:
        return None
    steps: list[Step] = []
    joins = r",? (?:(?:along|together) with|as well as) |(?:,? and|,) (?=(?:the|its|his|her|their|all) )"
    for phrase in re.split(joins, next(filter(None, found.groups()))):
        heard, seen = source(phrase), thing(phrase)
        if heard and steps and re.match(r"(?:all )?(?:its|his|her|their) ", phrase):
            steps.append(replace(steps[-1], action="remove_sound"))
        elif heard or seen.which == "off screen":
            steps += taken_out(clause, heard or seen)
        elif re.fullmatch(_NO_OBJECT, seen.name) or (is_whole(seen.name) and seen.name != "it"):
            return None
        else:
            steps.append(clause.step("remove_object", seen))
    return steps


def colouring(clause: PlannerClause) -> Steps:
    found = re.fullmatch(
        rf"(?:{REPLACE}|make|recolou?r|colou?r|paint|dye) (?:the colou?r of )?(.+?)(?:'s)?(?: colou?r)?"
        rf"(?: from (\w+))?(?: (?:to|into|in))? (?:({'|'.join(_SHADES)}) )?({'|'.join(COLOURS)})",
        clause.text,
    )
    if not found or re.search(r"\b(?:with|to|into|background)\b", found[1]):
        return None
    coloured, colour = thing(found[1]), _SHADES.get(found[3], "") + found[4]
    old = next((word for word in (found[2], *bare(coloured.name).split()[:-1]) if word in COLOURS), None)
    whole = is_whole(coloured.name) and coloured.name != "it"
    return None if whole else [clause.step("recolour", coloured, old=old, new=colour)]


def placing(clause: PlannerClause) -> Steps:
    text, place = split_place(clause.text, last=True)
    if "camera" in text:
        return None
    if found := re.fullmatch(
        r"(?:move|shift) (.+?)(?<! the)(?<! top)(?<! bottom) (up|down|left|right)(?:wards?)?", clause.text
    ):
        way = {"up": "top", "down": "bottom"}.get(found[2], found[2])
        return [clause.step("move_object", thing(found[1]), place=way)]
    if place and (found := re.fullmatch(r"(?:move|shift) (.+?)(?: over)?", text)):
        return [clause.step("move_object", thing(found[1]), place=place)]
    if found := re.fullmatch(
        rf"(?:{ADD} (?:another|a second|one more|a copy of)|duplicate|copy|clone) (.+)", text
    ):
        return [clause.step("copy_object", thing(found[1]), place=place)]
    reference = r"(?:the|this|my) (?:reference|attached|given|provided)(?: (?:image|picture|photo))?"
    found = re.match(
        rf"{ADD} (?:(.+?) (?:(?:shown|seen|pictured) )?(?:from|in|of) )?{reference}"
        r"(?: (?!(?:to|in|into|on|at) )(\w+))?(.*)",
        text,
    )
    if found and not re.search(r"\w{3}ing\b", found[3]):  # a still cannot do anything
        return [clause.step("insert_image", thing(found[1] or found[2] or ""), place=place)]
    return None


def generative(clause: PlannerClause) -> Steps:
    """Any other command is taken to be about the picture, unless its object is a sound."""
    text = clause.text
    heard = rf"(?:\S+ ){{1,3}}(?:{SOUND}|music|echo|reverb|louder|quieter|stereo|mono)\b"
    if not re.match(rf"{VERB} \S", text) or re.match(heard, text):
        return None
    named = re.match(
        rf"{REPLACE} (?!in )(.+?)(?:'s | (?:with|to|into|for|by) )|give (.+?) (?:the|an?) ", text
    )
    steps = [clause.step("generate_video", named and thing(named[1] or named[2]), new=clause.written)]
    if re.match(ADD, text) and (voice := re.search(r"\b(?:singing\b[\w ]*|speaking|speech|dialogue)", text)):
        steps.append(clause.step("add_sound", new=voice[0]))
    return steps
