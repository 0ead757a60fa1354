"""The metrics of a whole set of outputs, which no single sample has a value of."""

from collections.abc import Iterable, Mapping, MutableMapping, Sequence

import numpy as np

from reasonav.editbench.scoring.sample import Added
from reasonav.models.frechet import frechet_distance
from reasonav.report.intervals import Estimate
from reasonav.scoring.registry import Measure


def whole_sets(
    measures: Iterable[Measure], found: Sequence[Mapping[str, Added]], unavailable: MutableMapping[str, str]
) -> dict[str, Estimate]:
    """One that lacks an output is entered in `unavailable`, as leaving out must not bring a set nearer."""
    distances = {}
    for name in (measure.name for measure in measures if measure.of_set):
        pairs = [pair for values in found if isinstance(pair := values.get(name), tuple)]
        lacking = sum(values.get(name, False) is not None for values in found) - len(pairs)
        if lacking or len(pairs) < 2:
            unavailable[name] = (
                f"{lacking} outputs are missing or broken" if lacking else "it takes two outputs"
            )
        else:
            sources, outputs = map(np.vstack, zip(*pairs, strict=True))
            distances[name] = Estimate(round(frechet_distance(sources, outputs), 6), None, None, len(pairs))
    return distances
