"""Whether one method leads another: a permutation test that flips the sign of each source's differences.

It holds its level however few the sources are, where a bootstrap does not.
Its interval is the test's inverse.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from reasonav.report.intervals import RESAMPLES, SEED, Estimate, rounded

LEVEL = 0.05
Values = Sequence[float | None]


@lru_cache(4)
def _flips(sources: int, draws: int) -> NDArray[np.bool_]:
    """Which sources each trial flips: all ways if they are no more than `draws`. The first flips none."""
    if 2**sources <= draws:
        return (np.arange(2**sources)[:, None] >> np.arange(sources) & 1).astype(bool)
    flips = np.random.default_rng(SEED).integers(2, size=(draws, sources), dtype=bool)
    flips[0] = False
    return flips


class Differences:
    """Of `first` less `second`, on the samples that both have a value for, summed by source."""

    def __init__(self, first: Values, second: Values, sources: Sequence[str]) -> None:
        triples = zip(sources, first, second, strict=True)
        pairs = sorted((source, a - b) for source, a, b in triples if a is not None and b is not None)
        cluster = np.unique([source for source, _ in pairs], return_inverse=True)[1].astype(int)
        self._sums = np.bincount(cluster, [lead for _, lead in pairs])
        self._sizes = np.bincount(cluster)
        self.n = len(pairs)
        self.sources = len(self._sizes)

    @property
    def mean(self) -> float | None:
        return rounded(self._sums.sum() / self.n) if self.n else None

    @property
    def least_p(self) -> float:
        """The least that so many sources can give."""
        return min(2.0 ** (1 - self.sources), 1)

    def p(self, comparisons: int = 1) -> float:
        """Two-sided. Enough is drawn for it to pass a correction for so many `comparisons`."""
        flips = _flips(self.sources, max(RESAMPLES, round(2 * comparisons / LEVEL)))
        total = self._sums.sum()
        return float(np.mean(np.abs(total - 2 * (flips @ self._sums)) >= abs(total) - 1e-9))

    @property
    def lead(self) -> Estimate:
        """It has no interval where the sources are too few for one."""
        if self.least_p > LEVEL:
            return Estimate(self.mean, None, None, self.n)
        flips = _flips(self.sources, RESAMPLES)
        subsets = flips[flips.any(axis=1)]
        means = np.sort(subsets @ self._sums / (subsets @ self._sizes))
        beyond = int(LEVEL / 2 * (len(means) + 1))
        return Estimate(self.mean, rounded(means[beyond - 1]), rounded(means[-beyond]), self.n)


def holm(values: Sequence[float]) -> list[float]:
    """These p-values, corrected for their number by Holm's method."""
    order = np.argsort(values)
    corrected = np.zeros(len(values))
    corrected[order] = np.maximum.accumulate(np.take(values, order) * np.arange(len(values), 0, -1))
    return [float(f"{min(value, 1):.4g}") for value in corrected]
