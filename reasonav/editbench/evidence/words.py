"""Word times, and finding a phrase among them."""

import random
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import Protocol

from msgspec import UNSET, UnsetType

from reasonav.core.errors import InputError
from reasonav.core.fields import Share
from reasonav.media.timeline import Window

_PAUSE_SECONDS = 0.6
# Aligners mark silence and noise with words of their own.
_NOT_SPOKEN = re.compile(r"sil|sp|spn|<.*>|\[.*\]")


@dataclass(frozen=True)
class Word:
    """One spoken word and its time, counted from the start of the clip's sound."""

    word: str
    start: float
    """In seconds."""
    end: float
    """In seconds."""
    agreement: Share | UnsetType = UNSET
    """How sure it is that this word is said, and said whole. `annotate` gives 0 where its passes differ."""

    @property
    def bare(self) -> str:
        """The word without the punctuation around it."""
        return strip(self.word)

    def shifted(self, seconds: float) -> "Word":
        return replace(self, start=round(self.start + seconds, 6), end=round(self.end + seconds, 6))


class Writer(Protocol):
    @property
    def name(self) -> str:
        """Its models and their revisions."""

    @property
    def any_language(self) -> bool:
        """Whether it writes more than English."""

    def propose(self, words: Sequence[Word], place: slice, chance: random.Random) -> str | None:
        """Other words for those at `place` in a sentence, or None if it has none that read well."""


@lru_cache(4096)
def strip(word: str) -> str:
    """An accent or a vowel sign on the last letter is no punctuation."""
    word = unicodedata.normalize("NFC", word)
    if not (inner := re.search(r"\w(.*\w)?", word, re.DOTALL)):
        return ""
    return inner[0] + "".join(takewhile(lambda c: unicodedata.category(c)[0] == "M", word[inner.end() :]))


def tidy(words: Iterable[Word], where: object) -> tuple[Word, ...]:
    """The spoken words in order of time."""
    spoken = [replace(word, word=unicodedata.normalize("NFC", word.word.strip())) for word in words]
    spoken = [word for word in spoken if word.bare and not _NOT_SPOKEN.fullmatch(word.word)]
    if backwards := [word for word in spoken if word.end < word.start]:
        raise InputError(f"{where}: {backwards[0].word!r} ends before it starts")
    return tuple(sorted(spoken, key=lambda word: word.start))


def window_of(words: Sequence[Word]) -> Window:
    return Window.covering(words[0].start, max(word.end for word in words))


def agreement_of(words: Iterable[Word]) -> float:
    """Of the least sure. Words that nothing has checked are their owner's, and are believed."""
    return min((word.agreement for word in words if word.agreement is not UNSET), default=1.0)


def text_of(words: Iterable[Word]) -> str:
    return " ".join(word.bare for word in words)


def occurrences(phrase: str, words: Sequence[Word]) -> list[slice]:
    """Where the phrase is said, whatever its case and punctuation."""
    wanted = [strip(word).casefold() for word in phrase.split() if strip(word)]
    said = [word.bare.casefold() for word in words]
    places = (slice(start, start + len(wanted)) for start in range(len(said)))
    return [place for place in places if wanted and said[place] == wanted]


def sentences(words: Sequence[Word]) -> list[slice]:
    """The stretches between full stops and long pauses."""
    ends = [
        index + 1
        for index, word in enumerate(words)
        if index + 1 == len(words)
        or word.word.rstrip("\"')").endswith((".", "?", "!"))
        or words[index + 1].start - word.end > _PAUSE_SECONDS
    ]
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
