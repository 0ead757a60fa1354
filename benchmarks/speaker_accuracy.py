"""How often the speaker is found among two talking heads, side by side, of which one is heard.

    python -m benchmarks.speaker_accuracy [tuning]

The other head talks too, in its own clip. Faces are found in the joined 16:9 picture as `annotate` finds
them, but each half of the picture stands for a mask. Every other GRID clip and film clip set the constants.
"""

import sys
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.harness import SHARED
from reasonav.editbench.annotating.speaking import choose, mouth_openings
from reasonav.editbench.evidence.identities import Followed, Identities, encode_mask
from reasonav.media.audio import read_sound
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import read_frames
from reasonav.media.timeline import SAMPLES_PER_FRAME, Window
from reasonav.metrics.lip_sync import loudness
from reasonav.metrics.scales import Floats
from reasonav.models.detector import Detector
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.vad import Vad

GROUPS = {"GRID": "media/video/grid_*.mpg", "film": "edits/jav/*-source.mp4"}


def mouths_of(left: Path, right: Path, scratch: Path) -> dict[int, Floats]:
    frames = [np.hstack(pair) for pair in zip(read_frames(left), read_frames(right), strict=False)]
    bars = (frames[0].shape[1] * 9 // 16 - frames[0].shape[0]) // 4 * 2
    frames = [np.pad(frame, ((bars, bars), (0, 0), (0, 0))) for frame in frames]
    write_video(scratch / "pair.mp4", map(from_rgb, frames))
    height, width = frames[0].shape[:2]
    half = np.indices((height, width))[1] < width // 2
    halves = tuple(Followed("person", 1, (encode_mask(mask),) * len(frames)) for mask in (half, ~half))
    known = Identities(width=width, height=height, instances=halves)
    return mouth_openings(scratch / "pair.mp4", known, (0, 1), Detector(fast=True))


def main(tuning: bool, scratch: Path) -> None:
    print("| heads | heard | right | wrong | abstained |\n|---|---|--:|--:|--:|")
    for group, pattern in GROUPS.items():
        clips, voices = sorted(SHARED.glob(pattern))[0 if tuning else 1 :: 2], {}
        for clip in clips:
            sound = read_sound(clip)
            voice = Rnnoise().voice(sound.cut(Window(0, sound.covers.end_frame)))
            voices[clip] = loudness(voice), Vad().speech(voice)[SAMPLES_PER_FRAME // 2 :: SAMPLES_PER_FRAME]
        counts: dict[str, Counter[str]] = {"one of the two": Counter(), "a third, off screen": Counter()}
        for pair in combinations(clips, 2):
            mouths = mouths_of(*pair, scratch)
            for clip, voice in voices.items():
                found = choose(mouths, *voice).number if mouths else None
                if clip in pair:
                    counts["one of the two"][
                        "abstained" if found is None else "right" if pair[found] == clip else "wrong"
                    ] += 1
                else:
                    counts["a third, off screen"]["right" if found is None else "wrong"] += 1
        for heard, count in counts.items():
            print(
                f"| {group} | {heard} | {count['right']} | {count['wrong']} | {count['abstained']} |",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main("tuning" in sys.argv, Path(folder))
