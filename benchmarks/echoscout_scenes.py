"""The scenes of `echoscout_learning`: drawn ones, whose objects stand out, and collages, where nothing does.

Trained on drawn scenes alone, a policy takes whatever is bright for the object, and fails in a photograph.
"""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np

from reasonav.core.hashing import seeded
from reasonav.echoscout.geometry import Box
from reasonav.echoscout.synthetic.drawing import draw_scene
from reasonav.media.excerpts import read_frames
from reasonav.media.images import write_image
from reasonav.media.video import Image

_WIDTH, _HEIGHT, _PIECES, _OBJECTS = 1024, 512, 60, 5


def write_scenes(
    folder: Path, split: str, count: int, seed: int, clips: list[Path]
) -> Iterator[dict[str, Any]]:
    """Write the panoramas, and give their objects' rows. With `clips`, two of three are collages of those."""
    frames = [frame for clip in clips for frame in islice(read_frames(clip, 480), 0, 100, 25)]
    for number in range(count):
        chance, path = seeded(seed, split, number), folder / f"{split}_{number}.jpg"
        image, boxes = _collage(frames, chance) if frames and number % 3 else draw_scene(chance)
        write_image(path, image)
        for label, box in boxes.items():
            yield {"panorama": str(path), "label": label, "split": split, **vars(box)}


def _collage(frames: list[Image], chance: Random) -> tuple[Image, dict[str, Box]]:
    """Pieces of real frames. The boxes mark nothing in them, so only the sound tells where one is."""
    image = cv2.resize(chance.choice(frames), (_WIDTH, _HEIGHT))
    for _ in range(_PIECES):
        width, height = chance.randint(60, 400), chance.randint(60, 300)
        left, top = chance.randrange(_WIDTH), chance.randrange(_HEIGHT - height)
        piece = cv2.resize(chance.choice(frames), (width, height)) * chance.uniform(0.5, 1.3)
        image[top : top + height, np.arange(left, left + width) % _WIDTH] = piece.clip(0, 255)
    boxes, first = {}, chance.randrange(360)
    for index in range(_OBJECTS):
        yaw = first + index * 360 // _OBJECTS + chance.randint(-14, 14)
        pitch = round(chance.triangular(-55, 35, 0))
        boxes[f"thing {index}"] = Box(((yaw - 8) % 360, (yaw + 8) % 360), (pitch - 8, pitch + 8))
    return image, boxes
