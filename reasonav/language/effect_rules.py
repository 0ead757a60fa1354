"""Clauses about fades, and about filters on the sound."""

import re
from dataclasses import replace

from reasonav.language.clauses import Clause, Requests
from reasonav.language.goals import Stream
from reasonav.language.lexicon import (
    ADD,
    CALLERS,
    HUMMERS,
    INSTRUMENTS,
    LESS,
    MORE,
    PEOPLE,
    REMOVE,
    VERB,
    is_a,
    is_whole,
)
from reasonav.language.phrases import Thing, source, thing
from reasonav.language.times import NUMBER, number

_HALLS = "cathedral|church|hall|cave|tunnel|stadium|bathroom|empty room|big room|large room"
_PHONE = r"(?:(?:tele)?phone|radio|walkie[ -]talkie)(?: call| line)?"
_BANDS = {"bass": "bass(?! guitar| drum)|low end|lows", "treble": "treble|high end|highs"}
_FILTERS = {
    "reverb": rf"reverb\w*|(?:in|inside|like) an? (?:\w+ ){{0,2}}(?:{_HALLS})",
    "echo": r"echo\w*",
    "muffled": r"muffle\w*|under ?water|low[ -]?pass|(?:next|another) room|next door|through a wall",
    "telephone": rf"(?:like|through|over|on) (?:an?|the) (?:\w+ )?{_PHONE}|{_PHONE} (?:effect|filter)",
    "normalised": r"normali[sz]e",
    **{f"less {band}": rf"(?:{LESS}|{REMOVE}|cut|less|roll off) (?:some of )?(?:the )?(?:{words})"
       for band, words in _BANDS.items()},
    **{f"more {band}": rf"(?:{MORE}|{ADD}|more) (?:the |some )?(?:{words})"
       for band, words in _BANDS.items()},
}  # fmt: skip
_OF_SOUND = r"sound|audio|voice|echo|reverb|bass|treble|lows|highs|end\b|muffl|normali|effect|filter"
_FILLER = (
    rf"\b(?:{VERB}|an?|some|to|on|of|in|it|up|bit|little|slight(?:ly)?|touch|effect|filter|more|levels?|"
    r"just|only|start|end|open|begin|finish|gradually|slowly|gently|gentle|quick|smooth(?:ly)?|nice|with|"
    r"long|short|that|old)\b"
)


def _subject(words: str) -> str:
    return re.sub(r"^the\b ?| the$", "", " ".join(re.sub(_FILLER, "", words).split()))


def fading(clause: Clause) -> Requests:
    """A fade that names neither stream is of both."""
    text = re.sub(r"\b(?:at|towards?|near) the (?:very )?(start|beginning|end)\b", r"\1", clause.text)
    if not re.search(r"\bfades?\b", text) or re.match(rf"{REMOVE}\b", text):
        return None
    lasting = re.search(rf"(?:over |with an? )?\b{NUMBER}[ -](?:seconds?|s)\b", text)
    cues = {
        "in": r"\b(?:in|up|from (?:black|white|silence)|start|beginning)\b",
        "out": r"\b(?:out|away|to (?:black|white|silence|nothing)|end)\b",
    }
    ways = [way for way, cue in cues.items() if re.search(cue, text)]
    rest = re.sub(
        "|".join([*cues.values(), r"\band\b|\bboth\b"]),
        " ",
        text.replace(lasting[0], "") if lasting else text,
    )
    rest = _subject(rest.replace("-", " "))
    amount = number(lasting[1]) if lasting else None
    heard = None
    streams: list[Stream]
    seen = bool(re.search(r"\b(?:picture|image|screen|video|visuals?|black|white)\b", text))
    if not is_whole(rest) and not seen:
        streams = ["audio"]
        heard = source(rest) or thing(rest)
    elif seen and not re.search(r"\b(?:sound|audio)\b", rest):
        streams = ["video"] if is_whole(rest) else []
    else:
        streams = ["video", "audio"]
    return [clause.asks("fade", heard, way=way, stream=one, amount=amount) for way in ways for one in streams]


def filtering(clause: Clause) -> Requests:
    name = next((name for name, cue in _FILTERS.items() if re.search(cue, clause.text)), None)
    if name is None or (re.match(rf"(?:{REMOVE}|{LESS})\b", clause.text) and not name.startswith("less")):
        return None
    rest = re.sub(r" (?:sounds? )?(?:like|as if|as though)\b.*| sound$", "", clause.text)
    rest = _subject(re.sub(rf"{_FILTERS[name]}|(?<=\w) sound\b", "", rest))
    sound = source(rest)
    of = sound or (Thing("") if is_whole(rest) else thing(rest))
    if of.name in ("him", "her", "his"):
        of = replace(of, name="voice")
    is_heard = not of.name or sound or is_a(of.name, PEOPLE, CALLERS, HUMMERS, INSTRUMENTS)
    if not (is_heard and re.search(_OF_SOUND, clause.text)):  # "put the dog in a cave"
        return None
    return [clause.asks("effect", of, new=name)]
