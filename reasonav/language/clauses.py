"""An instruction's clauses, with their quotations and times."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

KEEP = r"(?:(?:keep|maintain|retain)(?:ing)?|(?:leav|preserv|ensur)(?:e|ing)|without|do not|don't)"
REMOVE = r"(?:remove|delete|erase|eliminate|get rid of|take (?:out|away)|cut out|edit out|drop|strip|hide)"
REPLACE = r"(?:replace|swap|substitute|change|switch|alter|modify|adjust|rewrite|turn|transform|convert)"
ADD = r"(?:add|insert|put|place|include|position|overlay|mix in|paste|append|play)"
LESS = r"(?:reduce|lower|decrease|calm|quieten|soften|dampen|suppress|attenuate|lessen|turn down|tone down)"
MORE = r"(?:increase|raise|boost|amplify|turn up|enhance)"
VERB = (
    rf"(?:{REMOVE}|{REPLACE}|{ADD}|{LESS}|{MORE}|make|have|let|give|take|apply|present|render|show|mute|"
    r"silence|move|shift|zoom|crop|trim|cut|reverse|speed|slow|recolou?r|colou?r(?= the| it)|paint|dye|"
    r"brighten|darken|desaturate|invert|denoise|clean|duplicate|copy|clone|double|halve|sync|dress|blur|"
    r"rotate|flip|pan|fade)"
)
_QUOTED = re.compile(r'"([^"]*)"|(?<!\w)\'(.+?)\'(?!\w)')
_TYPED = str.maketrans("\u201c\u201d\u2018\u2019\u2013<>", "\"\"''-()")
_JOIN = r"(?:(?:and|but|while|then|also) )"
_SPLIT = re.compile(
    rf"(?:; ?|[.!](?: |$)|(?:, ?{_JOIN}*| {_JOIN}+)(?={VERB}\b|{KEEP}\b)"
    r"|,? (?=without\b|with (?:\w+ )?lip[ -]?sync|(?:keep|leav|preserv|maintain)ing\b))",
    re.IGNORECASE,
)
_OPENERS = re.compile(r"^(?:(?:and|then|also|now|first|next|finally|just)\b[ ,]*)+")
_NEW_LINE = re.compile(rf"^ *(?:[-*\u2022] |\d+[.)] )? *(?={VERB}\b)", re.IGNORECASE | re.MULTILINE)
# Other ways to say what the rules know in one, applied in turn.
_USUAL: tuple[tuple[str, Any], ...] = (
    (r"\b(?:please|kindly|(?:can|could) you|i want (?:you )?to)\b", ""),
    (r"\b(\d{1,9}) ?(?:ms|milliseconds?)\b", lambda found: f"{int(found[1]) / 1000} s"),
    (r"\b0+:(?=\d\d:\d\d)", ""),
    (r"\b(from|between) the (?:start|beginning)\b(?= (?:to|and|until|till) )", r"\1 0 s"),
    (r"\bturn (?!up |down )(.+?)(?<!upside)(?<!face) (up|down)\b", r"turn \2 \1"),
)
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
ORDINALS = {word: place for place, word in enumerate(_PLACES, 1)} | {"last": -1, "final": -1}
NTH = "|".join(ORDINALS)
# As a group, for `number`.
NUMBER = rf"(\d*\.?\d+|{'|'.join(_NUMBERS)})"
_COUNTS = {"half a": 0.5, "a": 1} | {word: count for count, word in enumerate(_NUMBERS, 1)}
_N = rf"(\d+:\d\d(?:\.\d+)?|\d*\.?\d+|\b(?:{'|'.join(_COUNTS)})\b)"
_UNIT = r"(?:[ -]?(?:seconds?|secs?|s)\b(?: mark)?)"
_T = rf"(?:the )?(?=\d+:\d\d|(?:[\d.]+|(?:{'|'.join(_COUNTS)}) ){_UNIT}){_N}{_UNIT}?"
_IN = r"(?:(?:in|during|for|over|within|to|from) )?the "
FRAME = (
    r"(?:(?:the|this) )?(?:source |original |whole |entire )?"
    r"(?:frame|screen|picture|image|video|shot|scene|clip|footage)"
)


@dataclass(frozen=True)
class Clause:
    """In lower case, with each quotation as `<0>`, `<1>`, ... and without the words that gave its time."""

    text: str
    written: str
    quotes: tuple[str, ...]
    start: float | None = None
    end: float | None = None

    def quoted(self, text: str) -> str:
        return re.sub(r"<(\d+)>", lambda mark: self.quotes[int(mark[1])], text).strip()


def clauses(instruction: str, seconds: float) -> Iterator[Clause]:
    quotes: list[str] = []

    def mark(found: re.Match[str]) -> str:
        quotes.append(found[1] or found[2] or "")
        return f"<{len(quotes) - 1}>"

    carried = ""
    line = " ".join(_NEW_LINE.sub("; ", instruction.translate(_TYPED)).split())
    for piece in _SPLIT.split(_QUOTED.sub(mark, line)):
        part = f"{carried} {piece}".strip(" ,?")
        text = part.lower()
        for other, usual in _USUAL:
            text = re.sub(other, usual, text)
        written = re.sub(r"<(\d+)>", lambda found: f'"{quotes[int(found[1])]}"', part)
        # "At 1 s and at 3 s" is the same clause twice.
        timed = [_timed(Clause(text, written, tuple(quotes)), seconds)]
        while " and " in timed[-1].text and (again := _timed(timed[-1], seconds)).text != timed[-1].text:
            timed.append(replace(again, text=re.sub(r" and(?= {2}|$)", "", again.text)))
        text = _OPENERS.sub("", " ".join(timed[-1].text.split()).strip(" ,"))
        # "After 2 s, mute it": the time belongs to the next clause.
        carried = "" if text else part
        if text:
            yield from (replace(clause, text=text) for clause in timed)


def number(text: str) -> float:
    minutes, _, rest = text.rpartition(":")
    return _COUNTS.get(text) or 60 * int(minutes or 0) + float(rest)


def _timed(clause: Clause, whole: float) -> Clause:
    text, start, end = clause.text, None, None

    def take(pattern: str) -> list[float] | None:
        nonlocal text
        if not (found := re.search(rf"\b{pattern}", text)):
            return None
        text = text.replace(found[0], " ", 1)
        return [number(group) if group else 1.0 for group in found.groups()] or [0.0]

    if times := take(
        rf"(?:(?:from|between|to|at|in) )?(?:the )?{_N}{_UNIT}? ?(?:to|and|until|through|-) ?{_T}"
    ) or take(rf"(?:(?:from|between|to) )?seconds? {_N} ?(?:to|and|through|-) ?(?:second )?{_N}"):
        start, end = times
    elif times := take(rf"{_IN}(?:first|opening) (?:{_N} ?)?(?:seconds?|secs?|s)\b(?: of {FRAME})?"):
        start, end = 0.0, times[0]
    elif times := take(rf"{_IN}(?:last|final) (?:{_N} ?)?(?:seconds?|secs?|s)\b(?: of {FRAME})?"):
        start = max(whole - times[0], 0.0)
    elif take(rf"{_IN}first half(?: of {FRAME})?"):
        start, end = 0.0, whole / 2
    elif take(rf"{_IN}(?:second|last) half(?: of {FRAME})?") or take(r"halfway(?: through)?"):
        start = whole / 2
    else:
        if times := take(
            rf"(?:starting |beginning )?(?:after|from|at|around) {_T}(?: on(?:wards?)?\b| to the end)?"
        ):
            start = times[0]
        if times := take(rf"(?:before|until|till|up to) {_T}"):
            end = times[0]
        elif times := take(rf"for {_T}"):
            end = (start or 0) + times[0]
    return replace(clause, text=text, start=start, end=end)


def is_whole(name: str) -> bool:
    """Whether the words mean the clip itself."""
    return bool(re.fullmatch(rf"(?:{FRAME}|it|everything|all|this|colou?rs?|)", name))
