"""How well `reasonav annotate` agrees with the masks and word times of the real footage.

    python benchmarks/annotate_accuracy.py WORK [../shared/media] [--grid N]

It annotates the dialogue, the hikers and the GRID clips, builds a bench from each corpus, and
compares. The references are model-labelled, but for the words of grid_swwp2s, so this is agreement.
"""

import argparse
import difflib
import shutil
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import reasonav
from reasonav.editbench.corpus import CorpusRow, read_corpus
from reasonav.editbench.evidence.words import Word
from reasonav.editbench.ingredients import open_row
from reasonav.editbench.recipe import Thresholds
from reasonav.editbench.transcripts import read_transcript
from reasonav.media.timeline import Window
from reasonav.media.video import Image, decoded, luma, to_mask

# As far as the reference masks reach.
SECONDS = {"friday": 6.2, "hikers": 3.2, "grid": 6.2}
DIGITS = dict(enumerate(("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")))


def iou(ours: Image, reference: Image) -> float:
    """The reference shows one instance, so it is compared with those parts of ours that lie mostly on it."""
    count, parts = cv2.connectedComponents(ours)
    inside = np.bincount(parts[reference > 0], minlength=count)
    chosen = 2 * inside > np.bincount(parts.ravel(), minlength=count)
    chosen[0] = False
    if inside[1:].any():
        chosen[inside[1:].argmax() + 1] = True
    found, wanted = chosen[parts], reference > 0
    return float((found & wanted).sum() / max((found | wanted).sum(), 1))


def time_errors(ours: tuple[Word, ...], reference: tuple[Word, ...]) -> Iterator[tuple[float, float]]:
    """The errors at the start and the end of each word that both have, in seconds."""
    said = [
        [DIGITS.get(int(w.bare)) if w.bare.isdigit() else w.bare.lower() for w in ws]
        for ws in (ours, reference)
    ]
    for first, second, size in difflib.SequenceMatcher(None, *said).get_matching_blocks():
        for a, b in zip(ours[first : first + size], reference[second : second + size], strict=True):
            yield abs(a.start - b.start), abs(a.end - b.end)


def compare(row: CorpusRow, base: Path, span: Window, video: Path) -> tuple[float, list[float], int]:
    """The mean IoU, the errors of the words found, and how many words the reference has."""
    files, media = row.files(base), video.parents[1]
    (mask,), times = (media / "masks").glob(f"{row.source}__*"), media / f"words/{row.source}.json"
    given = CorpusRow("", str(video), mask=str(mask), words=str(times) if times.exists() else None)
    truth = open_row(given, media, Thresholds())
    ours = (to_mask(luma(frame)) for frame in decoded(files["mask"]))
    overlap = np.mean([iou(*pair) for pair in zip(ours, truth.masks(span & truth.covered), strict=False)])
    words = read_transcript(files["words"]).words if "words" in files else ()
    print(f"{row.source} says: {' '.join(word.word for word in words)}")
    return (
        float(overlap),
        [error for pair in time_errors(words, truth.words) for error in pair],
        len(truth.words),
    )


def main(work: Path, media: Path, most: int) -> None:
    errors, total = [], 0
    for group, seconds in SECONDS.items():
        videos = {p.stem: p for p in sorted((media / "video").glob(f"{group}*.mp[4g]"))[:most]}
        (work / group).mkdir(parents=True, exist_ok=True)
        for path in videos.values():
            shutil.copyfile(path, work / group / path.name)
        table = work / f"corpus/{group}.jsonl"
        report = reasonav.annotate(work / group, table, clip_seconds=seconds, clips_per_video=1, workers=0)
        corpus, made = read_corpus(table), {row.id: row for row in report.rows}
        for row in corpus.rows:
            overlap, found, count = compare(row, corpus.base, made[row.id].span, videos[row.source])
            errors, total = errors + found, total + count
            print(f"{row.source}: {made[row.id].instances} instances, mask IoU {overlap:.3f}")
        built = reasonav.build(table, work / f"bench-{group}", workers=0)
        print("Built", {track: count for track, count in built.counts.items() if count}, built.rejected)
    mean, median, high = 1000 * np.array([np.mean(errors), *np.percentile(errors, (50, 90))])
    print(f"{len(errors) // 2} of {total} words; mean {mean:.0f} ms, median {median:.0f}, 90% {high:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("work", type=Path)
    parser.add_argument("media", type=Path, nargs="?", default=Path("../shared/media"))
    parser.add_argument("--grid", type=int, default=11, help="how many of the GRID clips to take")
    options = parser.parse_args()
    main(options.work.absolute(), options.media.absolute(), options.grid)
