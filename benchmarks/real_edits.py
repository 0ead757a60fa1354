"""The scores of real editors' outputs against their ratings: the tables of `docs/figures.md`.

    python -m benchmarks.real_edits [SCORES.jsonl]

The scorer's constants were set on every other source of each group, in the order of their ids. The rest are
held out. The groups named `bench` are scored through a bench, with masks and stems.
"""

import json
import sys
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path

from benchmarks.rated import Row, held_out_sources, rating_of, read_rows, score_pair, score_through_bench
from reasonav.core.files import temporary_folder
from reasonav.core.runner import Failure, Runner
from reasonav.report.correlation import Rated, correlation
from reasonav.report.intervals import Estimate, estimate

_GAP = 0.25


def _against(
    metric: str, rating: Callable[[Row], float | None], figure: str
) -> Callable[[list[Row]], Estimate]:
    def measure(rows: list[Row]) -> Estimate:
        rated = [
            Rated(row[metric], value, row["source_id"], row["source_id"])
            for row in rows
            if (value := rating(row)) is not None and row[metric] is not None
        ]
        return getattr(correlation(rated, _GAP), figure)

    return measure


def _mean(metric: str) -> Callable[[list[Row]], Estimate]:
    return lambda rows: estimate([row[metric] for row in rows], [row["source_id"] for row in rows])


def _near_nothing(rows: list[Row]) -> Estimate:
    good = [row for row in rows if (rating_of(row) or 0) >= 0.25 and row["intent_score"] is not None]
    return estimate([float(row["intent_score"] < 0.02) for row in good], [row["source_id"] for row in good])


VIDEO, BENCH = ("jav", "ive"), ("jav bench", "ive bench")
_RANKS, _PAIRS = (_against("intent_score", rating_of, figure) for figure in ("spearman", "pairwise"))
# fmt: off
FIGURES = (
    ("Spearman of `intent_score` with the rating", VIDEO, _RANKS, "≥ 0.75"),
    ("the same", BENCH, _RANKS, "≥ 0.75"),
    ("the same", ("sound",), _RANKS, "≥ 0.5"),
    ("the same", ("separation bench",), _RANKS, "≥ 0.7"),
    ("the same", ("separation",), _RANKS, "≥ 0.5"),
    ("pairs that `intent_score` puts in order", (*VIDEO, "sound"), _PAIRS, "≥ 0.8"),
    ("rated 0.25 or more, but scored under 0.02", (*VIDEO, "sound", "separation"), _near_nothing, "≤ 0.05"),
    ("the same", (*BENCH, "separation bench"), _near_nothing, "≤ 0.05"),
    ("Spearman of `content_match` with followed", VIDEO,
     _against("content_match", lambda row: row["followed"], "spearman"), ""),
    ("Spearman of `scene_kept` with preserved", VIDEO,
     _against("scene_kept", lambda row: row["preserved"], "spearman"), ""),
    ("Spearman of `edit_score` with the rating", VIDEO, _against("edit_score", rating_of, "spearman"), ""),
    ("the same", ("sound",), _against("edit_score", rating_of, "spearman"), "≥ 0.5"),
    ("mean `intent_score` of edits that all succeeded", ("speech",), _mean("intent_score"), ""),
    ("mean `preservation`", ("codec",), _mean("preservation"), "≥ 0.8"),
    ("mean `preservation` with another source's sound", ("replaced",), _mean("preservation"), "≤ 0.2"),
)
# fmt: on


def _replaced(rows: Sequence[Row], held_out: set[str]) -> list[Row]:
    """Each sound source with the next one's recording as its output, on the same side of the split."""
    sources = {row["source_id"]: row for row in rows if row["group"] in ("sound", "codec")}
    pairs: dict[str, Row] = {}
    for ours, theirs in combinations(sources.values(), 2):
        if (ours["source_id"] in held_out) == (theirs["source_id"] in held_out):
            other = {"group": "replaced", "output": theirs["source"], "modalities": ["audio"]}
            pairs.setdefault(ours["source_id"], ours | other)
    return list(pairs.values())


def _cell(found: Estimate) -> str:
    return f"{found.mean:.2f} [{found.low:.2f}, {found.high:.2f}], n={found.n}"


def main() -> None:
    rows = read_rows() + [row for row in read_rows("separation") if not row["control"]]
    held_out = held_out_sources(rows)
    rows += _replaced(rows, held_out)
    with Runner() as runner:
        for row, metrics in runner.map(score_pair, rows, "Scoring"):
            if isinstance(metrics, Failure):
                raise SystemExit(f"{row['id']}: {metrics.message}")
            row |= metrics
    with temporary_folder() as work:
        built = [row for row in rows if row["group"] in (*VIDEO, "separation")]
        scores = score_through_bench(built, work)
    rows += [row | scores[row["id"]] | {"group": f"{row['group']} bench"} for row in built]
    if len(sys.argv) > 1:
        Path(sys.argv[1]).write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    print("| figure | groups | held out | all sources | target |\n|---|---|---|---|---|")
    for title, groups, measure, target in FIGURES:
        own = [row for row in rows if row["group"] in groups]
        cells = _cell(measure([row for row in own if row["source_id"] in held_out])), _cell(measure(own))
        print(f"| {title} | {', '.join(groups)} | {' | '.join(cells)} | {target} |")


if __name__ == "__main__":
    main()
