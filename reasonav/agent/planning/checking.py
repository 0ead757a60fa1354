"""What a plan must be beyond its schema. No plan runs until it passes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import msgspec

from reasonav.agent.actions import ACTIONS, usual_criteria
from reasonav.agent.plan import ClipFacts, Plan, Step
from reasonav.core.schemas import check
from reasonav.core.text import suggestion


def read_plan(document: Any, facts: ClipFacts) -> Plan:
    """The plan with its steps in order and every usual criterion, or a `ValueError` that lists its faults."""
    if faults := [finding.message for finding in check(document, "agent_plan", "plan")]:
        raise ValueError("; ".join(faults))
    plan = msgspec.convert(document, Plan, strict=False)
    if faults := [*_faults(plan, facts)]:
        raise ValueError("; ".join(faults))
    return replace(plan, steps=tuple(map(_completed, _in_order(plan))))


def _faults(plan: Plan, facts: ClipFacts) -> Iterator[str]:
    ids = Counter(step.id for step in plan.steps)
    yield from (f"the id {name!r} is used {count} times" for name, count in ids.items() if count > 1)
    if not plan.cannot and all(step.implied for step in plan.steps):
        yield "the plan neither does what is asked nor says what cannot be done"
    retimed = any(step.action == "speed" for step in plan.steps)
    for step in plan.steps:
        faults = [f"after names {name!r}, which is no step" for name in step.after if name not in ids]
        if step.end is not None and step.end <= (step.start or 0):
            faults.append("its end is not after its start")
        if not retimed and (step.start or 0) >= facts.seconds:
            faults.append(f"it starts at {step.start:g} s, but the clip lasts {facts.seconds:.2f} s")
        yield from (f"{step.id} ({step.action}): {fault}" for fault in (*faults, *_field_faults(step)))
    try:
        TopologicalSorter({step.id: step.after for step in plan.steps}).prepare()
    except CycleError as error:
        yield f"the steps wait for one another: {' > '.join(error.args[1])}"


def _field_faults(step: Step) -> Iterator[str]:
    action = ACTIONS[step.action]
    yield from (f"it needs {name}" for name in action.needs if not getattr(step, name))
    for name, known in action.choices.items():
        if (value := getattr(step, name)) is not None and value not in known:
            hint = f" (one of {', '.join(known)})" if len(known) < 12 else suggestion(value, known)
            yield f"{name} cannot be {value!r}{hint}"
    least, most = action.amounts
    if step.amount is not None and not least <= step.amount <= most:
        yield f"amount must be from {least:g} to {most:g}, not {step.amount:g}"
    if step.action in ("trim", "cut") and step.start is None and step.end is None and not step.event:
        yield "it needs start or end"
    if step.action == "crop" and (step.start or step.end or step.event):
        yield "a clip has one size throughout; zoom may keep to a window"
    if step.timing and not step.event:
        yield "its timing needs an event"
    if step.occurrence == 0:
        yield "occurrence counts from 1, or back from -1"
    for criterion in step.criteria:
        if criterion.measure and criterion.measure not in {usual.measure for usual in usual_criteria(step)}:
            yield f"{criterion.measure!r} is no measure of this action; leave it out for a judge to decide"


def _in_order(plan: Plan) -> Iterator[Step]:
    """As written, but never before what a step waits for."""
    waiting = list(plan.steps)
    done = set[str]()
    while waiting:
        step = next(step for step in waiting if done.issuperset(step.after))
        waiting.remove(step)
        done.add(step.id)
        yield step


def _completed(step: Step) -> Step:
    measured = {criterion.measure for criterion in step.criteria} - {None}
    usual = [c for c in usual_criteria(step) if c.measure not in measured and c not in step.criteria]
    return replace(step, criteria=(*usual, *step.criteria))
