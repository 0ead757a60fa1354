"""Clauses about words, voices and other sounds."""

import re
from dataclasses import replace
from math import log10

from reasonav.language.clauses import Clause, Request, Requests
from reasonav.language.goals import WAYS
from reasonav.language.lexicon import (
    ADD,
    ALSO_SEEN,
    CALLERS,
    CALLS,
    COLOURS,
    FRAME,
    HUMMERS,
    INSTRUMENTS,
    LESS,
    MORE,
    NOISE,
    REMOVE,
    REPLACE,
    SOUND,
    is_a,
    is_whole,
)
from reasonav.language.phrases import Thing, degree, source, swapped, thing
from reasonav.language.times import NUMBER, number

_Q = r"(?:the (?:words?|phrase|sentence|line) )?(<\d+>)"
_SPEECH = r"(?:dialog(?:ue)?|speech|lines?|words|sentence|what [\w ]+ says?)"
_VOICES = {
    "higher": rf"higher|{MORE} .*voice.* octave|high[ -]pitched|chipmunk|squeaky|{MORE} (?:the )?pitch|"
    rf"{MORE}.*semitone",
    "deeper": rf"deeper|{LESS} .*voice.* octave|\bdeep\b|low(?:er)?[ -]pitched|voice.* lower|"
    rf"{LESS} (?:the )?pitch|{LESS}.*semitone",
    "robotic": r"robot",
    "whispered": r"whisper|breath",
}


def _speaker(text: str) -> Thing | None:
    forms = (
        r"^(?:make|have|let) (whoever speaks \w+|.+?) (?:also )?(?:say|speak)s?\b",
        rf"(?:voice|{_SPEECH}) of (.+?)(?: (?:to|with|much|sound|\w+er)\b|$)",
        r"\bthe ([\w -]+)'s ",
    )
    found = re.search("|".join(forms), text)
    return thing(next(filter(None, found.groups()))) if found else None


def words(clause: Clause) -> Requests:
    text = clause.text

    def said(
        old: str | None, new: str | None, beside: str | None = None, place: str | None = None
    ) -> Requests:
        nth = thing(text.partition("<")[0]).occurrence if old or beside else None
        manner = beside and clause.quoted(beside)
        return [
            clause.asks(
                "words",
                _speaker(text),
                old=old,
                new=new,
                way=place and "inserted",
                occurrence=nth,
                manner=manner,
                place=place,
            )
        ]

    if re.search(
        r"\bsay (?:it|this|that|the same|(?:his|her|the) line)\b|"
        r"\b(?:text|caption|subtitles?|title|sign|label|logo|banner)\b",
        text,
    ):
        return None
    instead = r",? (?:instead of|rather than|than(?= <)|in place of|not) "
    if found := re.search(
        rf"\b(?:says?|said|(?:use|put)(?= <| the word)) (?:{_Q}|(.+?)){instead}(?:{_Q}|(.+))", text
    ):
        return said(found[3] or found[4], found[1] or found[2])
    if found := re.search(
        rf"(?:{REPLACE}|instead of)\b.*?{_Q}[^<]*?\b(?:with|to|by|for|into|say):? {_Q}", text
    ):
        return said(found[1], found[2])
    if found := re.fullmatch(rf"{REPLACE} the words? (.+?) (?:with|to|by|for) (?:the words? )?(.+)", text):
        return said(found[1], found[2])
    if found := re.search(rf"(?:{ADD}|say)\b.*?{_Q}.*?\b(before|after) {_Q}", text):
        return said(None, found[1], found[3], found[2])
    if found := re.search(rf"^(?:{ADD}\b.*?|say ){_Q}|\bsay {_Q} at the|\balso say {_Q}", text):
        first = re.search(r"start|beginning|before", text)
        return said(None, found[1] or found[2] or found[3], place="before" if first else "after")
    going = rf"(?:{REMOVE}|cut|(mute|silence)|(bleep|censor))\b(?:.*?(<\d+>)|(?: out)? the word (\w+))"
    if (found := re.match(going, text)) and (asked := said(found[3] or found[4], None)):
        return [replace(asked[0], manner="silence" if found[1] else "bleep" if found[2] else None)]
    rewritten = rf"(?:{_SPEECH}.*?\b(?:to|with)|\bsays?)(?: say)?:? (<\d+>)"
    if text.count("<") < 2 and (
        found := re.search(rf"{rewritten}|^(?:make|have|let) .+? (?:say|said) (.+)", text)
    ):
        return said(None, found[1] or found[2])
    if re.search(r"\blips?\b.*(?:sync|match)|sync.*\blips?\b", text):
        return [clause.asks("lips")]
    if len(quotes := re.findall(r"<\d+>", text)) == 2:
        new_first = re.search(r">.*\b(?:instead of|than|in place of|not|where|wherever)\b.*<", text)
        return said(*(quotes[::-1] if new_first else quotes))
    if quotes and re.search(r"\bnever\b|\bno longer\b|\bgone\b", text):
        return said(quotes[0], None)
    if quotes and not re.search(r"\b(?:style|look|filter|reads?|written|printed)\b", text):
        return said(None, quotes[0])
    return None


def voice(clause: Clause) -> Requests:
    text = clause.text
    about = re.search(r"\b(?:voices?|pitch|accent)\b|\bwhisper|^make .+ sound (?:like|\w+$)", text)
    if not about or re.match(rf"{REMOVE}|mute|silence|\w+ the whisper", text):
        return None
    if re.search(r"\bvolume\b|\b(?:fe)?male\b", text):
        return None
    text = re.sub(r"\bless (?:deep|low)\b", "higher", re.sub(r"\bless high\b", "deeper", text))
    if kind := next((kind for kind, cue in _VOICES.items() if re.search(cue, text)), None):
        semitones = re.search(rf"{NUMBER} semitones?", text)
        amount = number(semitones[1]) if semitones else 4 * degree(text)
        way, new = (kind, None) if kind in WAYS["voice"] else (None, kind)
        return [clause.asks("voice", _speaker(text), way=way, new=new, amount=amount)]
    return None


def sound(clause: Clause) -> Requests:
    text = clause.text
    if re.search(
        r"^de-?noise|noise reduction|^clean (?:up )?the (?:audio|sound|(?:background )?noise)", text
    ):
        return taken_out(clause, Thing("noise"))
    hushed = (
        r"(?:mute|silence|bleep)\b(.*)|make (.+?) (?:(?:fall|go) )?(?:\w+ly )?(?:silent|quiet|"
        r"stop (?:bark|talk|speak)ing)"
    )
    if (found := re.fullmatch("cut (.+)", text)) and (cut := clause.source(found[1])):
        return taken_out(clause, cut)
    if found := re.fullmatch(hushed, text):
        phrase = (found[1] or found[2] or "").strip()
        return taken_out(clause, source(phrase) or thing("" if is_whole(thing(phrase).name) else phrase))
    if (like := re.fullmatch(r"make (.+?) sound like (an? \w+)", text)) and is_a(like[1], CALLS):
        text = f"replace {like[1]} with {like[2]}"
    if (swap := swapped(text)) and not re.search(r"\d ?(?:db|%)|\b(?:voice|accent)\b", text):
        old = clause.source(swap[0])
        new = source(swap[1])
        if old or (new and not is_a(new.name, ALSO_SEEN) and not is_a(swap[1], COLOURS)):
            old = old or thing(swap[0])
            old = old if old.name else replace(old, name="all sound")
            return [clause.asks("sound", old, goes=True, new=swap[1], manner=_description(clause, swap[1]))]
    if found := re.fullmatch(
        rf"(?:{ADD}|give {FRAME}):? (.+)|.*\b{SOUND} should (?:include|have) (.+)", text
    ):
        phrase = re.sub(
            r" to the (?!soundtrack|audio|mix)\w+$| at the (?:start|beginning)|"
            r" (?:under|behind|over|to) (?:it|this)$",
            "",
            found[1] or found[2],
        )
        amount = (
            -6 if re.search("quiet|soft|faint|distant|gentle", phrase) else 6 if "loud" in phrase else None
        )
        playing = is_a(thing(phrase).name, INSTRUMENTS) and re.search("background|playing$", phrase)
        if (clause.source(phrase) or playing) and not re.search(
            r"\b(?:voice|accent|filter|no)\b|echo|reverb", phrase
        ):
            return [clause.asks("sound", new=phrase, manner=_description(clause, phrase), amount=amount)]
    return None


def _description(clause: Clause, phrase: str) -> str:
    manner = r"(?:in the )?background|quiet|soft|faint|distant|gentle|loud"
    return clause.quoted(
        thing(re.sub(rf"\b(?:{SOUND}(?: of| effects?)?|{manner})\b", "", phrase)).name or phrase
    )


def taken_out(clause: Clause, what: Thing) -> list[Request]:
    if not what.name:
        return [clause.asks("level", way="silent")]
    return [clause.asks("sound", what, goes=True)]


def level(clause: Clause) -> Requests:
    amount = r"(?:by |to )?[+-]?(\d*\.?\d+) ?(db|decibels?|%)"
    text = " ".join(re.sub(rf"{amount}|\b(?:much|slightly|a (?:bit|little|lot))\b", "", clause.text).split())
    if signed := re.search(r"by ([+-])[\d.]+ ?d|to (\d+) ?%", clause.text):
        verb = "lower" if signed[1] == "-" or int(signed[2] or 100) < 100 else "raise"
        text = re.sub(r"^(?:set|change|adjust)\b", verb, text)
    louder = rf"(?:{MORE}|double) (.+)|make (.*?) ?(?:louder|twice as loud)"
    softer = rf"(?:{LESS}|halve) (.+)|make (.*?) ?(?:quieter|softer|less loud|half as loud)"
    if not (found := (up := re.fullmatch(louder, text)) or re.fullmatch(softer, text)):
        return None
    phrase = next(filter(None, found.groups()), "")
    what = clause.source(phrase)
    other = thing(phrase)
    if what is None and (
        (text.startswith(("make", "turn")) and not re.search("softer$| against ", text))
        or is_a(other.name, CALLERS, HUMMERS, INSTRUMENTS)
    ):
        what = Thing("") if is_whole(other.name) else other
    if what is None:
        return None
    size: float | None = {0.5: 3.0, 1.0: 6.0, 1.5: 12.0}[degree(clause.text)]
    if given := re.search(amount, clause.text):
        size = float(given[1])
        if given[2] == "%":
            share = size / 100 if given[0].startswith("to") else 1 + size / (100 if up else -100)
            size = round(abs(20 * log10(max(share, 1e-3))), 1)
    elif not up and re.fullmatch(NOISE, what.name):
        size = None
    return [clause.asks("level", what, way="louder" if up else "quieter", amount=size)]
