"""A plan: subtasks, the order that they need, and what each must achieve."""

from dataclasses import dataclass
from typing import TypeVar

# Where a named place is, in 0..1 of the picture.
PLACES = {
    "left": (0.2, 0.5),
    "right": (0.8, 0.5),
    "centre": (0.5, 0.5),
    "top": (0.5, 0.2),
    "bottom": (0.5, 0.8),
    "top left": (0.2, 0.2),
    "top right": (0.8, 0.2),
    "bottom left": (0.2, 0.8),
    "bottom right": (0.8, 0.8),
}

T = TypeVar("T")


@dataclass(frozen=True)
class Criterion:
    statement: str
    measure: str | None = None
    """The measurement that decides it. Without one, only a judge can."""


@dataclass(frozen=True)
class Step:
    """One subtask. `agent_plan.schema.json` explains each field."""

    id: str
    action: str
    target: str | None = None
    which: str | None = None
    old: str | None = None
    new: str | None = None
    place: str | None = None
    amount: float | None = None
    occurrence: int | None = None
    start: float | None = None
    end: float | None = None
    implied: bool = False
    after: tuple[str, ...] = ()
    criteria: tuple[Criterion, ...] = ()
    event: str | None = None
    timing: str | None = None

    def __str__(self) -> str:
        names = (
            "target",
            "which",
            "old",
            "new",
            "place",
            "amount",
            "occurrence",
            "start",
            "end",
            "timing",
            "event",
        )
        given = (f"{name}={value!r}" for name in names if (value := getattr(self, name)) is not None)
        return f"{self.action}({', '.join(given)})" + (" [implied]" if self.implied else "")

    def picks(self, found: list[T]) -> list[T]:
        """Only its `occurrence`, if it has one, which counts from 1 or from the end."""
        if not self.occurrence:
            return found
        return found[self.occurrence - 1 if self.occurrence > 0 else self.occurrence :][:1]


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    keep: tuple[str, ...] = ()
    """What the instruction says must stay."""
    cannot: tuple[str, ...] = ()
    """The parts of the instruction that no action covers."""
    format_version: int = 2


@dataclass(frozen=True)
class ClipFacts:
    """What the planner knows of the clip before it plans."""

    seconds: float
    has_sound: bool = True
    has_reference: bool = False
    has_stems: bool = False
