"""Which sound came or went, from a model's probabilities of its name and of others."""

from functools import cache

import cv2
import numpy as np
import scipy

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.metrics.constants import CONTENT
from reasonav.metrics.scales import Floats, at_least, ramp

_WINDOW, _PROBES = 512, 48
# In bins and windows.
_AROUND = (5, 3)


def at_usual_level(sound: Samples) -> Samples:
    """What is next to silent stays so."""
    return (sound * CONTENT.heard_peak / max(np.abs(sound).max(), 1e-3)).astype(np.float32)


def excess(sound: Samples, other: Samples) -> Samples:
    """What `sound` has and `other` has not: its cells that have more than twice the other's power."""
    length = max(len(sound), _WINDOW)
    first, second = (
        scipy.signal.stft(np.pad(part, (0, length - len(part))), nperseg=_WINDOW, noverlap=3 * _WINDOW // 4)[
            2
        ]
        for part in (sound, other)
    )
    own, others = (cv2.blur(np.abs(cells) ** 2, _AROUND) for cells in (first, second))
    mask = np.sqrt((1 - 2 * others / (np.abs(own) + 1e-18)).clip(0, 1))
    return scipy.signal.istft(first * mask, nperseg=_WINDOW, noverlap=3 * _WINDOW // 4)[1][: len(sound)]


@cache
def probes() -> Samples:
    """Noise of many pitches, widths and rhythms. What a model hears in these, it would hear in anything."""
    random = np.random.default_rng(0)
    length = SAMPLE_RATE
    sounds = []
    octaves = np.log2(np.fft.rfftfreq(length, 1 / SAMPLE_RATE) + 1)
    for _ in range(_PROBES):
        band = np.exp(-(((octaves - random.uniform(7, 12)) / 2 ** random.uniform(-5, 2)) ** 2))
        levels = random.random(random.choice([3, 6, 20])) ** 4
        envelope = np.interp(np.arange(length), np.linspace(0, length, len(levels)), levels)
        sounds.append(at_usual_level(np.fft.irfft(np.fft.rfft(random.normal(size=length)) * band) * envelope))
    return np.array(sounds)


def sound_match(without: Floats, within: Floats, alone: Floats, usual: Floats) -> float:
    """The chance that the wanted name has gained more than each of a few others, drawn at random.

    Each argument holds log probabilities, the wanted name's first: in the clip `without` the sound, in the
    clip that it is `within`, in the sound `alone`, and in the `probes`.
    """
    wanted, *others = alone - usual + (within - without) / 2
    beaten = np.mean(np.less(others, wanted - 1e-3))
    # A model misses many a generated sound, so one that it takes for nothing else is worth a little.
    match = at_least(CONTENT.unnamed_come, float(beaten) ** CONTENT.rivals)
    return match * (1 - float(ramp(max(others) - wanted, *CONTENT.other_sound)))
