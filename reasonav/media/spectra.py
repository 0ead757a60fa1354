"""The short-time Fourier transform, as every measure of sound takes it."""

import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.media.audio import Samples


def short_time_spectra(samples: Samples, window: NDArray[np.floating], hop: int) -> NDArray[np.complex64]:
    """(..., samples) as (..., windows, frequencies), neither padded nor scaled."""
    # `ShortTimeFFT` loops over the windows in Python, and takes nine times as long.
    *_, spectra = scipy.signal.stft(
        samples, window=window, nperseg=len(window), noverlap=len(window) - hop, boundary=None, padded=False
    )
    return np.ascontiguousarray(spectra.swapaxes(-1, -2) * float(window.sum()), np.complex64)
