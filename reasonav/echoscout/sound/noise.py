"""Synthetic background noise, which comes from all around."""

import numpy as np
from scipy.fft import irfft, rfft, rfftfreq

from reasonav.echoscout.sound.head import Head
from reasonav.echoscout.sound.recording import SAMPLES
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE

_FFT, _LOWEST_HERTZ = 512, 100
_SWELL_DB, _SWELLS = 1.5, 8


def diffuse_noise(head: Head, chance: np.random.Generator) -> Samples:
    """Ten seconds at both ears, between white and brown in colour, which slowly swell and sink."""
    left, right = rfft(head.responses[::7], _FFT).swapaxes(0, 1)
    hertz = rfftfreq(SAMPLES, 1 / SAMPLE_RATE)

    def averaged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.interp(hertz, rfftfreq(_FFT, 1 / SAMPLE_RATE), (first * second.conj()).mean(axis=0).real)

    powers = np.stack([averaged(left, left), averaged(right, right)]) + 1e-12
    alike = averaged(left, right) / np.sqrt(powers.prod(axis=0))
    first, second = rfft(chance.standard_normal((2, SAMPLES), np.float32))
    spectra = np.stack([first, alike * first + np.sqrt(np.maximum(1 - alike**2, 0)) * second])
    colour = np.maximum(hertz, _LOWEST_HERTZ) ** -chance.uniform(0, 1)
    swell = np.interp(
        np.linspace(0, _SWELLS - 1, SAMPLES), range(_SWELLS), chance.normal(0, _SWELL_DB, _SWELLS)
    )
    return (irfft(spectra * np.sqrt(powers) * colour) * 10 ** (swell / 20)).T.astype(np.float32)
