"""Is `passed` true? Makes the edits of agent_edits.csv on clips in ../shared, and the evidence to judge by.

    python -m benchmarks.agent_edits WORK

Each edit gets a sheet of pictures, before above after. Where a known sound was mixed into the clip, it prints
how much of the clip's own sound and of that one is left. The agent is given that stem only where `stems`
names it. The script judges nothing: someone, or a model, must look.
"""

import csv
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from reasonav.agent import edit
from reasonav.agent.clip import WorkingClip
from reasonav.media.audio import Samples, decibels
from reasonav.media.images import write_image

SHARED = Path(__file__).resolve().parents[2] / "shared"
_QUIETER_DB = 8


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def mono(path: Path, length: int | None = None) -> Samples:
    raw = ["ffmpeg", "-v", "error", "-i", str(path), "-ac", "1", "-ar", "16000", "-f", "f32le", "-"]
    samples = np.frombuffer(subprocess.run(raw, check=True, capture_output=True).stdout, np.float32)
    return samples if length is None else np.pad(samples, (0, length))[:length]


def mixed(clip: Path, sound: Path, folder: Path) -> tuple[Path, list[Samples]]:
    """The clip with the sound beneath its own, and those two parts."""
    own = mono(clip) / 2
    other = mono(sound, len(own))
    other = other * (own.std() / other.std() * 10 ** (-_QUIETER_DB / 20))
    for name, samples in (("mix", own + other), ("stem", other)):
        samples.astype(np.float32).tofile(folder / "raw")
        ffmpeg("-f", "f32le", "-ar", 16000, "-i", folder / "raw", folder / f"{name}.wav")
    path = folder / "mixed.mkv"
    ffmpeg("-i", clip, "-i", folder / "mix.wav", "-map", "0:v", "-map", "1:a", "-c:a", "flac", path)
    return path, [own, other]


def sheet(clips: list[WorkingClip], path: Path) -> None:
    rows = [
        [clip.picture.frames[index] for index in np.linspace(0, clip.picture.length - 1, 5).astype(int)]
        for clip in clips
    ]
    write_image(path, np.vstack([np.hstack([cv2.resize(one, (320, 200)) for one in row]) for row in rows]))


def gains(parts: list[Samples], clip: WorkingClip) -> str:
    edited = clip.sound.for_models(clip.sound.mixed)[: len(parts[0])]
    found = np.linalg.lstsq(np.stack(parts, 1)[: len(edited)], edited, rcond=None)[0]
    return "own sound {:+.1f} dB, mixed-in sound {:+.1f} dB".format(*decibels(found**2))


def main(work: Path) -> None:
    for number, row in enumerate(csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines())):
        folder, source, parts = work / f"{number:02}", SHARED / row["clip"], []
        folder.mkdir(parents=True, exist_ok=True)
        if row["mixed_with"]:
            source, parts = mixed(source, SHARED / "media/sounds" / row["mixed_with"], folder)
        stems = {row["stems"]: folder / "stem.wav"} if row["stems"] else None
        trace = edit(source, row["instruction"], folder / "out.mkv", stems=stems)
        lines = [
            f"{number} | possible: {row['possible']} | {row['instruction']} | {trace.status}",
            *trace.reasons,
        ]
        if trace.delivered:
            sheet(
                [WorkingClip.open(source), edited := WorkingClip.open(folder / "out.mkv")],
                folder / "sheet.jpg",
            )
            lines += [gains(parts, edited)] if parts else []
        print(*lines, sep="\n    ", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
