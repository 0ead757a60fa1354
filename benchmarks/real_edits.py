"""The scores of real editors' outputs against their ratings: the tables of `docs/agreement.md`.

    python -m benchmarks.real_edits [SCORES.jsonl]

The scorer's constants were set on every other source of each group, in the order of their ids. The rest are
held out.
"""

import json
import sys
from collections.abc import Callable, Sequence
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

import reasonav
from benchmarks.harness import SHARED
from reasonav.core.runner import Failure, Runner
from reasonav.report.correlation import Rated, correlation
from reasonav.report.intervals import Estimate, estimate

EDITS = SHARED / "edits"
Row = dict[str, Any]
MODELS = f"sound={SHARED / 'models/yamnet.tflite'}"
_GAP = 0.25


def _score(row: Row) -> dict[str, float | None]:
    """Each output gets only its source, its instruction and its modalities."""
    files = EDITS / row["source"], EDITS / row["output"]
    return dict(
        reasonav.score_edit(*files, row["instruction"] or "", row["modalities"], models=MODELS).metrics
    )


def held_out_sources(rows: Sequence[Row]) -> set[str]:
    sources = sorted({(row["group"], row["source_id"]) for row in rows})
    return {source for _, group in groupby(sources, lambda pair: pair[0]) for _, source in list(group)[1::2]}


def rating_of(row: Row) -> float | None:
    return None if None in (row["followed"], row["preserved"]) else row["followed"] * row["preserved"]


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


VIDEO, RATED = ("jav", "ive"), ("jav", "ive", "sound")
FIGURES = (
    (
        "Spearman of `intent_score` with the rating",
        VIDEO,
        _against("intent_score", rating_of, "spearman"),
        "≥ 0.65",
    ),
    ("the same, with YAMNet", ("sound",), _against("intent_score", rating_of, "spearman"), "≥ 0.5"),
    (
        "Spearman of `edit_score` with the rating",
        ("sound",),
        _against("edit_score", rating_of, "spearman"),
        "≥ 0.5",
    ),
    (
        "pairs that `intent_score` puts in order",
        VIDEO,
        _against("intent_score", rating_of, "pairwise"),
        "≥ 0.8",
    ),
    ("the same, with YAMNet", RATED, _against("intent_score", rating_of, "pairwise"), "≥ 0.8"),
    (
        "Spearman of `content_match` with followed",
        VIDEO,
        _against("content_match", lambda r: r["followed"], "spearman"),
        "",
    ),
    (
        "Spearman of `scene_kept` with preserved",
        VIDEO,
        _against("scene_kept", lambda r: r["preserved"], "spearman"),
        "",
    ),
    ("Spearman of `edit_score` with the rating", VIDEO, _against("edit_score", rating_of, "spearman"), ""),
    ("mean `intent_score` of edits that all succeeded", ("speech",), _mean("intent_score"), ""),
    ("mean `preservation`", ("codec",), _mean("preservation"), "≥ 0.8"),
    ("mean `preservation` with another source's sound", ("replaced",), _mean("preservation"), "≤ 0.2"),
)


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
    rows = [json.loads(line) for line in (EDITS / "edits.jsonl").read_text(encoding="utf-8").splitlines()]
    held_out = held_out_sources(rows)
    rows += _replaced(rows, held_out)
    with Runner() as runner:
        for row, metrics in runner.map(_score, rows, "Scoring"):
            if isinstance(metrics, Failure):
                raise SystemExit(f"{row['id']}: {metrics.message}")
            row |= metrics
    if len(sys.argv) > 1:
        Path(sys.argv[1]).write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    print("| figure | groups | held out | all sources | target |\n|---|---|---|---|---|")
    for title, groups, measure, target in FIGURES:
        own = [row for row in rows if row["group"] in groups]
        cells = _cell(measure([row for row in own if row["source_id"] in held_out])), _cell(measure(own))
        print(f"| {title} | {', '.join(groups)} | {' | '.join(cells)} | {target} |")


if __name__ == "__main__":
    main()
