"""A leaderboard, as `leaderboard.json` stores it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from reasonav.report.intervals import Estimate
from reasonav.report.results import SIDE_FILE, UNMEASURED, UNSCORED, Metric, Trivial

Verdict = Literal["differ", "cannot tell", "too few sources"]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """Each `against` is a paired difference in the metric that ranks: overall, or by breakdown and group."""

    rank: int
    method: str
    metrics: dict[str, Estimate]
    against_first: Estimate | None
    against_next: Estimate | None
    problems: dict[str, int]
    breakdowns: dict[str, dict[str, Estimate]]
    breakdowns_against_first: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    breakdowns_against_next: dict[str, dict[str, Estimate]] = field(default_factory=dict)

    @property
    def missing(self) -> int:
        return self.problems.get("missing", 0)

    @property
    def broken(self) -> int:
        """The outputs that are there, but could not be read or lack a stream."""
        others = ("missing", UNSCORED, UNMEASURED, SIDE_FILE)
        return sum(n for status, n in self.problems.items() if not status.startswith(others))


@dataclass(frozen=True, kw_only=True)
class PairTest:
    """Whether `first`, which ranks higher, leads `second` in the metric that ranks: overall, or in a group.

    `corrected` is `p` after Holm's correction for all pairs, in all groups of the breakdown.
    """

    first: str
    second: str
    breakdown: str | None
    group: str | None
    lead: float | None
    n: int
    sources: int
    p: float
    corrected: float
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """The first of `metrics` ranks. Every method's figures are of the same `samples`."""

    format_version: int = 3
    protocol: str
    protocol_digest: str
    data_digest: str
    samples: int
    metrics: tuple[Metric, ...]
    standings: tuple[Standing, ...]
    trivial: dict[str, Trivial] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was left out, so that the methods are compared alike, and what each method's results note."""
    tests: tuple[PairTest, ...] = ()

    def test_of(
        self, one: str, other: str, breakdown: str | None = None, group: str | None = None
    ) -> PairTest | None:
        return self._by_pair.get((frozenset((one, other)), breakdown, group))

    @cached_property
    def _by_pair(self) -> dict[object, PairTest]:
        return {(frozenset((t.first, t.second)), t.breakdown, t.group): t for t in self.tests}
