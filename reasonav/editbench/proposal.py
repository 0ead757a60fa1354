"""An edit as a sub-track's test proposes it. A sample's origin stores it, so the test is run only once."""

from dataclasses import dataclass

from reasonav.core.fields import Always, Count, Positive, Text, Wording
from reasonav.editbench.annotation import Evidence, ReferredBy, Speech, TimedBy
from reasonav.language.goals import Goal
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class NewWords:
    """What a language model proposed for a scene's `words[first:last]`."""

    first: Count
    last: Positive
    text: Text
    writer: Text
    """The models and their revisions."""


@dataclass(frozen=True)
class Proposal:
    """An edit that is true of its scene."""

    strength: float
    """From 0 to 1: how well the evidence shows what the sub-track tests."""
    window: Window
    instruction: Wording
    evidence: Always[tuple[Evidence, ...]] = ()
    targets: Always[tuple[Count, ...]] = ()
    """The instances that make the visual truth."""
    box: Always[tuple[float, float, float, float] | None] = None
    """Where something is to be added: [left, top, right, bottom] in 0..1 of the frame."""
    speech: Always[Speech | None] = None
    new_words: Always[NewWords | None] = None
    goals: Always[tuple[Goal, ...]] = ()
    """What the instruction was made from. A user's wording has none."""
    untimed: Always[Text | None] = None
    """The instruction without its times, if it needs them whenever its window is not the whole clip."""
    when: Always[Text | None] = None
    """A clause that gives the window by an event."""
    referred_by: Always[ReferredBy | None] = None
    timed_by: Always[TimedBy | None] = None
    is_given: Always[bool] = False
    """Whether the row or a reviewer wrote the instruction."""
