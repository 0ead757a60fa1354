"""The record of one edit: each plan, attempt, check and decision."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from reasonav.agent.plan import Plan
from reasonav.core.fields import (
    Always,
    Share,
    versions,
)
from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.core.templates import fill

Status = Literal["passed", "unverified", "flawed", "refused", "failed", "planned"]
Decision = Literal["pass", "remix", "redo", "replan", "stop"]


@dataclass(frozen=True)
class Check:
    check: str
    statement: str
    passed: bool | None
    """None where the check could not run, which is never a pass."""
    score: Share
    detail: str

    def __str__(self) -> str:
        mark = {True: "ok", False: "FAILED", None: "NOT CHECKED"}[self.passed]
        return f"{mark}: {self.statement}: {self.detail}"


@dataclass(frozen=True)
class Attempt:
    change: str
    """What the improver changed."""
    notes: tuple[str, ...]
    verdicts: tuple[Check, ...]


@dataclass(frozen=True)
class StepTrace:
    id: str
    attempts: Always[tuple[Attempt, ...]] = ()
    kept: Always[int | None] = None
    """The index of the best attempt."""
    reused: Always[bool] = False
    left_out: Always[str | None] = None
    """Why the step was not done."""


@dataclass(frozen=True)
class Round:
    plan: Plan
    steps: tuple[StepTrace, ...]
    verdicts: tuple[Check, ...]
    decision: Decision
    reason: str


@dataclass(frozen=True)
class Trace:
    """Each plan, attempt, check and decision of one edit."""

    instruction: str
    planner: str
    judge: str | None
    status: Status
    reasons: tuple[str, ...]
    """Why the status is not `passed`."""
    rounds: tuple[Round, ...]
    kept: Always[int | None] = None
    """The index of the round that was delivered."""
    notes: Always[tuple[str, ...]] = ()
    format_version: Annotated[int, versions(2)] = 2

    @property
    def delivered(self) -> bool:
        """Whether there is an edited clip."""
        return self.kept is not None

    @property
    def interrupted(self) -> bool:
        """Whether a cap or an outage got in the way, so that running it again might end better."""
        attempts = [attempt for one in self.rounds for step in one.steps for attempt in step.attempts]
        groups = [one.verdicts for one in self.rounds] + [attempt.verdicts for attempt in attempts]
        checks = {verdict.check for group in groups for verdict in group}
        return self.status != "passed" and bool(checks & {"over_budget", "generator", "outage"})

    def __str__(self) -> str:
        return fill("trace.txt", "reasonav.agent", trace=self)


def write_trace(trace: Trace, stem: Path) -> None:
    write_file(stem.with_name(f"{stem.name}.json"), to_json(trace, indent=2))
    write_file(stem.with_name(f"{stem.name}.txt"), str(trace))


def attempt_rank(verdicts: Iterable[Check]) -> tuple[int, int, float]:
    """Greater is better: fewer failures, then fewer checks that did not run, then nearer misses."""
    verdicts = list(verdicts)
    failed = [verdict.score - 1 for verdict in verdicts if verdict.passed is False]
    return -len(failed), -sum(verdict.passed is None for verdict in verdicts), sum(failed)
