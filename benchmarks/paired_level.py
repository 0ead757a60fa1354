"""How often `compare` tells two equally good methods apart, by the number of sources.

python -m benchmarks.paired_level
"""

import numpy as np

from reasonav.report.paired import LEVEL, Differences


def false_alarms(sources: int, trials: int) -> tuple[float, float]:
    """By the test, and by the interval. Scores are skewed, and alike within a source of 1 to 5 samples."""
    random, found = np.random.default_rng(sources), []
    for _ in range(trials):
        of = np.repeat(np.arange(sources), random.integers(1, 6, sources))
        first, second = (
            (random.beta(0.5, 1.5, sources)[of] + random.normal(0, 0.15, len(of))).clip(0, 1)
            for _ in range(2)
        )
        differences = Differences(first.tolist(), second.tolist(), of.astype(str).tolist())
        lead = differences.lead
        found.append((differences.p() <= LEVEL, lead.low is not None and lead.low * lead.high > 0))
    return tuple(np.mean(found, axis=0))


if __name__ == "__main__":
    print("| sources | by the test | by the interval |\n|--:|--:|--:|")
    for count in (2, 3, 4, 5, 6, 7, 8, 10, 15, 30, 100):
        print(f"| {count} | {' | '.join(f'{share:.1%}' for share in false_alarms(count, 10_000))} |")
