"""A root's episodes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from reasonav.core.errors import InputError
from reasonav.core.fields import Always, Count, Text, between, rule, versions
from reasonav.core.files import StrPath
from reasonav.core.schemas import check, parse
from reasonav.core.text import fold, parse_json, read_json, read_text, suggestion
from reasonav.echoscout.geometry import Box, Pose

Task = Literal["hos", "sound_category", "sound_duration", "sound_order"]
Split = Literal["train", "validation", "test"]
TASKS: tuple[Task, ...] = get_args(Task)
SPLITS: tuple[Split, ...] = get_args(Split)

MARKER = "echoscout.json"
FOLDERS = ("episodes", "panoramas", "audios", "sounds")
# The `level` of a sound task, in a root that has echo, noise or other heads.
CLEAN, HARD = "clean", "hard"
STARTS = (0, 90, 180, 270)
_FILE_NAME = r"[^/\\:]*[^/\\:.]"
_MEDIA_PATH = re.compile(f"(panoramas|audios|sounds)/{_FILE_NAME}")

PanoramaPath = Annotated[str, rule(pattern=f"^panoramas/{_FILE_NAME}$")]
AudioPath = Annotated[str, rule(pattern=f"^audios/{_FILE_NAME}$")]
SoundPath = Annotated[str, rule(pattern=f"^sounds/{_FILE_NAME}$")]
RecordingFrame = Annotated[int, between(0, 250)]


@dataclass(frozen=True, kw_only=True)
class Cue:
    """A sound as it is scheduled: frames `start` to `end` of a recording play `sound` from `sound_start`."""

    label: Text
    sound: SoundPath
    source_id: Text
    """The recording that the sound was cut from."""
    sound_start: Count
    """The frame of the sound that plays first."""
    start: RecordingFrame
    """The first frame in which it is scheduled."""
    end: RecordingFrame
    level_db: float
    box: Box


@dataclass(frozen=True, kw_only=True)
class Event(Cue):
    """A cue as it is heard: from `onset` to `offset`, in which `audible` frames sound."""

    onset: RecordingFrame
    """The first audible frame. A frame is 40 ms."""
    offset: RecordingFrame
    """The frame after the last audible one."""
    audible: RecordingFrame
    """How many frames between them are audible."""


@dataclass(frozen=True, kw_only=True)
class Episode:
    """A line of `episodes/{split}/{task}.jsonl`: an instruction and a start pose, with the answer.
    Paths are relative to the root.
    """

    format_version: Annotated[Literal[1], versions(1)] = 1
    id: Text
    task: Task
    split: Split
    scene: Text
    instruction: Text
    start: Pose
    panorama: PanoramaPath
    audio: Always[AudioPath | None] = None
    """Ten seconds of 16 kHz stereo, from a head that faces yaw 0."""
    target: Box
    asks: Always[Text | None] = None
    """The label, duration or place in the order that is asked for."""
    level: Always[Text | None] = None
    """H*Bench's difficulty; or clean or hard, in a root with conditions."""
    events: Always[tuple[Event, ...]] = ()
    """The recording's sounds, in order."""

    @property
    def media(self) -> list[str]:
        """The files that an agent sees and hears."""
        return [self.panorama, self.audio] if self.audio else [self.panorama]

    @property
    def files(self) -> list[str]:
        return [*self.media, *(event.sound for event in self.events)]

    def faults(self) -> Iterator[str]:
        if fault := self.target.fault:
            yield f"target: {fault}"
        if self.start.turned(0, 0) != self.start:
            yield "start: its yaw is not in 0..359, or its pitch not within ±90"
        yield from (
            f"{path!r} is no file of a root" for path in self.files if not _MEDIA_PATH.fullmatch(path)
        )


def episodes_path(split: str, task: str) -> str:
    return f"episodes/{split}/{task}.jsonl"


def is_root(folder: Path) -> bool:
    return (folder / MARKER).is_file()


def read_episodes(root: StrPath, split: str = "test", tasks: Collection[str] | None = None) -> list[Episode]:
    """Read a split's episodes. No other split's file is opened.

    Args:
        root: an EchoScout root.
        split: `train`, `validation`, `test` or `all`.
        tasks: only these tasks; by default, all.

    Returns:
        The episodes, task by task, each with its `instruction` and its `target` box in degrees.

    Examples:
        >>> echoscout.read_episodes("demo/echoscout/root", tasks=["hos"])[0].task
        'hos'
    """
    folder = Path(root)
    if (folder / "archives").is_dir() and not (folder / "episodes").is_dir():
        raise InputError(f"{folder}: its episodes are still packed; extract the release first")
    if not is_root(folder):
        raise InputError(f"{folder}: not an EchoScout root, as it has no {MARKER}")
    # A newer root may keep its episodes elsewhere, and would seem to have none.
    for finding in check(read_json(folder / MARKER), "echoscout_root", MARKER):
        if finding.rule == "version":
            raise InputError(f"{folder / MARKER}: {finding.message}")
    splits = SPLITS if fold(split) == "all" else [choose("split", split, SPLITS)]
    wanted = {choose("task", task, TASKS) for task in ([tasks] if isinstance(tasks, str) else tasks or TASKS)}
    paths = (folder / episodes_path(name, task) for task in TASKS if task in wanted for name in splits)
    return [
        _episode(line, f"{path}, line {number}")
        for path in paths
        if path.is_file()
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if line.strip()
    ]


def require_episodes(root: StrPath, split: str, tasks: Collection[str] | None) -> list[Episode]:
    if episodes := read_episodes(root, split, tasks):
        return episodes
    raise InputError(f"{root}: has no episodes{' of these tasks' if tasks else ''} in the split {split!r}")


def choose(what: str, given: str, known: Collection[str]) -> str:
    if fold(given) not in known:
        hint = suggestion(fold(given), known) or f"; choose from {', '.join(known)}"
        raise InputError(f"there is no {what} {given!r}{hint}")
    return fold(given)


def _episode(line: str, place: str) -> Episode:
    # A JSON Schema would take a minute over a full training split, so here it only words the faults.
    try:
        episode = msgspec.json.decode(line, type=Episode)
    except (msgspec.DecodeError, RecursionError):
        episode = parse(parse_json(line, place), "echoscout_episode", Episode, place)
    if fault := next(episode.faults(), None):
        raise InputError(f"{place}: {fault}")
    return episode


def by_scene(episodes: Iterable[Episode]) -> list[list[Episode]]:
    """The episodes of each panorama, which is then decoded once for them all."""
    scenes = defaultdict(list)
    for episode in episodes:
        scenes[episode.panorama].append(episode)
    return list(scenes.values())
