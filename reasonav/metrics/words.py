"""Whether the wanted words are said, from transcripts in any script."""

import re
from unicodedata import category, normalize

from num2words import num2words
from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq, Levenshtein, Postfix, Prefix

from reasonav.metrics.constants import SPEECH
from reasonav.metrics.scales import ramp

_NUMBERS = {str(number): num2words(number).replace("-", " ") for number in range(100)}
# Thai, Japanese and Chinese are written without spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"


def words(text: str) -> list[str]:
    """In lower case, without punctuation, and with numbers below 100 spelt out: `F2, now` is `f two now`."""
    plain = re.sub("['\u2019]", "", normalize("NFKC", text).casefold())
    letters = "".join(letter if category(letter)[0] in "LMN" else " " for letter in plain)
    found = re.findall(rf"\d+|[{_UNSPACED}]|[^\s\d{_UNSPACED}]+", letters)
    return " ".join(_NUMBERS.get(word, word) for word in found).split()


def word_error_rate(wanted: str, heard: str) -> float:
    """Word edits for each wanted word. Case, punctuation and digits are normalised.

    Args:
        wanted: what should be said.
        heard: the transcript.

    Returns:
        From 0 to 1; lower is better.

    Examples:
        >>> word_error_rate("bin green at F two now", "Bin blue at F2, now.") == 1 / 6
        True
    """
    import jiwer

    return min(float(jiwer.wer(" ".join(words(wanted)), " ".join(words(heard)))), 1.0)


def with_words(transcript: str, old: str | None, new: str | None, heard: str) -> str:
    """With `new` for the words most like `old`. Without `old`, it goes where it best fits what is `heard`."""
    said = words(transcript)
    former = " ".join(words(old or ""))
    length = len(words(old or ""))
    places = range(max(len(said) - length, 0) + 1)

    def changed(place: int) -> str:
        return " ".join([*said[:place], *words(new or ""), *said[place + length :]])

    def misfit(place: int) -> tuple[int, int]:
        found = " ".join(said[place : place + length])
        return Levenshtein.distance(found, former), Levenshtein.distance(
            changed(place), " ".join(words(heard))
        )

    return changed(min(places, key=misfit))


def _absence(phrase: list[str], heard: str) -> float:
    """0 if the phrase is in what was heard, and about 0.5 if other words are. A near spelling counts."""
    needle = f" {' '.join(phrase)} "
    margin = "#" * len(needle)
    return 1 - fuzz.partial_ratio(needle, f"{margin} {' '.join(words(heard))} {margin}") / 100


def words_match(before: str, after: str, new: str | None, old: str | None = None) -> float:
    """How far new words have come into a transcript or, without any, old ones have left it.

    Args:
        before: the source's transcript.
        after: the output's.
        new: the words to say. Of whole sentences, only the words that differ from `old` count.
        old: the words to replace or remove.

    Returns:
        From 0, as for a copy, to 1.

    Examples:
        >>> words_match("bin blue at f", "bin green at f", "green")
        1.0
    """
    wanted, former = words(new or ""), words(old or "")
    if not wanted:
        return float(ramp(_absence(former, after) - _absence(former, before), *SPEECH.words_gone))
    first = Prefix.similarity(wanted, former)
    last = len(wanted) - Postfix.similarity(wanted[first:], former[first:])
    cut = former[first : len(former) - len(wanted) + last]
    if first == last and cut and not _absence(cut, before) and _absence(cut, after):
        return words_match(before, after, None, " ".join(cut))
    if first == last or not _absence(wanted[first:last], before):  # only the words around it can tell
        first = max(first - 2, 0)
        last = last + 2
    was, now = (_absence(wanted[first:last], heard) for heard in (before, after))
    if not was:  # it was said already, elsewhere
        return words_match(before, after, None, old) if old and not now else 0.0
    return float(ramp(1 - now / was, *SPEECH.words_come))


def words_kept(before: str, after: str, new: str = "", old: str = "") -> float:
    """How far a transcript's words are still there and in order, but for the `old` that became `new`."""
    gone = set(words(old)) - set(words(new))
    rest = [word for word in words(before) if word not in gone]
    return float(ramp(LCSseq.similarity(rest, words(after)) / len(rest), *SPEECH.words_kept)) if rest else 1.0


def words_beyond(before: str, after: str, new: str, old: str | None) -> float:
    """How far a transcript has too many words. With `old` None, the `new` ones are the whole line."""
    expected = len(words(new)) + (0 if old is None else len(words(before)) - len(words(old)))
    return float(ramp((len(words(after)) - expected - 1) / max(expected, 1), *SPEECH.words_beyond))
