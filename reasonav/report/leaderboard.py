"""A leaderboard, as `leaderboard.json` stores it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

from reasonav.core.fields import Count, NonEmpty, Positive, Sha256, Share, Text, versions
from reasonav.report.intervals import Estimate
from reasonav.report.results import SIDE_FILE, UNMEASURED, UNSCORED, Metric, Trivial

Verdict = Literal["differ", "cannot tell", "too few sources"]


@dataclass(frozen=True, kw_only=True)
class Standing:
    """One method's place and figures."""

    rank: Positive
    """Methods with equal means share one."""
    method: Text
    metrics: dict[str, Estimate]
    against_first: Estimate | None
    """The paired difference from the first method, in the metric that ranks."""
    against_next: Estimate | None
    """The same, from the next method down."""
    problems: dict[str, Count]
    """How many samples have each status but ok."""
    breakdowns: dict[str, dict[str, Estimate]]
    """The metric that ranks, by breakdown and group."""
    breakdowns_against_first: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    """The paired differences from the first method, by breakdown and group."""
    breakdowns_against_next: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    """The same, from the next method down."""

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
    """Whether `first`, which ranks higher, leads `second` in the metric that ranks."""

    first: str
    second: str
    breakdown: str | None
    group: str | None
    lead: float | None
    n: Count
    sources: Count
    p: Share
    corrected: Share
    """`p` after Holm's correction, for all pairs in all groups of the breakdown."""
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """`leaderboard.json`: methods that were scored on the same samples in the same way, best first."""

    format_version: Annotated[int, versions(3)] = 3
    protocol: Text
    protocol_digest: Sha256
    data_digest: Sha256
    samples: Count
    metrics: NonEmpty[tuple[Metric, ...]]
    """The first one ranks."""
    standings: NonEmpty[tuple[Standing, ...]]
    trivial: dict[str, Trivial] = field(default_factory=dict)
    """By metric, the best score of an answer that needs no thought."""
    notes: tuple[str, ...] = ()
    """What was left out, so that the methods are compared alike, and what each method's results note."""
    tests: tuple[PairTest, ...] = ()
    """For each pair of methods, overall and in each group: a sign-flip test over sources, of the metric that
    ranks.
    """

    def test_of(
        self, one: str, other: str, breakdown: str | None = None, group: str | None = None
    ) -> PairTest | None:
        return self._by_pair.get((frozenset((one, other)), breakdown, group))

    @cached_property
    def _by_pair(self) -> dict[object, PairTest]:
        return {(frozenset((t.first, t.second)), t.breakdown, t.group): t for t in self.tests}
