"""Dealing scenes and sounds into splits, such that whatever is related stays together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from scipy.cluster.hierarchy import DisjointSet

from reasonav.core.errors import InputError
from reasonav.core.hashing import seeded
from reasonav.echoscout.episodes import Split


@dataclass(frozen=True)
class SplitItem:
    """Items with a tie in common share a split. Each `stratum` is spread over the splits on its own."""

    name: str
    ties: tuple[str, ...] = ()
    pinned: Split | None = None
    stratum: str = ""


@dataclass(frozen=True)
class Shares:
    validation: float = 0.1
    test: float = 0.2

    def __post_init__(self) -> None:
        if not (self.validation >= 0 and self.test >= 0 and self.validation + self.test <= 1):
            raise InputError("the shares of validation and test must not be negative, nor sum to more than 1")

    @property
    def by_split(self) -> Mapping[Split, float]:
        return {
            "test": self.test,
            "train": round(1 - self.validation - self.test, 9),
            "validation": self.validation,
        }


def assign_splits(items: Iterable[SplitItem], shares: Shares, seed: int) -> dict[str, Split]:
    """Each item's split. A group's follows from its name and the seed, so new items leave it in place.

    Only where that leaves a split with nothing of a stratum does the fullest split give up a group.
    """
    items = list(items)
    related = DisjointSet()
    for item in items:
        related.add(item)
        for tie in item.ties:
            related.add(tie)
            related.merge(item, tie)
    groups = [
        sorted((x for x in subset if isinstance(x, SplitItem)), key=attrgetter("name"))
        for subset in related.subsets()
    ]
    splits: dict[str, Split] = {}
    for stratum in {group[0].stratum for group in groups}:
        held = sorted((group for group in groups if group[0].stratum == stratum), key=lambda g: g[0].name)
        for split, dealt in _deal_groups(held, shares.by_split, seed).items():
            splits |= {item.name: split for group in dealt for item in group}
    return splits


def _deal_groups(
    groups: list[list[SplitItem]], shares: Mapping[Split, float], seed: int
) -> dict[Split, list[list[SplitItem]]]:
    fixed: dict[Split, list[list[SplitItem]]] = {split: [] for split in shares}
    free: dict[Split, list[list[SplitItem]]] = {split: [] for split in shares}
    for group in groups:
        pins = {item.pinned: item.name for item in group if item.pinned}
        if len(pins) > 1:
            clash = " and ".join(f"{name} in {split}" for split, name in pins.items())
            raise InputError(
                f"{clash} are copies or share a source_id, so they cannot be in different splits"
            )
        if pins:
            fixed[next(iter(pins))].append(group)
        else:
            (drawn,) = seeded(seed, "split", group[0].name).choices(list(shares), list(shares.values()))
            free[drawn].append(group)
    for split, share in shares.items():
        fullest = max(free, key=lambda other: len(free[other]))
        spare = free[fullest] and len(free[fullest] + fixed[fullest]) > 1
        if share and spare and not (free[split] or fixed[split]):
            free[split].append(free[fullest].pop())
    return {split: fixed[split] + free[split] for split in shares}
