"""`build_report.json`: what was built, what fell short, and why each other row became no sample."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from reasonav.core.text import short_name
from reasonav.editbench.building.selection import Candidate
from reasonav.editbench.building.survey import Survey
from reasonav.editbench.corpus import CorpusRow, Rejection
from reasonav.editbench.evidence.voice import NEEDS_MODELS


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    """`counts` and `shortfall` are by sub-track. `unfit` counts why rows failed each short track's test.

    `unapplied` has each reviewer's decision that could not be applied.
    """

    format_version: int = 1
    samples: int
    counts: dict[str, int]
    shortfall: dict[str, int]
    rejected: tuple[Rejection, ...]
    unfit: dict[str, dict[str, int]]
    notes: tuple[str, ...]
    unapplied: tuple[Rejection, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Built(BuildReport):
    """The report, and what this run did. That is not stored, so that the bench is the same after any run."""

    added: tuple[str, ...] = field(compare=False)
    changed: tuple[str, ...] = field(compare=False)
    removed: tuple[Rejection, ...] = field(compare=False)
    kept: tuple[Rejection, ...] = field(compare=False)
    """The samples that stay as they were, though their rows could not be built."""


def report(
    chosen: Collection[Candidate],
    quota: Mapping[str, int],
    surveys: Iterable[Survey],
    rejected: Iterable[Rejection],
    notes: Iterable[str],
    unapplied: Iterable[Rejection],
) -> BuildReport:
    counts = Counter(candidate.track for candidate in chosen)
    shortfall = {track: max(wanted - counts[track], 0) for track, wanted in quota.items()}
    if over := [short_name(track) for track, wanted in quota.items() if counts[track] > wanted]:
        notes = (*notes, f"{', '.join(over)} keep more samples than their quotas; --reselect chooses afresh")
    unfit: dict[str, Counter[str]] = defaultdict(Counter)
    for survey in surveys:
        for track, reason in survey.unfit.items():
            unfit[track][reason] += 1
    if unheard := [track for track in quota if shortfall[track] and NEEDS_MODELS in unfit[track]]:
        notes = (
            *notes,
            f"{', '.join(unheard)} could not be filled from rows that leave target_kind or residual_kind "
            'open; declare them or, to have them measured, run in a clone: pip install ".[models]"',
        )
    return BuildReport(
        samples=len(chosen),
        counts={track: counts[track] for track in quota},
        shortfall=shortfall,
        rejected=tuple(sorted(rejected)),
        unfit={
            track: dict(unfit[track].most_common()) for track in quota if shortfall[track] and unfit[track]
        },
        notes=tuple(notes),
        unapplied=tuple(unapplied),
    )


def passed_over(row: CorpusRow, survey: Survey, rival: Candidate | None) -> Rejection:
    """Why a usable row was not chosen. `rival` is the sample that has its source."""
    if not survey.fits:
        tracks = defaultdict(list)
        for track, reason in survey.unfit.items():
            tracks[reason].append(short_name(track))
        reasons = "; ".join(f"{', '.join(names)}: {reason}" for reason, names in tracks.items())
        return Rejection(row.id, "unfit", f"passes no sub-track's test ({reasons})")
    if rival:
        return Rejection(row.id, "source_used", f"its source {row.source!r} is in sample {rival.id!r}")
    return Rejection(row.id, "quota_full", f"not needed: the quota is full for {', '.join(survey.fits)}")
