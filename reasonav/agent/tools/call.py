"""What a tool is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from reasonav.agent.checker import Checker
from reasonav.agent.clip import Soundtrack, Span, VideoStream, WorkingClip
from reasonav.agent.generative.tools import GenerativeTools
from reasonav.agent.perception import Perception
from reasonav.agent.plan import Step
from reasonav.core.errors import ReasonAVError
from reasonav.media.audio import Samples
from reasonav.media.video import Image


@dataclass(frozen=True)
class Resources:
    """All that tools may use beside the clip."""

    perception: Perception
    generative: GenerativeTools
    reference: Path | None = None
    sounds: Path | None = None
    checker: Checker | None = None
    separate: Callable[[Samples], Samples | None] | None = None
    """The voice in 16 kHz mono, if it can be parted from the rest."""


@dataclass(frozen=True)
class Tuning:
    """What the improver may change between attempts at one step."""

    search: int = 0
    """How hard to look for an object, a sound or a word."""
    margin: float = 1.0
    """How far beyond the sound that was found the edit reaches."""
    strength: float = 1.0
    level_db: float = 0.0
    """For what is added, against the level that it was matched to."""
    whole: bool = False
    """Whether to recolour all of an object, and not one of its colours."""
    guidance: str = ""
    """Added to a generative tool's prompt."""
    seed: int = 0


@dataclass(frozen=True)
class EventSpans:
    """When a step's event is heard, and the stretches that the step then has."""

    spans: tuple[Span, ...]
    edited: tuple[Span, ...]
    stem: str | None


@dataclass(frozen=True)
class ToolCall:
    clip: WorkingClip
    step: Step
    tuning: Tuning
    resources: Resources
    event: EventSpans | None = None

    @property
    def spans(self) -> tuple[Span, ...]:
        """The step's stretches of the clip. Only an event that recurs gives several."""
        step = self.step
        seconds = self.clip.seconds
        asked = Span(step.start or 0.0, seconds if step.end is None else step.end)
        wanted = [span & asked for span in self.event.edited] if self.event else [asked]
        spans = [span & Span(0.0, seconds) for span in wanted]
        if not (spans := [span for span in spans if span.seconds * self.clip.picture.rate >= 1]):
            raise Missed("span", f"{wanted[0]} is not in a clip of {seconds:.2f} s")
        return tuple(spans)

    @property
    def span(self) -> Span:
        return self.spans[0]

    def with_step(self, **fields: Any) -> Self:
        """The same call, with these fields of its step changed."""
        return replace(self, step=replace(self.step, **fields))

    def over_whole_clip(self) -> Self:
        return replace(self.with_step(start=None, end=None), event=None)


@dataclass(frozen=True, eq=False)
class ObjectTrack:
    """An object's masks, 0 or 255 and at a small size, in every picture."""

    masks: Image
    score: float = 1.0
    others: int = 0
    """How many more of its kind the detector saw, when asked for `name`."""
    name: str = ""
    doubt: str | None = None
    """Why it may be another of its kind than the one that was meant."""


@dataclass(frozen=True, eq=False)
class ToolResult:
    """The streams that changed, and what the tool found on the way."""

    picture: VideoStream | None = None
    sound: Soundtrack | None = None
    spans: tuple[Span, ...] = ()
    track: ObjectTrack | None = None
    """Where the picture was changed."""
    found: ObjectTrack | None = None
    """Where the target was."""
    stem: str | None = None
    """The user's stem that the source was taken from."""
    file: str | None = None
    """The user's file that the new sound was taken from, if its name has every word that was asked for."""
    taken: Samples | None = None
    """The source that the step took out or changed."""
    invented: float = 0.0
    """The share of the picture that was painted in, as no other picture showed it."""
    text: str = ""
    """What was written on the picture."""
    notes: tuple[str, ...] = ()
    expected_seconds: float = 0.0
    """How long the clip should last, after a step that changes time."""
    metrics: dict[str, float] = field(default_factory=dict)
    """The scorer's, once a check has asked for them."""


class Missed(ReasonAVError):
    """A tool did not find what it was to edit. The code says what, for the improver."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message, code)


class Lacking(ReasonAVError):
    """The step needs something that the agent was not given. Trying again cannot help."""

    code = "lacking"
