"""What the checks of content found, and how that becomes `content_match` and `scene_kept`."""

from dataclasses import dataclass, field
from statistics import fmean

from reasonav.language.goals import Goal


@dataclass
class Findings:
    verified: list[float] = field(default_factory=list)
    """For each goal that could be checked, how far it was met."""
    presumed: list[float] = field(default_factory=list)
    """For each other goal, how far a change of the right kind was seen."""
    kept: dict[str, float] = field(default_factory=dict)
    """By stream, how far the rest stayed."""
    checks: dict[str, float] = field(default_factory=dict)
    """Every figure, under a name for the reader."""
    unchecked: list[str] = field(default_factory=list)
    goals: dict[Goal, float] = field(default_factory=dict)
    """The same values as `verified` and `presumed`. Of a presumed goal, only its kind counts."""

    def note(self, name: str, value: float) -> float:
        self.checks[name] = round(float(value), 3)
        return float(value)

    def verify(self, goal: Goal, value: float) -> None:
        self.verified.append(self.note(_name(goal), value))
        self.goals[goal] = value

    def presume(self, goal: Goal, value: float, unchecked: str) -> None:
        self.presumed.append(self.note(f"{_name(goal)} (only that something changed)", value))
        self.goals[Goal(goal.kind)] = value
        self.unchecked.append(unchecked)

    @property
    def content_match(self) -> float | None:
        """The mean over the goals. One that could not be checked earns no more than those that could."""
        most = fmean(self.verified) if self.verified else 1.0
        values = [*self.verified, *(min(value, most) for value in self.presumed)]
        return fmean(values) if values else None


def _name(goal: Goal) -> str:
    what = goal.new or (goal.old and f"no {goal.old}") or "changed"
    return f"{goal.kind}: {what}"
