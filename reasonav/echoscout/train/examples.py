"""The examples of each objective, drawn from one split. Both policies learn from the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import InputError, MediaError
from reasonav.core.hashing import seeded
from reasonav.echoscout.episodes import Episode, Event
from reasonav.echoscout.geometry import VIEW_HEIGHT, VIEW_WIDTH, Pose
from reasonav.echoscout.observations import Observer
from reasonav.echoscout.preparing.auxiliary import dry_mixture, free_turn
from reasonav.echoscout.preparing.expert import trajectory
from reasonav.echoscout.protocol import HISTORY, Search, SearchAction, SearchStep
from reasonav.echoscout.sound.recording import read_recording
from reasonav.echoscout.train.config import Objective
from reasonav.echoscout.train.cues import Cues, mirrored
from reasonav.echoscout.train.features import FRAMES_PER_STEP, Features
from reasonav.media.video import Image

_KEPT_RECORDINGS, _KEPT_VIEW_BYTES = 8192, 2**28
_TRIES = 100


@dataclass(frozen=True, eq=False)
class Situation:
    """An observation as a policy takes it. `views` are those of `history`, then the current one."""

    instruction: str
    sound: Features | None
    history: tuple[SearchStep, ...]
    pose: Pose
    views: tuple[Image, ...]
    decisions: int


@dataclass(frozen=True, eq=False)
class Description:
    """Say what sounds when and, if the recording is `placed` by a head, where."""

    sound: Features
    events: tuple[Event, ...]
    placed: bool


@dataclass(frozen=True, eq=False)
class Imitation:
    """Do as the expert does."""

    situation: Situation
    action: SearchAction
    thought: str


@dataclass(frozen=True, eq=False)
class Inversion:
    """Name the rotation that led from the situation's view to `after`."""

    situation: Situation
    after: Image
    action: SearchAction


Example = Description | Imitation | Inversion


def event_steps(examples: Sequence[Description]) -> NDArray[np.intp]:
    """(examples, steps): which of all their events sounds in each step, or -1."""
    which = np.full((len(examples), len(examples[0].sound)), -1)
    events = ((row, event) for row, example in enumerate(examples) for event in example.events)
    for number, (row, event) in enumerate(events):
        which[row, event.onset // FRAMES_PER_STEP : -(-event.offset // FRAMES_PER_STEP)] = number
    return which


def shrunk(view: Image, width: int) -> Image:
    return cv2.resize(view, (width, width * VIEW_HEIGHT // VIEW_WIDTH), interpolation=cv2.INTER_AREA)


class Examples:
    """Makes examples as they are drawn, and keeps the latest features and views."""

    def __init__(self, root: Path, episodes: Sequence[Episode], view_width: int, cues: Cues) -> None:
        stage = Observer(root)
        scenes = {episode.panorama: episode for episode in episodes}
        self._root = root
        self._episodes = episodes
        self._cues = cues
        self._recordings = {episode.audio: episode for episode in episodes if episode.audio}
        self._sounding = list(self._recordings.values())
        self._view = lru_cache(_KEPT_VIEW_BYTES // (2 * view_width**2))(
            lambda path, pose: shrunk(stage.view(scenes[path], pose), view_width)
        )
        self._sound = lru_cache(_KEPT_RECORDINGS)(lambda path: cues(read_recording(root / path)))
        self._dry = lru_cache(_KEPT_RECORDINGS)(self._dried)
        self.unreadable: set[str] = set()

    def draw(self, objective: Objective, chance: Random) -> Example:
        """An episode that gives no example, or whose file is bad, is passed over for another."""
        episodes = self._episodes if objective in ("imitate", "invert") else self._sounding
        if not episodes:
            raise InputError(f"{self._root}: {self._episodes[0].split} has no sound, which this stage needs")
        for _ in range(_TRIES):
            try:
                if example := self._example(objective, chance.choice(episodes), chance):
                    return example
            except MediaError as error:
                self.unreadable.add(str(error))
        cause = min(self.unreadable, default="the expert reaches no target, or no dry mixture is clear")
        raise InputError(f"{_TRIES} episodes in a row gave no example to {objective}: {cause}")

    def _example(self, objective: Objective, episode: Episode, chance: Random) -> Example | None:
        if objective == "describe":
            sound = self._sound(episode.audio)
            events = episode.events
            if chance.random() < 0.5:  # a head is near enough the same on both sides
                sound = mirrored(sound)
                events = tuple(replace(e, box=e.box.mirrored()) for e in events)
            return Description(sound, events, placed=True)
        if objective == "describe_dry":
            return self._dry(episode.audio)
        if not (moves := trajectory(episode)):
            return None
        move = chance.choice(moves)
        if objective == "imitate":
            return Imitation(self._situation(episode, move.before), move.action, move.thought)
        # In place of the submission comes a turn that only the views can tell.
        pose = move.before.pose
        turn = (move.action.yaw, move.action.pitch)
        if move.action.verb == "submit":
            pose = episode.start
            turn = free_turn(seeded(episode.scene, episode.start))
        after = pose.turned(*turn)
        action = SearchAction("rotate", *pose.turn_to(after.yaw, after.pitch))
        return Inversion(self._situation(episode, Search(pose)), self._view(episode.panorama, after), action)

    def _situation(self, episode: Episode, search: Search) -> Situation:
        history = search.decisions[-HISTORY:]
        poses = [*(earlier.pose for earlier in history), search.pose]
        views = tuple(self._view(episode.panorama, pose) for pose in poses)
        sound = self._sound(episode.audio) if episode.audio else None
        return Situation(episode.instruction, sound, history, search.pose, views, len(search.decisions))

    def _dried(self, audio: str) -> Description | None:
        samples, events = dry_mixture(self._recordings[audio].events, self._root)
        return Description(self._cues(samples), events, placed=False) if events else None
