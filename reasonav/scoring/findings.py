"""What the checks of content found, and how that becomes `content_match` and `scene_kept`."""

from dataclasses import dataclass, field
from statistics import fmean

from reasonav.language.goals import Goal
from reasonav.metrics.constants import CONTENT
from reasonav.metrics.scales import ramp


@dataclass
class Findings:
    verified: list[float] = field(default_factory=list)
    """For each goal that could be checked, how far it was met."""
    attempted: float = 1.0
    """0 if the stream of any other goal did not change at all."""
    followed: float = 1.0
    """The factor for what must follow from the goals."""
    lip_sync: float | None = None
    laid_over: float = 0.0
    """How surely what is new in the picture is a caption or an inset that was not asked for."""
    kept: dict[str, float] = field(default_factory=dict)
    """By stream, how far the rest stayed."""
    checks: dict[str, float] = field(default_factory=dict)
    """Every figure, under a name for the reader."""
    unchecked: list[str] = field(default_factory=list)
    goals: dict[Goal, float] = field(default_factory=dict)
    """What each goal came to. Of one that could not be checked, only its kind counts."""

    def note(self, name: str, value: float) -> float:
        self.checks[name] = round(float(value), 3)
        return float(value)

    def verify(self, goal: Goal, value: float) -> None:
        self.verified.append(self.note(_name(goal), value))
        self.goals[goal] = value

    def leave_unchecked(self, goal: Goal, response: float, why: str) -> None:
        """Note a goal that no model can check.

        It adds no credit, and scores 0 if its stream did not change.
        """
        changed = self.note(
            f"{_name(goal)} (only that something changed)", ramp(response, *CONTENT.unchanged)
        )
        self.attempted = min(self.attempted, changed)
        self.goals[Goal(goal.stream, goal.kind)] = changed
        self.unchecked.append(why)

    @property
    def content_match(self) -> float | None:
        """The mean over the goals that could be checked; None if there are none."""
        return fmean(self.verified) * self.attempted * self.followed if self.verified else None


def _name(goal: Goal) -> str:
    what = goal.new or (goal.old and f"no {goal.old}") or goal.way or "changed"
    return f"{goal.kind}: {what}"
