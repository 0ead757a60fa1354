"""HDR pictures in BT.709, as a colour table for FFmpeg's `lut3d`.

It computes what this chain of FFmpeg's filters does, of which PyAV lacks `zscale`:

    zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius:desat=0,zscale=t=bt709
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

# FFmpeg's numbers for the two transfer curves.
PQ, HLG = 16, 18
_STEPS = 33
# BT.2408's reference white, in nits. In its units: up to where levels are kept, and what becomes white.
_WHITE, _KNEE, _PEAK = 203, 0.3, 10
_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@cache
def colour_table(transfer: int) -> str:
    """As the text of a .cube file, from R'G'B' in BT.2020 with this transfer curve."""
    signal = np.indices((_STEPS,) * 3).reshape(3, -1)[::-1].T / (_STEPS - 1)
    light = np.maximum((_pq(signal) if transfer == PQ else _hlg(signal)) / _WHITE @ _TO_BT709.T, 0)
    brightest = np.maximum(light.max(axis=1, keepdims=True), 1e-9)
    mapped = np.minimum(light * _mobius(brightest) / brightest, 1) ** (1 / 2.4)
    return f"LUT_3D_SIZE {_STEPS}\n" + "%.5f %.5f %.5f\n" * len(mapped) % tuple(mapped.ravel().tolist())


def _pq(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """In nits, by BT.2100."""
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578125
    )


def _hlg(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """In nits on a display of 1,000, by BT.2100."""
    scene = np.where(
        signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )
    return 1000 * scene * (scene @ (0.2627, 0.6780, 0.0593))[:, None] ** 0.2


def _mobius(level: NDArray[np.float64]) -> NDArray[np.float64]:
    """The one curve (level + a) / (level + b) that leaves the knee at slope 1 and reaches 1 at the peak."""
    above = level - _KNEE
    room = 1 - _KNEE
    span = _PEAK - _KNEE
    return np.where(above > 0, _KNEE + above / (1 + np.abs(above) * (1 / room - 1 / span)), level)
