"""What "Remove the dog" takes away and leaves, by a mask and stems that the agent never sees.

python benchmarks/agent_dog.py ../shared/corpus/dog_barks out.mp4
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reasonav.agent import Agent, edit
from reasonav.media.audio import read_sound
from reasonav.media.excerpts import read_frames


@dataclass(frozen=True)
class Figures:
    status: str
    dog_changed: float
    """The share of the dog's pixels that moved by more than 12 levels."""
    rest_changed: float
    """The same of the pixels further than 40 from it."""
    barks_fell_db: float
    rest_kept: float
    """The gain of the other stem in the output."""


def dog_figures(folder: Path, output: Path, agent: Agent) -> Figures:
    trace = edit(folder / "clip.mp4", "Remove the dog", output, agent=agent)
    dog, rest = np.zeros(2), np.zeros(2)
    for old, new, mask in zip(
        *map(read_frames, (folder / "clip.mp4", output, folder / "mask.mp4")), strict=False
    ):
        inside = cv2.resize(mask[..., 0], old.shape[1::-1]) > 127
        far = cv2.distanceTransform((~inside).astype(np.uint8), cv2.DIST_L2, 3) > 40
        changed = cv2.absdiff(old, new).max(axis=2) > 12
        dog += changed[inside].sum(), inside.sum()
        rest += changed[far].sum(), far.sum()
    sounds = [read_sound(path).samples for path in (output, folder / "target.flac", folder / "residual.flac")]
    edited, barks, other = (sound[: min(map(len, sounds))].astype(float) for sound in sounds)
    kept = edited @ other / (other @ other)
    # All that is not the other stem counts as what is left of the barks.
    fell = 10 * np.log10((barks @ barks) / np.square(edited - kept * other).sum())
    return Figures(
        trace.status, *(round(float(x), 3) for x in (dog[0] / dog[1], rest[0] / rest[1], fell, kept))
    )


if __name__ == "__main__":
    print(dog_figures(Path(sys.argv[1]), Path(sys.argv[2]), Agent()))
