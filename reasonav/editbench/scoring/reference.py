"""The leaderboard of the reference methods."""

from functools import partial
from pathlib import Path

from reasonav.core.errors import ReasonAVError
from reasonav.core.runner import Failure, Runner
from reasonav.editbench.scoring.baselines import METHODS, baseline
from reasonav.editbench.scoring.score import score
from reasonav.report.compare import compare
from reasonav.report.leaderboard import Leaderboard


def rank_baselines(bench: Path, out: Path, runner: Runner) -> Leaderboard:
    """Write `predictions/`, `results/` and `leaderboard/` in `out`, without any model."""
    for method, outcome in runner.map(partial(_run, bench=bench, out=out), list(METHODS), "Scoring methods"):
        if isinstance(outcome, Failure):
            raise ReasonAVError(f"{bench}: {method} could not be scored: {outcome.message}")
    return compare([out / "results" / method for method in METHODS], out / "leaderboard")


def _run(method: str, bench: Path, out: Path) -> None:
    baseline(bench, method, out / "predictions" / method, workers=0)
    score(bench, out / "predictions" / method, out / "results" / method, models=None, workers=0)
