"""Means with 95% bootstrap intervals. Samples from one source are resampled together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reasonav.core.fields import (
    Count,
)

RESAMPLES, SEED = 2000, 0
_CELLS = 2**21
_MANY_SOURCES, _GROUPS = 500, 40
_STUDENT = 2.023  # Student's t at 97.5%, with 39 degrees of freedom


@dataclass(frozen=True)
class Estimate:
    """The mean of `n` values. It has no interval if they come from a single source."""

    mean: float | None
    low: float | None
    high: float | None
    n: Count


def estimate(values: Sequence[float | None], sources: Sequence[str]) -> Estimate:
    """The percentile interval of the mean. None is left out. The order of the values does not matter."""
    pairs = sorted(
        (source, value) for source, value in zip(sources, values, strict=True) if value is not None
    )
    if not pairs:
        return Estimate(None, None, None, 0)
    _, cluster = np.unique([source for source, _ in pairs], return_inverse=True)
    return estimate_of_sums(np.bincount(cluster, [value for _, value in pairs]), np.bincount(cluster))


def estimate_of_sums(sums: np.ndarray, sizes: np.ndarray) -> Estimate:
    """The same, from each source's sum and number of values."""
    count = int(sizes.sum())
    if not count:
        return Estimate(None, None, None, 0)
    sums, sizes = sums[sizes > 0], sizes[sizes > 0]
    mean = rounded(sums.sum() / count)
    if len(sizes) == 1:
        return Estimate(mean, None, None, count)
    rng = np.random.default_rng(SEED)
    means = []
    batch = max(_CELLS // len(sizes), 1)
    for done in range(0, RESAMPLES, batch):
        draws = rng.integers(len(sizes), size=(min(batch, RESAMPLES - done), len(sizes)))
        means.append(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1))
    low, high = np.percentile(np.concatenate(means), (2.5, 97.5))
    return Estimate(mean, rounded(low), rounded(high), count)


def estimate_statistic(
    statistic: Callable[[NDArray[np.intp]], float | None], sources: Sequence[str]
) -> Estimate:
    """The same for a statistic, at most 1, of the items at some indices. It gives None where it has no value.

    With many sources it is nearly normal, and a jackknife over groups of them takes a fiftieth of the time.
    """
    names, cluster = np.unique(sources, return_inverse=True)
    if not len(names) or (value := statistic(np.arange(len(sources)))) is None:
        return Estimate(None, None, None, len(sources))
    if len(names) == 1:
        return Estimate(rounded(value), None, None, len(sources))
    rng = np.random.default_rng(SEED)
    items = np.arange(len(sources))
    if len(names) >= _MANY_SOURCES:
        group = rng.permutation(len(names))[cluster] % _GROUPS
        without = [statistic(items[group != left_out]) for left_out in range(_GROUPS)]
        if None not in without:
            reach = _STUDENT * np.std(np.array(without)) * np.sqrt(_GROUPS - 1)
            return Estimate(
                rounded(value), rounded(value - reach), rounded(min(value + reach, 1)), len(items)
            )
    draws = (rng.multinomial(len(names), np.full(len(names), 1 / len(names))) for _ in range(RESAMPLES))
    values = (statistic(items.repeat(times[cluster])) for times in draws)
    low, high = np.percentile([found for found in values if found is not None], (2.5, 97.5))
    return Estimate(rounded(value), rounded(low), rounded(high), len(sources))


def rounded(number: float) -> float:
    return round(float(number), 6) + 0.0
