"""The questions and replies by which a language model learns the objectives other than imitation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from reasonav.echoscout.episodes import Event
from reasonav.echoscout.train.examples import Description, Inversion
from reasonav.echoscout.train.features import Features
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME


@dataclass(frozen=True, eq=False)
class Prompt:
    """Each of `parts` is text, a view, or `sound` itself."""

    system: str
    parts: Sequence[str | NDArray[Any]]
    sound: Features | None


def describing(example: Description) -> tuple[Prompt, str]:
    question = "\nWhat sounds, when, and from where?" if example.placed else "\nWhat sounds, and when?"
    reply = "\n".join(_told(event, example.placed) for event in example.events)
    return Prompt("", ["Recording:", example.sound, question], example.sound), reply


def inverting(example: Inversion) -> tuple[Prompt, str]:
    before = example.situation
    parts: list[str | NDArray[Any]] = [] if before.sound is None else ["Recording:", before.sound, "\n"]
    parts += [
        f"Task: {before.instruction}\nView before, at yaw {before.pose.yaw}, pitch {before.pose.pitch}:",
        before.views[-1],
        "\nView after:",
        example.after,
        "\nWhich rotation led from the one to the other?",
    ]
    return Prompt("", parts, before.sound), example.action.response()


def _told(event: Event, placed: bool) -> str:
    onset, offset = (frame * SAMPLES_PER_FRAME / SAMPLE_RATE for frame in (event.onset, event.offset))
    yaw, pitch = map(round, event.box.centre)
    place = f", yaw {yaw % 360}, pitch {pitch}" if placed else ""
    return f"{event.label}, {onset:.1f} to {offset:.1f} s{place}"
