"""What `prepare policy` and `prepare auxiliary` share: one pass over the training scenes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from reasonav.core.errors import InputError, Omission, ReasonAVError
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.names import way_to
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json_lines
from reasonav.echoscout.episodes import Episode, by_scene, read_episodes
from reasonav.echoscout.files import staging
from reasonav.echoscout.geometry import Pose
from reasonav.echoscout.observations import Observer
from reasonav.media.images import write_image


@dataclass(frozen=True)
class Prepared:
    """`records` counts the lines of each file, by its path in the output folder."""

    records: dict[str, int]
    skipped: tuple[Omission, ...] = ()


@dataclass
class SceneWriter:
    """Collects one scene's records, and writes the media that they name."""

    root: Path
    out: Path
    staged: Path
    part: str
    lines: dict[str, list[object]] = field(default_factory=partial(defaultdict, list))
    skipped: list[Omission] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._observer = Observer(self.root)
        self._way = way_to(self.root, self.out)

    def view(self, episode: Episode, pose: Pose) -> str:
        """A view is written once, however many records show it."""
        path = f"{self.part}/views/{Path(episode.panorama).name}/{pose.yaw}_{pose.pitch}.jpg"
        if not (self.staged / path).exists():
            write_image(self.staged / path, self._observer.view(episode, pose))
        return path

    def audio(self, episode: Episode) -> str | None:
        return episode.audio and f"{self._way}/{episode.audio}"


def prepare(
    root: StrPath,
    out: StrPath,
    part: str,
    tasks: Collection[str] | None,
    work: Callable[[Sequence[Episode], SceneWriter], None],
    runner: Runner,
) -> Prepared:
    """Replace `out/part` with what `work` writes for each scene of train and validation."""
    episodes = [episode for split in ("train", "validation") for episode in read_episodes(root, split, tasks)]
    if not episodes:
        raise InputError(f"{root}: has no such episodes in train or validation, and test is never prepared")
    lines: dict[str, list[object]] = defaultdict(list)
    skipped = []
    with staging(out, FolderKind.PREPARED, [part], [root]) as staged, runner:
        writer = partial(SceneWriter, Path(root).absolute(), Path(out).absolute(), staged.absolute(), part)
        for held, outcome in runner.map(
            partial(_scene, writer, work), by_scene(episodes), "Preparing scenes"
        ):
            if isinstance(outcome, Failure):
                skipped.append(Omission(held[0].scene, outcome.message))
                continue
            skipped += outcome.skipped
            for name, records in outcome.lines.items():
                lines[f"{part}/{name}.jsonl"] += records
        if not lines:
            raise ReasonAVError(f"{root}: gave no record; {skipped[0].id}: {skipped[0].reason}")
        for path, records in lines.items():
            write_file(staged / path, to_json_lines(records))
    return Prepared({path: len(lines[path]) for path in sorted(lines)}, tuple(skipped))


def _scene(
    new_writer: Callable[[], SceneWriter],
    work: Callable[[Sequence[Episode], SceneWriter], None],
    episodes: Sequence[Episode],
) -> SceneWriter:
    writer = new_writer()
    work(episodes, writer)
    return writer
