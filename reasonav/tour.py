"""`reasonav demo`: the whole way from clips to a leaderboard, on a synthetic corpus and offline."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reasonav.core.errors import ReasonAVError, listing
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind, if_marked
from reasonav.core.output import output_folder
from reasonav.core.runner import Failure, Runner
from reasonav.core.tables import csv_text
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.building.build import build
from reasonav.editbench.demo.corpus import draw_corpus
from reasonav.editbench.publishing.rows import decode_row
from reasonav.editbench.scoring.baselines import METHODS, baseline
from reasonav.editbench.scoring.score import score
from reasonav.folders import shard, validate
from reasonav.report.compare import compare
from reasonav.report.leaderboard import Leaderboard

_SHOWN = "W1_same_class_pair"


@dataclass(frozen=True)
class Demo:
    """Where the demo put each thing, and the row that it loaded."""

    corpus: Path
    bench: Path
    release: Path
    samples: int
    sub_track: str
    instruction: str
    video_shape: tuple[int, ...]
    leaderboard: Leaderboard
    page: Path


def demo(folder: StrPath = "demo", *, workers: int | None = None) -> Demo:
    """Draw a synthetic corpus; build, validate, shard and load it; and score the reference methods.

    Args:
        folder: where to put it all.
        workers: processes; by default, one for each core. With 0, the work runs in this process.

    Returns:
        The paths of the `corpus`, `bench`, `release` and leaderboard `page`.

    Examples:
        >>> reasonav.demo("demo").release  # doctest: +SKIP
    """
    out = Path(folder)
    bench, release = out / "bench", out / "release"
    names = ("corpus", "bench", "release", "predictions", "results", "leaderboard", "table.csv")
    adopt = if_marked(
        FolderKind.DEMO, "table.csv", "corpus/corpus.jsonl", "corpus/refs/*", "corpus/synthetic_*/*"
    )
    with output_folder(out, FolderKind.DEMO, names, adopt=adopt) as held, Runner(workers) as runner:
        corpus = out / draw_corpus((staged := held.stage()) / "corpus", runner).relative_to(staged)
        held.put(FolderKind.DEMO.marker, staged)
        report = build(corpus, bench, workers=workers, writer="lexicon")
        if faults := [*report.rejected, *validate(bench, deep=True, workers=workers)]:
            raise ReasonAVError(f"{bench}: the demo's bench is not whole:{listing(faults)}")
        shard(bench, release)
        held.write("table.csv", {"table.csv": _table(bench)})
        with _quiet_datasets():
            from datasets import load_dataset

            row = decode_row(
                load_dataset(str(release.resolve()), _SHOWN, split="test", cache_dir=str(held.scratch))[0]
            )
        board = rank_baselines(bench, out, runner)
        page = out / "leaderboard/leaderboard.html"
    return Demo(
        corpus, bench, release, report.samples, _SHOWN, row["instruction"], row["video"].shape, board, page
    )


def _table(bench: Path) -> str:
    """Some of the bench's clips, as a user would list their own."""
    rows = (
        (a.id, f"bench/videos/{a.id}.mp4", a.instruction, a.category)
        for a in read_annotations(bench)
        if a.sub_track[0] in "WH"
    )
    return csv_text(("id", "source", "instruction", "category"), rows)


@contextmanager
def _quiet_datasets() -> Iterator[None]:
    """`datasets` draws bars, and reports each load to a counter on the network, even of a local folder."""
    from datasets import config, disable_progress_bars, enable_progress_bars, is_progress_bar_enabled

    before = config.HF_UPDATE_DOWNLOAD_COUNTS
    config.HF_UPDATE_DOWNLOAD_COUNTS = False
    bars = is_progress_bar_enabled()
    disable_progress_bars()
    try:
        yield
    finally:
        if bars:
            enable_progress_bars()
        config.HF_UPDATE_DOWNLOAD_COUNTS = before


def rank_baselines(bench: Path, out: Path, runner: Runner) -> Leaderboard:
    """Write `predictions/`, `results/` and `leaderboard/` in `out`, without any model."""
    for method, outcome in runner.map(
        partial(_score_baseline, bench=bench, out=out), list(METHODS), "Scoring methods"
    ):
        if isinstance(outcome, Failure):
            raise ReasonAVError(f"{bench}: {method} could not be scored: {outcome.message}")
    return compare([out / "results" / method for method in METHODS], out / "leaderboard")


def _score_baseline(method: str, bench: Path, out: Path) -> None:
    baseline(bench, method, out / "predictions" / method, workers=0)
    score(bench, out / "predictions" / method, out / "results" / method, models=None, workers=0)
