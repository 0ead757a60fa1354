"""Carries out a plan. Each step is tried, checked and improved, and its best attempt is kept."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from reasonav.agent.actions import ACTIONS, lack, streams_of
from reasonav.agent.clip import WorkingClip
from reasonav.agent.generative.protocol import GeneratorError
from reasonav.agent.generative.tools import OverBudget
from reasonav.agent.improver import improve
from reasonav.agent.judge import opinions_of, perceives
from reasonav.agent.measures import MEASURES, PRESENCE
from reasonav.agent.plan import Criterion, Plan, Step
from reasonav.agent.tools.call import Lacking, Missed, Resources, ToolCall, ToolResult, Tuning
from reasonav.agent.tools.events import timed
from reasonav.agent.trace import Attempt, Check, StepTrace, attempt_rank
from reasonav.core.hashing import digest
from reasonav.models.chat.judge import Judge

ATTEMPTS = 3


@dataclass(eq=False)
class Tried:
    tuning: Tuning
    outcome: ToolResult | None
    attempt: Attempt


@dataclass
class Work:
    """Every attempt at one step on one input. Its `key` also names the layer that the step adds."""

    key: str
    step: Step
    allowed: int
    tried: list[Tried] = field(default_factory=list)
    redone: bool = False

    @property
    def best(self) -> Tried:
        return max(self.tried, key=lambda one: (one.outcome is not None, attempt_rank(one.attempt.verdicts)))

    @property
    def next_try(self) -> tuple[str, Tuning] | None:
        if not self.tried:
            return "", Tuning()
        last = self.tried[-1]
        best = self.best
        if not attempt_rank(best.attempt.verdicts)[0]:
            return None
        # Improve on the last attempt, or on the best if the evaluator found a fault in that.
        found = improve(self.step, last.tuning, (*last.attempt.verdicts, *best.attempt.verdicts))
        return found if found and all(found[1] != one.tuning for one in self.tried) else None

    def blame(self, verdict: Check) -> None:
        """Hold a fault of the whole clip against the attempt that went into it."""
        best = self.best
        best.attempt = replace(best.attempt, verdicts=(*best.attempt.verdicts, verdict))


@dataclass(frozen=True)
class Run:
    clip: WorkingClip
    in_step: WorkingClip
    """The clip before any step changed its time."""
    works: dict[str, Work]
    """By step id, for the steps that count: not the implied ones that were left out."""
    steps: tuple[StepTrace, ...]

    @property
    def complete(self) -> bool:
        return all(work.best.outcome for work in self.works.values())


class Executor:
    """It remembers every attempt by the step and its input, so no later round repeats one."""

    def __init__(self, resources: Resources, judge: Judge | None, reflect: bool) -> None:
        self._resources = resources
        self._judge = judge
        self._reflect = reflect
        self._works: dict[str, Work] = {}

    def run(self, plan: Plan, clip: WorkingClip) -> Run:
        """It stops at the first step that was asked for and gave nothing."""
        works = {}
        traces = []
        in_step = clip
        is_retimed = False
        for step in plan.steps:
            if missing := lack(step, self._resources, clip.sound.stems):
                traces.append(StepTrace(step.id, left_out=missing))
                continue
            work = self._work(step, plan, clip)
            known = len(work.tried)
            while len(work.tried) < work.allowed and (planned := work.next_try):
                change, tuning = planned
                call = ToolCall(clip, replace(step, id=work.key), tuning, self._resources)
                work.tried.append(self._attempt(call, change))
            best = work.best
            attempts = tuple(one.attempt for one in work.tried)
            kept = work.tried.index(best) if best.outcome else None
            why = None if best.outcome else _reason(attempts[-1].verdicts[0])
            traces.append(StepTrace(step.id, attempts, kept, known == len(attempts), why))
            if best.outcome or not step.implied:
                works[step.id] = work
            if best.outcome:
                clip = applied(clip, best.outcome, digest(work.key, best.tuning))
                is_retimed |= len(streams_of(step)) > 1
                in_step = in_step if is_retimed else clip
            elif not step.implied:
                break
        return Run(clip, in_step, works, tuple(traces))

    def _work(self, step: Step, plan: Plan, clip: WorkingClip) -> Work:
        read = {
            name
            for other in plan.steps
            if other is step or other.id in step.after
            for name in streams_of(other)
        }
        picture = clip.picture.key if "video" in read else ""
        sound = clip.sound.key if "audio" in read or step.event else ""
        key = digest(replace(step, id="", after=()), picture, sound)
        allowed = ATTEMPTS if self._reflect else 1
        return self._works.setdefault(key, Work(key, step, allowed))

    def _attempt(self, call: ToolCall, change: str) -> Tried:
        try:
            call = timed(call)
            outcome = ACTIONS[call.step.action].tool(call)
        except (Missed, Lacking, GeneratorError, OverBudget) as error:
            verdict = Check(error.code, "the tool gives a result", False, 0.0, str(error))
            return Tried(call.tuning, None, Attempt(change, (), (verdict,)))
        checks = {
            criterion: _measured(criterion, call, outcome)
            for criterion in call.step.criteria
            if criterion.measure in PRESENCE
        }
        if absent := [check for check in checks.values() if check.passed is False]:
            return Tried(call.tuning, None, Attempt(change, (), tuple(absent)))
        if unnamed := [
            c for c in checks.values() if c.passed is None and c.check in ("source_heard", "event_heard")
        ]:
            why = f"needs a stem (--stem), as {unnamed[0].detail} and another might be edited"
            return Tried(
                call.tuning,
                None,
                Attempt(change, (), (Check("lacking", "the tool gives a result", False, 0.0, why),)),
            )
        notes = f"edited {', '.join(map(str, outcome.spans))}", *outcome.notes
        return Tried(call.tuning, outcome, Attempt(change, notes, tuple(self._checks(call, outcome, checks))))

    def _checks(self, call: ToolCall, outcome: ToolResult, known: dict[Criterion, Check]) -> Iterator[Check]:
        """What no measurement can tell is left to a judge that perceives the stream, if there is one."""
        criteria = call.step.criteria
        streams = streams_of(call.step)
        judge = self._judge if self._judge and perceives(self._judge, streams[0]) else None
        for criterion in criteria:
            if criterion.measure:
                check = known.get(criterion) or _measured(criterion, call, outcome)
                if check.passed is not None or judge is None:
                    yield check
            elif judge is None:
                yield Check("judge", criterion.statement, None, 0.0, "no judge can perceive this (--judge)")
        if judge:
            statements = [criterion.statement for criterion in criteria]
            for opinion in opinions_of(
                judge, statements, call.clip, applied(call.clip, outcome, ""), streams
            ):
                yield opinion.verdict


def _reason(fault: Check) -> str:
    return (
        f"a check denies that {fault.statement}: {fault.detail}" if fault.check in PRESENCE else fault.detail
    )


def _measured(criterion: Criterion, call: ToolCall, outcome: ToolResult) -> Check:
    passed, score, detail = MEASURES[str(criterion.measure)](call, outcome)
    return Check(str(criterion.measure), criterion.statement, passed, round(float(score), 3), detail)


def applied(clip: WorkingClip, outcome: ToolResult, key: str) -> WorkingClip:
    picture = outcome.picture and replace(outcome.picture, key=key, origin=None)
    sound = outcome.sound and replace(outcome.sound, key=key, origin=None)
    return replace(clip, picture=picture or clip.picture, sound=sound or clip.sound)
