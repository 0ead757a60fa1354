"""How well the word times of `reasonav annotate` agree with those of another aligner.

    python -m benchmarks.word_times

The references are model-labelled, but for the words of grid_swwp2s, so this is agreement.
"""

import difflib
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.harness import SHARED
from reasonav.editbench.evidence.words import Word
from reasonav.editbench.inputs.transcripts import read_transcript
from reasonav.media.audio import read_sound
from reasonav.models.whisper import Whisper

DIGITS = dict(enumerate(("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")))


def time_errors(ours: Sequence[Word], reference: Sequence[Word]) -> Iterator[tuple[float, float]]:
    """The errors at the start and the end of each word that both have, in seconds."""
    said = [
        [DIGITS.get(int(w.bare)) if w.bare.isdigit() else w.bare.lower() for w in ws]
        for ws in (ours, reference)
    ]
    for first, second, size in difflib.SequenceMatcher(None, *said).get_matching_blocks():
        for a, b in zip(ours[first : first + size], reference[second : second + size], strict=True):
            yield abs(a.start - b.start), abs(a.end - b.end)


def main() -> None:
    errors, total = [], 0
    for path in sorted(SHARED.glob("media/words/grid_*.json")):
        reference, sound = read_transcript(path).words, read_sound(SHARED / f"media/video/{path.stem}.mpg")
        ours = [Word(word.word, word.start, word.end) for word in Whisper().time_words(sound.samples)]
        errors += [error for pair in time_errors(ours, reference) for error in pair]
        total += len(reference)
    mean, high = 1000 * np.mean(errors), 1000 * np.percentile(errors, 90)
    print(f"{len(errors) // 2} of {total} words; mean {mean:.0f} ms, 90% {high:.0f} ms")


if __name__ == "__main__":
    main()
