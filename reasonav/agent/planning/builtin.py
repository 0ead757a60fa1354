"""The planner that needs no model: a step for each goal that the reader finds, and for what follows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reasonav.agent.actions import ACTIONS, NEW_WORDS, streams_of
from reasonav.agent.plan import ClipFacts, Criterion, Plan, Step
from reasonav.agent.planning.checking import read_plan
from reasonav.agent.planning.steps import steps_for
from reasonav.core.schemas import plain
from reasonav.language.clauses import Clause
from reasonav.language.goals import Goal
from reasonav.language.lexicon import CALLS, HUMS, INSTRUMENTS, is_a
from reasonav.language.phrases import counts_off, thing, unread
from reasonav.language.reader import read

# Checking a plan takes time that grows faster than its length.
MOST_GOALS = 50
_ANY_SOUND = r"voice|speaker|sound|noise|music|audio"
_LATE = {"lip_sync": 1, "speed": 2, "trim": 2, "cut": 2, "delete_words": 3, "reverse": 4}


def plan_by_rules(instruction: str, facts: ClipFacts) -> Plan:
    """A valid plan. What is not understood, or would make no valid step, is in its `cannot`."""
    reading = read(instruction, facts.seconds)
    if len(reading.requests) > MOST_GOALS:
        return Plan((), (), (f"the built-in planner makes {MOST_GOALS} edits at most (--planner)",))
    steps = list[Step]()
    keep = reading.keep
    cannot = [_not_understood(one) for one in reading.unread]
    for request in reading.requests:
        if not (found := steps_for(request)):
            cannot.append(f"{request.clause.written!r} is not understood as an edit that a tool can make")
        elif doubts := [doubt for step in found if (doubt := _doubt(step, request.clause))]:
            cannot.append(f"{request.clause.written!r} is not understood: {doubts[0]}")
        else:
            steps += found
    if not steps and not cannot:
        cannot.append("the instruction asks for no change")
    kept = " ".join(keep).lower()
    steps = [_keeping(step, kept, facts) for step in steps]
    steps += _implied([goal for goal in reading.goals if goal.follows], steps, kept, facts)
    # Times in an instruction are the source's, so the steps that move time come last.
    steps.sort(key=lambda step: _LATE.get(step.action, 0))
    plan = Plan(tuple(_linked(_in_source_time(steps))), tuple(keep), tuple(cannot))
    try:
        return read_plan(plain(plan), facts)
    except ValueError as error:
        return Plan((), tuple(keep), (*cannot, str(error)))


def _doubt(step: Step, clause: Clause) -> str | None:
    """Why the step might be another edit than the one asked for. A generative tool gets the whole clause."""
    if ACTIONS[step.action].capability:
        return None
    named = [step.target, step.new if step.action in ("add_sound", "replace_sound") else None]
    if word := next((word for name in named if name and (word := unread(name))), None):
        return f"no rule reads {word!r} there; name one thing at a time, and times as in 'from 1 to 2.5 s'"
    if step.event and step.action == "insert_words":
        return "say before or after which words it goes"
    if step.target and streams_of(step) == ["video"] and counts_off(clause.text, step.target):
        return f"say which {step.target} by its place or size, as in 'the left one' or 'the largest'"
    return None


def _not_understood(clause: Clause) -> str:
    if not clause.text and not clause.event and clause.start is None:
        return f"{clause.written[:60]!r} is too long to read, or has a number that is"
    hint = ": name what is to go" if clause.text.startswith("keep") else ""
    return f"{clause.written!r} is not understood{hint}"


def _keeping(step: Step, kept: str, facts: ClipFacts) -> Step:
    """The step, adjusted for what the instruction says must stay."""
    if step.action == "generate_video" and kept:
        return replace(step, new=f"{step.new}; {kept}")
    if step.action == "delete_words" and re.search("picture|video|visual|length|timing|duration", kept):
        step = replace(step, action="silence_words")
    # No measurement can tell whether a sound beneath the voice survived.
    under_voice = ACTIONS[step.action].stream == "speech" and re.search(_ANY_SOUND, kept)
    keeps_sound = any(is_a(word, CALLS, HUMS, INSTRUMENTS) for word in kept.split())
    removes_without_stem = step.action in ("remove_sound", "replace_sound") and not facts.has_stems
    if under_voice or (keeps_sound and removes_without_stem):
        step = replace(step, criteria=(Criterion(f"this was heeded: {kept}"),))
    # `on screen` picks one voice among several only if the instruction speaks of another.
    others = re.search(r"\b(?:other|second|off[ -]?screen) (?:voice|speaker)|\bothers\b", kept)
    if step.which == "on screen" and not others:
        return replace(step, which=None)
    if others and step.action == "change_voice":
        return replace(step, target=step.target or "person", which=step.which or "on screen")
    return step


def _implied(following: Sequence[Goal], steps: Sequence[Step], kept: str, facts: ClipFacts) -> list[Step]:
    """The implied steps: silencing what is removed, and new lips for new words."""
    implied = []
    for goal in following if facts.has_sound else ():
        if goal.kind == "sound" and goal.removes and any(step.action == "remove_object" for step in steps):
            old = thing(goal.old or "")
            implied.append(Step("", "remove_sound", old.name, old.which, start=goal.start, end=goal.end))
    speaks = any(step.action in NEW_WORDS for step in steps) and not re.search("visual|picture|video", kept)
    if speaks and any(goal.kind == "lips" and goal.follows == "may" for goal in following):
        implied.append(Step("", "lip_sync"))
    return [replace(step, implied=True) for step in implied]


def _in_source_time(steps: list[Step]) -> Iterator[Step]:
    """Each timed step's times, moved by the changes of time before it."""
    for index, step in enumerate(steps):
        for earlier in steps[:index]:
            step = replace(step, start=_moved(step.start, earlier), end=_moved(step.end, earlier))
        steps[index] = step
        yield step


def _moved(time: float | None, step: Step) -> float | None:
    if time is None or step.action not in ("speed", "cut", "trim"):
        return time
    inside = max(min(time, step.end or time) - (step.start or 0), 0)
    if step.action == "trim":
        return inside
    return time - inside + (inside / step.amount if step.amount else 0)


def _linked(steps: Iterator[Step]) -> Iterator[Step]:
    """Each step waits for the last one on each stream that it reads."""
    last: dict[str, str] = {}
    for place, step in enumerate(steps, 1):
        writes = streams_of(step)
        reads = ["video", "audio"] if step.action == "lip_sync" else writes
        after = sorted({last[name] for name in reads if name in last})
        yield replace(step, id=f"s{place}", after=tuple(after))
        last |= dict.fromkeys(writes, f"s{place}")
