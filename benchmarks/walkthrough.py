"""From the plain clips and sounds in `../shared` to a release that loads, with contact sheets to judge.

    python -m benchmarks.walkthrough WORK [tuning | held-out]

`WORK/sheets` shows the bench. `WORK/candidates/sheets` shows every sample that the clips' own rows could
give with the checks turned off, from which to measure whether the confidence ranks true samples first.
All the clips take about half an hour. A second run computes only what has changed.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

from datasets import load_dataset

import reasonav
from benchmarks import contact_sheets
from benchmarks.footage import clips
from benchmarks.harness import SHARED
from reasonav.core.text import short_name
from reasonav.editbench.inputs.corpus import corpus_lines, read_corpus
from reasonav.editbench.tracks import TRACKS

LABELS = ("person", "dog", "horse", "bus", "bird", "car")


def candidates(corpus: Path, folder: Path) -> None:
    table = read_corpus(corpus)
    rows = [
        replace(
            row,
            id=name,
            source_id=name,
            sub_track=track.name,
            **{c: str(p) for c, p in row.files(table.base).items()},
        )
        for row in table.rows
        for track in TRACKS.values()
        if not (track.legacy or track.needs_stems) and (name := f"{row.id}_{short_name(track.name)}")
    ]
    folder.mkdir(exist_ok=True)
    (folder / "corpus.jsonl").write_bytes(corpus_lines(rows))
    (folder / "recipe.toml").write_text("[thresholds]\nleast_check = 0\n")
    reasonav.build(folder, folder / "bench", recipe=folder / "recipe.toml")
    contact_sheets.main(folder / "bench", folder / "sheets")


def main(work: Path, half: str | None) -> None:
    videos, corpus, mixed, bench = (work / name for name in ("clips", "corpus", "mixed", "bench"))
    videos.mkdir(parents=True, exist_ok=True)
    for path in clips(half == "held-out") if half else clips(False) + clips(True):
        shutil.copyfile(path, videos / path.name)
    reasonav.annotate(videos, corpus, labels=LABELS, clip_seconds=5, clips_per_video=1)
    reasonav.mix(corpus, mixed, sounds=SHARED / "media/sounds", voices=SHARED / "media/speech")
    reasonav.build(mixed, bench)
    reasonav.shard(bench, work / "release")
    contact_sheets.main(bench, work / "sheets")
    candidates(corpus, work / "candidates")
    rows = load_dataset(str(work / "release"), "all", split="test", cache_dir=str(work / "cache"))
    for name in (name for name, track in TRACKS.items() if not track.legacy):
        print(name, list(rows["sub_track"]).count(name))
    print(*reasonav.shortcuts(bench).lines(), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), next(iter(sys.argv[2:]), None))
