"""Trading chosen samples for others of their sub-tracks, until no blind rule finds the targets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import islice

from reasonav.editbench.building.selection import Candidate
from reasonav.editbench.tracks import TRACKS

# A shortcut may beat chance by this share of its samples at no cost.
_TOLERANCE = 0.05
# What a repeated wording or reference costs, and what strength earns. A shortcut's right guess costs 1.
_REPEAT, _STRENGTH = 0.2, 0.3
_MOST_TRIED, _MOST_ROUNDS = 40, 5


class _Tally:
    """By category and rule, how many samples it applies to and by how many it beats chance."""

    def __init__(self, samples: Iterable[Candidate]) -> None:
        self._applies: Counter[tuple[str, str]] = Counter()
        self._lead: dict[tuple[str, str], float] = defaultdict(float)
        self._uses: Counter[str] = Counter()
        self._repeats = 0
        for sample in samples:
            self.count(sample, 1)

    def count(self, sample: Candidate, times: int) -> None:
        for guess in sample.guesses:
            key = TRACKS[sample.track].category, guess.rule
            self._applies[key] += times
            self._lead[key] += times * (guess.is_right - guess.chance)
        for item in sample.uses:
            self._repeats += max(self._uses[item] + times - 1, 0) - max(self._uses[item] - 1, 0)
            self._uses[item] += times

    def cost_with(self, sample: Candidate) -> float:
        self.count(sample, 1)
        leads = sum(max(abs(lead) - _TOLERANCE * self._applies[key], 0) for key, lead in self._lead.items())
        cost = leads + _REPEAT * self._repeats - _STRENGTH * sample.strength
        self.count(sample, -1)
        return round(cost, 6)


def balanced(
    chosen: Collection[Candidate], options: Iterable[Candidate], placed: Collection[Candidate]
) -> list[Candidate]:
    """Swap samples to weaken the shortcuts.

    Each sub-track keeps its count, and pinned or `placed` samples stay.
    """
    by_track = defaultdict(list)
    by_source = defaultdict(list)
    for option in sorted(options, key=lambda option: (-option.strength, option.id, option.aim or 0)):
        by_track[option.track].append(option)
        by_source[option.track, option.source].append(option)
    samples = sorted(chosen)
    tally = _Tally([*chosen, *placed])
    taken = {sample.source for sample in (*chosen, *placed)}
    for _ in range(_MOST_ROUNDS):
        before = list(samples)
        for index, sample in enumerate(samples):
            if sample.pinned or TRACKS[sample.track].legacy:
                continue
            free = (option for option in by_track[sample.track] if option.source not in taken)
            tally.count(sample, -1)
            rivals = [sample, *by_source[sample.track, sample.source], *islice(free, _MOST_TRIED)]
            samples[index] = min(rivals, key=tally.cost_with)
            tally.count(samples[index], 1)
            taken.remove(sample.source)
            taken.add(samples[index].source)
        if samples == before:
            break
    return sorted(samples)
