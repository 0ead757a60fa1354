"""`build_report.json`: what was built, what fell short, and why each other row became no sample."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import UNSET, UnsetType

from reasonav.core.errors import Rejection
from reasonav.core.fields import Count, Positive, Text, versions
from reasonav.core.text import short_name
from reasonav.editbench.building.selection import Candidate
from reasonav.editbench.building.survey import Survey
from reasonav.editbench.inputs.corpus import CorpusRow

FOOTAGE = {
    "W1": "clips with two of a kind, of about one size and well apart",
    "W2": "clips with two or more of a kind that keep their places",
    "W3": "wide shots, in which a labelled thing is small and yet can be made out",
    "H1": "one speaker facing the camera in a quiet room, and `mix --voices`",
    "H2": "one speaker facing the camera, in loud surroundings or with `mix --sounds`",
    "H3": "one speaker alone in view, and `mix --sounds` with short, labelled sounds",
    "T1": "someone speaking English, with their mouth in view",
    "T2": "someone saying an English sentence of six or more words within 4.8 s, with their mouth in view",
    "C1": "one English speaker facing the camera in a quiet room, and `mix --voices`",
    "C2": "one English speaker facing the camera, in loud surroundings or with `mix --sounds`",
    "C3": "clips of one animal that calls two or more times, in quiet surroundings",
    "C4": "clips in which a third of the frame stays free of people, animals and things",
    "C5": "clips with three or more of a kind in view at once",
    "R1": "clips of people from two or more sources, or `annotate --references`",
    "R3": "places without people, animals or vehicles, beside clips of some or `annotate --references`",
}


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    """What a build made, and what it could not."""

    format_version: Annotated[int, versions(3)] = 2
    """Only a release's report, which has left_out, needs 3."""
    samples: Count
    counts: dict[str, Count]
    """Samples by sub-track."""
    shortfall: dict[str, Count]
    """By how many each sub-track misses its quota."""
    rejected: tuple[Rejection, ...]
    """Every row that became no sample."""
    unfit: dict[str, dict[str, Count]]
    """For each short sub-track, how many rows failed its test for each reason."""
    notes: tuple[Text, ...]
    unapplied: tuple[Rejection, ...] = ()
    """Each reviewer's decision that could not be applied."""
    wanted: dict[str, str] = field(default_factory=dict)
    """For each short sub-track, the footage that would fill it."""
    left_out: dict[str, Positive] | UnsetType = UNSET
    """In a release, which names no rejected row: how many had each code."""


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
    surveys: Collection[Survey],
    rejected: Iterable[Rejection],
    notes: Iterable[str],
    unapplied: Iterable[Rejection],
) -> BuildReport:
    notes = list(notes)
    counts = Counter(candidate.track for candidate in chosen)
    shortfall = {track: max(wanted - counts[track], 0) for track, wanted in quota.items()}
    short = [track for track in quota if shortfall[track]]
    if over := [short_name(track) for track, wanted in quota.items() if counts[track] > wanted]:
        notes.append(f"{', '.join(over)} keep more samples than their quotas; --reselect chooses afresh")
    unfit: dict[str, Counter[str]] = defaultdict(Counter)
    for survey in surveys:
        for track, reason in survey.unfit.items():
            unfit[track][reason] += 1
    needs_models = {track for survey in surveys for track in survey.needs_models}
    if unmeasured := [track for track in short if track in needs_models]:
        notes.append(
            f"{', '.join(unmeasured)} could not be filled from rows that leave target_kind or residual_kind "
            'open; declare them or, to have them measured, run in a clone: pip install ".[models]"'
        )
    return BuildReport(
        samples=len(chosen),
        counts={track: counts[track] for track in quota},
        shortfall=shortfall,
        rejected=tuple(sorted(rejected)),
        unfit={track: dict(unfit[track].most_common()) for track in short if unfit[track]},
        notes=tuple(notes),
        unapplied=tuple(unapplied),
        wanted={track: FOOTAGE[short_name(track)] for track in short if short_name(track) in FOOTAGE},
    )


def passed_over(row: CorpusRow, survey: Survey, rival: Candidate | None) -> Rejection:
    """Why a usable row was not chosen. `rival` is the sample that has its source."""
    if not survey.fits:
        tracks = defaultdict(list)
        for track, reason in survey.unfit.items():
            tracks[reason].append(short_name(track))
        reasons = "; ".join(f"{', '.join(names)}: {reason}" for reason, names in tracks.items())
        return Rejection(row.id, f"passes no sub-track's test ({reasons})", code="unfit")
    if rival:
        return Rejection(row.id, f"its source {row.source!r} is in sample {rival.id!r}", code="source_used")
    return Rejection(row.id, f"not needed: the quota is full for {', '.join(survey.fits)}", code="quota_full")
