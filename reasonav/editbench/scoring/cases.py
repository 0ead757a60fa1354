"""What `score` scores: a bench's samples, or the rows of a user's table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from reasonav.core.hashing import content_digest, digest
from reasonav.editbench.bench.samples import Sample, read_samples
from reasonav.editbench.bench.table import TableRow, read_rows
from reasonav.editbench.goals import goals_of
from reasonav.editbench.scoring.task import applies, sample_task
from reasonav.language.reader import read_goals
from reasonav.media.folders import is_sound
from reasonav.release.stored import Stored
from reasonav.scoring.edit import needed_roles
from reasonav.scoring.pairs import pair_task, with_goals, with_named_window
from reasonav.scoring.registry import in_groups
from reasonav.scoring.task import ScoringTask

# The models that a row needs do not depend on how long its clip is.
_SECONDS = 5.0


@dataclass(frozen=True, kw_only=True)
class Case:
    """`files` have a bench's names. A limit takes cases from each `track` in turn."""

    id: str
    instruction: str
    source: str
    """The footage. Cases that share it are not independent."""
    track: str
    groups: Mapping[str, str]
    files: Mapping[str, Stored]
    roles: frozenset[str]
    """The models that it may need."""
    origin: Sample | TableRow
    sound_alone: bool = False
    """Whether it is a table's row that asks nothing of the picture."""

    @property
    def sample(self) -> Sample | None:
        """The bench's sample; None for a table's row, which has no ground truth of reasoning."""
        return self.origin if isinstance(self.origin, Sample) else None

    @property
    def has_picture(self) -> bool:
        return not is_sound(self.files["video"].file)

    def digest(self) -> str:
        if isinstance(row := self.origin, Sample):
            return row.digest()
        contents = {column: content_digest(path) for column, path in row.files.items()}
        return digest(row.id, row.instruction, row.modalities, row.window, contents)

    def task(self, scratch: Path, with_picture: bool) -> ScoringTask:
        if isinstance(row := self.origin, Sample):
            return sample_task(row, scratch, with_picture)
        mask, stem, reference = map(row.files.get, ("mask", "target_audio", "ref_image"))
        task = pair_task(row.files["source"], row.modalities, mask, row.window, stem, reference)
        task = with_goals(task, row.instruction, row.modalities)
        return task if row.window else with_named_window(task)

    def applies(self, metric: str, task: ScoringTask) -> bool:
        """Whether there is a truth to hold this metric against."""
        if self.sample:
            return applies(metric, self.sample.annotation)
        return task.allows(metric) and all(metric != measure.name for measure in in_groups("reasoning"))


def read_cases(path: Path, encoding: str | None = None) -> tuple[list[Case], list[str]]:
    """With notes on how they were read."""
    if path.is_dir():
        return list(map(_of_sample, read_samples(path))), []
    rows, notes = read_rows(path, encoding)
    if any(row.category for row in rows):
        rows = [replace(row, category=row.category or "no category") for row in rows]
    return list(map(_of_row, rows)), notes


def _of_sample(sample: Sample) -> Case:
    a = sample.annotation
    has_stem = a.acoustic_reasoning_kind in ("target", "residual")
    stems = {"stem_origin": a.stem_origin or "given"} if has_stem else {}
    wording = {
        name: kind for name, kind in (("referred_by", a.referred_by), ("timed_by", a.timed_by)) if kind
    }
    partial = a.edit_window.length < a.num_frames
    return Case(
        id=a.id,
        instruction=a.instruction,
        source=a.source_id,
        track=a.sub_track,
        groups={"category": a.category, "sub_track": a.sub_track, **stems, **wording},
        files={name: file for name, file in sample.files.items() if name != "reason_audio" or has_stem},
        roles=frozenset(needed_roles(goals_of(a), has_picture=True, has_stem=has_stem, partial=partial)),
        origin=sample,
    )


def _of_row(row: TableRow) -> Case:
    """Without a `source_id`, the source is known by its content, as its path may show someone's disk."""
    has_picture = not is_sound(row.files["source"])
    goals = read_goals(row.instruction, row.modalities or (None if has_picture else ["audio"]), _SECONDS)
    names = {"source": "video", "target_audio": "reason_audio"}
    partial = bool(row.window) or any(goal.start or goal.end for goal in goals)
    roles = needed_roles(
        goals, has_picture=has_picture, has_stem="target_audio" in row.files, partial=partial
    )
    return Case(
        id=row.id,
        instruction=row.instruction,
        source=row.source_id or (content_digest(row.files["source"]) or row.id)[:16],
        track=row.category or "",
        groups={"category": row.category} if row.category else {},
        files={names.get(column, column): Stored(path.name, path) for column, path in row.files.items()},
        roles=frozenset(roles),
        origin=row,
        sound_alone=bool(goals) and all(goal.stream == "audio" or goal.follows for goal in goals),
    )
