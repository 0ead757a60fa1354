"""A leaderboard, as `leaderboard.json` stores it."""

from dataclasses import dataclass, field

from reasonav.report.intervals import Estimate
from reasonav.report.results import Metric, Trivial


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


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """The first of `metrics` ranks. Every method's figures are of the same `samples`."""

    format_version: int = 2
    protocol: str
    protocol_digest: str
    data_digest: str
    samples: int
    metrics: tuple[Metric, ...]
    standings: tuple[Standing, ...]
    trivial: dict[str, Trivial] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What was left out, so that the methods are compared alike."""
