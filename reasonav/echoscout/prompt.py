"""An observation as a chat turn. Chat models are evaluated on the very words that they are trained on."""

from collections.abc import Sequence
from typing import TypeVar

from reasonav.echoscout.geometry import FIELD_OF_VIEW, Pose
from reasonav.echoscout.protocol import MAX_DECISIONS, SearchStep

Medium = TypeVar("Medium")

SYSTEM = f"""\
You stand in a frozen 360-degree scene, of which your view shows {FIELD_OF_VIEW} degrees from left to right.
Turn until the requested object is at the centre of the view, then submit.
Angles are whole degrees. Yaw grows to the right and wraps at 360; pitch grows upward, from -90 to 90.
A recording, if there is one, was made by a head that faces yaw 0 and does not turn with you.
Reply with optional reasoning in <think></think>, then exactly one action in <answer></answer>:
<answer>rotate(dyaw,dpitch)</answer> turns by these angles.
<answer>submit(yaw,pitch)</answer> ends the search, and must name your current pose.
You have {MAX_DECISIONS} decisions. Any other reply uses one and moves nothing."""


def user_turn(
    instruction: str,
    audio: Medium | None,
    history: Sequence[SearchStep],
    pose: Pose,
    views: Sequence[Medium],
    decisions: int,
) -> list[str | Medium]:
    """Text and media in order. `views` are those of `history`, then the current one."""
    # Chat templates join the parts with nothing between, so the text carries its own line breaks.
    parts: list[str | Medium] = [] if audio is None else ["Recording:", audio]
    text = f"\nTask: {instruction}" if parts else f"Task: {instruction}"
    for earlier, view in zip(history, views[:-1], strict=True):
        parts += [f"{text}\nEarlier view, at {_at(earlier.pose)}:", view]
        text = f"\nYour action there: {earlier.action}"
    last = f"\nDecision {decisions + 1} of {MAX_DECISIONS}."
    return [*parts, f"{text}\nCurrent view, at {_at(pose)}:", views[-1], last]


def _at(pose: Pose) -> str:
    return f"yaw {pose.yaw}, pitch {pose.pitch}"
