"""The planner that needs no model: rules for each clause, then what the steps imply."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reasonav.agent.actions import ACTIONS, streams_of
from reasonav.agent.plan import ClipFacts, Criterion, Plan, Step
from reasonav.agent.planning.checking import read_plan
from reasonav.agent.planning.effect_rules import fading, filtering
from reasonav.agent.planning.picture_rules import colouring, framing, generative, grading, placing, removal
from reasonav.agent.planning.sound_rules import level, sound, voice, words
from reasonav.agent.planning.time_rules import length, pace
from reasonav.agent.planning.wording import PlannerClause, clauses, counts_off, unread
from reasonav.core.schemas import plain
from reasonav.language.clauses import KEEP
from reasonav.language.lexicon import CALLERS, CALLS, HUMMERS, HUMS, INSTRUMENTS, PEOPLE, instrument_of, is_a

# The first rule that makes something of a clause has it.
RULES = (
    words, pace, length, fading, filtering, voice, framing, grading, sound, level, removal, colouring,
    placing, generative,
)  # fmt: skip
# Some rules take time that grows faster than the text. Real instructions reach about 300 characters.
MAX_CHARACTERS = 1000
_ITS_SOUND = r"(?:\b(?:its|his|her|their|the|all)|'s) (?:audio|sound|voice|bark|sing|talk|speech)\w*\b(?! of)"
_ANY_SOUND = r"voice|speaker|sound|noise|music|audio"
_WORDS = ("replace_words", "delete_words", "insert_words")
_LATE = {"lip_sync": 1, "speed": 2, "trim": 2, "cut": 2, "reverse": 3}


def plan_by_rules(instruction: str, facts: ClipFacts) -> Plan:
    """A valid plan. What no rule covers, or would make no valid step, is in its `cannot`."""
    if len(instruction) > MAX_CHARACTERS:
        return Plan((), (), (f"the built-in planner reads {MAX_CHARACTERS} characters at most (--planner)",))
    if long := re.search(r"\d{30}", instruction):  # it could overflow a float
        return Plan((), (), (f"the number {long[0]}... is too long",))
    steps, keep, cannot = list[Step](), list[str](), list[str]()
    for clause in clauses(instruction, facts.seconds):
        if re.match(r"keep (?:only|just)\b", clause.text) and not length(clause):
            cannot.append(f"{clause.written!r} is not understood: name what is to go")
        elif re.match(rf"{KEEP}\b", clause.text) and not (clause.text.startswith("keep") and length(clause)):
            keep.append(clause.written)
        elif not (found := next(filter(None, (rule(clause) for rule in RULES)), None)):
            cannot.append(f"{clause.written!r} is not understood")
        elif doubts := [doubt for step in found if (doubt := _doubt(step, clause))]:
            cannot.append(f"{clause.written!r} is not understood: {doubts[0]}")
        else:
            steps += [_with_antecedent(step, steps) for step in found]
    if not steps and not cannot:
        cannot.append("the instruction asks for no change")
    kept = " ".join(keep).lower()
    steps = [_keeping(step, kept, facts) for step in steps]
    steps = [new for step in steps for new in (step, *_implied(step, steps, kept, facts))]
    # Times in an instruction are the source's, so the steps that move time come last.
    steps.sort(key=lambda step: _LATE.get(step.action, 0))
    plan = Plan(tuple(_linked(_in_source_time(steps))), tuple(keep), tuple(cannot))
    try:
        return read_plan(plain(plan), facts)
    except ValueError as error:
        return Plan((), tuple(keep), (*cannot, str(error)))


def _doubt(step: Step, clause: PlannerClause) -> str | None:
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


def _with_antecedent(step: Step, earlier: Sequence[Step]) -> Step:
    """`it` is the last thing named."""
    named = [other for other in earlier if other.target]
    if named and step.target in ("it", "him", "her", "them"):
        return replace(step, target=named[-1].target, which=named[-1].which)
    return step


def _keeping(step: Step, kept: str, facts: ClipFacts) -> Step:
    """The step, adjusted for what the instruction says must stay."""
    if step.action == "generate_video" and kept:
        return replace(step, new=f"{step.new}; {kept}")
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


def _implied(step: Step, steps: Sequence[Step], kept: str, facts: ClipFacts) -> Iterator[Step]:
    """What follows in the other modality, unless it is already asked for or is to be kept."""
    if step.action == "remove_object" and facts.has_sound and is_a(step.target, PEOPLE, CALLERS, HUMMERS):
        asked = any(other.action in ("remove_sound", "replace_sound", "mute") for other in steps)
        if not asked and not re.search(_ITS_SOUND, kept):
            doing = str(step.target).split()[-1]
            heard = instrument_of(step.target) or (doing if is_a(doing, CALLS) else step.target)
            which = step.which if heard == step.target else None
            yield replace(step, action="remove_sound", target=heard, which=which, implied=True)
    if step.action in _WORDS and not re.search("visual|picture|video", kept):
        later = [other for other in steps if other.action in (*_WORDS, "lip_sync")]
        if later[-1] is step and all(other.action != "lip_sync" for other in later):
            yield Step("", "lip_sync", implied=True)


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
