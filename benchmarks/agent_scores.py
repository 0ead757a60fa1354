"""The agent's scores on a bench, beside `copy` and beside itself without reflection.

python -m benchmarks.agent_scores BENCH WORK
"""

import sys
from pathlib import Path

import reasonav
from reasonav.agent import Agent, run
from reasonav.editbench.scoring.baselines import baseline
from reasonav.report.intervals import Estimate
from reasonav.report.pages import figure, interval

AGENTS = {"agent": Agent(), "no-reflect": Agent(reflect=False)}
METRICS = ("visual_iou", "acoustic_score", "temporal_iou", "word_error_rate")


def cell(found: Estimate) -> str:
    return f"{figure(found.mean)} {interval(found)}".strip()


def main(bench: Path, work: Path) -> None:
    for name, agent in AGENTS.items():
        print(name, run(bench, work / name, agent=agent).counts)
    baseline(bench, "copy", work / "copy")
    names = [*AGENTS, "copy"]
    summaries = [reasonav.score(bench, work / name, work / "results" / name).summary for name in names]
    print("| | n |", " | ".join(names), "|")
    for group, found in summaries[0].breakdowns["category"].items():
        cells = (cell(summary.breakdowns["category"][group]["edit_score"]) for summary in summaries)
        print(f"| {group} | {found['edit_score'].n} |", " | ".join(cells), "|")
    for metric in ("edit_score", "intent_score", *METRICS):
        cells = (cell(summary.metrics[metric]) for summary in summaries)
        print(f"| `{metric}` | {summaries[0].metrics[metric].n} |", " | ".join(cells), "|")
    for other in names[1:]:
        results = [work / "results" / name for name in (names[0], other)]
        first, second = reasonav.compare(results, work / f"against-{other}").standings
        print(first.method, "leads", second.method, "by", first.against_next and cell(first.against_next))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
