"""Clauses about speed, direction and length."""

import re
from dataclasses import replace

from reasonav.language.clauses import Clause, Requests
from reasonav.language.lexicon import LESS, REMOVE, is_whole
from reasonav.language.phrases import degree, factor, thing
from reasonav.language.times import NUMBER, number

_SLOWER = r"^slow\b|slow[ -]?mo|slower|as slow"
_FASTER = r"\bspeed\b|faster|as fast|fast[ -]forward|time[ -]?lapse|(?<=^play)(?=.* at [\d.]+x$)"
_BACKWARDS = r"^reverse|in reverse|backwards?\b|rewind"
# What a clause may hold beside these, and still be about the whole clip and both of its streams.
_PLAIN = (
    r"make|have|let|play(?:back)?|run|go|put|turn|show|set|add|apply|create|change|increase|reduce|decrease|"
    r"lower|the|an?|it|its|this|whole|entire|video|clip|footage|scene|shot|everything|up|down|to|by|in|"
    r"into|at|of|"
    r"as|much|lot|bit|little|very|slightly|twice|double|triple|half|halve|quarter|two|three|four|five|ten|"
    r"times|"
    r"things?|played|factor|percent|normal|original|effect|part|section|[\d.]*x?"
)


def pace(clause: Clause) -> Requests:
    text = clause.text
    rest, count = re.subn(rf"(?:{_SLOWER}|{_FASTER}|{_BACKWARDS})\w*", "", text)
    if not count or not all(re.fullmatch(_PLAIN, word) for word in re.findall(r"[\w.]+", rest)):
        return None
    steps = [clause.asks("time", way="reversed")] if re.search(_BACKWARDS, text) else []
    if re.search(f"{_SLOWER}|{_FASTER}", text):
        slower = re.search(rf"{_SLOWER}|^{LESS}", text)
        amount = factor(text) or (8 if "lapse" in text else 1 + degree(text))
        if percent := re.search(r"(to |at )?(\d+) ?(?:%|percent)", text):
            share = int(percent[2]) / 100
            amount = share if percent[1] else 1 - share if slower else 1 + share
        amount = 1 / amount if slower and amount > 1 else amount
        steps.append(clause.asks("time", way="slower" if amount < 1 else "faster", amount=amount))
    return steps


def length(clause: Clause) -> Requests:
    verb = rf"(keep|trim|shorten|cut|{REMOVE})(?: (?:out|off|away))?(?: only| just)?"
    if not (found := re.fullmatch(rf"{verb}(.*?)(?: down| only| part| section| bit)?", clause.text)):
        return None
    if first := re.fullmatch(rf"(.*?)(?: down)? to {NUMBER} ?(?:seconds?|s)", found[2]):
        return [replace(clause, start=0.0, end=number(first[2])).asks("time", way="shorter", manner="trim")]
    if (clause.start, clause.end, clause.event) == (None, None, None) or not is_whole(
        thing(found[2].removesuffix(" the")).name
    ):
        return None
    # "Trim the first second" drops it; "trim the clip to the first second" keeps it.
    keeping = (
        r"^keep|\b(?:trim|shorten)\b(?! off| away| the (?:first|last|final))|cut [\w ]*?to the (?:first|last)"
    )
    keeps = found[1] == "keep" or re.search(keeping, clause.written.lower())
    return [clause.asks("time", way="shorter", manner="trim" if keeps else "cut")]
