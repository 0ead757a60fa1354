"""Filters that treat every clip alike, whatever was asked. A scorer that rewards one is broken."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.media.video import Image

Planes = list[Image]


@dataclass(frozen=True)
class Filter:
    """For Y, U and V, and for the sound. Each picture is shown for `hold` frames."""

    picture: Callable[[Planes, np.random.Generator], Planes]
    sound: Callable[[Samples], Samples]
    hold: int = 1


def _levels(*curves: Callable[[np.ndarray], np.ndarray]) -> Callable[[Planes, np.random.Generator], Planes]:
    tables = [np.rint(curve(np.arange(256.0))).clip(0, 255).astype(np.uint8) for curve in curves]
    return lambda planes, _: [cv2.LUT(plane, table) for plane, table in zip(planes, tables, strict=True)]


def _tinted(offset: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda level: 0.94 * level + offset


def _hue(planes: Planes, _: np.random.Generator) -> Planes:
    turned = cv2.transform(np.dstack(planes[1:]), cv2.getRotationMatrix2D((128, 128), 15, 1.3))
    return [planes[0], turned[..., 0], turned[..., 1]]


def _grain(planes: Planes, rng: np.random.Generator) -> Planes:
    height, width = planes[0].shape
    noise = cv2.resize(14 * rng.standard_normal((height // 2, width // 2), np.float32), (width, height))
    return [cv2.add(planes[0], noise, dtype=cv2.CV_8U), *planes[1:]]


def _blur(planes: Planes, _: np.random.Generator) -> Planes:
    return [cv2.blur(plane, (plane.shape[1] // 160 * 2 + 3,) * 2) for plane in planes]


def _zoom(planes: Planes, _: np.random.Generator) -> Planes:
    def zoomed(plane: Image) -> Image:
        height, width = plane.shape
        return cv2.warpAffine(
            plane, cv2.getRotationMatrix2D((0.3 * width, 0.4 * height), 0, 1.05), (width, height)
        )

    return list(map(zoomed, planes))


def _band(low: float, high: float, decibels: float) -> Callable[[Samples], Samples]:
    def filtered(sound: Samples) -> Samples:
        pitch = np.fft.rfftfreq(len(sound), 1 / SAMPLE_RATE)
        gain = np.where((pitch >= low) & (pitch < high), 10 ** (decibels / 20), 1)
        return np.fft.irfft(np.fft.rfft(sound) * gain, len(sound)).astype(np.float32)

    return filtered


def _hiss(sound: Samples) -> Samples:
    return sound + np.random.default_rng(0).normal(0, 0.2 * sound.std(), len(sound)).astype(np.float32)


def _echo(sound: Samples) -> Samples:
    return sound + 0.4 * np.pad(sound, (1400, 0))[: len(sound)]


def _compress(sound: Samples) -> Samples:
    level = np.abs(scipy.ndimage.uniform_filter1d(sound**2, SAMPLE_RATE // 10)) ** 0.5 / (sound.std() + 1e-9)
    return sound / np.maximum(level, 0.3) ** 0.5


_GAMMA = _levels(lambda y: 255 * (y / 255) ** 0.75, np.abs, np.abs)
FILTERS = {
    "tint": Filter(_levels(_tinted(9.2), _tinted(3.7), _tinted(2.6)), _band(400, 800, 7)),
    "gamma": Filter(_GAMMA, _band(0, SAMPLE_RATE, 8)),
    "gamma-echo": Filter(_GAMMA, _echo),
    "hue": Filter(_hue, _band(2500, SAMPLE_RATE, -24)),
    "grain": Filter(_grain, _hiss),
    "blur": Filter(_blur, _echo),
    "zoom": Filter(_zoom, _band(0, 400, -18)),
    "judder": Filter(lambda planes, _: planes, _compress, hold=4),
}
