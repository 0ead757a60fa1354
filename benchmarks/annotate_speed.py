"""The CPU time and the masks of `reasonav annotate`, beside those of the first release.

    python -m benchmarks.annotate_speed WORK

Both annotate `../shared/media/plain` with the same labels, on one thread. The reference is the release's SAM2
on every frame, from boxes that are model-labelled. It is made once and kept in WORK, as it takes longest.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import SHARED
from reasonav.core.processes import thread_limits
from reasonav.media.video import decoded, luma, to_rgb
from reasonav.models.sam2 import Sam2

RELEASE = "04371e7"
LABELS = ["person", "dog", "horse", "bus"]
# In the first frame of each clip as `annotate` cuts it.
BOXES = {
    "bus": [("bus", (0, 74, 287, 313)), ("bus", (420, 146, 479, 233))],
    "dog_and_baby": [("dog", (0, 4, 185, 322)), ("person", (260, 0, 640, 352))],
    "duo": [("person", (124, 14, 268, 328)), ("person", (332, 12, 472, 294))],
    "horse": [("person", (83, 46, 112, 117)), ("horse", (63, 69, 133, 160))],
    "trio": [
        ("person", (160, 52, 271, 202)),
        ("person", (160, 70, 366, 352)),
        ("person", (368, 77, 546, 352)),
    ],
}


def cpu_seconds(code: str, source: Path) -> float:
    """Of a Python program that imports `reasonav` from the folder `source`."""
    before = os.times()
    subprocess.run([sys.executable, "-c", code], cwd=source, env=os.environ | thread_limits(1), check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def rows_of(corpus: Path) -> list[dict[str, str]]:
    """Without the toolkit's reader, as the release imports this module too and keeps that elsewhere."""
    return [json.loads(line) for line in (corpus / "corpus.jsonl").read_text("utf-8").splitlines()]


def write_reference(corpus: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, video in {row["source_id"]: row["video"] for row in rows_of(corpus)}.items():
        if not (folder / f"{name}.npz").exists():
            masks = Sam2().track(map(to_rgb, decoded(corpus / video)), [box for _, box in BOXES[name]])
            np.savez_compressed(folder / f"{name}.npz", np.array(list(masks)))


def overlaps(corpus: Path, reference: Path) -> dict[str, float]:
    """Each reference instance's mean IoU with its label's mask, near it and off the other instances."""
    rows = (row for row in rows_of(corpus) if row.get("mask"))
    masks = {(row["source_id"], row["label"]): corpus / row["mask"] for row in rows}
    found = {}
    for name, boxes in BOXES.items():
        wanted = np.load(reference / f"{name}.npz")["arr_0"]
        for number, (label, _) in enumerate(boxes):
            scores = []
            frames = decoded(masks[name, label]) if (name, label) in masks else ()
            for truth, frame in zip(wanted, frames, strict=False):
                # A mask that has jumped onto another instance is no reference.
                own = truth[number] & (truth.sum(axis=0) == 1)
                if own.mean() > 0.002:
                    near = cv2.dilate(own.astype(np.uint8), np.ones((41, 41), np.uint8)) > 0
                    ours = (luma(frame) > 127) & near & (own | ~truth.any(axis=0))
                    scores.append((ours & own).sum() / (ours | own).sum())
            found[f"{name}, {label} {number + 1}"] = float(np.mean(scores or [0]))
    return found


def main(work: Path) -> None:
    here, release = Path(__file__).resolve().parents[1], work / "release"
    archive = subprocess.run(["git", "archive", RELEASE], cwd=here, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(release, filter="data")
    shutil.copytree(here / "benchmarks", release / "benchmarks", dirs_exist_ok=True)
    seconds = {}
    for name, source in (("before", release), ("now", here)):
        shutil.rmtree(work / name, ignore_errors=True)
        arguments = f"{str(SHARED / 'media/plain')!r}, {str(work / name)!r}, labels={LABELS}, workers=0"
        seconds[name] = cpu_seconds(f"import reasonav; reasonav.annotate({arguments})", source)
    paths = f"Path({str(work / 'before')!r}), Path({str(work / 'reference')!r})"
    cpu_seconds(f"from benchmarks.annotate_speed import *; write_reference({paths})", release)
    before, now = (overlaps(work / name, work / "reference") for name in seconds)
    print("| | release | now |\n|---|--:|--:|")
    for name in before:
        print(f"| IoU: {name} | {before[name]:.3f} | {now[name]:.3f} |")
    print(f"| mean IoU | {np.mean(list(before.values())):.3f} | {np.mean(list(now.values())):.3f} |")
    print(f"| CPU seconds | {seconds['before']:.0f} | {seconds['now']:.0f} |")
    print(f"Ratio {seconds['now'] / seconds['before']:.2f}; the target is 0.33 or less.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
