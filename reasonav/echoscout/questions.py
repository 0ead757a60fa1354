"""The questions about a recording that have one clear answer, and their wording."""

from collections.abc import Sequence
from dataclasses import dataclass

from reasonav.echoscout.episodes import Event, Task
from reasonav.echoscout.sound.recording import Stretch

# The longest sound must outlast the next by this factor and by this many frames; so for the shortest.
CLEAR_RATIO, CLEAR_FRAMES = 1.5, 5
_ORDINALS = ("first", "second", "third")
WORDING = {
    **{name: f"Face the object that sounds for the {name} time." for name in ("longest", "shortest")},
    **{name: f"Face the object that starts to sound {name}." for name in (*_ORDINALS, "last")},
}


@dataclass(frozen=True)
class SoundQuestion:
    """`asks` is a sound's label, or a key of `WORDING`."""

    task: Task
    asks: str
    answer: Event

    @property
    def instruction(self) -> str:
        if self.task == "sound_category":
            return f"Face the object that makes this sound: {self.asks}."
        return WORDING[self.asks]


def pick(asks: str, heard: Sequence[Event | Stretch]) -> int:
    """Which of these sounds, given in order of onset, a key of `WORDING` asks for."""
    if asks in ("longest", "shortest"):
        spans = [sound.offset - sound.onset for sound in heard]
        return spans.index(max(spans) if asks == "longest" else min(spans))
    return len(heard) - 1 if asks == "last" else min(_ORDINALS.index(asks), len(heard) - 1)


def clear_questions(events: Sequence[Event]) -> list[SoundQuestion]:
    """Events are in order of onset and do not overlap, so every question of order is clear."""
    labels = [event.label for event in events]
    questions = [SoundQuestion("sound_category", e.label, e) for e in events if labels.count(e.label) == 1]
    longest, shortest = (events[pick(asks, events)] for asks in ("longest", "shortest"))
    if all(_outlasts(longest, other) for other in events if other is not longest):
        questions.append(SoundQuestion("sound_duration", "longest", longest))
    if all(_outlasts(other, shortest) for other in events if other is not shortest):
        questions.append(SoundQuestion("sound_duration", "shortest", shortest))
    places = (*_ORDINALS[: len(events) - 1], "last")
    return questions + [SoundQuestion("sound_order", asks, events[pick(asks, events)]) for asks in places]


def _outlasts(long: Event, short: Event) -> bool:
    """Whether or not a listener counts the pauses within each."""
    return long.audible >= max(CLEAR_RATIO * (span := short.offset - short.onset), span + CLEAR_FRAMES)
