"""Simple moving figures on a plain landscape, with exact masks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from reasonav.media.video import Image

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Figure:
    """A `person`, `dog` or `ball`. It stands at `x`, and `size` is its height, as shares of the frame."""

    shape: str
    x: float
    size: float
    colour: Colour


def landscape(size: tuple[int, int], seed: int) -> Image:
    width, height = size
    chance = np.random.default_rng(seed)
    sky = chance.uniform((110, 160, 200), (190, 210, 250))
    ground = chance.uniform((50, 110, 50), (130, 160, 90))
    image = np.empty((height, width, 3), np.uint8)
    image[:] = np.linspace(sky, (240, 235, 220), height)[:, None]
    for x, rise, shade in chance.uniform((0, 0.1, 0.6), (1, 0.45, 1.1), (7, 3)):
        axes = (int(width * 0.18), int(height * rise))
        cv2.ellipse(image, (int(x * width), height * 2 // 3), axes, 0, 0, 360, (ground * shade).tolist(), -1)
    image[height * 2 // 3 :] = ground
    cv2.circle(image, (int(chance.uniform(0.1, 0.9) * width), height // 7), height // 14, (255, 240, 160), -1)
    return image


def draw(backdrop: Image, figures: Sequence[Figure], frame: int) -> tuple[Image, Image]:
    """The picture at this frame, and the mask of its figures."""
    image = backdrop.copy()
    mask = np.zeros(backdrop.shape[:2], np.uint8)
    for figure in figures:
        for canvas, colour, skin in ((image, figure.colour, (235, 190, 150)), (mask, (255,) * 3, (255,) * 3)):
            _figure(canvas, figure, frame, colour, skin)
    return image, mask


def _figure(canvas: Image, figure: Figure, frame: int, colour: Colour, skin: Colour) -> None:
    height, width = canvas.shape[:2]
    unit = figure.size * height
    swing = math.sin(frame / 4 + 9 * figure.x)
    left = (figure.x + 0.02 * math.sin(frame / 15 + 5 * figure.x)) * width

    def at(x: float, y: float) -> tuple[int, int]:
        return round(left + x * unit), round(0.9 * height - y * unit)

    def limb(start: tuple[float, float], end: tuple[float, float], thickness: float) -> None:
        cv2.line(canvas, at(*start), at(*end), colour, max(round(thickness * unit), 2))

    if figure.shape == "person":
        for side in (-1, 1):
            limb((0.05 * side, 0.45), (0.09 * side, 0.02), 0.09)
            limb((0.1 * side, 0.7), (0.2 * side, 0.5 + 0.08 * swing * side), 0.07)
        limb((0, 0.68), (0, 0.45), 0.22)
        cv2.circle(canvas, at(0, 0.87), round(0.12 * unit), skin, -1)
    elif figure.shape == "dog":
        for x in (-0.4, -0.25, 0.25, 0.4):
            limb((x, 0.5), (x + 0.05 * swing, 0.03), 0.11)
        limb((-0.35, 0.52), (0.35, 0.52), 0.34)
        limb((-0.45, 0.6), (-0.7, 0.8 + 0.1 * swing), 0.08)
        limb((0.35, 0.52), (0.5, 0.8), 0.2)
        limb((0.5, 0.8), (0.72, 0.74), 0.24)
        limb((0.45, 0.8), (0.42, 1.0), 0.1)
    else:
        cv2.circle(canvas, at(0, 0.5 + 1.5 * abs(swing)), round(unit / 2), colour, -1)


def portrait(figure: Figure) -> Image:
    """The figure alone, on a transparent ground."""
    return np.dstack(draw(np.zeros((128, 128, 3), np.uint8), [figure], 0))
