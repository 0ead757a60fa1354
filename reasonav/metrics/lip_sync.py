"""How closely a mouth moves with a voice. It needs a face's box, and no model."""

from collections.abc import Iterable

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.media.audio import Samples, frame_power
from reasonav.media.timeline import FPS, SAMPLE_RATE
from reasonav.media.video import Image
from reasonav.metrics.constants import LIPS
from reasonav.metrics.scales import Floats, falloff, ramp, share

# A face is followed if it is this many pixels high, and is found anew after this many frames.
LEAST_FACE, FACE_FRAMES = 24, 2 * FPS
# A face's crop, and in it: the part that moves only with the head, the nose, and the lower lip with the chin.
_SIZE = (64, 80)
_HEAD, _NOSE, _JAW = np.s_[16:48, 16:48], np.s_[38:48, 22:42], np.s_[55:68, 22:42]
# An open mouth lets out these frequencies most.
_BAND = (600, 2500)
# In frames by which the sound follows the picture.
_LAGS, MOST_LAG = (-1, 0, 1, 2), 3
_LEAST_FRAMES = 12


class Mouth:
    """Follows a face from its box, `(left, top, right, bottom)` in pixels, through gray frames."""

    def __init__(self, box: tuple[float, float, float, float]) -> None:
        self._size = np.subtract(box[2:], box[:2]) * (1.2, 1.25)
        self._centre = np.add(box[:2], box[2:]) / 2 + (0, 0.06 * self._size[1])
        self._flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._flow.setFinestScale(0)

    def opening(self, before: Image, now: Image) -> float:
        """How far the jaw has dropped from the nose between two frames, in 80ths of the crop."""
        flow = self._flow.calc(self._crop(before), self._crop(now), None)
        self._centre += np.median(flow[_HEAD], axis=(0, 1)) * self._size / _SIZE
        return float(flow[_JAW][..., 1].mean() - flow[_NOSE][..., 1].mean())

    def is_in(self, box: tuple[float, float, float, float]) -> bool:
        return bool(np.all(box[:2] <= self._centre) and np.all(self._centre <= box[2:]))

    def _crop(self, frame: Image) -> Image:
        centre = np.clip(self._centre, 0, np.subtract(frame.shape[::-1], 1))
        part = cv2.getRectSubPix(frame, self._size.astype(int).tolist(), centre.tolist())
        return cv2.resize(part, _SIZE, interpolation=cv2.INTER_AREA)


def loudness(voice: Samples) -> Floats:
    """For each frame, on a scale that flattens what is 10 dB or more below the usual peaks."""
    band = scipy.signal.butter(4, _BAND, "bandpass", fs=SAMPLE_RATE, output="sos")
    power = frame_power(scipy.signal.sosfiltfilt(band, voice))
    return np.log(power / (np.percentile(power, 90) + 1e-12) + 0.1)


def correlation(
    opening: Floats, level: Floats, among: NDArray[np.bool_] | None = None, lags: Iterable[int] = _LAGS
) -> float:
    """Of a mouth's `opening` with a voice's `loudness`, in all frames or those `among`, at the best lag.

    Only changes as quick as syllables count, so that talking at the same time is not enough. It is 0 where
    either is still, or too short to tell.
    """
    frames = np.arange(MOST_LAG, len(level) - MOST_LAG)
    if len(frames := frames if among is None else frames[among[frames]]) < _LEAST_FRAMES - 2 * MOST_LAG:
        return 0.0
    mouth = _syllables(np.cumsum(opening), 1.5)[frames]
    sound = _syllables(level, 2.2)
    if mouth.std() < 1e-3 or sound[frames].std() < 1e-3:
        return 0.0
    return float(max(np.corrcoef(mouth, sound[frames + lag])[0, 1] for lag in lags))


def articulation(opening: Floats) -> Floats:
    """How much the jaw moves at the pace of syllables, around each frame."""
    return np.sqrt(scipy.ndimage.gaussian_filter1d(_syllables(np.cumsum(opening), 1.5) ** 2, 3))


def movement(opening: Floats) -> Floats:
    """How far the jaw is from where it has lately been."""
    return _syllables(np.cumsum(opening), 4)


def in_sync(found: float, source: float) -> float:
    """From an output's `correlation` and its source's. Speakers differ, so no fixed one would do."""
    return falloff(max(min(source, LIPS.usual[1]) - found, 0), LIPS.half_shortfall)


def new_lips(before: Floats, after: Floats) -> float:
    """From a mouth's `movement` in a stretch of a source and of its output: is it another, and not still?"""
    size = max(np.linalg.norm(before), LIPS.speaking * np.sqrt(len(before)))
    other = ramp(share(np.linalg.norm(after - before), size), *LIPS.other_movement)
    return float(other * ramp(share(np.linalg.norm(after), size), *LIPS.still_moves))


def _syllables(series: Floats, slowest: float) -> Floats:
    """Without jitter, and without changes slower than a Gaussian of `slowest` frames."""
    return scipy.ndimage.gaussian_filter1d(series, 0.6) - scipy.ndimage.gaussian_filter1d(series, slowest)
