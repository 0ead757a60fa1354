"""The one reader of free text. It says what an instruction asks for, and what it cannot read."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from reasonav.language import cue_rules
from reasonav.language.clauses import Clause, Request, Requests, clauses
from reasonav.language.commands import UNCHANGED
from reasonav.language.effect_rules import fading, filtering
from reasonav.language.goals import Goal, Stream, matching_sound, with_consequences
from reasonav.language.lexicon import CALLERS, KEEP, PEOPLE, TRANSLATE, VERB, is_a
from reasonav.language.picture_rules import (
    blurring,
    colouring,
    framing,
    grading,
    placing,
    removal,
    subtitling,
)
from reasonav.language.sound_rules import level, sound, voice, words
from reasonav.language.time_rules import length, pace

# The first rule that makes something of a clause has it.
_RULES = (
    words,
    pace,
    length,
    fading,
    filtering,
    voice,
    framing,
    grading,
    blurring,
    subtitling,
    sound,
    level,
    removal,
    colouring,
    placing,
)
_STAYS = re.compile(
    rf"^(?:{KEEP}|so that|so only|though|with the same|with no change|add no|with (?:\w+ )?lip)\b|"
    rf"^(?!{VERB}\b).*{UNCHANGED}|^(?:same|nothing else)\b"
)
_STREAMS: tuple[Stream, ...] = ("video", "audio")


@dataclass(frozen=True)
class Reading:
    requests: tuple[Request, ...]
    keep: tuple[str, ...]
    """The clauses that say what must stay."""
    unread: tuple[Clause, ...]

    @property
    def goals(self) -> tuple[Goal, ...]:
        """Those that are asked for, and then those that follow."""
        goals = [request.goal for request in self.requests]
        if any(goal.kind == "words" for goal in goals):
            goals = [replace(goal, follows="must") if goal.kind == "lips" else goal for goal in goals]
        return with_consequences(goals, " ".join(self.keep).lower())


def read(instruction: str, seconds: float, only: Stream | None = None) -> Reading:
    """`only` is the one stream that it is known to be about. The time taken is in proportion to the text."""
    requests = list[Request]()
    keep = list[str]()
    unread = list[Clause]()
    for clause in clauses(instruction, seconds):
        clause = replace(clause, is_heard=only == "audio")
        if not (requests or re.search(UNCHANGED, clause.text)):  # later, "ensure" says what must stay
            clause = replace(clause, text=re.sub(r"^(?:ensure|make sure)(?: that)? ", "make ", clause.text))
        is_after_removal = requests and requests[-1].goal.removes
        keeps_only = re.match(r"keep (?:only|just)\b", clause.text) and not (
            length(clause) or is_after_removal
        )
        if keeps_only or re.match(TRANSLATE, clause.written):
            unread.append(clause)
        elif _STAYS.search(clause.text) and not (clause.text.startswith("keep") and length(clause)):
            keep.append(clause.written)
        elif (found := clause.text and _requests(clause, only)) and not any(one.goal.fault for one in found):
            requests += [_with_antecedent(request, requests[-3:]) for request in found]
        else:
            unread.append(clause)
    return Reading(tuple(requests), tuple(keep), tuple(unread))


def _requests(clause: Clause, only: Stream | None) -> Requests:
    found = next(filter(None, (rule(clause) for rule in _RULES)), None)
    if found and (only != "video" or any(request.goal.stream == only for request in found)):
        return found
    loose = (only != "video" and cue_rules.heard(clause)) or cue_rules.seen(clause)
    return [replace(loose, is_exact=False)] if loose else found


def _with_antecedent(request: Request, earlier: Sequence[Request]) -> Request:
    """`it` is the last thing named, and after a removal so is `its sound`."""
    if earlier and request.goal.stream == "audio" and request.clause.text.endswith(" to match"):
        return replace(request, goal=matching_sound(earlier[-1].goal), is_exact=False)
    named = [other for other in earlier if other.thing and other.thing.name]
    if not (named and request.thing):
        return request
    goal = request.goal
    last = named[-1]
    is_someone = is_a(last.thing.name.rpartition("-")[2] if last.thing else None, PEOPLE, CALLERS)
    if request.thing.name in ("it", "them", *(("him", "her") if is_someone else ())):
        name = last.goal.target or last.goal.old
        return replace(
            request,
            goal=replace(goal, target=name) if goal.target else replace(goal, old=name),
            thing=last.thing,
        )
    is_its = goal.stream == "audio" and re.match(r"(?:its|his|her|their) ", request.thing.phrase)
    return (
        replace(request, thing=last.thing)
        if is_its and last.goal.kind == "thing" and last.goal.removes
        else request
    )


def read_goals(instruction: str, modalities: Collection[str] | None, seconds: float) -> tuple[Goal, ...]:
    """The goals that each of the `modalities` has. Without them, the wording decides which are meant.

    What cannot be read is a goal of the kind `other`.
    """
    streams = [stream for stream in _STREAMS if stream in (modalities or ())]
    reading = read(instruction, seconds, streams[0] if len(streams) == 1 else None)
    goals = in_streams(reading.goals, modalities) if reading.requests else ()
    unread = "; ".join(clause.written[:200] for clause in reading.unread[:5]) or None
    if not reading.requests:
        # Where the stream is known, the wording itself can be looked or listened for.
        known = [Goal(stream, "other", unread, new=unread) for stream in streams]
        return (
            (Goal("video", "other", unread or instruction[:200] or None),)
            if modalities is None
            else tuple(known)
        )
    return (*goals, Goal(goals[0].stream, "other", unread)) if unread and goals else goals


def completed(goals: Sequence[Goal], modalities: Collection[str] | None) -> tuple[Goal, ...]:
    """Goals that were made or given as data, with what follows from them, in these streams."""
    return in_streams(with_consequences(goals), modalities)


def in_streams(goals: Sequence[Goal], modalities: Collection[str] | None) -> tuple[Goal, ...]:
    """Without what is asked of other streams, and with a goal for each of these that has none."""
    if modalities is None:
        return tuple(goals)
    asked = [goal for goal in goals if not goal.follows and goal.stream in modalities]
    found = [*asked, *_unnamed(goals, {*modalities} - {goal.stream for goal in asked})]
    following = (
        goal for goal in goals if goal.follows and (goal.stream not in modalities or goal.kind == "lips")
    )
    return (*found, *following) if found else ()


def _unnamed(goals: Sequence[Goal], streams: Collection[str]) -> Iterator[Goal]:
    """For a stream that is to change, though the wording does not say how."""
    if "video" in streams and all(goal.kind != "lips" for goal in goals):
        yield Goal("video", "other")
    if "audio" in streams:
        seen = [goal for goal in goals if goal.kind == "thing"]
        yield matching_sound(seen[0]) if seen else Goal("audio", "other")
