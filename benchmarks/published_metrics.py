"""How the metrics that other papers print agree with the ratings, and what a copy gets.

python -m benchmarks.published_metrics
"""

import sys
from statistics import fmean

import reasonav
from benchmarks.rated import EDITS, MODELS, Row, rating_of, read_rows
from reasonav.core.runner import Failure, Runner
from reasonav.report.correlation import Rated, correlation

NAMES = "psnr,ssim,text_frame,text_direction,frame_consistency,onset_sync,speaker_similarity,si_sdr"
GROUPS = {"jav and ive": ("jav", "ive"), "sound": ("sound",)}
_OURS = ("intent_score", "lip_sync", "word_error_rate")


def _scores(row: Row) -> dict[str, float]:
    files = EDITS / row["source"], EDITS / row["output"]
    names = NAMES if row["group"] != "sound" else "si_sdr"
    found = reasonav.score_edit(*files, row["instruction"], row["modalities"], models=MODELS, metrics=names)
    wanted = (*_OURS, *NAMES.split(","))
    return {
        name: value for name, value in found.metrics.items() if value is not None and name.startswith(wanted)
    }


def main() -> None:
    rows = [
        row for row in read_rows() if row["group"] in ("jav", "ive", "sound") and rating_of(row) is not None
    ]
    copies = {row["source_id"]: row | {"output": row["source"], "method": "copy"} for row in rows}
    with Runner() as runner:
        for row, found in runner.map(_scores, [*rows, *copies.values()], "Scoring"):
            if isinstance(found, Failure):
                sys.exit(f"{row['id']}: {found.message}")
            row["scores"] = found
    print("| outputs | metric | Spearman with the rating | n | real edits' mean | a copy's |")
    print("|---|---|---|--:|--:|--:|")
    for title, groups in GROUPS.items():
        real, copied = ([row for row in some if row["group"] in groups] for some in (rows, copies.values()))
        for name in dict.fromkeys(name for row in real for name in row["scores"]):
            own, sign = [row for row in real if name in row["scores"]], -1 if name == "word_error_rate" else 1
            rated = [
                Rated(sign * r["scores"][name], rating_of(r), r["source_id"], r["source_id"]) for r in own
            ]
            rho = correlation(rated).spearman
            means = (
                fmean(row["scores"][name] for row in some if name in row["scores"]) for some in (own, copied)
            )
            figure = f"{rho.mean:.2f} [{rho.low:.2f}, {rho.high:.2f}]"
            print(
                f"| {title} | `{name}` | {figure} | {rho.n} | {' | '.join(f'{mean:.2f}' for mean in means)} |"
            )


if __name__ == "__main__":
    main()
