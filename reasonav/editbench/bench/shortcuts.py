"""A bench's shortcuts: rules that find the target with no instruction, and what is repeated."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import dist
from pathlib import Path

from reasonav.core.files import StrPath
from reasonav.editbench.annotation import REF_SOURCE, Annotation, Evidence
from reasonav.editbench.bench.layout import read_annotations


@dataclass(frozen=True)
class Guess:
    """Whether a rule finds one sample's target, and how likely a blind choice is to."""

    rule: str
    is_right: bool
    chance: float


@dataclass(frozen=True)
class Place:
    """An instance's share of the frame, and its centre in 0..1."""

    area: float
    centre: tuple[float, float]
    is_target: bool


@dataclass(frozen=True)
class Shortcut:
    """Of a category's `samples` that leave a choice, the share that a rule gets `right`."""

    category: str
    rule: str
    samples: int
    right: float
    chance: float


@dataclass(frozen=True)
class Shortcuts:
    """The last two count the samples that repeat another's instruction, or its reference."""

    rules: tuple[Shortcut, ...]
    samples: int
    repeated_wordings: int
    reused_references: int

    def lines(self) -> Iterator[str]:
        """A Markdown list, which reads as well in a terminal."""
        for category, own in groupby(self.rules, lambda rule: rule.category):
            found = (f"{r.rule} {r.right:.0%} of {r.samples} (chance {r.chance:.0%})" for r in own)
            yield f"- {category}: {', '.join(found)}"
        yield (
            f"- repeated wordings: {self.repeated_wordings} of {self.samples}; "
            f"reused references: {self.reused_references} of {self.samples}"
        )


def guesses(places: Sequence[Place], evidence: Iterable[Evidence], removes_residual: bool) -> Iterator[Guess]:
    """`places` are the instances at the anchor."""
    if len(places) > 1 and sum(place.is_target for place in places) == 1:
        picks = {
            "largest": max(places, key=lambda place: place.area),
            "most central": min(places, key=lambda place: dist(place.centre, (0.5, 0.5))),
            "leftmost": min(places, key=lambda place: place.centre),
            "rightmost": max(places, key=lambda place: place.centre),
        }
        yield from (Guess(rule, place.is_target, 1 / len(places)) for rule, place in picks.items())
    for found in evidence:
        if found.name == "level_ratio_db" and found.value is not None:
            yield Guess("loudest", (found.value > 0) != removes_residual, 0.5)


def shortcuts(bench: StrPath) -> Shortcuts:
    """How far a bench's targets can be found without its instructions.

    Args:
        bench: a bench or a release.

    Returns:
        For each category and each of the `rules`, how often it is `right`, and the `chance` of that.

    Examples:
        >>> {rule.rule for rule in reasonav.shortcuts("demo/bench").rules} >= {"largest", "loudest"}
        True
    """
    return find_shortcuts(read_annotations(Path(bench)))


def find_shortcuts(annotations: Sequence[Annotation]) -> Shortcuts:
    tried: dict[tuple[str, str], list[Guess]] = defaultdict(list)
    for a in annotations:
        places = [
            Place(one.area_fraction, (one.centroid[0] / a.width, one.centroid[1] / a.height), one.is_target)
            for one in a.instances
        ]
        for guess in guesses(places, a.evidence, a.acoustic_reasoning_kind == "residual"):
            tried[a.category, guess.rule].append(guess)
    rules = (
        Shortcut(category, rule, len(made), _mean(g.is_right for g in made), _mean(g.chance for g in made))
        for (category, rule), made in sorted(tried.items())
    )
    references = [found.text for a in annotations for found in a.evidence if found.name == REF_SOURCE]
    return Shortcuts(
        tuple(rules), len(annotations), _repeats(a.instruction for a in annotations), _repeats(references)
    )


def _mean(values: Iterable[float]) -> float:
    values = list(values)
    return round(sum(values) / len(values), 4)


def _repeats(values: Iterable[str | None]) -> int:
    return sum(count - 1 for count in Counter(values).values())
