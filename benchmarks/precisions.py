"""The rated video edits, scored in float32 and as this processor scores by default."""

import os

from benchmarks.rated import rating_of, read_rows, score_pair
from reasonav.core.runner import Failure, Runner
from reasonav.models.precision import VARIABLE, uses_bfloat16
from reasonav.report.correlation import Rated, correlation

METRICS = ("intent_score", "content_match", "scene_kept", "lip_sync")


def main() -> None:
    if not uses_bfloat16("cpu"):
        raise SystemExit("this processor has no bfloat16")
    rows = [row for row in read_rows() if row["group"] in ("jav", "ive")]
    runs = []
    for precision in ("float32", "auto"):
        os.environ[VARIABLE] = precision
        with Runner() as runner:
            scores = [found for _, found in runner.map(score_pair, rows, precision)]
        if failed := [found for found in scores if isinstance(found, Failure)]:
            raise SystemExit(failed[0].message)
        rated = [
            Rated(found["intent_score"], rating, row["source_id"], row["source_id"])
            for row, found in zip(rows, scores, strict=True)
            if found.get("intent_score") is not None and (rating := rating_of(row)) is not None
        ]
        print(f"{precision}: Spearman {correlation(rated).spearman.mean:.3f} on {len(rated)}")
        runs.append(scores)
    for name in METRICS:
        gaps = [b[name] - a[name] for a, b in zip(*runs, strict=True) if a.get(name) is not None]
        print(
            f"{name}: the mean moves by {abs(sum(gaps)) / len(gaps):.4f},",
            f"and one by {max(map(abs, gaps)):.3f};",
            f"{sum(abs(gap) > 0.01 for gap in gaps)} of {len(gaps)} move by more than 0.01",
        )


if __name__ == "__main__":
    main()
