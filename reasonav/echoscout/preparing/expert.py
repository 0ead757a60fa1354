"""The expert whose decisions a policy imitates. It acts only on what it could have seen or heard.

It turns to an object exactly only once that is in view. Until then it knows a sound's yaw roughly,
and not its pitch, which some heads cannot convey. Of a silent object it knows nothing, and sweeps the scene.
"""

from dataclasses import dataclass

from reasonav.echoscout.episodes import Episode
from reasonav.echoscout.geometry import Pose
from reasonav.echoscout.protocol import Search, SearchAction, approach

HEARD_DEGREES = 30
# Facing a sound and not seeing it, it looks this far down, then up.
_NOD = 60
# Round the horizon, then below it, then above. Eight turns leave one decision to aim and one to submit.
_SWEEP = ((90, 0), (90, 0), (90, 0), (45, -50), (120, 0), (120, 0), (60, 105), (180, 0))


@dataclass(frozen=True)
class Move:
    """What the expert does when the search stands at `before`."""

    before: Search
    action: SearchAction
    thought: str


def trajectory(episode: Episode) -> list[Move] | None:
    """Its moves to a success, or None if its sweep never shows it the target."""
    search = Search(episode.start)
    moves = []
    while not search.over:
        move = _decide(episode, search)
        if move is None:
            return None
        moves.append(move)
        search = search.after(move.action.response())
    return moves if search.submitted else None


def _decide(episode: Episode, search: Search) -> Move | None:
    pose = search.pose
    centre = episode.target.centre
    step = len(search.decisions)
    if episode.audio and not step:
        yaw = HEARD_DEGREES * round(centre[0] / HEARD_DEGREES) % 360
        if Pose(yaw, 0) != pose:
            return Move(search, approach(pose, yaw, 0), f"That sound comes from about yaw {yaw}.")
    if pose.shows(*centre):
        action = approach(pose, *centre)
        return Move(search, action, "It is at the centre." if action.verb == "submit" else "It is in view.")
    if episode.audio:
        return Move(search, approach(pose, pose.yaw, _NOD if pose.pitch else -_NOD), "It is not in view.")
    if step < len(_SWEEP):
        return Move(search, SearchAction("rotate", *_SWEEP[step]), "It is not in view.")
    return None
