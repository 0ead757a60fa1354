"""`reasonav echoscout prepare merge`: every task of one or more roots, as one index for each split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from reasonav.core.errors import InputError, ReasonAVError, listing
from reasonav.core.fields import Text, versions
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.hashing import sha256_file
from reasonav.core.names import way_to
from reasonav.core.schemas import to_json_lines
from reasonav.echoscout.checks import leaks
from reasonav.echoscout.episodes import SPLITS, Episode, Task, require_episodes
from reasonav.echoscout.files import staging
from reasonav.echoscout.geometry import Box, Pose
from reasonav.echoscout.preparing.job import Prepared


@dataclass(frozen=True, kw_only=True)
class Indexed:
    """A line of `merged/{split}.jsonl`."""

    format_version: Annotated[int, versions(1)] = 1
    id: Text
    task: Task
    scene: Text
    instruction: Text
    start: Pose
    target: Box
    panorama: Text
    """From the output folder."""
    audio: Text | None
    """From the output folder."""


def prepare_merge(roots: Sequence[StrPath], folder: StrPath) -> Prepared:
    """Merge every task into one index for each split, under `merged/`.

    Args:
        roots: one or more. Roots that would leak into each other's splits are refused.
        folder: where to write.

    Returns:
        The number of `records` in each file, and the episodes that were `skipped`.

    Examples:
        >>> "merged/train.jsonl" in echoscout.prepare_merge(["demo/echoscout/root"], "prepared").records
        True
    """
    if not roots or isinstance(roots, str | Path):
        raise InputError("give a list of one or more roots")
    read = {root: require_episodes(root, "all", None) for root in map(Path, roots)}
    counts = Counter(episode.id for episodes in read.values() for episode in episodes)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"these ids are in more than one root; rename their scenes:{listing(repeated, 5)}")
    hashed = [
        (episodes, {path: sha256_file(root / path) for path in {episode.panorama for episode in episodes}})
        for root, episodes in read.items()
    ]
    if found := leaks(*hashed):
        raise ReasonAVError(f"the merged splits would not be isolated:{listing(found)}")
    ways = {root: way_to(root, Path(folder)) for root in read}
    records = {}
    with staging(folder, FolderKind.PREPARED, ["merged"], roots) as staged:
        for split in SPLITS:
            if lines := [
                _indexed(e, ways[root]) for root, held in read.items() for e in held if e.split == split
            ]:
                write_file(staged / f"merged/{split}.jsonl", to_json_lines(lines))
                records[f"merged/{split}.jsonl"] = len(lines)
    return Prepared(records)


def _indexed(episode: Episode, way: str) -> Indexed:
    return Indexed(
        id=episode.id,
        task=episode.task,
        scene=episode.scene,
        instruction=episode.instruction,
        start=episode.start,
        target=episode.target,
        panorama=f"{way}/{episode.panorama}",
        audio=episode.audio and f"{way}/{episode.audio}",
    )
