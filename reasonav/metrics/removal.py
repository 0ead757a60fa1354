"""What taking a sound out did to the sound that was to stay, and without stems how far it went."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from reasonav.media.audio import Samples, decibels
from reasonav.metrics.constants import REMOVAL, SOUND
from reasonav.metrics.scales import Floats, falloff, ramp, share
from reasonav.metrics.sound import detail_kept, sound_gone
from reasonav.metrics.spectrogram import loudness, median, power, spectra

_FLUTTER_FRAMES = 5


def _moved(before: Floats, after: Floats) -> Floats:
    """In dB. Each is floored 70 dB under its own loudest cell."""
    return decibels(after + after.max() * 1e-7 + 1e-20) - decibels(before + before.max() * 1e-7 + 1e-20)


def _flutter(before: Floats, after: Floats, weights: Floats) -> float:
    """In dB beyond what is free. A gain that wavers between frames is heard as a separator's artefacts."""
    moved = _moved(before, after)
    wavering = np.abs(moved - cv2.blur(moved, (1, _FLUTTER_FRAMES)))
    return max(share((wavering * weights).sum(), weights.sum()) - REMOVAL.free_flutter_db, 0)


@dataclass(frozen=True)
class Removal:
    """How far a stem is `gone`, and how far the rest is `kept`: whole, unwavering and at about its level."""

    gone: float
    kept: float

    @classmethod
    def of(cls, source: Samples, output: Samples, target: Samples) -> Self:
        sounds = source, output, target, source - target
        before, after, own, rest = (power(spectra(sound)) for sound in sounds)
        floor = _floor(before)
        loud = loudness(rest, floor)
        its = rest / (rest + own + 1e-20)
        # Beside a loud target, near silence matters little.
        whole = max(loud.sum(), REMOVAL.least_rest * loudness(own, floor).sum())
        heard = share(loud.sum(), whole)
        gain = float(median(_moved(rest, after).ravel(), (loud * its**4).ravel()))
        scale = 10 ** (np.clip(gain, -SOUND.half_gain_db * heard, SOUND.half_gain_db * heard) / 10)
        change = loudness(after / scale, floor) - loud
        left = share(change.clip(0).sum(where=its <= 0.5), whole)
        added = (loudness(after / scale, floor) - loudness(np.maximum(before, rest), floor)).clip(0)
        harmed = share(added.sum(where=its > 0.5) - change.clip(max=0).sum(), whole)
        flutter = min(_flutter(clean, after, rest) for clean in (rest, before)) / REMOVAL.half_flutter_db
        kept = (
            0.5 ** (harmed / REMOVAL.half_harmed + heard * flutter)
            * falloff(gain, SOUND.half_gain_db) ** heard
        )
        return cls(sound_gone(source, output, target) ** 0.5 * 0.5 ** (left / REMOVAL.half_left), float(kept))


def _floor(cells: Floats) -> Floats:
    return np.array(cells.max() / 10 ** (SOUND.quiet_db / 10) + 1e-20)


def remainder_kept(source: Samples, output: Samples) -> float:
    """Without stems: how far what is left is the source's own, and unwavering.

    Taking a sound out makes the gain waver too, so flutter counts half as much as it does with stems.
    """
    before, after = (power(spectra(sound)) for sound in (source, output))
    flutter = _flutter(before, after, after) / REMOVAL.half_flutter_db
    return float(detail_kept(after, before, np.ones_like(after)) * 0.5 ** (flutter / 2))


def depth_of_removal(source: Samples, output: Samples) -> float:
    """Without stems: how far the cells that lost loudness fell, beside those that fell least."""
    before, after = (power(spectra(sound)) for sound in (source, output))
    floor = _floor(before)
    moved = _moved(before, after)
    loud = loudness(before, floor)
    gain = np.quantile(moved, REMOVAL.intact_share, weights=loud + 1e-30, method="inverted_cdf")
    gain = np.clip(gain, -REMOVAL.most_gain_db, 0)  # what goes may be nearly all that is heard
    lost = (loud - loudness(after / 10 ** (gain / 10), floor)).clip(0)
    return share((lost * ramp(gain - moved, *REMOVAL.depth_db)).sum(), lost.sum())
