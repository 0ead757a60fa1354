"""What an instruction asks for, as things that can be looked or listened for in an output."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reasonav.language.clauses import (
    ADD,
    FRAME,
    KEEP,
    LESS,
    MORE,
    REMOVE,
    REPLACE,
    VERB,
    Clause,
    clauses,
    is_whole,
)
from reasonav.language.lexicon import CALLS, HUMS, VOICES, is_a

Kind = Literal["look", "camera", "timing", "words", "voice", "level", "sound"]
Scope = Literal["part", "background", "whole"]


@dataclass(frozen=True)
class Goal:
    """`new` is to be there and `old` is not. With neither, all that is known is that something must change.

    For `camera`, `timing` and `level`, `new` is the way to go, such as `closer`, `slower` or `louder`.
    """

    kind: Kind
    new: str | None = None
    old: str | None = None
    scope: Scope = "part"
    adds: bool = False
    start: float | None = None
    end: float | None = None

    @property
    def modality(self) -> str:
        return "video" if self.kind in ("look", "camera", "timing") else "audio"

    @property
    def removes(self) -> bool:
        return self.new is None and self.old is not None


_UNCHANGED = r"\b(?:remains?|remaining|stays?|(?:are|is|be) (?:kept|preserved)|unchanged)\b"
_STAYS = re.compile(rf"^(?:{KEEP}|make sure|with (?:\w+ )?lip)|^(?!{VERB}\b).*{_UNCHANGED}")
_ASIDE = re.compile(rf",? (?:while|so that|without|but not) .*|(?:,| but| and the) [^,]*{_UNCHANGED}.*")
_ENSURE = re.compile(r"^(?:ensur\w+|make sure)(?: that)? ")
_HEARD = (
    r"(?:sound(?:s|track|scape)?|audio|audibl[ey]|noises?|music|song|melody|ambien[ct]e?|ambiance|voices?|"
    r"voiceover|speech|dialog(?:ue)?|narration|volume|louder|quieter|echo|reverb\w*|heard?|bgm|mute|silen\w+)"
)
_WITH_SOUND = re.compile(
    r",? (?:along with|together with|accompanied by|including|and|(?<=, )with)"
    rf"(?= (?:[\w'-]+ ){{0,5}}{_HEARD}\b)"
)
_SPOKEN = r"\b(?:say|says|saying|said|speak\w*|spoken|words?|lines?|phrase|sentence|dialog(?:ue)?|speech)\b"
_SWAP = re.compile(
    rf"^{REPLACE} (.+?) (?:with|into|for|by|to)(?: be(?:come)?| look like| sound like)?:? (.+)"
)
_GOES = re.compile(
    rf"(?:{REMOVE}|mute|silence):? (.+)|make (.+?) (?:disappear|vanish|fall silent)|"
    r"take (.+) (?:off|out|away)$"
)
_PROPERTY = r"(?:colou?r|material|texture|pattern|style|look|appearance|shape|size)s?"
_BACKGROUND = r"\b(?:back(?:ground|drop)|scenery|setting|environment|surroundings|location|the scene)\b"
_STYLE = (
    r"\b(?:style[ds]?|styli[sz]e\w*|aesthetic|filter|effect|anime|cartoon|painting|watercolou?r|sketch|"
    r"black[ -]and[ -]white|gr[ae]yscale|monochrome|sepia|negative|vintage|bright(?:en|er|ness)|"
    r"dark(?:en|er)|contrast|saturat\w+|desaturate|tint|tone|grad(?:e|ing)|lighting|weather|night(?:time)?|"
    r"daytime|sunset|dusk|dawn|season|winter|autumn|snow(?:y|ing)?|rain(?:y|ing)?|fog(?:gy)?)\b"
)
_CAMERA = (
    r"\b(?:camera (?:angle|move\w*|motion|view|pan|position)|zoom\w*|dolly|close-up|viewpoint|perspective|"
    r"(?:move|pan|tilt|rotate|orbit|pull|push|raise|lower|make|have) the camera|(?:high|low|wide)[ -]angle|"
    r"(?:front|side|back|rear|top|top-down|aerial|overhead|first-person|third-person|eye) view|"
    r"(?:arc|tracking|wide|crane|orbit\w*) shot)\b|^(?:crop|pan|tilt|orbit|(?:the )?camera|change the view)\b"
)
_WAYS: dict[Kind, dict[str, str]] = {
    "camera": {
        "farther": r"zoom\w*[ -]out|(?:dolly|pull|mov)\w*(?: the camera)? (?:out|back|away)|wide[ -]shot",
        "closer": r"zoom|dolly in|push\w*(?: the camera)? in|closer|close-up|^crop",
    },
    "timing": {
        "reversed": r"^reverse|in reverse|\bplay\w* .*backwards?",
        "slower": rf"slow[ -]motion|^slow\b|half speed|\b(?:{FRAME}|it|play)\b.* slower\b",
        "faster": rf"time-?lapse|^speed .*\bup\b|fast[ -]forward|\b(?:{FRAME}|it|play)\b.* faster\b",
    },
    "level": {
        "louder": rf"^{MORE}\b|^turn .*\bup\b|\blouder\b",
        "quieter": rf"^{LESS}\b|^turn .*\bdown\b|\bquieter\b",
    },
}


def read_goals(instruction: str, modalities: Collection[str] | None, seconds: float) -> tuple[Goal, ...]:
    """At least one goal for each of the `modalities`. Without them, the wording decides which are meant."""
    goals = [
        replace(goal, start=clause.start, end=clause.end)
        for clause in _requests(instruction, seconds)
        for goal in _clause_goals(clause, modalities)
    ]
    if modalities is None:
        return tuple(goals) or (Goal("look"),)
    seen, heard = ([goal for goal in goals if goal.modality == name] for name in ("video", "audio"))
    if "audio" in modalities and not heard:  # the sound is to follow the picture
        heard = [replace(goal, kind="sound", scope="part") for goal in seen if goal.kind == "look"][:1]
        heard = heard or [Goal("sound")]
    if "video" in modalities and not seen and not any(goal.kind == "words" for goal in heard):
        seen = [replace(heard[0], kind="look") if heard and heard[0].kind == "sound" else Goal("look")]
    return tuple(goal for goal in (*seen, *heard) if goal.modality in modalities)


def _requests(instruction: str, seconds: float) -> Iterator[Clause]:
    """The clauses that ask for a change, and not for something to stay."""
    for index, clause in enumerate(clauses(instruction, seconds)):
        text = _ASIDE.sub("", clause.text)
        if index == 0 or "<" in text:  # "ensure" opens a request, but after one it says what must stay
            text = _ENSURE.sub("make ", text) if not re.search(_UNCHANGED, text) else text
        if text and not _STAYS.search(text):
            yield replace(clause, text=text)


def _way(kind: Kind, text: str) -> str | None:
    return next((way for way, pattern in _WAYS[kind].items() if re.search(pattern, text)), None)


def _clause_goals(clause: Clause, modalities: Collection[str] | None) -> Iterator[Goal]:
    only = next(iter(modalities)) if modalities and len(modalities) == 1 else None
    text = clause.text
    if only != "video" and "<" in text and clause.quotes and (only or _quotes_speech(text)):
        yield _words(clause)
        return
    text = clause.quoted(text)
    seen, *tail = _WITH_SOUND.split(text, maxsplit=1)
    if only == "audio" or (only is None and _is_heard(seen)):
        yield _sound(text)
    elif only is None or not _is_heard(seen, plainly=True):
        yield _picture(seen)
        if tail and only is None:  # "Remove the man, along with his voice"
            verb = re.match(rf"{REMOVE}|{ADD}", seen)
            yield _sound(f"{verb[0] if verb else 'change'}{tail[0]}")


def _quotes_speech(text: str) -> bool:
    return bool(re.search(_SPOKEN, text) or re.fullmatch(rf"{REPLACE} <\d+> \w+ <\d+>", text))


def _is_heard(text: str, plainly: bool = False) -> bool:
    """Whether the clause is about a sound: `plainly`, if by a word that can mean nothing else."""
    new, old = _parts(text)
    named = re.split(r" (?:with|wearing|holding|playing|who|that) ", old or new or "")[0]
    return bool(re.search(rf"\b{_HEARD}\b", f"{text.partition(' ')[0]} {named}")) or (
        not plainly and _names_sound(text, named)
    )


def _names_sound(text: str, named: str) -> bool:
    """Rain can be seen as well as heard, but to calm it is to make it quieter."""
    return is_a(named, CALLS) or (is_a(named, HUMS) and bool(_way("level", text)))


def _parts(text: str) -> tuple[str | None, str | None]:
    """What is to be there, and what is not."""
    text = re.sub(rf",? (?:in|from|into|to|of|throughout) {FRAME}\b", "", text).strip(" ,:") or text
    if found := _GOES.match(text):
        return None, next(filter(None, found.groups()))
    if found := _SWAP.match(text):
        return found[2], re.sub(r" from .*", "", found[1])
    return re.sub(rf"^{VERB}\b:? ?", "", text) or text, None


def _picture(text: str) -> Goal:
    if way := _way("timing", text):
        return Goal("timing", way, scope="whole")
    if re.search(_CAMERA, text):
        return Goal("camera", _way("camera", text), scope="whole")
    new, old = _parts(text)
    adds = bool(re.match(rf"{ADD}\b", text))
    subject = old or " ".join(text.split()[1:4])
    about_all = is_whole(subject) or re.search(
        rf"\b(?:{FRAME}|it|style|weather|lighting|season|time of day)\b", subject
    )
    scope: Scope = "part"
    if re.search(_STYLE, text) and (about_all or not (old or adds)):
        scope = "whole"
    elif not adds and re.search(_BACKGROUND, re.split(r" (?:in|from|on|at) ", subject)[0]):
        scope = "background"
    # "Change the colour of the car to red" wants a red car.
    if new and old and not re.match(r"(?:an?|the|some) ", new) and len(new.split()) <= 3:
        thing = re.sub(rf"^(?:the )?(?:{_PROPERTY} of )?(?:the )?|(?:'s)? {_PROPERTY}$", "", old)
        new = f"{new} {'style' if scope == 'whole' and 'style' not in new else thing.rpartition(' ')[2]}"
    return Goal("look", new, old, scope, adds)


def _words(clause: Clause) -> Goal:
    quotes = [clause.quotes[int(mark)] for mark in re.findall(r"<(\d+)>", clause.text)] or [
        clause.quoted(clause.text)
    ]
    if re.match(rf"{ADD}\b", clause.text):  # of `insert "this" after "that"`, only the first is new
        return Goal("words", quotes[0], adds=True)
    if len(quotes) > 1:
        new_first = re.search(r"> ,?(?:instead of|rather than|in place of|not)\b", clause.text)
        new, old = quotes[:2] if new_first else quotes[1::-1]
        return Goal("words", new, old)
    if re.match(rf"(?:{REMOVE}|cut|mute)\b", clause.text):
        return Goal("words", old=quotes[0])
    return Goal("words", quotes[0])


def _sound(text: str) -> Goal:
    new, old = _parts(text)
    about_all = not re.sub(
        rf"\b(?:{VERB}|{FRAME}|the|of|it|all|overall|volume|audio|sound(?:track)?|level|loudness|louder|quieter|up|"
        r"down|by|to|a|bit|little|much|slightly|db)\b|[\d.%\s,]",
        "",
        text,
    )
    if way := _way("level", text) or (about_all and new is None and "quieter"):
        if about_all:
            return Goal("level", way, scope="whole")
        thing = re.sub(r"\b(?:louder|quieter|the volume of)\b", "", new or "").strip()
        return Goal("sound", thing, adds=True) if way == "louder" else Goal("sound", old=thing)
    adds = bool(re.match(rf"{ADD}\b", text))
    if new and not adds and re.search(r"\b(?:voices?|speaker|accent)\b", old or new):
        return Goal("voice")
    if re.search(
        r"\b(?:echo\w*|reverb\w*|muffled?|bass|treble|equali[sz]\w+|(?:low|high)-pass|pitch)\b", text
    ):
        return Goal("sound", new, scope="whole")
    return Goal("sound", new, old, adds=adds)


def is_voice(phrase: str | None) -> bool:
    return is_a(re.sub(r"^(?:the )?sounds? of ", "", phrase or ""), VOICES)
