"""Means with 95% bootstrap intervals. Samples from one source are resampled together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES, SEED = 2000, 0
_CELLS = 2**21


@dataclass(frozen=True)
class Estimate:
    """The mean of `n` values. It has no interval if they come from a single source."""

    mean: float | None
    low: float | None
    high: float | None
    n: int


def estimate(values: Sequence[float | None], sources: Sequence[str]) -> Estimate:
    """The percentile interval of the mean. None is left out. The order of the values does not matter."""
    pairs = sorted(
        (source, value) for source, value in zip(sources, values, strict=True) if value is not None
    )
    if not pairs:
        return Estimate(None, None, None, 0)
    _, cluster = np.unique([source for source, _ in pairs], return_inverse=True)
    sums, sizes = np.bincount(cluster, [value for _, value in pairs]), np.bincount(cluster)
    mean = rounded(sums.sum() / len(pairs))
    if len(sizes) == 1:
        return Estimate(mean, None, None, len(pairs))
    rng, means = np.random.default_rng(SEED), []
    batch = max(_CELLS // len(sizes), 1)
    for done in range(0, RESAMPLES, batch):
        draws = rng.integers(len(sizes), size=(min(batch, RESAMPLES - done), len(sizes)))
        means.append(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1))
    low, high = np.percentile(np.concatenate(means), (2.5, 97.5))
    return Estimate(mean, rounded(low), rounded(high), len(pairs))


def estimate_statistic(
    statistic: Callable[[NDArray[np.intp]], float | None], sources: Sequence[str]
) -> Estimate:
    """The same for any statistic of the items at some indices. It gives None where it has no value."""
    names, cluster = np.unique(sources, return_inverse=True)
    if not len(names) or (value := statistic(np.arange(len(sources)))) is None:
        return Estimate(None, None, None, len(sources))
    if len(names) == 1:
        return Estimate(rounded(value), None, None, len(sources))
    rng, items = np.random.default_rng(SEED), np.arange(len(sources))
    draws = (rng.multinomial(len(names), np.full(len(names), 1 / len(names))) for _ in range(RESAMPLES))
    values = (statistic(items.repeat(times[cluster])) for times in draws)
    low, high = np.percentile([found for found in values if found is not None], (2.5, 97.5))
    return Estimate(rounded(value), rounded(low), rounded(high), len(sources))


def rounded(number: float) -> float:
    return round(float(number), 6) + 0.0
