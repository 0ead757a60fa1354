"""Shoebox rooms. pyroomacoustics finds the reflections, and a head hears each from its own direction."""

from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Self

import numpy as np
from scipy.signal import fftconvolve

from reasonav.echoscout.sound.head import SOUND_SPEED, Floats, Head, unit
from reasonav.media.timeline import SAMPLE_RATE

LEAST_ECHO, MOST_ECHO = 0.2, 1.0
_SIZES = ((4, 9), (4, 7), (2.6, 3.6))
_DISTANCES, _EAR_HEIGHT, _FROM_WALLS = (1.0, 2.5), 1.5, 0.3
# The time grows with the cube of the order. Beyond this, the tail of the longest echo is 30 dB down.
_MOST_REFLECTIONS = 40
# A reflection is heard from the nearest of these: the corners, edges and faces of a cube.
_AROUND = np.array(
    [way / np.linalg.norm(way) for way in np.array([*product((-1, 0, 1), repeat=3)]) if way.any()]
)


@dataclass(frozen=True)
class Room:
    """Lengths are in metres. `echo` is the time to fall by 60 dB, by Sabine's formula."""

    size: tuple[float, ...]
    listener: tuple[float, ...]
    heading: float
    distance: float
    echo: float

    @classmethod
    def draw(cls, most_echo: float, chance: Random) -> Self:
        size = tuple(chance.uniform(*sizes) for sizes in _SIZES)
        listener = (*(chance.uniform(1.5, side - 1.5) for side in size[:2]), _EAR_HEIGHT)
        heading = chance.uniform(0, 360)
        distance = chance.uniform(*_DISTANCES)
        return cls(size, listener, heading, distance, chance.uniform(LEAST_ECHO, most_echo))

    def reflections(self, yaw: float, pitch: float) -> Floats:
        """For each of the directions around, what arrives after the direct sound, whose strength is 1."""
        import pyroomacoustics

        listener = np.array(self.listener)
        way = unit(yaw + self.heading, pitch)
        room_left = (np.where(way > 0, np.subtract(self.size, listener), listener) - _FROM_WALLS) / (
            abs(way) + 1e-9
        )
        distance = min(self.distance, *room_left)
        absorption, order = pyroomacoustics.inverse_sabine(self.echo, self.size)
        walls = pyroomacoustics.Material(absorption)
        room = pyroomacoustics.ShoeBox(
            self.size, SAMPLE_RATE, materials=walls, max_order=min(order, _MOST_REFLECTIONS)
        )
        room.add_source(listener + distance * way).add_microphone(listener).image_source_model()
        (source,) = room.sources
        paths = source.images.T[source.orders > 0] - listener
        damping = source.damping[0, source.orders > 0]
        lengths = np.linalg.norm(paths, axis=1)
        turn = np.radians(self.heading)
        to_room = np.array([[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]])
        sides = (paths @ (to_room @ _AROUND.T)).argmax(axis=1)
        delays = np.rint((lengths - distance) / SOUND_SPEED * SAMPLE_RATE).astype(int)
        # Late reflections are so many that with one sign they would add up to a rumble that no room has.
        signs = np.where(
            source.orders[source.orders > 0] > 2, np.random.default_rng(0).choice((-1, 1), len(paths)), 1
        )
        length = round(self.echo * SAMPLE_RATE)
        heard = delays < length
        strengths = (signs * damping * distance / lengths)[heard]
        arrivals = np.zeros((len(_AROUND), length))
        np.add.at(arrivals, (sides[heard], delays[heard]), strengths)
        return arrivals


def in_room(direct: Floats, reflections: Floats, head: Head) -> Floats:
    """The two ears' responses to a source: its `direct` ones, and its `reflections` through the head."""
    heard = fftconvolve(
        reflections[:, None].astype(np.float32), head.nearest(_AROUND).astype(np.float32), axes=2
    ).sum(axis=0)
    heard[:, : direct.shape[1]] += direct
    return heard
