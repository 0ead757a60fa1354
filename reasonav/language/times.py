"""The times that a clause names, in seconds."""

import re

from reasonav.language.lexicon import FRAME

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
ORDINALS = {word: place for place, word in enumerate(_PLACES, 1)} | {"last": -1, "final": -1}
NTH = "|".join(ORDINALS)
# As a group, for `number`.
NUMBER = rf"(\d*\.?\d+|{'|'.join(_NUMBERS)})"
_COUNTS = {"half a": 0.5, "a": 1} | {word: count for count, word in enumerate(_NUMBERS, 1)}
_N = rf"(\d+:\d\d(?:\.\d+)?|\d*\.?\d+|\b(?:{'|'.join(_COUNTS)})\b)"
_UNIT = r"(?:[ -]?(?:seconds?|secs?|s)\b(?: mark)?)"
_T = rf"(?:the )?(?!\d{{4}}s)(?=\d+:\d\d|(?:[\d.]+|(?:{'|'.join(_COUNTS)}) ){_UNIT}){_N}{_UNIT}?"
_IN = r"(?:(?:in|during|for|over|within|to|from) )?the "

Span = tuple[float | None, float | None]


def number(text: str) -> float:
    minutes, _, rest = text.rpartition(":")
    return _COUNTS.get(text) or 60 * int(minutes or 0) + float(rest)


def split_time(text: str, whole: float) -> tuple[str, Span]:
    """The text without its first time, and that time in a clip of `whole` seconds."""
    start = None
    end = None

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
        start = 0.0
        end = times[0]
    elif times := take(rf"{_IN}(?:last|final) (?:{_N} ?)?(?:seconds?|secs?|s)\b(?: of {FRAME})?"):
        start = max(whole - times[0], 0.0)
    elif take(rf"{_IN}first half(?: of {FRAME})?"):
        start = 0.0
        end = whole / 2
    elif take(rf"{_IN}(?:second|last) half(?: of {FRAME})?") or take(r"halfway(?: through)?"):
        start = whole / 2
    else:
        if times := take(
            rf"(?:starting |beginning |(?<!the )right )?(?:after|from|at|around)(?: about| around| roughly)? "
            rf"{_T}(?: on(?:wards?)?\b| to the end)?"
        ):
            start = times[0]
        if times := take(rf"(?:before|until|till|up to) {_T}"):
            end = times[0]
        elif times := take(rf"for {_T}"):
            end = (start or 0) + times[0]
    return text, (start, end)
