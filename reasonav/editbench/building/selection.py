"""Assigning sources to sub-tracks, as one optimisation.

In order of importance: honour pinned rows, give as many tracks as possible a sample, fill the quotas
as far as possible, let no track take most of a small corpus, and prefer the strongest evidence.
This is a minimum-cost flow, whose linear programme has a whole-numbered optimum.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np

from reasonav.core.errors import ReasonAVError
from reasonav.core.hashing import digest
from reasonav.editbench.bench.shortcuts import Guess
from reasonav.editbench.tracks import TRACKS

_STRENGTH_STEPS = 1000
# What each sample costs, in steps, once its track has this share of all sources. A few are always free.
_CROWDING, _ALWAYS_FREE = {0.1: 300, 0.25: 1500}, 3


@dataclass(frozen=True, order=True)
class Candidate:
    """A row that passes a track's test. Of all candidates with one `source`, at most one is chosen.

    `aim` is its target, if that is not the test's own choice. `uses` are its wording and its reference.
    """

    id: str
    track: str
    source: str
    strength: float
    pinned: bool = False
    aim: int | None = None
    guesses: tuple[Guess, ...] = field(default=(), compare=False)
    uses: tuple[str, ...] = field(default=(), compare=False)


def fill(
    candidates: Collection[Candidate], placed: Collection[Candidate], quota: Mapping[str, int], seed: int
) -> list[Candidate]:
    """Choose samples for the places that are still free. Only legacy samples may share a source."""
    counts = Counter(candidate.track for candidate in placed)
    vacant = {track: wanted - counts[track] for track, wanted in quota.items()}
    sources = {candidate.id: candidate.source for candidate in candidates}
    taken = {c.source for c in placed if not TRACKS[c.track].legacy}
    apart = [replace(c, source=c.id) for c in candidates if TRACKS[c.track].legacy and c.source not in taken]
    legacy = [replace(c, source=sources[c.id]) for c in select(apart, vacant, seed, counts)]
    taken = {candidate.source for candidate in (*placed, *legacy)}
    new = [c for c in candidates if not TRACKS[c.track].legacy and c.source not in taken]
    return sorted(legacy + select(new, vacant, seed, counts))


def select(
    candidates: Iterable[Candidate],
    quota: Mapping[str, int],
    seed: int = 0,
    begun: Mapping[str, int] = MappingProxyType({}),
) -> list[Candidate]:
    """The best assignment, sorted, whatever the order of `candidates`. `begun` counts earlier samples."""
    merit = _shortlist(candidates, quota, seed)
    if not merit:
        return []
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    options = sorted(merit)
    sources = {name: row for row, name in enumerate(sorted({option.source for option in options}))}
    tracks = {name: row for row, name in enumerate(sorted({option.track for option in options}))}
    # Any improvement is a chain of moves that passes each track at most once. So a goal outweighs
    # all lesser ones if it is worth more than they can lose along such a chain.
    chain = 2 * (len(tracks) + 1)
    filling = chain * (_STRENGTH_STEPS + max(_CROWDING.values()) + 1)
    opening = chain * filling
    pinning = chain * opening
    gain = [merit[option] + filling + (pinning if option.pinned else 0) for option in options]

    # Besides one variable for each option, each track has some that take in its samples: its first, and
    # the rest of its quota, in parts that cost more and more.
    total = len(sources) + sum(begun.values())
    limits = [1, *(max(int(share * total), _ALWAYS_FREE) for share in _CROWDING), np.inf]
    worths = [opening, 0, *(-cost for cost in _CROWDING.values())]
    rooms = [
        np.diff(np.clip(np.subtract([0, *limits], begun.get(name, 0)), 0, quota[name])) for name in tracks
    ]
    count = len(options)
    own = np.arange(len(options))
    intake = count + np.arange(len(limits) * len(tracks))
    once = coo_array(
        (np.ones(count), ([sources[o.source] for o in options], own)), (len(sources), intake[-1] + 1)
    )
    balance = coo_array(
        (
            np.r_[np.ones(count), -np.ones(len(intake))],
            (np.r_[[tracks[o.track] for o in options], (intake - count) // len(limits)], np.r_[own, intake]),
        )
    )
    result = linprog(
        -np.r_[gain, worths * len(tracks)],
        A_ub=once,
        b_ub=np.ones(len(sources)),
        A_eq=balance,
        b_eq=np.zeros(len(tracks)),
        bounds=[(0, 1)] * count + [(0, most) for most in np.concatenate(rooms)],
        method="highs-ds",
    )
    if not result.success:
        raise ReasonAVError(f"the selection found no solution: {result.message}")
    return [option for option, taken in zip(options, result.x[:count], strict=True) if taken > 0.5]


def _shortlist(
    candidates: Iterable[Candidate], quota: Mapping[str, int], seed: int
) -> dict[Candidate, float]:
    """The merit of each candidate that could be chosen.

    A track never needs more sources than all quotas together: one of those is always free. A seeded
    fraction of a step breaks ties, so that changing one row does not reshuffle its equals.
    """
    by_track = defaultdict(list)
    for candidate in candidates:
        if quota[candidate.track] > 0:
            by_track[candidate.track].append(candidate)
    places = sum(quota[track] for track in by_track)
    tie_break = {
        name: int(digest(seed, name)[:8], 16) for name in {c.id for cs in by_track.values() for c in cs}
    }
    shortlist: dict[Candidate, float] = {}
    for track, rivals in by_track.items():
        salt = int(digest(track)[:8], 16) | 1
        merit = [round(c.strength * _STRENGTH_STEPS) + tie_break[c.id] * salt % 2**32 / 2**37 for c in rivals]
        best: dict[str, int] = {}
        for index in sorted(
            range(len(rivals)), key=lambda i: (not rivals[i].pinned, -merit[i], rivals[i].id)
        ):
            if len(best) < places:
                best.setdefault(rivals[index].source, index)
        shortlist |= {rivals[index]: merit[index] for index in best.values()}
    return shortlist
