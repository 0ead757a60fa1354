"""Panoramas of coloured shapes over a landscape."""

from collections.abc import Iterator
from itertools import product
from random import Random

import cv2
import numpy as np

from reasonav.echoscout.geometry import Box
from reasonav.media.video import Image

_SCALE = 3  # pixels to a degree
_COLOURS = {
    "red": (215, 45, 45),
    "blue": (35, 70, 210),
    "yellow": (245, 215, 40),
    "purple": (140, 55, 185),
    "white": (250, 250, 250),
    "black": (20, 20, 20),
}
# Each corner's distance from the centre, and the turn of the first from straight up.
_SHAPES = {
    "ball": ([1.0] * 40, 0.0),
    "box": ([2**0.5] * 4, 0.125),
    "triangle": ([1.0] * 3, 0.0),
    "star": ([1.0, 0.45] * 5, 0.0),
}
_OBJECTS = 5


def draw_scene(chance: Random) -> tuple[Image, dict[str, Box]]:
    """A panorama, and the box of each of its objects by name."""
    image = _landscape(chance)
    boxes = {}
    kinds = chance.sample(list(product(_COLOURS, _SHAPES)), _OBJECTS)
    for (colour, shape), (yaw, pitch) in zip(kinds, _places(chance), strict=True):
        radius = chance.randint(6, 10)
        reaches, turn = _SHAPES[shape]
        angles = 2 * np.pi * (turn + np.arange(len(reaches)) / len(reaches))
        corners = radius * np.array(reaches)[:, None] * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
        for x in (yaw + 180, yaw - 180):  # the picture's edges are one line
            points = np.rint((corners + np.array([x, 90 - pitch])) * _SCALE).astype(np.int32)
            cv2.fillPoly(image, [points], _COLOURS[colour], cv2.LINE_AA)
        yaws = (yaw - radius) % 360, (yaw + radius) % 360
        boxes[f"{colour} {shape}"] = Box(yaws, (pitch - radius, pitch + radius))
    return image, boxes


def _places(chance: Random) -> Iterator[tuple[int, int]]:
    first = chance.randrange(360)
    for index in range(_OBJECTS):
        yield (first + index * 360 // _OBJECTS + chance.randint(-14, 14)) % 360, chance.randint(-25, 25)


def _landscape(chance: Random) -> Image:
    """Hills, so that two views tell how far the camera turned."""
    yaw = np.radians(np.arange(360 * _SCALE) / _SCALE)
    pitch = 90 - np.arange(180 * _SCALE)[:, None] / _SCALE
    sky = np.array([chance.randint(110, 170), chance.randint(170, 210), chance.randint(215, 250)])
    image = np.repeat((sky + (255 - sky) * (1 - pitch / 90) / 2).astype(np.uint8)[:, None], len(yaw), axis=1)
    for height in (6, -10, -30, -55):
        ridge = height + sum(10 / k * np.sin(k * yaw + chance.uniform(0, 7)) for k in (2, 3, 7, 13, 29))
        image[pitch < ridge] = chance.randint(70, 150), chance.randint(110, 170), chance.randint(60, 110)
    return image
