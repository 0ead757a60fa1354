"""The policies that need no model. Each is a function of one observation, and keeps nothing between calls."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

import numpy as np

from reasonav.core.hashing import seeded
from reasonav.echoscout.geometry import Box
from reasonav.echoscout.observations import Observation, pose_of
from reasonav.echoscout.protocol import SearchAction, approach, submit
from reasonav.echoscout.questions import WORDING, pick
from reasonav.echoscout.sound.locating import Hearing, Locator
from reasonav.echoscout.sound.recording import Stretch

_ASKS = {instruction: asks for asks, instruction in WORDING.items()}


@dataclass(frozen=True)
class Oracle:
    """Is told the target, and faces it."""

    target: Box

    def __call__(self, seen: Observation) -> str:
        return approach(pose_of(seen), *self.target.centre).response()


@dataclass(frozen=True)
class RandomTurn:
    """Turns to a uniformly random yaw and submits. `Box.chance` is exactly its expected success."""

    seed: int

    def __call__(self, seen: Observation) -> str:
        if seen["decisions"]:
            return submit(pose_of(seen)).response()
        return SearchAction("rotate", _random_for(seen, self.seed).randrange(-180, 180), 0).response()


@dataclass(frozen=True)
class Listener:
    """Cuts the recording into sounds, picks the one asked for, and faces where it comes from.

    It does not look, and knows no sound by name: asked for a category it picks any of the sounds,
    and in silence it turns at random.
    """

    locate: Locator
    seed: int

    def __call__(self, seen: Observation) -> str:
        if seen["decisions"] or not seen["audio"].any():
            return RandomTurn(self.seed)(seen)
        sounds, directions = _located(self.locate, seen["audio"].tobytes())
        if not sounds:
            return RandomTurn(self.seed)(seen)
        asks = _ASKS.get(seen["instruction"])
        which = pick(asks, sounds) if asks else self.named(seen, sounds)
        yaw, pitch = directions[which]
        thought = f"Of {len(sounds)} sounds, number {which + 1} comes from yaw {yaw:.0f}."
        return approach(pose_of(seen), yaw, pitch).response(thought)

    def named(self, seen: Observation, sounds: Sequence[Stretch]) -> int:
        """Which of the sounds the instruction names."""
        return _random_for(seen, self.seed).randrange(len(sounds))


def _random_for(seen: Observation, seed: int) -> Random:
    """The same for the same observation, however the episodes are shared among workers."""
    media = [zlib.crc32(array.tobytes()) for array in (seen["view"], seen["audio"])]
    return seeded(seed, seen["instruction"], seen["pose"], media)


@lru_cache(16)
def _located(locate: Locator, recording: bytes) -> tuple[list[Stretch], list[tuple[float, float]]]:
    """Every question and start of a recording has the same sounds."""
    heard = Hearing(np.frombuffer(recording, np.float32).reshape(-1, 2))
    sounds = heard.sounds()
    return sounds, locate(heard, sounds) if sounds else []
