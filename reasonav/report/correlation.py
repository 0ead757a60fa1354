"""How well one set of verdicts puts outputs in the order of another."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import scipy

from reasonav.report.intervals import Estimate, estimate_of_sums, estimate_statistic


@dataclass(frozen=True)
class Rated:
    """One output. It is paired with the others of its `sample`, and resampled with those of its `source`."""

    score: float
    rating: float
    sample: Hashable
    source: str


@dataclass(frozen=True)
class Correlation:
    """Each has its value as `mean`, and None there if scores or ratings are all alike."""

    spearman: Estimate
    kendall: Estimate
    """Tau-b."""
    pairwise: Estimate
    """The share of a sample's pairs of outputs that the score puts in their ratings' order. A tie is half."""


def correlation(rated: Sequence[Rated], min_gap: float = 0.0) -> Correlation:
    """A pair counts if its ratings differ, and by at least `min_gap`."""
    rated = sorted(rated, key=lambda one: (one.source, one.score, one.rating))
    scores, ratings = np.array([[one.score for one in rated], [one.rating for one in rated]])

    def of(statistic: Callable[[Any, Any], float]) -> Estimate:
        def held(at: Any) -> float | None:
            return statistic(scores[at], ratings[at]) if np.ptp(scores[at]) and np.ptp(ratings[at]) else None

        return estimate_statistic(held, [one.source for one in rated])

    return Correlation(
        spearman=of(lambda x, y: np.corrcoef(scipy.stats.rankdata(x), scipy.stats.rankdata(y))[0, 1]),
        kendall=of(lambda x, y: scipy.stats.kendalltau(x, y).statistic),
        pairwise=_pairwise(rated, scores, ratings, min_gap),
    )


def _pairwise(rated: Sequence[Rated], scores: np.ndarray, ratings: np.ndarray, min_gap: float) -> Estimate:
    numbers: dict[Hashable, int] = {}
    samples = np.array([numbers.setdefault(one.sample, len(numbers)) for one in rated])
    names, sources = np.unique([one.source for one in rated], return_inverse=True)
    order = np.argsort(samples, kind="stable")
    right = np.zeros(len(names))
    counts = np.zeros(len(names), int)
    for apart in range(1, np.bincount(samples).max()):
        a = order[:-apart]
        b = order[apart:]
        is_pair = (samples[a] == samples[b]) & (abs(ratings[a] - ratings[b]) > max(min_gap - 1e-9, 1e-9))
        a, b = a[is_pair], b[is_pair]
        agrees = np.sign(scores[a] - scores[b]) * np.sign(ratings[a] - ratings[b])
        right += np.bincount(sources[a], (1 + agrees) / 2, len(names))
        counts += np.bincount(sources[a], minlength=len(names))
    return estimate_of_sums(right, counts)


def krippendorff_alpha(outputs: Sequence[Sequence[float]], sources: Sequence[str]) -> Estimate:
    """For interval ratings. Each output has two or more."""
    counts = np.array([len(ratings) for ratings in outputs])
    values = np.fromiter(chain.from_iterable(outputs), float)
    owner = np.arange(len(outputs)).repeat(counts)
    means = np.bincount(owner, values) / counts
    spreads = np.bincount(owner, (values - means[owner]) ** 2) / counts

    def alpha(at: Any) -> float | None:
        n = counts[at]
        total = counts[at].sum()
        within = (n * n * spreads[at] / (n - 1)).sum() / total
        overall = (n * (spreads[at] + (means[at] - np.average(means[at], weights=n)) ** 2)).sum() / (
            total - 1
        )
        return 1 - within / overall if overall > 1e-12 else None

    return estimate_statistic(alpha, sources)
