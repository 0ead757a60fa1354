"""The agent's scores on a bench, beside itself without reflection, `copy` and `blind`.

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
BASELINES = ("copy", "blind")
METRICS = ("visual_iou", "acoustic_score", "temporal_iou", "word_error_rate")


def cell(found: Estimate) -> str:
    return f"{figure(found.mean)} {interval(found)}".strip()


def main(bench: Path, work: Path) -> None:
    for name, agent in AGENTS.items():
        print(name, run(bench, work / name, agent=agent).counts)
    for name in BASELINES:
        baseline(bench, name, work / name)
    names = [*AGENTS, *BASELINES]
    summaries = [reasonav.score(bench, work / name, work / "results" / name).summary for name in names]
    print("| | n |", " | ".join(names), "|")
    for metric in ("edit_score", "intent_score", *METRICS):
        cells = (cell(summary.metrics[metric]) for summary in summaries)
        print(f"| `{metric}` | {summaries[0].metrics[metric].n} |", " | ".join(cells), "|")
    for other in names[1:]:
        results = [work / "results" / name for name in (names[0], other)]
        first, second = reasonav.compare(results, work / f"against-{other}").standings
        print(first.method, "leads", second.method, "by", first.against_next and cell(first.against_next))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
