"""What an agent is given before each decision. It is made without the episode's target or events."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from reasonav.echoscout.episodes import Episode
from reasonav.echoscout.geometry import Pose
from reasonav.echoscout.panorama import Panorama
from reasonav.echoscout.protocol import HISTORY, Search
from reasonav.echoscout.sound.recording import SAMPLES, read_recording
from reasonav.media.audio import Samples
from reasonav.media.video import Image


class Earlier(TypedDict):
    view: Image
    pose: NDArray[np.int64]
    action: str


class Observation(TypedDict):
    """What a policy is given before each decision, as a dict.

    `view` is RGB of (360, 640, 3), and `pose` is `[yaw, pitch]` in degrees. `history` has up to two earlier
    views with their poses and actions. `audio` is (160000, 2) at 16 kHz, left ear first, and all zeros where
    the task has no sound.

    Examples:
        >>> seen, info = echoscout.EchoScoutEnv("demo/echoscout/root").reset(seed=0)
        >>> seen["audio"].shape
        (160000, 2)
    """

    instruction: str
    audio: Samples
    history: tuple[Earlier, ...]
    view: Image
    pose: NDArray[np.int64]
    decisions: int


Policy = Callable[[Observation], str]


def pose_of(seen: Observation | Earlier) -> Pose:
    return Pose(*seen["pose"].tolist())


class Observer:
    """Shows a root's episodes, and keeps what the latest ones decoded."""

    def __init__(self, root: Path) -> None:
        panorama = lru_cache(1)(lambda path: Panorama(root / path))
        self._view = lru_cache(8)(lambda path, pose: panorama(path).view(pose.yaw, pose.pitch))
        self._audio = lru_cache(1)(lambda path: read_recording(root / path))
        self._root = root

    def __reduce__(self) -> tuple[type["Observer"], tuple[Path]]:
        return Observer, (self._root,)

    def view(self, episode: Episode, pose: Pose) -> Image:
        return self._view(episode.panorama, pose).copy()

    def observe(self, episode: Episode, search: Search) -> Observation:
        """Every array is the caller's own, to keep or to change."""
        return Observation(
            instruction=episode.instruction,
            audio=self._audio(episode.audio).copy() if episode.audio else np.zeros((SAMPLES, 2), np.float32),
            history=tuple(
                Earlier(
                    view=self.view(episode, earlier.pose), pose=_array(earlier.pose), action=earlier.action
                )
                for earlier in search.decisions[-HISTORY:]
            ),
            view=self.view(episode, search.pose),
            pose=_array(search.pose),
            decisions=len(search.decisions),
        )


def _array(pose: Pose) -> NDArray[np.int64]:
    return np.array([pose.yaw, pose.pitch], np.int64)
