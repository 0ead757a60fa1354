"""The metrics of a method's stated reasoning: its region, its source and its window.

Regions are boolean arrays, and sounds are 16 kHz mono of the clip's length. Against a null anchor, an
empty prediction scores 1 and any other 0.
"""

import numpy as np
from numpy.typing import NDArray

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLES_PER_FRAME, Window
from reasonav.metrics.change import Frames

Region = NDArray[np.bool_]

SILENT = 1e-4
# SI-SDR is held within 50 dB of zero, as a perfect prediction would make any mean infinite.
_LEAST_ERROR = 1e-5


def visual_iou(predicted: Region, truth: Region) -> float:
    """The intersection over union of two regions.

    Args:
        predicted: booleans, indexed `[row, column]`.
        truth: the same, of the same shape.

    Returns:
        From 0 to 1; 1 if both are empty.

    Examples:
        >>> visual_iou(np.array([[True, True]]), np.array([[True, False]]))
        0.5
    """
    if predicted.shape != truth.shape:
        raise ValueError(f"the regions differ in shape: {predicted.shape} and {truth.shape}")
    union = int(np.count_nonzero(np.logical_or(predicted, truth)))
    return int(np.count_nonzero(np.logical_and(predicted, truth))) / union if union else 1.0


def is_silent(samples: Samples) -> bool:
    return bool(np.abs(samples).max(initial=0) <= SILENT)


def _error(predicted: Samples, truth: Samples) -> float:
    """The share of the prediction's energy that is not the truth at any gain: sin² of their angle."""
    a = predicted.astype(np.float64)
    b = truth.astype(np.float64)
    energies = (a * a).sum() * (b * b).sum()
    return float(max(1 - (a * b).sum() ** 2 / energies, 0)) if energies else 1.0


def acoustic_score(predicted: Samples, truth: Samples, mixture: Samples) -> float:
    """How much of the mixture's error the prediction removes.

    Args:
        predicted: 16 kHz mono.
        truth: 16 kHz mono, of the same length.
        mixture: the clip's sound, with zeros outside the window.

    Returns:
        From 0 to 1. Where the mixture is the truth, it is the share of the prediction that is right.

    Examples:
        >>> voice, noise = np.random.default_rng(0).normal(0, 0.1, (2, 16000))
        >>> round(acoustic_score(voice, voice, voice + noise), 2)
        1.0
    """
    if is_silent(truth):
        return float(is_silent(predicted))
    baseline = _error(mixture, truth)
    return max(1 - _error(predicted, truth) / (baseline if baseline > _LEAST_ERROR else 1), 0.0)


def si_sdr(predicted: Samples, truth: Samples) -> float:
    """The scale-invariant signal-to-distortion ratio.

    Args:
        predicted: 16 kHz mono.
        truth: 16 kHz mono, of the same length.

    Returns:
        Decibels, from -50 to 50.

    Examples:
        >>> round(si_sdr(np.array([2.0, -2.0, 0.2, -0.2]), np.array([1.0, -1.0, 0.0, 0.0])))
        20
    """
    error = np.clip(_error(predicted, truth), _LEAST_ERROR, 1 - _LEAST_ERROR)
    return float(10 * np.log10((1 - error) / error))


def sounding_window(samples: Samples) -> Frames:
    """From the first frame that is not silent to the last."""
    frames = np.flatnonzero(np.abs(samples) > SILENT) // SAMPLES_PER_FRAME
    return (int(frames[0]), int(frames[-1]) + 1) if frames.size else (0, 0)


def temporal_iou(predicted: Frames, truth: Frames) -> float:
    """The intersection over union of two windows.

    Args:
        predicted: `(start, end)` in frames, without the end.
        truth: the same.

    Returns:
        From 0 to 1; 1 if both are empty.

    Examples:
        >>> temporal_iou((0, 100), (25, 50))
        0.25
    """
    first, second = Window(*predicted), Window(*truth)
    if min(first.length, second.length) < 0:
        raise ValueError("a window ends before it starts")
    both = (first & second).length
    union = first.length + second.length - both
    return both / union if union else 1.0
