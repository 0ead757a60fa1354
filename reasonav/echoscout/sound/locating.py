"""The sounds in a recording and where each comes from, in a room, in noise and for a head of another size.

Each ear is normalised, so the overall difference in level is no cue. How it varies with frequency is one.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from reasonav.echoscout.geometry import PITCH_TOLERANCE, YAW_TOLERANCE, wrap180
from reasonav.echoscout.sound.head import Floats, Head
from reasonav.echoscout.sound.recording import AUDIBLE_DB, MAX_PAUSE, MIN_FRAMES, Stretch
from reasonav.media.audio import Samples, decibels
from reasonav.media.spectra import short_time_spectra
from reasonav.media.timeline import SAMPLES_PER_FRAME, runs

# 12 ms windows, 4 ms apart: short enough to part a sound's onset from its first echo.
_FFT, _HOP = 256, 64
_TAPER = np.pad(np.hanning(192), 32).astype(np.float32)
_STEPS = SAMPLES_PER_FRAME // _HOP
# The ends of the band hold hum and the edges of resampling filters.
_BAND = np.arange(3, 112)
# The sizes that the listener's head may have, beside the one that is assumed.
_SIZES = (0.9, 0.95, 1, 1.05, 1.1)
# What is this many times louder than the last 25 ms comes directly.
_ONSET, _MEMORY = 4, 0.85
_MISFIT, _SHARPNESS, _USUAL_PITCH = 0.1, 120, 30
# A pause this far below the loudest moment holds no noise.
_SILENT = 1e-5
# An echo dies away by at least this many dB in a frame.
_ECHO_DB = 2.5


class Hearing:
    """A recording as (2, steps, frequencies), and the power of its steady background in each ear."""

    def __init__(self, stereo: Samples) -> None:
        self.spectra = short_time_spectra(stereo.T, _TAPER, _HOP)[..., _BAND]
        powers = abs(self.spectra) ** 2
        level = powers.sum(axis=(0, 2))
        steady = scipy.ndimage.uniform_filter1d(level, 2 * _STEPS)
        self.noise = powers[:, steady <= np.percentile(steady, 20)].mean(axis=1) + 1e-12
        self.is_noisy = self.noise.sum() > _SILENT * level.max()

    def sounds(self) -> list[Stretch]:
        """Each sound without its echo."""
        power = (abs(self.spectra) ** 2).sum(axis=0)
        power = power[: len(power) // _STEPS * _STEPS].reshape(-1, _STEPS, len(_BAND)).mean(axis=1)
        level = decibels(np.maximum(power - 3 * self.noise.sum(axis=0), 0).sum(axis=1))
        heard = (level > level.max() - AUDIBLE_DB) & ((power / self.noise.sum(axis=0)).mean(axis=1) > 1.5)
        if self.is_noisy:
            heard &= np.diff(level, prepend=-100) > -_ECHO_DB
        found = (
            run for run in runs(heard, bridge=MAX_PAUSE + self.is_noisy) if run.length >= MIN_FRAMES // 2
        )
        return [Stretch(*run.bounds, int(heard[run.frames].sum())) for run in found]

    def onsets(self, sound: Stretch) -> tuple[Floats, Floats]:
        """At each frequency, how the ears' signals go together where the sound rises, and how often it does.

        Noise from all around should be equally loud in both ears, so it shows how each is coloured.
        """
        colour = scipy.ndimage.gaussian_filter1d(np.log(self.noise[0] / self.noise[1]), 4) * self.is_noisy
        part = self.spectra[:, max((sound.onset - 1) * _STEPS, 0) : sound.offset * _STEPS]
        left, right = part * np.exp(np.array([-colour, colour]) / 4)[:, None]
        power = abs(left) ** 2 + abs(right) ** 2 + 1e-14
        recent = scipy.signal.lfilter([0, 0, 1 - _MEMORY], [1, -_MEMORY], power, axis=0) + 2 * self.noise.sum(
            axis=0
        )
        direct = np.maximum(1 - _ONSET * recent / power, 0) ** 2 * (power > 1e-4 * power.max())
        return (_products(left, right) * (direct / power)[..., None]).sum(axis=0), direct.sum(axis=0)


def _products(left: np.ndarray, right: np.ndarray) -> Floats:
    cross = np.sqrt(2) * left * right.conj()
    return np.stack([abs(left) ** 2, abs(right) ** 2, cross.real, cross.imag], axis=-1)


class Locator:
    """Matches what the ears get at a sound's onsets against each direction of the head that it assumes."""

    def __init__(self, head: Head) -> None:
        times = np.arange(head.responses.shape[2])
        ears = np.array(
            [head.responses @ np.exp(-2j * np.pi * np.outer(times, _BAND * size / _FFT)) for size in _SIZES]
        )
        ears /= np.sqrt(np.mean(abs(ears) ** 2, axis=1, keepdims=True))
        ears /= np.linalg.norm(ears, axis=2, keepdims=True)
        self._expected = _products(ears[:, :, 0], ears[:, :, 1]).astype(np.float32)
        self._directions = head.directions

    def __call__(self, heard: Hearing, sounds: Sequence[Stretch]) -> list[tuple[float, float]]:
        """For each sound, the yaw and pitch that are likeliest to face it."""
        pitches = self._directions[:, 1]
        fits = np.array([self._fit(heard, sound) for sound in sounds]) - (pitches / _USUAL_PITCH) ** 2 / 2
        return [self._direction(fits, which) for which in range(len(sounds))]

    def _direction(self, fits: Floats, which: int) -> tuple[float, float]:
        """The other sounds help to tell the head's size."""
        yaws, pitches = self._directions.T
        of_size = np.delete(scipy.special.logsumexp(fits, axis=2), which, axis=0).sum(axis=0)
        chances = scipy.special.softmax(fits[which] + of_size[:, None]).sum(axis=0)
        likely = np.argsort(-chances)[:50]
        faces = (abs(wrap180(yaws[:, None] - yaws[likely])) < YAW_TOLERANCE) & (
            abs(pitches[:, None] - pitches[likely]) <= PITCH_TOLERANCE
        )
        best = np.argmax(faces @ chances[likely] + chances / 10)
        return float(yaws[best]), float(pitches[best])

    def _fit(self, heard: Hearing, sound: Stretch) -> Floats:
        """A log likelihood, indexed `[size, direction]`. Without noise, nothing shows each ear's gain."""
        products, counts = heard.onsets(sound)
        weights = np.minimum(counts / (np.median(counts) + 1), 1.5) ** 0.3
        fits = []
        for gain in (1.0,) if heard.is_noisy else 10 ** (np.arange(-8, 9, 2) / 20):
            scaled = products * (gain, 1 / gain, 1, 1)
            scaled /= scaled[:, :2].sum(axis=1, keepdims=True) + 1e-30
            likeness = np.einsum("sdfk,fk->sdf", self._expected, scaled.astype(np.float32))
            fits.append(-np.log(1 + _MISFIT - np.minimum(likeness, 1)) @ weights / max(weights.sum(), 1e-9))
        return _SHARPNESS * np.max(fits, axis=0)
