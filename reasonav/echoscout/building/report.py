"""A root's `echoscout.json`: where its episodes came from, and what became none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import UNSET, UnsetType

from reasonav.core.errors import Omission, ReasonAVError, listing
from reasonav.core.files import remove, walk, write_file
from reasonav.core.names import public_path
from reasonav.core.schemas import to_json, to_json_lines
from reasonav.echoscout.building.conditions import Conditions
from reasonav.echoscout.episodes import MARKER, SPLITS, TASKS, Episode, episodes_path


@dataclass(frozen=True)
class Credit:
    path: str
    file: str
    license: str | None


@dataclass(frozen=True, kw_only=True)
class RootReport:
    """`counts` has the episodes by task and split. `conditions` need version 2, and `left_out` 3."""

    format_version: int = 1
    origin: str
    seed: int
    head: str | None = None
    counts: dict[str, dict[str, int]]
    sounds: tuple[Credit, ...] = ()
    rejected: tuple[Omission, ...]
    notes: tuple[str, ...]
    conditions: Conditions | UnsetType = UNSET
    left_out: int | UnsetType = UNSET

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
