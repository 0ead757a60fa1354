"""Finding a phrase among Whisper's words, which may be spelled otherwise than the user's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from reasonav.agent.clip import Span
from reasonav.metrics.words import words as words_of
from reasonav.models.whisper import TimedWord

_EXACTING = 0.8
# Spellings that sound alike, applied in turn.
_SOUNDS = (
    (r"^(two|too)$", "to"),
    (r"^(won)$", "one"),
    (r"^(four|fore)$", "for"),
    (r"^(kn|wr)", lambda found: found[0][1]),
    (r"igh(t?)", r"i\1"),
    (r"wh", "w"),
    (r"ph", "f"),
    (r"ck|c(?![eihy])|q", "k"),
    (r"c(?=[eiy])|z", "s"),
    (r"ew$|ue$|oo", "u"),
    (r"ea", "e"),
    (r"(?<=\w\w[^aeiou])e$", ""),
)


@dataclass(frozen=True)
class PhraseMatch:
    span: Span
    likeness: float
    heard: str


def tokens(text: str) -> list[str]:
    """`F2!` is `f`, `two`, and a longer number is read digit by digit."""
    apart = re.sub(r"[0-9]{3,}|\b0[0-9]", lambda digits: " ".join(digits[0]), text)
    return words_of(apart)


def _sound(token: str) -> str:
    for pattern, sound in _SOUNDS:
        token = re.sub(pattern, sound, token)  # type: ignore[call-overload]
    return "".join(letter for letter, _ in groupby(token))


def matches(words: Sequence[TimedWord], phrase: str, least: float) -> list[PhraseMatch]:
    """The separate places that sound most like the phrase, if `least` like it, in order of time."""
    # Whisper may run the phrase's first or last word into its neighbour.
    joined = "|".join(token for token in tokens(phrase) if len(token) > 3)
    pieces = list[TimedWord]()
    for word in words:
        parts = tokens(word.word)
        if joined and least < _EXACTING:
            parts = [
                piece for part in parts for piece in re.split(f"(^(?:{joined})|(?:{joined})$)", part) if piece
            ]
        # `P9` is one word to Whisper. Its parts share the time by their lengths.
        weights = [0, *accumulate(len(part) + 1 for part in parts)]
        edges = [word.start + (word.end - word.start) * weight / max(weights[-1], 1) for weight in weights]
        pieces += map(TimedWord, parts, edges, edges[1:])
    wanted = [_sound(token) for token in tokens(phrase)]
    sounds = [_sound(piece.word) for piece in pieces]
    found = []
    for first in range(len(pieces)):
        for last in range(first + 1, min(first + len(wanted) + 2, len(pieces)) + 1):
            likeness = SequenceMatcher(None, "".join(wanted), "".join(sounds[first:last]), False).ratio()
            heard = " ".join(piece.word for piece in pieces[first:last])
            found.append(PhraseMatch(Span(pieces[first].start, pieces[last - 1].end), likeness, heard))
    kept: list[PhraseMatch] = []
    for match in sorted(found, key=lambda match: -match.likeness):
        good = match.likeness >= (kept[0].likeness if kept else least)
        if good and not any((match.span & other.span).seconds for other in kept):
            kept.append(match)
    return sorted(kept, key=lambda match: match.span)
