"""The leakage report: each match and why. Its schema explains each field."""

from dataclasses import dataclass
from typing import Literal

from reasonav.editbench.leakage.index import Hit
from reasonav.media.timeline import Window


def _seconds(window: Window) -> str:
    return "{:.1f}-{:.1f} s".format(*(max(time, 0) for time in window.seconds))


@dataclass(frozen=True, order=True)
class Match:
    """A training row, or another sample, that has something of `sample`."""

    place: str
    name: str
    sample: str
    by: Literal["id", "path", "picture", "sound"]
    why: str
    score: float | None = None

    @classmethod
    def of(cls, place: str, name: str, sample: str, hit: Hit) -> "Match":
        ours = hit.overlap.window
        theirs = ours.shifted(hit.overlap.shift)
        mirrored = ", mirrored" if hit.mirrored else ""
        why = f"its {hit.medium} at {_seconds(theirs)} is the sample's at {_seconds(ours)}{mirrored}"
        return cls(place, name, sample, hit.medium, why, round(hit.overlap.score, 3))


@dataclass(frozen=True)
class Unchecked:
    """A row, or a recording in one, that could not be read to its end."""

    place: str
    code: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class LeakageReport:
    format_version: int = 2
    samples: int
    rows: int
    compared: int
    matched: int
    matches: tuple[Match, ...]
    unchecked: tuple[Unchecked, ...]
    columns: tuple[str, ...] = ()
