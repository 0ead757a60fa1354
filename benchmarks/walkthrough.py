"""From the plain clips and sounds in `../shared` to a release that loads, with contact sheets.

    python -m benchmarks.walkthrough WORK

It takes about half an hour of one core. A second run computes only what has changed.
"""

import shutil
import sys
from pathlib import Path

from datasets import load_dataset

from benchmarks import contact_sheets
from benchmarks.harness import SHARED, run, tool
from reasonav.editbench.tracks import TRACKS

CLIPS = ("media/plain/*.mp4", "media/video/*", "edits/jav/*-source.mp4")
LABELS = ("person", "dog", "horse", "bus", "bird", "rabbit", "tie")


def main(work: Path) -> None:
    clips, corpus, mixed, bench, release = (
        work / n for n in ("clips", "corpus", "mixed", "bench", "release")
    )
    clips.mkdir(parents=True, exist_ok=True)
    for path in (path for pattern in CLIPS for path in SHARED.glob(pattern) if "vp8" not in path.name):
        shutil.copyfile(path, clips / path.name)
    labels = [part for label in LABELS for part in ("--label", label)]
    run(
        tool(
            "reasonav", "annotate", clips, "-o", corpus, *labels, "--clip-seconds", 5, "--clips-per-video", 1
        )
    )
    run(
        tool(
            "reasonav",
            "mix",
            corpus,
            "-o",
            mixed,
            "--sounds",
            SHARED / "media/sounds",
            "--voices",
            SHARED / "media/speech",
        )
    )
    run(tool("reasonav", "build", mixed, "-o", bench))
    run(tool("reasonav", "shard", bench, "-o", release))
    contact_sheets.main(bench, work / "sheets")
    rows = load_dataset(str(release), "all", split="test", cache_dir=str(work / "cache"))
    for name in (name for name, track in TRACKS.items() if not track.legacy):
        print(name, list(rows["sub_track"]).count(name))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
