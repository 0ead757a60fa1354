"""An edit as a sub-track's test proposes it. A sample's origin stores it, so the test is run only once."""

from dataclasses import dataclass

from reasonav.editbench.annotation import Evidence, ReferredBy, Speech, TimedBy
from reasonav.language.goals import Goal
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class NewWords:
    """What a language model proposed for a scene's `words[first:last]`."""

    first: int
    last: int
    text: str
    writer: str


@dataclass(frozen=True)
class Proposal:
    """An edit that is true of its scene. `strength`, in 0..1, is how well the evidence shows the track."""

    strength: float
    window: Window
    instruction: str
    evidence: tuple[Evidence, ...] = ()
    targets: tuple[int, ...] = ()
    """The instances that make the visual truth."""
    box: tuple[float, float, float, float] | None = None
    """Or where to add something, in 0..1 of the frame."""
    speech: Speech | None = None
    new_words: NewWords | None = None
    goals: tuple[Goal, ...] = ()
    """What the instruction was made from. A user's wording has none."""
    untimed: str | None = None
    """The instruction without its times, if it needs them whenever its window is not the whole clip."""
    when: str | None = None
    """A clause that gives the window by an event."""
    referred_by: ReferredBy | None = None
    timed_by: TimedBy | None = None
    is_given: bool = False
    """Whether the row or a reviewer wrote the instruction."""
