"""Any other clause, by the words that show its kind. These rules read less exactly than the others."""

import re
from collections.abc import Mapping

from reasonav.language import cues
from reasonav.language.clauses import Clause, Request
from reasonav.language.cues import ALL, SHADE, STYLE
from reasonav.language.lexicon import (
    ADD,
    ANIMAL_LABELS,
    COLOUR,
    DETERMINER,
    FRAME,
    LESS,
    MATERIALS,
    NO_EDIT,
    NO_VERB,
    PEOPLE,
    REMOVE,
    SETTINGS,
    SOUND,
    VERB,
    WORN,
    bare,
    is_a,
    is_plural,
    is_whole,
)  # fmt: skip
from reasonav.language.phrases import source, swapped, thing

_DEFINITE = r"(?:the|his|her|their|my|our|that|th[eo]se) "


def _first(ways: Mapping[str, str], text: str) -> str | None:
    return next((way for way, cue in ways.items() if re.search(cue, text)), None)


def _object(text: str) -> str:
    """The clause without its verb."""
    return re.sub(rf"^(?:{VERB}\b:?|(?!{NO_VERB}\b)\w+(?= (?:{DETERMINER}|it|him|them) )) ?", "", text)


def heard(clause: Clause) -> Request | None:
    text = clause.text
    rest = _object(clause.text)
    if re.search(cues.EFFECT, text):
        return clause.asks("effect", old=rest) if re.match(REMOVE, text) else clause.asks("effect", new=rest)
    if way := _first(cues.LEVEL, text):
        level = r"(?:the )?(?:volume|level|loudness)(?: of| on)?| (?:\w+ )?(?:louder|quieter)\b.*"
        named = re.sub(level, " ", rest).strip()
        of = source(named) or thing(named)
        return clause.asks("level", None if way == "silent" or is_whole(of.name) else of, way=way)
    is_someone_new = re.match(rf"{ADD} ", text) and is_a(rest, PEOPLE)
    if not is_someone_new and re.search(
        cues.VOICE, re.sub(r" (?:on|onto|to|from|across) the pitch\b", "", text)
    ):
        return clause.asks("voice", new=rest, way=_first(cues.PITCH, text))
    if found := re.fullmatch(r"(?:make|let|have) (.+?) (?:be )?(?:audible|heard)\b.*", text):
        return clause.asks("sound", new=found[1])
    added = re.sub(r"^(?:the \w+|him|her|it) (?=an? )", "", rest) if text.startswith("give") else rest
    is_new = clause.is_heard or not re.match(_DEFINITE, added)
    return (
        clause.asks("sound", new=added) if is_new and clause.source(added) and not is_whole(added) else None
    )


def seen(clause: Clause) -> Request | None:
    text = re.sub(rf",? (?:in|into|of|for|throughout|across) {FRAME}\b| in this$", "", clause.text)
    if re.match(rf"{NO_EDIT}\b|(?:open|start|begin|end) (?:on|with) ", text):
        return None
    is_of_sound = re.search(rf"\b{SOUND}\b", bare(_object(text)))
    if way := _first(cues.TIME, text):
        return None if is_of_sound else clause.asks("time", way=way)
    if re.search(cues.CAMERA, text):
        return clause.asks("camera", way=_first(cues.VIEW, text))
    if is_of_sound:
        return None
    if _object(text) == text:  # it has no verb, as in "pixel art version"
        return clause.asks("style", new=text) if re.search(rf"{STYLE}|\blook$", text) else None
    rules = (_background, _style, _setting, _colour, _place, _thing, _look)
    return next(filter(None, (rule(clause, text) for rule in rules)), None)


def _background(clause: Clause, text: str) -> Request | None:
    rest = _object(text)
    old, new = swapped(text) or (re.split(rf" (?=an? |look |{COLOUR}$)", rest)[0], "")
    if re.fullmatch(r"the (?:scene|room|place|landscape)", old) and re.match("an? ", new):
        return None if re.search(STYLE, new) else clause.asks("background", new=new)
    named = re.split(r" (?:in|from|on|at|to) ", old)[0]
    if not re.search(cues.BACKGROUND, named) or re.match(rf"{ADD} an? .* (?:in|to) ", text):
        return _setting(clause, text) if re.search(cues.THERE + " (?:in|on|at) (?:an?|the) ", rest) else None
    if re.match(REMOVE, text):
        return clause.asks("background", old=old)
    return clause.asks("background", new=new or rest.removeprefix(old).strip() or rest)


def _setting(clause: Clause, text: str) -> Request | None:
    """`Put them on a beach` asks for another background, and `put the cup on a plate` does not."""
    verb = r"(?:put|place|set|move|take|send|bring|drop|stage|shift)"
    moved = re.fullmatch(rf"{verb} (?!an? |some )(.+?) (?:in|into|on|onto|to|at|inside) (.+)", text)
    there = re.fullmatch(rf"(?:make|have|let) .*\b(){cues.THERE} (?:in|on|at|inside) (.+)", text)
    if not (found := moved or there):
        return None
    who = found[1] or "it"
    place = re.sub(" instead of .*", "", found[2])
    if is_a(place, WORN) or re.search(STYLE, place) or re.fullmatch(SHADE, place):
        return None
    signs = (
        not re.match(rf"{_DEFINITE}|front", place),
        is_a(place, SETTINGS) or " " not in place,
        is_a(who, PEOPLE) or text.startswith(("set", "stage")),
    )
    return (
        clause.asks("background", new=place) if re.fullmatch(cues.EVERYONE, who) or sum(signs) > 1 else None
    )


def _style(clause: Clause, text: str) -> Request | None:
    rest = _object(text)
    old, new = swapped(text) or (rest, rest)
    of_all: object = re.match(rf"{ALL}\b(?! \w+ {COLOUR}$)", rest) and not _setting(clause, text)
    of_all = of_all or re.match(rf"the {cues.AMBIENCE} ", rest)
    of_all = of_all or re.search(cues.AMBIENCE, bare(old.replace(" of day", " day")).rpartition(" ")[2])
    if re.match(_DEFINITE, rest):
        is_named: object = re.match(rf"the (?!painting|drawing|filter){STYLE}|the look of an? ", rest)
        is_named = is_named or (re.match(rf"apply|boost|{LESS}", text) and re.search(STYLE, text))
    elif re.match(rf"{ADD} ", text):
        is_named = re.search(rf"(?:{STYLE}|look)(?<!painting)(?<!drawing)$", bare(rest))
    else:
        is_named = re.search(rf"{STYLE}|\ban? .*\b(?:look|feel)\b", text) and not re.match(
            "him|her|them", rest
        )
    if not (of_all or is_named):
        return None
    if re.match(REMOVE, text):
        return clause.asks("style", old=rest)
    new = re.sub(rf"^{ALL}\b ?(?:look |like |in |as )*", "", new)
    return clause.asks("style", new=new) if len(new) > 2 else None


def _colour(clause: Clause, text: str) -> Request | None:
    text = re.sub(rf",? (?:rather than|instead of|not) (?:\w+|the {SHADE} ones?)$", "", text)
    if found := re.fullmatch(rf"give (.+?) (?:an? )?({SHADE}) (fur|hair|eyes|skin|feathers|wings)", text):
        return clause.asks("colour", thing(f"{found[1]}'s {found[3]}"), new=found[2])
    found = re.fullmatch(
        rf"(?:the colou?r of )?(.+?)(?:'s colou?r)?(?: from {SHADE})?(?: (?:to|into|in|with|for|turn|go))?"
        rf"(?: an?)?(?: (?:\w+ )?shade of)? ({SHADE})(?: ones?| colou?r| shade)?",
        _object(text),
    )
    if not found or re.match(rf"{REMOVE}|{ADD}|dress", text) or text.endswith(" an orange"):
        return None
    return clause.asks("colour", thing(found[1]), new=found[2])


def _place(clause: Clause, text: str) -> Request | None:
    verb = (
        r"(?:move|shift|put|place|position|push|pull|bring|raise|lower|lift|set|hang|stand|park|"
        r"cent(?:re|er))"
    )
    where = (
        r"closer|nearer|f[au]rther|higher up|lower down|next to|"
        r"on the \w+(?: side.*| rather .*| instead .*)?$|in the (?:\w+ )?(?:corner|middle|cent\w+)$"
    )
    found = re.fullmatch(rf"{verb} ({_DEFINITE}.+?)(?: ({cues.TOWARD}\b.*))?", text)
    found = found or re.fullmatch(rf"make (.+?) ((?:{where}).*)", text)
    is_dressed = re.match(r"put .* in an? ", text) and is_a(text.rpartition(" in ")[2], WORN)
    return clause.asks("place", thing(found[1]), new=found[2]) if found and not is_dressed else None


def _thing(clause: Clause, text: str) -> Request | None:
    rest = _object(text)
    if swap := swapped(text):
        old = re.sub(r" from \w+$", "", swap[0])
        new = swap[1]
        is_quality = new in MATERIALS or re.fullmatch(r"\w+(?:ed|y|er|ish|en|ful|ic|ent)", new)
        if is_quality or re.search(cues.PROPERTY, bare(old)):
            return clause.asks("look", thing(old), new=new)
        return clause.asks("thing", thing(old), goes=True, new=new)
    if re.match(rf"(?:{REMOVE}|cut)\b", text):
        return clause.asks("thing", thing(rest), goes=True)
    if re.match(rf"{ADD}\b(?! the \S+ (?:.* )?in an? )|(?!give)\w+ (?:an?|some|two|three|several) ", text):
        worn = re.fullmatch(rf"(.+?) (?:on|to) ({_DEFINITE}.+|him|her)", rest)
        if worn and is_a(worn[1], WORN):
            return clause.asks("look", thing(worn[2]), new=worn[1])
        return clause.asks("thing", new=rest)
    # "Make the ducks swans" and "make the dog a cat".
    became = re.fullmatch(r"make (the .+?) (an? (?!bit|little|lot)\w+(?: \w+)?|\w{3,}[^su]s)", text)
    if not became or re.search(rf" (?:{cues.WHERE}|like|look|wear|hold|with|of|\w+ing)$", became[1]):
        return None
    is_alike = is_plural(became[1]) == is_plural(became[2])
    return clause.asks("thing", thing(became[1]), goes=True, new=became[2]) if is_alike else None


def _look(clause: Clause, text: str) -> Request | None:
    rest = _object(text)
    if not re.match(rf"(?:{DETERMINER}|him|them|s?he|they|every\w+|\S+'s) |\S+ \S+$|.+ to the ", rest):
        return None
    subject = _subject(rest)
    return clause.asks(
        "look", thing(subject), new=rest.removeprefix(subject).strip() or text.partition(" ")[0]
    )


def _subject(text: str) -> str:
    """Up to the first person or animal in it, or else its first noun."""
    words = text.split()
    for count, word in enumerate(words[: min(len(words) - 1, 4)], 1):
        if is_a(word.rpartition("-")[2], PEOPLE, ANIMAL_LABELS) and not word.endswith(("'s", "her")):
            return " ".join(words[:count])
    found = re.match(rf"her(?= \S+$)|(?:{DETERMINER} )?\S+'s \S+|{DETERMINER} \S+|\S+", text)
    return found[0] if found else text
