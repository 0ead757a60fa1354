"""Does each automated metric fall when what it measures is spoiled? Prints a Markdown table.

    python benchmarks/compass_metrics.py [METRICS]

Real clips from ../shared are encoded as they are and with one synthetic fault, and both are measured.
"""

import sys
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from reasonav.compass.catalogue import chosen
from reasonav.media.audio import Samples
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import read_frames, sound_of
from reasonav.media.probe import probe
from reasonav.media.video import Image
from reasonav.scoring.files import EditFiles

VIDEO = Path(__file__).parents[2] / "shared/media/video"
TALKING = sorted(path.name for path in VIDEO.glob("grid_*.mpg"))
SOUNDING = ["friday_dialogue.mp4", "hikers.mp4", "bigbuckbunny_5.1.mp4", "crowd_indoor.mp4"]
MOVING = ["dog_walk_silent.mp4", "cyclist_selfie_rot90.mp4", "hikers.mp4", "three_cups_silent.mp4"]

Clip = tuple[list[Image], Samples]


def noise(shape: tuple[int, ...], size: float) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32) * size


def late(frames: list[Image], sound: Samples) -> Clip:
    return frames, np.pad(sound, (3200, 0))[: len(sound)]


def reversed_sound(frames: list[Image], sound: Samples) -> Clip:
    return frames, sound[::-1]


def hissing(frames: list[Image], sound: Samples) -> Clip:
    return frames, sound + noise(sound.shape, float(sound.std()) / 10**0.5)


def dropped(frames: list[Image], sound: Samples) -> Clip:
    """Of every eight frames, the last four are cut out."""
    return [frame for index, frame in enumerate(frames) if index % 8 < 4], sound


def blurred(frames: list[Image], sound: Samples) -> Clip:
    return [cv2.GaussianBlur(frame, (0, 0), 3) for frame in frames], sound


def grainy(frames: list[Image], sound: Samples) -> Clip:
    grain = noise((len(frames), *frames[0].shape[:2], 1), 15)
    return list((frames + grain).clip(0, 255).astype(np.uint8)), sound


FAULTS: dict[str, Callable[[list[Image], Samples], Clip]] = {
    "none": lambda frames, sound: (frames, sound),
    "sound 200 ms late": late,
    "sound reversed": reversed_sound,
    "hiss at 10 dB SNR": hissing,
    "half the frames cut": dropped,
    "blur, sigma 3": blurred,
    "grain, sigma 15": grainy,
}
# Each metric's trials: what the clips are, their names, how many frames of each, and the faults.
TRIALS = {
    "jaw_sync": [("talking heads", TALKING[:6], 75, ["sound 200 ms late", "sound reversed"])],
    "onset_sync": [
        ("talking heads", TALKING, 75, ["sound 200 ms late", "sound reversed"]),
        ("other scenes", SOUNDING, 125, ["sound 200 ms late"]),
    ],
    "picture_clarity": [("scenes", MOVING + TALKING[:2], 10, ["blur, sigma 3", "grain, sigma 15"])],
    "subject_consistency": [("scenes", MOVING[:2], 10, ["half the frames cut"])],
    "flow_smoothness": [("scenes", MOVING + TALKING[:2], 32, ["half the frames cut"])],
    "audio_aesthetic": [("scenes", SOUNDING[:2] + TALKING[:2], 75, ["hiss at 10 dB SNR"])],
    "dnsmos": [("talking heads", TALKING[:6], 75, ["hiss at 10 dB SNR"])],
    "dino_video_similarity": [("scenes", MOVING[:2], 2, ["blur, sigma 3"])],
    "audio_similarity": [("scenes", SOUNDING + TALKING[:2], 75, ["hiss at 10 dB SNR"])],
    "sound_kept": [("scenes", SOUNDING + TALKING[:2], 75, ["sound reversed"])],
}


@cache
def encoded(folder: Path, name: str, length: int, fault: str) -> Path:
    frames = list(islice(read_frames(VIDEO / name, 384), length))
    frames, sound = FAULTS[fault](frames, sound_of(probe(VIDEO / name))[: len(frames) * 640])
    path = folder / f"{name}-{length}-{list(FAULTS).index(fault)}.mp4"
    write_video(path, map(from_rgb, frames), sound)
    return path


def main(folder: Path, metrics: str = "all,onset_sync") -> None:
    print("| metric | clips | fault | as it is | with the fault | lower in |\n|---|---|---|--:|--:|--:|")
    for measure in (one.measure for one in chosen(metrics)):
        for title, names, length, faults in TRIALS[measure.name]:
            clean, *spoiled = (
                [
                    measure.value(
                        EditFiles(encoded(folder, n, length, "none"), encoded(folder, n, length, fault))
                    )
                    for n in names
                ]
                for fault in ("none", *faults)
            )
            for fault, values in zip(faults, spoiled, strict=True):
                lower = sum(after < before - 1e-6 for before, after in zip(clean, values, strict=True))
                figures = f"{fmean(clean):.3f} | {fmean(values):.3f} | {lower} of {len(names)}"
                print(f"| `{measure.name}` | {title} | {fault} | {figures} |", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
