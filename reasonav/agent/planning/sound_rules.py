"""Clauses about words, voices and other sounds."""

import re
from dataclasses import replace
from math import log10
from typing import Any

from reasonav.agent.plan import Step
from reasonav.agent.planning.wording import PlannerClause, Steps, Thing, degree, thing
from reasonav.language.clauses import ADD, LESS, MORE, NUMBER, REMOVE, REPLACE, is_whole, number
from reasonav.language.lexicon import CALLERS, CALLS, HUMMERS, HUMS, INSTRUMENTS, NOISE, PEOPLE, VOICES, is_a

SOUND = r"(?:sounds?|audio|noises?|volume|loudness|level|soundtrack)"
_Q = r"(?:the (?:words?|phrase|sentence|line) )?(<\d+>)"
_SPEECH = r"(?:dialog(?:ue)?|speech|lines?|words|sentence|what [\w ]+ says?)"
_VOICES = {
    "higher": rf"higher|high[ -]pitched|chipmunk|squeaky|{MORE} (?:the )?pitch|{MORE}.*semitone",
    "deeper": rf"deeper|\bdeep\b|low(?:er)?[ -]pitched|voice.* lower|{LESS} (?:the )?pitch|{LESS}.*semitone",
    "robotic": r"robot",
    "whispered": r"whisper|breath",
}


def source(phrase: str) -> Thing | None:
    """The source, if the phrase names a sound. One with no name is the whole soundtrack."""
    found = thing(phrase)
    name = re.sub(r"\b(?:background|original|overall|in the background)\b", "", found.name).strip()
    if re.fullmatch(rf"(?:{SOUND} ?)+(?: track)?", name):
        return replace(found, name="noise" if "noise" in name or "background" in found.name else "")
    sound_of = rf"(?:(?:bursts?|bits?) of )?(?:{SOUND}|voices?) (?:of|from|made by) (.+)"
    if named := re.fullmatch(
        rf"{sound_of}|((?:\S+ ){{0,3}}?\S+?)(?:'s)? (?:{SOUND}|voice)(?: effects?)?", name
    ):
        name = thing(named[1] or named[2]).name
        return replace(found, name="" if is_whole(name) else name)
    # "The woman crying" is a woman, but "the dog barking" is a sound.
    return replace(found, name=name) if is_a(name, CALLS, HUMS, VOICES) and not is_a(name, PEOPLE) else None


def _speaker(text: str) -> Thing | None:
    forms = (
        r"^(?:make|have|let) (.+?) (?:also )?(?:say|speak)",
        rf"(?:voice|{_SPEECH}) of (.+?)(?: (?:to|with|much|sound|\w+er)\b|$)",
        r"\bthe ([\w -]+)'s ",
    )
    found = re.search("|".join(forms), text)
    return thing(next(filter(None, found.groups()))) if found else None


def words(clause: PlannerClause) -> Steps:
    text = clause.text

    def step(action: str, old: str | None, new: str | None, **fields: Any) -> list[Step]:
        old, new = (part and clause.quoted(part) for part in (old, new))
        nth = thing(text.partition("<")[0]).occurrence if old else None
        return [clause.step(action, _speaker(text), old=old, new=new, occurrence=nth, **fields)]

    if re.search(r"\b(?:text|caption|subtitles?|title|sign|label|logo)\b", text):
        return None
    instead = r",? (?:instead of|rather than|in place of|not) "
    if found := re.search(rf"\b(?:says?|use) (?:{_Q}|(.+?)){instead}(?:{_Q}|(.+))", text):
        return step("replace_words", found[3] or found[4], found[1] or found[2])
    if found := re.search(rf"(?:{REPLACE}|instead of)\b.*?{_Q}.*?\b(?:with|to|by|for|into|say):? {_Q}", text):
        return step("replace_words", found[1], found[2])
    if found := re.fullmatch(rf"{REPLACE} the words? (.+?) (?:with|to|by|for) (?:the words? )?(.+)", text):
        return step("replace_words", found[1], found[2])
    if found := re.search(rf"(?:{ADD}|say)\b.*?{_Q}.*?\b(before|after) {_Q}", text):
        return step("insert_words", found[3], found[1], place=found[2])
    if found := re.search(rf"^(?:{ADD}\b.*?|say ){_Q}|\bsay {_Q} at the|\balso say {_Q}", text):
        first = re.search(r"start|beginning|before", text)
        return step(
            "insert_words", None, found[1] or found[2] or found[3], place="before" if first else "after"
        )
    if found := re.match(rf"(?:{REMOVE}|cut|mute|silence)\b(?:.*?(<\d+>)| the word (\w+))", text):
        return step("delete_words", found[1] or found[2], None)
    rewritten = rf"(?:{_SPEECH}.*?\b(?:to|with)|\bsays?)(?: say)?:? (<\d+>)"
    if found := re.search(rf"{rewritten}|^(?:make|have) .+? say (.+)", text):
        return step("replace_words", None, found[1] or found[2])
    if re.search(r"\blips?\b.*(?:sync|match)|sync.*\blips\b", text):
        return [clause.step("lip_sync")]
    return None


def voice(clause: PlannerClause) -> Steps:
    text = clause.text
    about = re.search(r"\b(?:voices?|pitch|accent)\b|\bwhisper|^make .+ sound (?:like|\w+$)", text)
    if not about or re.match(rf"{REMOVE}|mute|silence", text):
        return None
    if kind := next((kind for kind, cue in _VOICES.items() if re.search(cue, text)), None):
        semitones = re.search(rf"{NUMBER} semitones?", text)
        amount = number(semitones[1]) if semitones else 4 * degree(text)
        return [clause.step("change_voice", _speaker(text), new=kind, amount=amount)]
    if re.match(rf"(?:{REPLACE}|make|give)\b(?!.*\b(?:loud|quiet|soft|up\b|down\b|volume|silent))", text):
        return [clause.step("generate_voice", _speaker(text), new=clause.written)]
    return None


def sound(clause: PlannerClause) -> Steps:
    text = clause.text
    if re.search(
        r"^de-?noise|noise reduction|^clean (?:up )?the (?:audio|sound|(?:background )?noise)", text
    ):
        return [clause.step("denoise")]
    hushed = (
        r"(?:mute|silence)\b(.*)|make (.+?) (?:(?:fall|go) )?(?:silent|quiet|stop (?:bark|talk|speak)ing)"
    )
    if (found := re.fullmatch("cut (.+)", text)) and (cut := source(found[1])):
        return taken_out(clause, cut)
    if found := re.fullmatch(hushed, text):
        phrase = (found[1] or found[2] or "").strip()
        return taken_out(clause, source(phrase) or thing("" if is_whole(thing(phrase).name) else phrase))
    found = re.fullmatch(rf"{REPLACE} (.+?) (?:with|to|by|for|into) (?!.*\d ?(?:db|%))(.+)", text)
    if found and (old := source(found[1])):
        new = _description(clause, found[2])
        if not old.name:
            return [clause.step("mute"), clause.step("add_sound", new=new)]
        return [clause.step("replace_sound", old, new=new, occurrence=old.occurrence)]
    if found := re.fullmatch(rf"{ADD} (.+)|.*\b{SOUND} should (?:include|have) (.+)", text):
        phrase = re.sub(
            r" to the \w+$| at the (?:start|beginning)| (?:under|behind|over|to) (?:it|this)$",
            "",
            found[1] or found[2],
        )
        amount = (
            -6 if re.search("quiet|soft|faint|distant|gentle", phrase) else 6 if "loud" in phrase else None
        )
        if source(phrase) or (is_a(thing(phrase).name, INSTRUMENTS) and "background" in phrase):
            return [clause.step("add_sound", new=_description(clause, phrase), amount=amount)]
    return None


def _description(clause: PlannerClause, phrase: str) -> str:
    manner = r"(?:in the )?background|quiet|soft|faint|distant|gentle|loud"
    return clause.quoted(
        thing(re.sub(rf"\b(?:{SOUND}(?: of| effects?)?|{manner})\b", "", phrase)).name or phrase
    )


def taken_out(clause: PlannerClause, what: Thing) -> list[Step]:
    if not what.name:
        return [clause.step("mute")]
    if re.fullmatch(NOISE, what.name):
        return [clause.step("denoise")]
    return [clause.step("remove_sound", what, occurrence=what.occurrence)]


def level(clause: PlannerClause) -> Steps:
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
    what, other = source(phrase), thing(phrase)
    if what is None and (
        text.startswith(("make", "turn")) or is_a(other.name, CALLERS, HUMMERS, INSTRUMENTS)
    ):
        what = Thing("") if is_whole(other.name) else other
    if what is None:
        return None
    size = {0.5: 3.0, 1.0: 6.0, 1.5: 12.0}[degree(clause.text)]
    if given := re.search(amount, clause.text):
        size = float(given[1])
        if given[2] == "%":
            share = size / 100 if given[0].startswith("to") else 1 + size / (100 if up else -100)
            size = round(abs(20 * log10(max(share, 1e-3))), 1)
    elif not up and re.fullmatch(NOISE, what.name):
        return [clause.step("denoise")]
    return [clause.step("gain", what, amount=size if up else -size, occurrence=what.occurrence)]
