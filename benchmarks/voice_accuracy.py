"""How often a stem's measured kind is wrong, on recordings that did not set the thresholds.

    python -m benchmarks.voice_accuracy [tuning]

Speakers, and the recordings of each kind of sound, are dealt in turn into two halves, of which the first set
the thresholds. Each animal is also heard at five other speeds, and each speaker also for only 0.6 s.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.signal import resample_poly

from benchmarks.harness import SHARED
from reasonav.editbench.annotation import LENGTHS
from reasonav.editbench.evidence.voice import VoiceScores
from reasonav.editbench.inputs.recipe import Voice
from reasonav.media.audio import Samples, read_sound
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME

ANIMALS = ("dog_bark", "rooster", "bird", "whale")
SHORT = SAMPLE_RATE * 6 // 10


def recordings(folder: str, tuning: bool) -> list[tuple[dict[str, str], Samples]]:
    """One half of `speech` or of `sounds`, each cut to a sample's length."""
    with (SHARED / "media" / folder / "index.csv").open(encoding="utf-8", newline="") as index:
        rows = list(csv.DictReader(index))
    unit = "speaker" if folder == "speech" else "file"
    half = sorted({row[unit] for row in rows})[0 if tuning else 1 :: 2]
    sounds = ((row, read_sound(SHARED / "media" / folder / row["file"])) for row in rows if row[unit] in half)
    return [(row, sound.samples[: max(LENGTHS) * SAMPLES_PER_FRAME]) for row, sound in sounds]


def cases(tuning: bool) -> Iterator[tuple[str, str, Samples]]:
    """Each with its group and its kind."""
    chance = np.random.default_rng(0)
    for _, speech in recordings("speech", tuning):
        yield "speech missed", "voice", speech
        power = np.convolve(speech**2, np.ones(SHORT), "valid")
        for start in chance.choice(np.flatnonzero(power > 0.3 * power.max()), 5):
            yield "0.6 s of speech missed", "voice", np.pad(speech[start : start + SHORT], SAMPLE_RATE)
    for row, sound in recordings("sounds", tuning):
        yield f"{'animals' if row['label'] in ANIMALS else 'other sounds'} called speech", "sound", sound
        for length in (8, 9, 11, 12, 14) if row["label"] in ANIMALS else ():
            yield "animals at other speeds called speech", "sound", resample_poly(sound, length, 10)


def main(tuning: bool) -> None:
    wrong = defaultdict(list)
    for group, kind, samples in cases(tuning):
        listener = VoiceScores()
        wrong[group].append(
            [listener.kind("target", samples, Voice(), both) != kind for both in (False, True)]
        )
    print("| | Silero alone | with RNNoise |\n|---|--:|--:|")
    for group, flags in wrong.items():
        print(f"| {group} |", *(f"{count} of {len(flags)} |" for count in np.sum(flags, axis=0)))


if __name__ == "__main__":
    main("tuning" in sys.argv)
