"""What makes listening hard: a room, background noise, and another head for each recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from scipy.signal import fftconvolve

from reasonav.core.errors import InputError, require_extra
from reasonav.core.fields import (
    Share,
)
from reasonav.echoscout.episodes import Cue
from reasonav.echoscout.sound.head import Head
from reasonav.echoscout.sound.noise import diffuse_noise
from reasonav.echoscout.sound.recording import excerpt, mix
from reasonav.echoscout.sound.room import LEAST_ECHO, MOST_ECHO, Room, in_room
from reasonav.media.audio import Samples

_SNR_RANGE, _LEAST_SNR = 10, 6


@dataclass(frozen=True, kw_only=True)
class Conditions:
    echo: float | None = None
    """The longest reverberation time, in seconds."""
    snr: float | None = None
    """The least ratio of a sound's loudest frame to the noise, in dB."""
    vary_head: bool = False
    clean_share: Share = 0.0

    @property
    def hard(self) -> bool:
        return self.echo is not None or self.snr is not None or self.vary_head

    def check(self) -> None:
        if self.echo is not None:
            if not LEAST_ECHO <= self.echo <= MOST_ECHO:
                raise InputError(
                    f"echo must be from {LEAST_ECHO:g} to {MOST_ECHO:g} seconds, not {self.echo:g}"
                )
            require_extra("rooms", "room echo", "pyroomacoustics")
        if self.snr is not None and not _LEAST_SNR <= self.snr <= 100:
            raise InputError(f"snr must be from {_LEAST_SNR} to 100 dB, not {self.snr:g}")
        if not 0 <= self.clean_share <= 1:
            raise InputError(f"the clean share must be from 0 to 1, not {self.clean_share:g}")


class Surroundings:
    """One scene under these conditions. It has one room, whatever is played in it."""

    def __init__(self, conditions: Conditions, head: Head, chance: Random) -> None:
        self._conditions = conditions
        self._head = head
        self._reflections = cache(Room.draw(conditions.echo, chance).reflections) if conditions.echo else None

    def record(self, cues: Sequence[Cue], root: Path, chance: Random) -> Samples:
        numbers = np.random.default_rng(chance.getrandbits(64))
        snr = self._conditions.snr
        head = self._head.varied(numbers) if self._conditions.vary_head else self._head
        signals = []
        for cue in cues:
            responses = head.toward(*cue.box.centre)
            assert responses is not None
            if self._reflections:
                responses = in_room(responses, self._reflections(*cue.box.centre), head)
            signals.append(fftconvolve(excerpt(cue, root)[None], responses, axes=1).T)
        if snr is None:
            return mix(cues, signals)
        return mix(cues, signals, diffuse_noise(head, numbers), -chance.uniform(snr, snr + _SNR_RANGE))
