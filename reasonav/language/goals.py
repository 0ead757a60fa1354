"""An edit as data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated, Literal, get_args

from reasonav.core.fields import Amount, NonEmpty, Text, null, one_of
from reasonav.language.lexicon import (
    ANIMAL_LABELS,
    CALLERS,
    CALLS,
    HUMMERS,
    HUMS,
    INSTRUMENTS,
    PEOPLE,
    VOICES,
    instrument_of,
    is_a,
    stems,
)
from reasonav.language.phrases import thing

Stream = Literal["video", "audio"]
Seen = Literal["thing", "colour", "look", "place", "background", "style", "camera", "time", "lips"]
Heard = Literal["words", "voice", "level", "sound", "effect"]
Kind = Literal[Seen, Heard, "fade", "other"]
WAYS = {
    "camera": ("closer", "farther"),
    "time": ("faster", "slower", "reversed", "shorter"),
    "fade": ("in", "out"),
    "words": ("inserted",),
    "voice": ("higher", "deeper"),
    "level": ("louder", "quieter", "silent"),
}
_SOUNDS = frozenset({"sound", "audio"})


@dataclass(frozen=True)
class Goal:
    """One change that an instruction asks for, or that follows from it.

    Of a sound that follows and goes, `target` is another sound that must stay.
    """

    stream: Stream
    kind: Kind
    """Of the video: a thing comes, goes or is replaced; a thing's colour, its look or action, or its place;
    the background; the style of all; the camera; time; lips. Of the audio: words; a voice; the level; a sound
    comes, goes or is replaced; an effect. Of either: a fade; or some other change.
    """
    target: Text | None = null()
    """What stays and is changed, such as the cup to paint or who speaks. For the kind other, the wording that
    is not understood.
    """
    old: Text | None = null()
    """What is to go."""
    new: Text | None = null()
    """What is to come."""
    way: Annotated[str, one_of(chain(*WAYS.values()))] | None = null()
    """camera: closer, farther. time: faster, slower, reversed, shorter. fade: in, out. words: inserted, where
    the old ones all stay. voice: higher, deeper. level: louder, quieter, silent.
    """
    start: Amount | None = null()
    """In seconds; null for the clip's start."""
    end: Amount | None = null()
    """In seconds; null for its end."""
    follows: Literal["must", "may"] | None = null()
    """Null if it is asked for. Otherwise it must or may come with the other goals, and is never damage."""

    @property
    def removes(self) -> bool:
        return self.new is None and self.old is not None

    @property
    def adds(self) -> bool:
        return self.kind in ("thing", "sound") and self.old is None and self.new is not None

    @property
    def is_new_line(self) -> bool:
        """Whether its words take the place of all that was said."""
        return self.kind == "words" and not (self.old or self.way)

    @property
    def is_of_all(self) -> bool:
        """Whether its whole stream is to change, and not one thing in it."""
        whole = self.kind in ("level", "effect", "fade") and not self.target
        return whole or self.kind in ("style", "camera", "time")

    @property
    def fault(self) -> str | None:
        """What a schema cannot see to be wrong with one that was written by hand."""
        if self.way not in (None, *(ways := WAYS.get(self.kind, ()))):
            return f"the way of a goal of {self.kind} is {' or '.join(ways) or 'null'}, not {self.way}"
        if self.kind not in ("time", "fade", "other") and self.stream != stream_of(self.kind):
            return f"a goal of {self.kind} is of the {stream_of(self.kind)}"
        if self.kind in ("thing", "sound", "words") and not (self.old or self.new):
            return f"a goal of {self.kind} needs an old or a new"
        if self.kind == "level" and not self.way:
            return "a goal of level needs a way"
        return (
            "a goal must end after it starts"
            if self.end is not None and self.end <= (self.start or 0)
            else None
        )

    def __str__(self) -> str:
        if self.kind == "other":
            return f"{self.stream}: {f'“{self.target}” is not understood' if self.target else 'some change'}"
        change = " → ".join(filter(None, (self.old, self.new))) + (" goes" if self.removes else "")
        said = ", ".join(filter(None, (self.target, change, self.way)))
        return (
            f"{self.kind}{f': {said}' if said else ''}{f' ({self.follows} follow)' if self.follows else ''}"
        )


@dataclass(frozen=True)
class Goals:
    """What an instruction asks for, as data."""

    goals: NonEmpty[tuple[Goal, ...]]


def stream_of(kind: Kind) -> Stream:
    return "audio" if kind in get_args(Heard) else "video"


def with_consequences(goals: Iterable[Goal], kept: str = "") -> tuple[Goal, ...]:
    """The goals, and what follows from them in the other stream, unless the wording has that `kept`."""
    given = tuple(goals)
    found = (one for goal in given if not goal.follows and (one := _consequence(goal)))
    new = (
        one
        for one in dict.fromkeys(found)
        if not (_is_kept(one, kept) or any(_covers(g, one) for g in given))
    )
    stays = next(
        (word for word in re.findall(r"\w+", kept) if is_a(word, VOICES, CALLS, HUMS, _SOUNDS)), None
    )
    return (*given, *(replace(one, target=stays) if one.removes and stays else one for one in new))


def _is_kept(consequence: Goal, kept: str) -> bool:
    if consequence.stream == "video":
        return bool(re.search(r"\blips?\b", kept))
    if re.search(
        r"(?<!background )(?<!ambient )(?<!other )(?<!'s )\b(?:audio|sound(?:s|track)?)\b(?! of)", kept
    ):
        return True
    owner = thing(consequence.old or "").name.rpartition(" ")[2]
    its = rf"\b(?:its|his|her|their|{re.escape(owner)}'s) " if consequence.removes else r"\b"
    return bool(re.search(rf"{its}(?:\w+ )?(?:sound|voice|vocal|bark|sing|talk|speech|dialog)", kept))


def matching_sound(seen: Goal) -> Goal:
    """What "and its sound to match" asks for, beside this goal of the picture."""
    heard = replace(seen, stream="audio", kind="sound")
    if seen.kind == "thing" and seen.removes:
        return heard
    if seen.kind == "thing" and is_a(thing(seen.old or "").name, PEOPLE):
        return replace(heard, kind="voice", target=seen.old, old=None, new=None)
    if (
        seen.kind == "thing"
        and is_a(seen.new, ANIMAL_LABELS, HUMMERS, INSTRUMENTS)
        and "reference" not in str(seen.new)
    ):
        return heard
    return Goal("audio", "other", start=seen.start, end=seen.end)


def _covers(goal: Goal, consequence: Goal) -> bool:
    if consequence.kind in ("lips", "time"):
        return (goal.stream, goal.kind) == (consequence.stream, consequence.kind)
    if goal.stream != "audio" or goal.follows or goal.kind == "other" or goal.way == "silent":
        return goal.stream == "audio"
    if not consequence.removes:
        return goal.kind in ("sound", "voice")
    old = goal.old or ""
    is_its = re.match(r"(?:all )?(?:its|his|her|their|all) ", old) or is_a(old, VOICES, CALLS)
    return goal.kind == "sound" and bool(is_its or stems(old) & stems(consequence.old or ""))


def _consequence(goal: Goal) -> Goal | None:
    if goal.kind == "words":
        return Goal("video", "lips", goal.target, start=goal.start, end=goal.end, follows="may")
    heard = replace(goal, stream="audio", kind="sound", follows="may")
    if goal.kind == "time":
        return replace(heard, kind="time")
    if goal.kind != "thing":
        return None
    old = thing(goal.old or "")
    if goal.removes and is_a(old.name, PEOPLE, CALLERS, HUMMERS):
        doing = old.name.split()[-1]
        sound = instrument_of(old.name) or (doing if is_a(doing, CALLS) else goal.old)
        # One of several need not be the one that is heard, and a machine may be off.
        is_heard = old.which in (None, "speaking") and not is_a(old.name, HUMMERS)
        return replace(heard, old=sound, follows="must" if is_heard else "may")
    if is_a(old.name, PEOPLE):
        return replace(heard, kind="voice", target=goal.old, old=None, new=None)
    sounds = any(is_a(name, CALLERS, HUMMERS, INSTRUMENTS) for name in (old.name, goal.new))
    return heard if sounds else None
