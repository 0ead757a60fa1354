"""The curves that turn a measurement into a score. None has a step."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


def ramp(value: ArrayLike, low: float, high: float) -> Any:
    """0 up to `low`, 1 from `high` on, and a straight line between."""
    return np.clip((np.asarray(value, np.float64) - low) / (high - low), 0, 1)


def falloff(value: float, half: float) -> float:
    """1 at 0, and 0.5 at `half`. It starts flat, so a small value costs next to nothing."""
    return float(1 / (1 + (value / half) ** 2))


def share(part: Any, whole: Any) -> float:
    """0 if there is no whole."""
    return float(part / whole) if whole else 0.0


def beyond(found: ArrayLike, expected: ArrayLike) -> Any:
    """How far a share lies above the expected one, on the way from there to 1."""
    return np.clip(np.subtract(found, expected) / np.maximum(np.subtract(1, expected), 1e-6), 0, 1)


def at_least(least: float, value: float) -> float:
    """A `value` from 0 to 1, as one from `least` to 1."""
    return float(least + (1 - least) * value)
