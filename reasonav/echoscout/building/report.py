"""A root's `echoscout.json`: where its episodes came from, and what became none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import UNSET, UnsetType

from reasonav.core.errors import Omission, ReasonAVError, listing
from reasonav.core.fields import (
    Always,
    Positive,
    Text,
    versions,
)
from reasonav.core.files import remove, walk, write_file
from reasonav.core.names import public_path
from reasonav.core.schemas import to_json, to_json_lines
from reasonav.echoscout.building.conditions import Conditions
from reasonav.echoscout.episodes import MARKER, SPLITS, TASKS, Episode, SoundPath, episodes_path


@dataclass(frozen=True)
class Credit:
    path: SoundPath
    file: Text
    license: Text | None


@dataclass(frozen=True, kw_only=True)
class RootReport:
    """`echoscout.json`: where a root's episodes came from, and what became none."""

    format_version: Annotated[int, versions(3)] = 1
    """A root with conditions needs 2, and one with left_out 3."""
    origin: Literal["built", "hstar"]
    seed: int
    head: Always[Text | None] = None
    """What the audio was rendered through."""
    counts: dict[str, dict[str, int]]
    """Episodes by task and split."""
    sounds: Always[tuple[Credit, ...]] = ()
    rejected: tuple[Omission, ...]
    notes: tuple[Text, ...]
    conditions: Conditions | UnsetType = UNSET
    """What the recordings of the level hard were made with."""
    left_out: Positive | UnsetType = UNSET
    """In a release, which names none of them: how many inputs were rejected."""

    @property
    def public(self) -> "RootReport":
        """As a release has it. What became no episode is counted, and not named."""
        sounds = tuple(replace(sound, file=public_path(sound.file)) for sound in self.sounds)
        report = replace(self, sounds=sounds, rejected=(), notes=())
        return replace(report, format_version=3, left_out=len(self.rejected)) if self.rejected else report


def write_root(staged: Path, episodes: Sequence[Episode], report: RootReport, source: Path) -> RootReport:
    """Write the episodes and the report, with its counts, beside the media. Unused media are dropped."""
    if not episodes:
        reasons = [*(f"{rejection.id}: {rejection.reason}" for rejection in report.rejected), *report.notes]
        raise ReasonAVError(f"{source}: gave no episode:{listing(reasons)}")
    used = {path for episode in episodes for path in episode.files}
    remove(staged, set(walk(staged)) - used)
    files = defaultdict(list)
    for episode in episodes:
        files[episode.split, episode.task].append(episode)
    for (split, task), held in files.items():
        write_file(staged / episodes_path(split, task), to_json_lines(held))
    report = replace(
        report,
        counts={task: {split: len(files[split, task]) for split in SPLITS} for task in TASKS},
        sounds=tuple(credit for credit in report.sounds if credit.path in used),
    )
    write_file(staged / MARKER, to_json(report, indent=2))
    return report
