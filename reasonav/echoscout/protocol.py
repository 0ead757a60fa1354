"""The rules of a search: what a response means, and where it leads. Nothing here is drawn or played."""

import re
from dataclasses import dataclass, field, replace

from reasonav.echoscout.geometry import Pose

MAX_DECISIONS = 10
HISTORY = 2
INVALID = "invalid"

# No two neighbouring parts can match the same character, so this never backtracks.
_ACTION = re.compile(r"(rotate|submit)\s*\(\s*([+-]?[0-9]{1,18})\s*,\s*([+-]?[0-9]{1,18})\s*\)")


@dataclass(frozen=True)
class SearchAction:
    """`rotate` by these degrees, or `submit` this pose."""

    verb: str
    yaw: int
    pitch: int

    def __str__(self) -> str:
        return f"{self.verb}({self.yaw},{self.pitch})"

    def response(self, thought: str = "") -> str:
        return (f"<think>{thought}</think>" if thought else "") + f"<answer>{self}</answer>"


def submit(pose: Pose) -> SearchAction:
    return SearchAction("submit", pose.yaw, pose.pitch)


def approach(pose: Pose, yaw: float, pitch: float) -> SearchAction:
    """Turn to a direction or, if the pose is there, submit."""
    turn = pose.turn_to(yaw, pitch)
    return SearchAction("rotate", *turn) if any(turn) else submit(pose)


def parse_response(text: str) -> SearchAction | str:
    """The action of the one answer that follows any thinking, or why there is none. It takes linear time."""
    said = text.rpartition("</think>")[2]
    if "<think>" in said:
        return "its <think> is never closed"
    if (count := said.count("<answer>")) != 1:
        return f"it has {count or 'no'} <answer> tags after its thinking, and needs one"
    answer, closed, _ = said.partition("<answer>")[2].partition("</answer>")
    if not closed:
        return "its <answer> is never closed"
    if not (match := _ACTION.fullmatch(answer.strip())):
        return "its answer is not rotate(yaw,pitch) or submit(yaw,pitch), in whole degrees"
    return SearchAction(match[1], int(match[2]), int(match[3]))


@dataclass(frozen=True)
class SearchStep:
    """What was done at a pose: an action's text, or `invalid` with its `fault`."""

    pose: Pose
    action: str
    fault: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Search:
    """An episode so far."""

    pose: Pose
    decisions: tuple[SearchStep, ...] = ()
    submitted: bool = False

    @property
    def over(self) -> bool:
        return self.submitted or len(self.decisions) >= MAX_DECISIONS

    @property
    def invalid_actions(self) -> int:
        return sum(decision.action == INVALID for decision in self.decisions)

    def after(self, response: str) -> "Search":
        action = parse_response(response)
        pose = self.pose
        if (
            isinstance(action, SearchAction)
            and action.verb == "submit"
            and Pose(action.yaw % 360, action.pitch) != pose
        ):
            action = (
                f"it submits another pose than the current one, {pose.yaw},{pose.pitch}; it must rotate first"
            )
        if isinstance(action, str):
            return replace(self, decisions=(*self.decisions, SearchStep(pose, INVALID, action)))
        decisions = (*self.decisions, SearchStep(pose, str(action)))
        if action.verb == "submit":
            return Search(pose, decisions, submitted=True)
        return Search(pose.turned(action.yaw, action.pitch), decisions)
