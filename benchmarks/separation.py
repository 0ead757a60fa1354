"""What the shipped separator gains, and when it declines, on the held-out half of the speech and the sounds.

    python -m benchmarks.separation [tuning]

Each sound is laid at 0 dB over one recording of speech, and so is another speaker over each recording.
"""

import sys
from itertools import cycle

import numpy as np

from benchmarks.voice_accuracy import recordings
from reasonav.editbench.annotating.separating import VoiceSeparator
from reasonav.media.audio import Samples
from reasonav.metrics.reasoning import si_sdr


def mixed(speech: Samples, other: Samples) -> Samples:
    other = np.resize(other[np.argmax(np.abs(other) > 0.1 * np.abs(other).max()) :], len(speech))
    return speech + other * speech.std() / other.std()


def main(tuning: bool) -> None:
    separator, voices = VoiceSeparator(), recordings("speech", tuning)
    gains, given = [], []
    for (_, sound), (_, speech) in zip(recordings("sounds", tuning), cycle(voices)):
        mix = mixed(speech, sound)
        gains.append(si_sdr(separator.voice(mix), speech) - si_sdr(mix, speech))
        given += gains[-1:] if separator(mix) is not None else []
    print(f"SI-SDR gain over all {len(gains)} mixtures: mean {np.mean(gains):.1f} dB, least {min(gains):.1f}")
    print(f"Stems were given for {len(given)}: mean {np.mean(given):.1f} dB, least {min(given):.1f}")
    pairs = [
        (a, b)
        for n, (one, a) in enumerate(voices)
        for two, b in voices[n % 3 :: 3]
        if one["speaker"] != two["speaker"]
    ]
    stems = sum(separator(mixed(*pair)) is not None for pair in pairs)
    print(f"Of {len(pairs)} mixtures of two voices, {stems} got stems.")


if __name__ == "__main__":
    main("tuning" in sys.argv)
