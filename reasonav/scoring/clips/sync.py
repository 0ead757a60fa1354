"""Whether what moves keeps time with what sounds. Motion is set against changes of loudness."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from math import ceil

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.media.video import Image
from reasonav.models.detector import Box
from reasonav.scoring.clips.picture import flow, gray
from reasonav.scoring.clips.sound import Unmeasurable, is_silent

Signal = NDArray[np.float64]

REACH = 0.5
_LAGS = np.linspace(-REACH, REACH, 51)
_LEAST_FRAMES = 12
# An open mouth lets this band through; hum and hiss lie outside it.
_BAND = (500, 3000)
_PICTURE, _CELLS, _BEST_CELLS = (160, 128), (20, 16), 4
_STILL = 0.05  # gray levels
# A face is scaled to this size. In it, these are the rows of the jaw and of the nose, and their columns.
_FACE, _JAW, _NOSE, _MIDDLE = (48, 64), slice(50, 62), slice(30, 44), slice(12, 36)
_STRETCH_SECONDS = 4


def _rises(samples: Samples, times: Signal) -> Callable[[float], Signal]:
    """For a lag in seconds: how much louder the sound gets from each frame to the next."""
    if len(times) < _LEAST_FRAMES or times[-1] < REACH:
        raise Unmeasurable("the clip is too short")
    if is_silent(samples):
        raise Unmeasurable("the clip is silent")
    hertz, seconds, spectrum = scipy.signal.stft(samples, SAMPLE_RATE, nperseg=640, noverlap=480)
    power = np.square(np.abs(spectrum[(_BAND[0] < hertz) & (hertz < _BAND[1])])).sum(axis=0)
    loudness = scipy.ndimage.gaussian_filter1d((power.astype(float) + 1e-10) ** 0.15, 2)
    middles = times + np.median(np.diff(times)) / 2
    return lambda lag: np.diff(np.interp(middles + lag, seconds, loudness))


def _unit(signals: Signal) -> Signal:
    """Each column centred and at unit length, so that a dot product is a correlation."""
    centred = signals - signals.mean(axis=0)
    return centred / (np.linalg.norm(centred, axis=0) + 1e-9)


def sound_offset(frames: Iterable[Image], times: Signal, samples: Samples) -> float:
    """How late the sound is, in seconds: the lag at which it best matches some part of the picture.

    A part may move with the loudness, as a jaw does, or change when it does, as at a blow.
    """
    rises = _rises(samples, times)
    moves = []
    changes = []
    for a, b in pairwise(cv2.resize(gray(frame), _PICTURE, interpolation=cv2.INTER_AREA) for frame in frames):
        moved = flow(a, b, fine=True)
        moves.append(_cells(moved - np.median(moved, axis=(0, 1))))  # less the camera's own motion
        changes.append(_cells(cv2.absdiff(a, b).astype(np.float32)))
    if np.std(changes, axis=0).max() < _STILL:
        raise Unmeasurable("nothing moves")
    moving, changing = (_unit(_most_varying(np.array(signals))) for signals in (moves, changes))

    def match(lag: float) -> float:
        fits = np.abs(_unit(rises(lag)) @ moving), _unit(np.abs(rises(lag))) @ changing
        return sum(np.sort(fit)[-_BEST_CELLS:].mean() for fit in fits)

    return float(max(_LAGS, key=match))


def _cells(field: NDArray[np.floating]) -> Signal:
    return cv2.resize(field, _CELLS, interpolation=cv2.INTER_AREA).ravel()


def _most_varying(signals: Signal) -> Signal:
    spread = signals.std(axis=0)
    return signals[:, spread >= np.percentile(spread, 75)]


def onset_sync(frames: Iterable[Image], times: Signal, samples: Samples) -> float:
    """1 - |offset| / 0.5 s."""
    return 1 - abs(sound_offset(frames, times, samples)) / REACH


def jaw_sync(
    frames: Iterable[Image], times: Signal, samples: Samples, faces: Callable[[Image], Sequence[Box]]
) -> float:
    """The correlation of a jaw's opening with the rise in loudness, or 0 if that is negative.

    Faces are found anew every few seconds. The one that fits best there is taken to speak.
    """
    rises = _rises(samples, times)(0)
    frames = iter(frames)
    fits = []
    weights = []
    for stretch in np.array_split(np.arange(len(times)), ceil(times[-1] / _STRETCH_SECONDS)):
        held = list(islice(frames, len(stretch)))
        if len(held) >= _LEAST_FRAMES and (boxes := faces(held[0])):
            heard = rises[stretch[:-1]]
            grays = list(map(gray, held))
            fits.append(max(_unit(_opening(grays, box)) @ _unit(heard) for box in boxes))
            weights.append(heard.var() + 1e-12)
    if not fits:
        raise Unmeasurable("no face was found")
    return max(float(np.average(fits, weights=weights)), 0.0)


def _opening(frames: Sequence[Image], box: Box) -> Signal:
    """How fast the jaw moves down from the nose. The box follows the face."""
    left, top, right, bottom = box
    size = max(round(right - left), 1), max(round(bottom - top), 1)
    centre = np.array([left + right, top + bottom]) / 2
    speeds = []
    for pair in pairwise(frames):
        crops = (cv2.getRectSubPix(frame, size, centre.tolist()) for frame in pair)
        a, b = (cv2.resize(crop, _FACE, interpolation=cv2.INTER_AREA) for crop in crops)
        moved = flow(a, b, fine=True)
        speeds.append(moved[_JAW, _MIDDLE, 1].mean() - moved[_NOSE, _MIDDLE, 1].mean())
        centre += np.median(moved[: _NOSE.stop], axis=(0, 1)) * size / _FACE
        centre = centre.clip(0, np.subtract(pair[0].shape[::-1], 1))
    return np.array(speeds, float)
