"""A leaderboard, as `leaderboard.json` stores it."""

from dataclasses import dataclass, field

from reasonav.report.intervals import Estimate
from reasonav.report.results import Metric, Trivial


@dataclass(frozen=True, kw_only=True)
class Standing:
    """`against_first` and `against_next` are paired differences in the metric that ranks."""

    rank: int
    method: str
    metrics: dict[str, Estimate]
    against_first: Estimate | None
    against_next: Estimate | None
    problems: dict[str, int]
    breakdowns: dict[str, dict[str, Estimate]]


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
