from collections import Counter
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from reasonav.editbench.bench.shortcuts import Guess
from reasonav.editbench.building.balance import balanced
from reasonav.editbench.building.selection import Candidate, select

TRACKS = "ABC"
candidates = st.lists(
    st.builds(
        lambda row, track, strength: Candidate(f"r{row}", track, f"s{row % 5}", strength / 4, row == 6),
        st.integers(0, 6),
        st.sampled_from(TRACKS),
        st.integers(0, 4),
    ),
    max_size=14,
    unique_by=lambda candidate: (candidate.id, candidate.track),
)
quotas = st.fixed_dictionaries({track: st.integers(0, 3) for track in TRACKS})


def goals(chosen):
    return (
        sum(c.pinned for c in chosen),
        len({c.track for c in chosen}),
        len(chosen),
        sum(c.strength for c in chosen),
    )


def allowed(chosen, quota):
    within = all(count <= quota[track] for track, count in Counter(c.track for c in chosen).items())
    return within and len({c.source for c in chosen}) == len(chosen)


@given(candidates, quotas, st.randoms())
@settings(max_examples=200)
def test_selection_is_the_best_there_is_in_any_order(options, quota, chance):
    by_source = [[None, *(c for c in options if c.source == f"s{source}")] for source in range(5)]
    every = ([c for c in picks if c] for picks in product(*by_source))
    chosen = select(options, quota)
    assert allowed(chosen, quota)
    assert goals(chosen) == max(goals(picks) for picks in every if allowed(picks, quota))
    assert select(chance.sample(options, len(options)), quota) == chosen


def test_a_strong_source_gives_way_so_that_a_rare_track_gets_one():
    options = [Candidate("a", "A", "a", 1), Candidate("a", "B", "a", 0), Candidate("b", "A", "b", 0)]
    assert [(c.id, c.track) for c in select(options, {"A": 5, "B": 5})] == [("a", "B"), ("b", "A")]


def test_no_track_takes_most_of_a_small_corpus():
    options = [
        Candidate(f"r{n}", track, f"r{n}", strength)
        for n in range(24)
        for track, strength in zip("ABCD", (1, 0.3, 0.2, 0.1), strict=True)
    ]
    assert Counter(c.track for c in select(options, dict.fromkeys("ABCD", 50))) == dict.fromkeys("ABCD", 6)


def test_balancing_leaves_no_blind_rule_ahead_and_no_place_empty():
    def option(row, is_largest):
        guess = Guess("largest", is_largest, 0.5)
        return Candidate(
            f"r{row}",
            "W1_same_class_pair",
            f"r{row}",
            0.5 + is_largest / 4,
            row < 3,
            None if is_largest else 1,
            (guess,),
        )

    chosen = [option(row, True) for row in range(20)]
    result = balanced(chosen, [*chosen, *(option(row, False) for row in range(20))], [])
    assert [c.id for c in result] == sorted(c.id for c in chosen) and all(c in result for c in chosen[:3])
    assert 9 <= sum(c.aim is None for c in result) <= 11
