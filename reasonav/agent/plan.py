"""A plan: subtasks, the order that they need, and what each must achieve."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

from reasonav.core.fields import (
    Amount,
    Text,
    one_of,
    rule,
    versions,
)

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

_WHICH = (*PLACES, "largest", "smallest", "on screen", "off screen", "speaking")

T = TypeVar("T")


@dataclass(frozen=True)
class Criterion:
    statement: Text
    measure: Text | None = None
    """The measurement that decides it. Without one, only a judge can."""


@dataclass(frozen=True)
class Step:
    """One subtask."""

    id: Text
    action: str
    target: Text | None = None
    """The object, source or speaker, as a short noun phrase."""
    which: Annotated[str, one_of(_WHICH)] | None = None
    """Which of several targets."""
    old: Text | None = None
    """Words that are spoken in the clip, or the colour that is to change."""
    new: Text | None = None
    """The new words, sound, colour, look or picture."""
    place: Annotated[str, one_of([*PLACES, "before", "after"])] | None = None
    """Where in the picture, or on which side of the old words."""
    amount: float | None = None
    """A factor, decibels or semitones, as the action says."""
    occurrence: int | None = None
    """Which event or saying: 1 is the first, -1 the last. Without it, all."""
    start: Amount | None = None
    """Seconds, in the clip as the earlier steps leave it."""
    end: Amount | None = None
    """Seconds."""
    implied: bool = False
    """Not asked for, but follows from what is. It is left out if it cannot be done."""
    after: tuple[str, ...] = ()
    """The ids of the steps that it waits for."""
    criteria: tuple[Criterion, ...] = ()
    """What must be true afterwards. The action's usual criteria are always added."""
    event: Text | None = None
    """A sound that gives the step its time, or spoken words in double quotes."""
    timing: Annotated[str, one_of(["during", "before", "after", "from"])] | None = None
    """Where the step lies beside its event. `from` runs from the event's start to the clip's end."""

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
    """The steps that carry out an instruction."""

    steps: Annotated[tuple[Step, ...], rule(maxItems=24)]
    keep: tuple[str, ...] = ()
    """What the instruction says must stay."""
    cannot: tuple[str, ...] = ()
    """Each part of the instruction that no action covers, and why."""
    format_version: Annotated[int, versions(2, required=False)] = 2


@dataclass(frozen=True)
class ClipFacts:
    """What the planner knows of the clip before it plans."""

    seconds: float
    has_sound: bool = True
    has_reference: bool = False
    has_stems: bool = False
