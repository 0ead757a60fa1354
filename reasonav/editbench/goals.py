"""The goals of a sample whose wording is a user's, or that was stored without any."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from reasonav.editbench.annotation import Annotation, Modality
from reasonav.language.goals import Goal, Kind, stream_of
from reasonav.language.reader import completed, read_goals
from reasonav.media.timeline import FPS

# What each operation asks of its own stream, where the wording does not say.
_KINDS: dict[str, Kind] = {"change_voice": "voice", "remove_sound": "sound", "remove_instance": "thing"}


def goals_of(a: Annotation) -> tuple[Goal, ...]:
    """The stored ones, or else the reader's."""
    if a.goals:
        return a.goals
    goals = read_goals(a.instruction, a.modalities, a.num_frames / FPS)
    known = _known(a)
    if known and (a.speech or all(goal.kind == "other" for goal in goals if goal.stream == known.stream)):
        said = next((goal.target for goal in goals if goal.kind == known.kind), None)
        others = (goal for goal in goals if goal.kind not in (known.kind, "other") and not goal.follows)
        goals = completed((replace(known, target=said), *others), a.modalities)
    return in_window(goals, a)


def _known(a: Annotation) -> Goal | None:
    """What the annotation's other fields show to be asked."""
    if a.speech:
        return Goal("audio", "words", old=a.speech.original, new=a.speech.replacement)
    if not (kind := _KINDS.get(a.operation)):
        return None
    return Goal(stream_of(kind), kind, old={"sound": "a sound", "thing": a.label or "it"}.get(kind))


def in_window(goals: Sequence[Goal], a: Annotation) -> tuple[Goal, ...]:
    """A window that is less than the clip is the time of every goal."""
    if a.edit_window.length == a.num_frames:
        return tuple(goals)
    start, end = a.edit_window.seconds
    return tuple(replace(goal, start=start, end=end) for goal in goals)


def streams_asked(instruction: str, usual: Collection[Modality], seconds: float) -> set[Modality]:
    """The streams that a user's wording changes, where the sample's own wording would change the `usual`.

    One of those stays if its change follows from the wording. All stay if the wording is not understood.
    """
    goals = read_goals(instruction, None, seconds)
    if not goals or any(goal.kind == "other" for goal in goals):
        return set(usual)
    return {goal.stream for goal in goals if not goal.follows or goal.stream in usual}
