"""A clip's words, each with whether a second Whisper hears it too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from reasonav.editbench.evidence.words import Word, sentences, strip, window_of
from reasonav.media.audio import Samples
from reasonav.media.timeline import FPS, SAMPLE_RATE, Window
from reasonav.models.vad import Vad
from reasonav.models.whisper import Whisper

SECOND_WHISPER = "openai/whisper-tiny"
# Speech this near the clip's start or end may go on beyond it, in seconds.
_EDGE = 0.12
# What a word that both passes hear is worth, if they hear nothing else of its sentence alike.
_ALONE = 0.3
_SURE_LANGUAGE = 0.8


@dataclass(frozen=True)
class Spoken:
    words: tuple[Word, ...] = ()
    language: str | None = None
    files = ()

    def said_in(self, turns: Sequence[Window]) -> list[Word]:
        middles = ((word, (word.start + word.end) / 2 * FPS) for word in self.words)
        return [
            word for word, at in middles if any(turn.start_frame <= at < turn.end_frame for turn in turns)
        ]

    def utterances(self, frames: int) -> list[Window]:
        found = (window_of(self.words[sentence]) & Window(0, frames) for sentence in sentences(self.words))
        return [window for window in found if window.length]


@dataclass(frozen=True)
class Transcriber:
    first: Whisper
    second: Whisper

    @classmethod
    def of(cls, first: Whisper) -> "Transcriber":
        return cls(
            first, replace(first, name=Whisper.name if first.name == SECOND_WHISPER else SECOND_WHISPER)
        )

    def __call__(self, samples: Samples) -> Spoken:
        if not Vad().speech(samples).any():
            return Spoken()
        language = self.first.language or self._language(samples)
        timed = replace(self.first, language=language).time_words(samples)
        words = [Word(word.word, word.start, word.end) for word in timed if strip(word.word)]
        again = self.second.transcribe(samples, language).split() if words else []
        return Spoken(with_agreement(words, again, len(samples) / SAMPLE_RATE), language)

    def _language(self, samples: Samples) -> str:
        """A few words may leave one Whisper unsure, and then the surer one decides."""
        language, chance = self.first.spoken_language(samples)
        if chance >= _SURE_LANGUAGE:
            return language
        return max((language, chance), self.second.spoken_language(samples), key=lambda guess: guess[1])[0]


def with_agreement(words: Sequence[Word], again: Sequence[str], seconds: float) -> tuple[Word, ...]:
    """A word that the clip cuts, or that the second pass lacks, gets 0. Others share their sentence's."""
    ours = [word.bare.casefold() for word in words]
    theirs = [strip(word).casefold() for word in again]
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    heard_twice = {index for block in blocks for index in range(block.a, block.a + block.size)}
    checked = []
    for sentence in sentences(words):
        indices = range(sentence.start, sentence.stop)
        agreement = _ALONE + (1 - _ALONE) * len(heard_twice.intersection(indices)) / len(indices)
        for index in indices:
            is_whole = words[index].start >= _EDGE and words[index].end <= seconds - _EDGE
            checked.append(
                replace(words[index], agreement=round(agreement * (is_whole and index in heard_twice), 2))
            )
    return tuple(checked)
