"""The leakage report: each match and why."""

from dataclasses import dataclass
from typing import Annotated, Literal

from reasonav.core.fields import Always, Count, Positive, versions
from reasonav.editbench.leakage.index import Hit
from reasonav.media.timeline import Window


def _seconds(window: Window) -> str:
    return "{:.1f}-{:.1f} s".format(*(max(time, 0) for time in window.seconds))


@dataclass(frozen=True, order=True)
class Match:
    """A training row, or another sample, that has something of `sample`."""

    place: str
    """The row's line or number, or the other sample's id."""
    name: str
    """The id or path in the row that matched."""
    sample: str
    by: Literal["id", "path", "picture", "sound"]
    why: str
    score: Always[float | None] = None
    """How alike the motion or the phases are, up to 1."""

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
    """What a training set shares with a bench. With none, the rows are the bench's own samples."""

    format_version: Annotated[int, versions(2)] = 2
    samples: Positive
    """The bench's samples."""
    rows: Count
    compared: Count
    """The rows that name recordings, all of which were read."""
    matched: Count
    """The rows with a match, which are struck."""
    matches: tuple[Match, ...]
    unchecked: tuple[Unchecked, ...]
    """What could not be read to its end. Its row is kept unless something else matched."""
    columns: tuple[str, ...] = ()
    """The columns of the training table that were searched. A plain list has none."""
