"""Which words of an English sentence may change, and new ones from the lexicon, which needs no model.

A word gives way only to another of its own narrow class, such as a colour for a colour. The end of a
sentence is rewritten only after a word that says what may follow it. Names and idioms stay whole.
"""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from reasonav.editbench.evidence.words import Word, occurrences, sentences, text_of
from reasonav.editbench.tracks.english import LEXICON
from reasonav.media.timeline import runs

LEAST_REWRITE = 5
FUNCTION_WORDS = frozenset(LEXICON["function_words"].split())
_FIXED_PHRASES = [phrase.strip() for phrase in LEXICON["fixed_phrases"].split(",")]
_CLAUSE_WORDS = frozenset(LEXICON["clause_words"].split())
_PLACES = ("toward", "towards", "into", "near", "behind", "beside")
_PRONOUNS = ("he", "him", "his", "she", "her", "we", "us", "our", "they", "them", "their")
_PARTICLES = ("up", "off", "out", "down", "away")  # the verb before one is half of a phrase
_DATES = re.compile(r"\w+day|january|february|april|june|july|august|\w+ber")


def _by_word(groups: list[str]) -> dict[str, list[str]]:
    return {word.lower(): group.split() for group in groups for word in group.split()}


_CONTENT = _by_word(LEXICON["swaps"]["content"])
_PEERS = _CONTENT | _by_word(LEXICON["swaps"]["function"])
_ENDINGS = {
    (word, ending.get("opening", False)): ending["with"]
    for ending in LEXICON["endings"]
    for word in ending["after"].split()
}


@dataclass(frozen=True)
class WordChange:
    """The words at `place` become `new`. Without it, a writer is still to be asked."""

    place: slice
    new: str = ""
    writer: str | None = None

    @property
    def length(self) -> int:
        return self.place.stop - self.place.start


def syllables(text: str) -> int:
    """Roughly: the groups of vowels, less a silent ending. A digit takes about one and a half."""
    words = re.findall(r"[^\W\d]+", re.sub(r"(?<=[^aeiouyltd])e[sd]?\b|'\w+", "", text.lower()))
    return (
        sum(len(re.findall("[aeiouy]+", word)) or 1 for word in words) + 3 * len(re.findall(r"\d", text)) // 2
    )


def is_speakable(new: str, old: str) -> bool:
    """Whether the new words can be said, unhurried and without a gap, in the time of the old."""
    return abs(syllables(new) - syllables(old)) <= max(1, syllables(old) / 4)


def fixed_phrases(words: Sequence[Word]) -> list[range]:
    """Where names and known idioms are. A name is a run of capitalised words, but no day or month."""
    places = [range(p.start, p.stop) for phrase in _FIXED_PHRASES for p in occurrences(phrase, words)]
    if all(word.word.isupper() for word in words):
        return places
    firsts = {sentence.start for sentence in sentences(words)}
    capitals = [word.bare[0].isupper() and not re.fullmatch(r"I('\w+)?|[A-Z]", word.bare) for word in words]
    for run in runs(capitals):
        start, stop = run.bounds
        if run.length > 1 or not (start in firsts or _DATES.fullmatch(words[start].bare.lower())):
            places.append(range(start, stop))
    return places


def _keeping_phrases(words: Sequence[Word], changes: Iterable[WordChange]) -> Iterator[WordChange]:
    """A word for a word touches no fixed phrase. A new ending may take one whole."""
    fixed = fixed_phrases(words)
    for change in changes:
        start = change.place.start
        stop = change.place.stop
        if change.length < (LEAST_REWRITE if change.new else 2):
            broken = any(start < phrase.stop and phrase.start < stop for phrase in fixed)
        else:
            broken = any(phrase.start < edge < phrase.stop for phrase in fixed for edge in (start, stop))
        if not broken:
            yield change


def open_swaps(words: Sequence[Word], chance: random.Random) -> Iterator[WordChange]:
    """For a writer to replace, in a seeded order: content words, and the last three or four of a sentence."""
    bare = [word.bare.lower() for word in words] + [""]
    places = [
        slice(index, index + 1)
        for sentence in sentences(words)
        for index in range(sentence.start + 1, sentence.stop)
        if re.fullmatch("[a-z]{3,}", bare[index])
        and bare[index] not in FUNCTION_WORDS
        and bare[index + 1] not in _PARTICLES
    ]
    chance.shuffle(places)
    ends = [slice(s.stop - n, s.stop) for s in sentences(words) for n in (3, 4) if s.stop - s.start >= n + 2]
    places = ends + places if chance.random() < 0.2 else places + ends
    return _keeping_phrases(words, map(WordChange, places))


def open_rewrites(words: Sequence[Word], chance: random.Random) -> Iterator[WordChange]:
    """The ends of sentences, for a writer to replace. Short ones, which models do best, come first."""
    places = [
        slice(start, sentence.stop)
        for sentence in sentences(words)
        for start in range(sentence.stop - LEAST_REWRITE, max(sentence.start, sentence.stop - 9), -1)
        if words[start].bare.lower() not in _PARTICLES
    ]
    places.sort(key=lambda place: place.stop - place.start + 2 * chance.random())
    return _keeping_phrases(words, map(WordChange, places))


def _takes_an(word: str) -> bool:
    if len(word) == 1:
        return word.lower() in "aefhilmnorsx"
    return word.lower().startswith((*"aeiou", "hour")) and not word.lower().startswith(("one", "uni", "use"))


def _substitutes(words: Sequence[Word], chance: random.Random) -> list[str | None]:
    """For each word, another that agrees with the article before it, or None."""
    found = []
    before = ""
    for word in words:
        old = word.bare
        peers = [
            peer
            for peer in _PEERS.get(old.lower(), [])
            if peer.lower() != old.lower()
            and (before not in ("a", "an") or _takes_an(peer) == _takes_an(old))
        ]
        new = chance.choice(peers) if peers else None
        found.append(new and (new[0].upper() + new[1:] if old[0].isupper() else new))
        before = old.lower()
    for sentence in sentences(words):
        for index in _bound_by_grammar(words, sentence):
            found[index] = None
    return found


def _bound_by_grammar(words: Sequence[Word], sentence: slice) -> Iterator[int]:
    """A pronoun that another may refer to, an adverb that opens the sentence, and one in a question."""
    said = {index: words[index].bare.lower() for index in range(sentence.start, sentence.stop)}
    pronouns = [index for index, word in said.items() if word.partition("'")[0] in _PRONOUNS]
    yield from pronouns if len(pronouns) > 1 else ()
    if said[sentence.start] in ("now", "soon", "again"):
        yield sentence.start
    if words[sentence.stop - 1].word.endswith("?"):
        yield from (index for index, word in said.items() if word.endswith("ly"))


def swaps(words: Sequence[Word], chance: random.Random) -> Iterator[WordChange]:
    """Changes of one to four words in a seeded order, those of content words first."""
    new = _substitutes(words, chance)
    places = [
        slice(start, stop)
        for sentence in sentences(words)
        for start in range(sentence.start, sentence.stop)
        for stop in range(start + 1, min(start + 4, sentence.stop) + 1)
        if all(new[start:stop])
    ]
    chance.shuffle(places)
    places.sort(key=lambda place: sum(word.bare.lower() not in _CONTENT for word in words[place]))
    changes = (WordChange(place, " ".join(filter(None, new[place]))) for place in places)
    return _keeping_phrases(words, changes)


def rewrites(words: Sequence[Word], chance: random.Random) -> Iterator[WordChange]:
    """Changes of five or more words that leave part of their sentence: new endings, then many swaps."""
    return _keeping_phrases(words, _rewrites(words, chance))


def _can_end(opening: Sequence[Word]) -> bool:
    """Whether what may follow the opening's last word makes a whole sentence: one clause, with its verb."""
    *earlier, hook = (word.bare.lower() for word in opening)
    if _CLAUSE_WORDS.intersection(earlier) or any(word.word.endswith(",") for word in opening[1:]):
        return False
    if hook in ("from", "with", "at"):  # what follows is as often a person or a time as a place
        return False
    if earlier and hook in ("the", "my", "our", "your", "their"):
        return earlier[-1] in _PLACES and _can_end(opening[:-1])
    if hook in _PLACES:
        return bool(earlier) and earlier[-1].endswith("ed") and len(earlier) > 1
    if hook in ("i", "we", "he", "she", "they"):
        return set(earlier) <= {"and", "so", "then", "well", "yeah", "okay"}
    return bool(earlier) or (hook, True) in _ENDINGS


def _rewrites(words: Sequence[Word], chance: random.Random) -> Iterator[WordChange]:
    new = _substitutes(words, chance)
    for phrase in fixed_phrases(words):
        for index in phrase:
            new[index] = None
    for sentence in sentences(words):
        for start in range(sentence.stop - 5, sentence.start, -1):
            hook = words[start - 1].bare.lower()
            endings = _ENDINGS.get((hook, start - 1 == sentence.start)) or _ENDINGS.get((hook, False))
            if endings and not words[sentence.stop - 1].word.endswith("?"):
                change = WordChange(slice(start, sentence.stop), chance.choice(endings))
                pace = syllables(change.new) / syllables(text_of(words[change.place]))
                if 0.5 <= pace <= 2 and _can_end(words[sentence.start : start]):
                    yield change
        for start in range(sentence.start, sentence.stop - 4):
            place = slice(start, start + 5)
            if place != sentence and new[start] and new[start + 4] and sum(map(bool, new[place])) >= 3:
                yield WordChange(
                    place, " ".join(n or w.bare for n, w in zip(new[place], words[place], strict=True))
                )
