"""The reference methods' scores on the real corpus: the table of `docs/scoring.md`. It needs ffmpeg."""

import tempfile
from pathlib import Path

import reasonav
from benchmarks.harness import SHARED, ffmpeg, on_all_cores
from reasonav.core.runner import Runner
from reasonav.editbench.scoring.protocol import EDIT
from reasonav.editbench.scoring.reference import rank_baselines

_AGAIN = (
    "-vf",
    "scale=iw/2:ih/2,fps=30",
    "-preset",
    "veryfast",
    "-crf",
    28,
    "-ar",
    44100,
    "-ac",
    2,
    "-b:a",
    "48k",
)


def main(work: Path) -> None:
    bench = work / "bench"
    reasonav.build(SHARED / "corpus/corpus.jsonl", bench)
    with Runner() as runner:
        rows = {
            standing.method: standing.metrics for standing in rank_baselines(bench, work, runner).standings
        }
    for method in ("oracle", "copy"):
        (again := work / method).mkdir()
        on_all_cores(
            ffmpeg("-i", clip, *_AGAIN, again / clip.name)
            for clip in work.glob(f"predictions/{method}/videos/*")
        )
        rows[f"{method}, re-encoded"] = reasonav.score(
            bench, again, work / "again", models=None
        ).summary.metrics
    print("| method |", " | ".join(f"`{metric.name}`" for metric in EDIT), "|")
    print("|---|" + "--:|" * len(EDIT))
    for method, found in sorted(rows.items(), key=lambda row: -row[1]["edit_score"].mean):
        print(f"| {method} |", " | ".join(f"{found[metric.name].mean:.3f}" for metric in EDIT), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
