"""Plan, execute, evaluate and repair, until the edit passes or nothing more can be tried."""

from collections import defaultdict
from dataclasses import dataclass, replace

from reasonav.agent.actions import lack
from reasonav.agent.clip import WorkingClip
from reasonav.agent.evaluator import Mix, evaluate, remixed
from reasonav.agent.executor import Executor, Run
from reasonav.agent.judge import Opinion
from reasonav.agent.plan import Plan, Step
from reasonav.agent.planning.planner import Planner
from reasonav.agent.trace import Check, Decision, Round, Status, StepTrace, Trace, attempt_rank
from reasonav.models.chat import ChatError
from reasonav.models.chat.judge import Judge

ROUNDS = 4


@dataclass(frozen=True)
class Result:
    trace: Trace
    plan: Plan
    run: Run | None = None
    clip: WorkingClip | None = None


@dataclass(frozen=True)
class _Candidate:
    round: int
    plan: Plan
    run: Run
    clip: WorkingClip
    whole: tuple[Check, ...]

    @property
    def verdicts(self) -> list[Check]:
        """Each step's, then the whole clip's."""
        traced = (step for step in self.run.steps if step.id in self.run.works)
        own = (step.attempts[-1 if step.kept is None else step.kept] for step in traced)
        return [*(verdict for attempt in own for verdict in attempt.verdicts), *self.whole]


def _may_remain(done: StepTrace, step: Step) -> bool:
    """Whether a removed thing may still be heard, given why this step was left out."""
    ending = done.attempts[-1].verdicts[0].check if done.attempts else "lacking"
    return step.action == "remove_sound" and ending not in ("silent", "sound", "speaker", "source_heard")


class Session:
    """One instruction on one clip."""

    def __init__(self, planner: Planner, judge: Judge | None, reflect: bool) -> None:
        self._instruction = planner.instruction
        self._source = planner.clip
        self._resources = planner.resources
        self._planner = planner
        self._judge = judge
        self._reflect = reflect
        self._rounds: list[Round] = []
        self._plan = planner.plan()
        self._mix = Mix()

    def _trace(self, status: Status, reasons: list[str]) -> Trace:
        judge = self._judge.identity if self._judge else None
        return Trace(
            self._instruction, self._planner.name, judge, status, tuple(reasons), tuple(self._rounds)
        )

    def _refusals(self, plan: Plan) -> list[str]:
        lacks = (
            (step, lack(step, self._resources, self._source.sound.stems))
            for step in plan.steps
            if not step.implied
        )
        return [*plan.cannot, *(f"{step} {missing}" for step, missing in lacks if missing)]

    def planned(self) -> Result:
        refusals = self._refusals(self._plan)
        reason = "the plan cannot be carried out" if refusals else "only the plan was asked for"
        self._rounds.append(Round(self._plan, (), (), "stop", reason))
        return Result(self._trace("refused" if refusals else "planned", refusals), self._plan)

    def edited(self) -> Result:
        if self._refusals(self._plan):
            return self.planned()
        executor = Executor(self._resources, self._judge, self._reflect)
        candidates = []
        for number in range(ROUNDS):
            plan = self._plan
            run = executor.run(self._plan, self._source)
            clip = self._mix.apply(run.clip)
            opinions = (
                evaluate(
                    self._instruction, plan, self._source, clip, run, self._judge, self._resources.checker
                )
                if run.complete
                else []
            )
            candidate = _Candidate(number, plan, run, clip, tuple(opinion.verdict for opinion in opinions))
            candidates.append(candidate)
            decision, reason = self._decide(candidate, [o for o in opinions if o.verdict.passed is False])
            self._rounds.append(Round(plan, run.steps, candidate.whole, decision, reason))
            if decision in ("pass", "stop"):
                break
        return self._result(max(candidates, key=lambda one: (one.run.complete, attempt_rank(one.verdicts))))

    def _decide(self, now: _Candidate, faults: list[Opinion]) -> tuple[Decision, str]:
        """The cheapest repair that bears on a fault, made ready for the next round."""
        failed, unchecked, _ = attempt_rank(now.verdicts)
        if not failed:
            return ("stop", "some checks could not run") if unchecked else ("pass", "every check holds")
        if not self._reflect or now.round == ROUNDS - 1:
            return "stop", "the rounds are used up" if self._reflect else "reflection is off"
        if (mix := remixed(self._mix, faults, now.run, now.clip.sound)) != self._mix:
            self._mix = mix
            return "remix", "levels alone can mend a fault"
        for fault in faults:
            if work := now.run.works.get(fault.step or ""):
                work.blame(fault.verdict)
        for step, work in now.run.works.items():
            # A step that failed only its own checks has had its attempts.
            if not work.redone and any(fault.step == step for fault in faults) and work.next_try:
                work.redone = True
                work.allowed = len(work.tried) + 1
                return "redo", f"{step} is at fault"
        return self._replan(now, faults)

    def _replan(self, now: _Candidate, faults: list[Opinion]) -> tuple[Decision, str]:
        found = defaultdict(list)
        for step, work in now.run.works.items():
            for verdict in work.best.attempt.verdicts:
                if verdict.passed is False:
                    found[step].append(str(verdict))
        if unplaced := [str(fault.verdict) for fault in faults if not fault.step]:
            found[""] = unplaced
        try:
            plan = self._planner.replan(now.plan, found)
        except ChatError as error:
            return "stop", f"the planner gave no other plan: {error}"
        if plan in (now.plan, *(earlier.plan for earlier in self._rounds)) or self._refusals(plan):
            return "stop", "there is no other plan that can be carried out"
        self._plan = plan
        return "replan", "no step's settings can mend the fault"

    def _result(self, best: _Candidate) -> Result:
        reasons = [str(verdict) for verdict in best.verdicts if not verdict.passed]
        steps = {step.id: step for step in best.plan.steps}
        left_out = [(steps[done.id], done) for done in best.run.steps if done.left_out]
        if not best.run.complete:
            lacking = any(verdict.check == "lacking" for verdict in best.verdicts)
            reasons = [f"{step}: {done.left_out}" for step, done in left_out if not step.implied]
            return Result(self._trace("refused" if lacking else "failed", reasons), best.plan, best.run)
        reasons += [
            f"NOT DONE: {step}: {done.left_out}" for step, done in left_out if _may_remain(done, step)
        ]
        status: Status = "flawed" if attempt_rank(best.verdicts)[0] else "unverified" if reasons else "passed"
        notes = tuple(f"left out {step}: {done.left_out}" for step, done in left_out)
        trace = replace(self._trace(status, reasons), kept=best.round, notes=notes)
        return Result(trace, best.plan, best.run, best.clip)
