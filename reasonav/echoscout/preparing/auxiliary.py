"""`reasonav echoscout prepare auxiliary`: view pairs for inverse dynamics, and dry mixtures."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np

from reasonav.core.errors import Omission
from reasonav.core.fields import Text, between, versions
from reasonav.core.files import StrPath
from reasonav.core.hashing import seeded
from reasonav.core.runner import Runner
from reasonav.echoscout.episodes import Cue, Episode, Event, RecordingFrame, Task
from reasonav.echoscout.geometry import Pose
from reasonav.echoscout.preparing.expert import trajectory
from reasonav.echoscout.preparing.job import Prepared, SceneWriter, prepare
from reasonav.echoscout.sound.recording import excerpt, heard, mix
from reasonav.media.audio import Samples, write_wav

# A free turn stays within these, so that its two views overlap.
_FREE_YAW, _FREE_PITCH = 60, 30

_Turn = Annotated[int, between(-180, 180)]


@dataclass(frozen=True, kw_only=True)
class ViewPair:
    """A line of `auxiliary/pairs/{split}.jsonl`: two views and the rotation between them."""

    format_version: Annotated[int, versions(1)] = 1
    id: Text
    episode: Text
    task: Task
    instruction: Text
    audio: Text | None
    """From the output folder."""
    pose: Pose
    """Of the first view."""
    before: Text
    """From the output folder."""
    after: Text
    """From the output folder."""
    rotation: tuple[_Turn, _Turn]
    """[dyaw, dpitch] in degrees."""
    expert: bool
    """Whether the expert made this turn; else it is random."""


@dataclass(frozen=True)
class DryEvent:
    label: Text
    onset: RecordingFrame
    """The first audible frame. A frame is 40 ms."""
    offset: RecordingFrame
    """The frame after the last audible one."""
    audible: RecordingFrame
    """How many frames between them are audible."""


@dataclass(frozen=True, kw_only=True)
class DryMixture:
    """A line of `auxiliary/dry/{split}.jsonl`: a recording without its head, and what sounds when."""

    format_version: Annotated[int, versions(1)] = 1
    id: Text
    audio: Text
    """The same in both channels."""
    binaural: Text
    """The recording that has these sounds."""
    events: tuple[DryEvent, ...]


def prepare_auxiliary(
    root: StrPath,
    folder: StrPath,
    *,
    tasks: Collection[str] | None = None,
    seed: int = 0,
    workers: int | None = None,
    engine: str = "local",
) -> Prepared:
    """Write pairs of views for inverse dynamics, and dry mixtures, under `auxiliary/`.

    Args:
        root: an EchoScout root.
        folder: where to write.
        tasks: only these tasks; by default, all.
        seed: of every random choice.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.

    Returns:
        The number of `records` in each file, and the episodes that were `skipped`.

    Examples:
        >>> echoscout.prepare_auxiliary("demo/echoscout/root", "prepared").records  # doctest: +SKIP
    """
    return prepare(root, folder, "auxiliary", tasks, partial(_write, seed=seed), Runner(workers, engine))


def free_turn(chance: Random) -> tuple[int, int]:
    return chance.randint(-_FREE_YAW, _FREE_YAW), chance.randint(-_FREE_PITCH, _FREE_PITCH)


def dry_mixture(cues: Sequence[Cue], root: Path) -> tuple[Samples, tuple[Event, ...] | None]:
    """The times are measured again, as a head changes which of a sound's frames are audible."""
    mono = mix(cues, [excerpt(cue, root)[:, None] for cue in cues])
    mono /= max(np.abs(mono).max(), 1)
    return np.repeat(mono, 2, axis=1), heard(cues, mono)


def _write(episodes: Sequence[Episode], writer: SceneWriter, seed: int) -> None:
    for episode in episodes:
        _write_pairs(episode, writer, seed)
    for episode in {episode.audio: episode for episode in episodes if episode.audio}.values():
        _write_dry(episode, writer)


def _write_pairs(episode: Episode, writer: SceneWriter, seed: int) -> None:
    """The expert's turns, and one free turn, which the instruction and the sound cannot predict."""
    moves = [move for move in trajectory(episode) or () if move.action.verb == "rotate"]
    turns = [(move.before.pose, (move.action.yaw, move.action.pitch), True) for move in moves]
    free = free_turn(seeded(seed, episode.id))
    for number, (pose, rotation, expert) in enumerate([*turns, (episode.start, free, False)]):
        after = pose.turned(*rotation)
        pair = ViewPair(
            id=f"{episode.id}-{number}",
            episode=episode.id,
            task=episode.task,
            instruction=episode.instruction,
            audio=writer.audio(episode),
            pose=pose,
            before=writer.view(episode, pose),
            after=writer.view(episode, after),
            rotation=pose.turn_to(after.yaw, after.pitch),
            expert=expert,
        )
        writer.lines[f"pairs/{episode.split}"].append(pair)


def _write_dry(episode: Episode, writer: SceneWriter) -> None:
    name = Path(str(episode.audio)).stem
    samples, events = dry_mixture(episode.events, writer.root)
    if events is None:
        writer.skipped.append(Omission(name, "without the head, one of its sounds is not heard as one"))
        return
    path = f"{writer.part}/audios/{name}.wav"
    write_wav(writer.staged / path, samples)
    times = tuple(DryEvent(event.label, event.onset, event.offset, event.audible) for event in events)
    writer.lines[f"dry/{episode.split}"].append(
        DryMixture(id=name, audio=path, binaural=str(writer.audio(episode)), events=times)
    )
