"""The direction of one sound, from the phase between the ears. Level is no cue: each ear is normalised."""

import numpy as np

from reasonav.echoscout.sound.head import Head
from reasonav.media.audio import Samples
from reasonav.media.spectra import short_time_spectra

_FFT = 512
# The ends of the band hold hum and the edges of resampling filters.
_BAND = slice(3, 225)
# Directions that fit alike, as all do in the plane between the ears, are settled toward the horizon.
_USUAL_PITCH, _NOISE = 30, 1e-3


class Locator:
    """Matches a sound's interaural phase against that of each direction of the head that it assumes."""

    def __init__(self, head: Head) -> None:
        times = -(-head.responses.shape[2] // _FFT)
        spectra = np.fft.rfft(head.responses, _FFT * times)[..., ::times][..., _BAND]
        self._expected = np.exp(-1j * np.angle(spectra[:, 0] * spectra[:, 1].conj())).astype(np.complex64)
        self._directions = head.directions

    def __call__(self, stereo: Samples) -> tuple[float, float]:
        """The yaw and pitch of the one source in `stereo`, which is (n, 2) and at least 512 samples long."""
        left, right = short_time_spectra(stereo.T.astype(float), np.hanning(_FFT), _FFT // 2)[
            ..., _BAND
        ].astype(complex)
        cross = (left * right.conj()).sum(axis=0)
        powers = (abs(left) ** 2).sum(axis=0) * (abs(right) ** 2).sum(axis=0)
        # A band in which the ears disagree from moment to moment holds only noise.
        weights = (abs(cross) ** 2 / np.maximum(powers, 1e-30)) ** 2
        observed = (weights * np.exp(1j * np.angle(cross))).astype(np.complex64)
        misfit = 1 - np.einsum("df,f->d", self._expected, observed).real / max(weights.sum(), 1e-30)
        best = np.argmin((misfit + _NOISE) * (1 + (self._directions[:, 1] / _USUAL_PITCH) ** 2))
        yaw, pitch = self._directions[best].tolist()
        return yaw, pitch
