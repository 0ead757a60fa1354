"""The short-time Fourier transform, as every measure of sound takes it."""

import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.media.audio import Samples


def short_time_spectra(samples: Samples, window: NDArray[np.floating], hop: int) -> NDArray[np.complex64]:
    """(..., samples) as (..., windows, frequencies), neither padded nor scaled."""
    # `scipy.signal` takes a second to import, which every worker would pay.
    windows = np.lib.stride_tricks.sliding_window_view(samples, len(window), axis=-1)[..., ::hop, :]
    return scipy.fft.rfft(windows * window.astype(samples.dtype)).astype(np.complex64, copy=False)
