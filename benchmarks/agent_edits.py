"""Are the agent's edits usable? Makes those of agent_edits.csv, and the evidence to judge them by.

    python -m benchmarks.agent_edits WORK [tuning | held-out] [PART/OF]

Each is made with reflection and without, under names that do not tell which. An edit gets a sheet of
pictures, before above after. Where a known sound was mixed into the clip, `evidence.txt` says how much of it
and of the clip's own sound is left. The script judges nothing: someone, or a model, must look.
"""

import csv
import json
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import SHARED
from reasonav.agent import Agent, edit
from reasonav.agent.clip import WorkingClip
from reasonav.core.hashing import seeded, sha256_file
from reasonav.media.assemble import NewPicture, NewSound, assemble
from reasonav.media.audio import Samples, decibels, read_sound
from reasonav.media.images import write_image
from reasonav.media.timeline import SAMPLE_RATE

_QUIETER_DB, _SECONDS = 8, 5


def prepared(clip: Path, sound: str, path: Path) -> list[Samples]:
    """Writes the clip's start, with the sound beneath its own. Returns those two parts, if there are two."""
    source = WorkingClip.open(clip)
    frames = source.picture.frames[: round(_SECONDS * source.picture.rate)]
    length = round(len(frames) / source.picture.rate * SAMPLE_RATE)
    parts = [np.resize(source.sound.for_models(source.sound.bed), length)]
    if sound:
        other = np.pad(read_sound(SHARED / "media/sounds" / sound).samples, (0, length))[:length]
        parts = [parts[0] / 2, other * (parts[0].std() / 2 / other.std() * 10 ** (-_QUIETER_DB / 20))]
    assemble(
        path, NewPicture(frames, source.picture.rate), NewSound(np.sum(parts, axis=0)[:, None], SAMPLE_RATE)
    )
    return parts if sound else []


def sheet(clips: list[WorkingClip], path: Path) -> None:
    height, width = clips[0].picture.frames.shape[1:3]
    size = round(210 * width / height), 210
    rows = [clip.picture.frames[np.linspace(0, clip.picture.length - 1, 5).astype(int)] for clip in clips]
    write_image(path, np.vstack([np.hstack([cv2.resize(one, size) for one in row]) for row in rows]))


def gains(parts: list[Samples], clip: WorkingClip) -> str:
    edited = clip.sound.for_models(clip.sound.mixed)[: len(parts[0])]
    found = np.linalg.lstsq(np.stack(parts, 1)[: len(edited)], edited, rcond=None)[0]
    return "own sound {:+.1f} dB, mixed-in sound {:+.1f} dB".format(*decibels(found**2))


def make(number: int, row: dict[str, str], work: Path) -> None:
    folder, traces = work / "edits" / f"{number:02}", work / "traces"
    folder.mkdir(parents=True, exist_ok=True)
    parts = prepared(SHARED / row["clip"], row["mixed_with"], source := folder / "source.mp4")
    evidence, written, ends = [row["instruction"]], dict[str, str](), {}
    for name, reflect in zip(seeded(number).sample("AB", 2), (True, False), strict=True):
        output = traces / f"{number:02}{name}.mp4"
        trace = edit(source, row["instruction"], output, agent=Agent(reflect=reflect))
        ends["reflect" if reflect else "plain"] = {"status": trace.status, "version": None}
        print(
            number,
            row["instruction"],
            f"reflect={reflect}",
            trace.status,
            *trace.reasons,
            sep=" | ",
            flush=True,
        )
        if not trace.delivered:
            continue
        version = written.setdefault(sha256_file(output), name)
        ends["reflect" if reflect else "plain"]["version"] = version
        if version == name:
            edited = WorkingClip.open(output.rename(folder / f"{name}.mp4"))
            sheet([WorkingClip.open(source), edited], folder / f"{name}.png")
            evidence.append(
                f"{name}: lasts {edited.seconds:.2f} s" + (f"; {gains(parts, edited)}" if parts else "")
            )
    (folder / "evidence.txt").write_text("\n".join([evidence[0], *sorted(evidence[1:])]) + "\n")
    (traces / f"{number:02}.json").write_text(json.dumps(ends | {"possible": row["possible"] == "yes"}))


def main(work: Path, half: str = "held-out", part: str = "1/1") -> None:
    rows = csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines())
    own, of = map(int, part.split("/"))
    for number, row in [pair for pair in enumerate(rows) if pair[1]["half"] == half][own - 1 :: of]:
        make(number, row, work)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
