"""Directions in degrees. Yaw 0 is the panorama's centre column; right and up are positive."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

from reasonav.core.fields import (
    between,
)

VIEW_WIDTH, VIEW_HEIGHT, FIELD_OF_VIEW = 640, 360, 100
FOCAL = VIEW_WIDTH / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2))
YAW_TOLERANCE, PITCH_TOLERANCE = 30, 20
# Edges count as success, and decimal bounds such as 10.1 have no exact float.
_EDGE = 1e-9

_Yaw = Annotated[float, between(-720, 720)]
_Pitch = Annotated[float, between(-90, 90)]


def wrap180(degrees: Any) -> Any:
    """The same angle in [-180, 180)."""
    return (degrees + 180) % 360 - 180


@dataclass(frozen=True)
class Pose:
    """Where the agent looks, in whole degrees."""

    yaw: Annotated[int, between(0, 359)]
    pitch: Annotated[int, between(-90, 90)]

    def turned(self, yaw: int, pitch: int) -> "Pose":
        return Pose((self.yaw + yaw) % 360, max(-90, min(90, self.pitch + pitch)))

    def turn_to(self, yaw: float, pitch: float) -> tuple[int, int]:
        """The shortest whole rotation that faces a direction."""
        return int(wrap180(round(yaw) - self.yaw)), round(pitch) - self.pitch

    def toward(self, column: float, row: float) -> tuple[float, float]:
        """The yaw and pitch of a pixel of the view from this pose."""
        aside = (column - VIEW_WIDTH / 2) / FOCAL
        up = (VIEW_HEIGHT / 2 - row) / FOCAL
        tilt = math.radians(self.pitch)
        ahead = math.cos(tilt) - up * math.sin(tilt)
        above = math.sin(tilt) + up * math.cos(tilt)
        return self.yaw + math.degrees(math.atan2(aside, ahead)), math.degrees(
            math.atan2(above, math.hypot(aside, ahead))
        )

    def shows(self, yaw: float, pitch: float) -> bool:
        """Whether the direction lies in the view from this pose."""
        aside, up, tilt = map(math.radians, (yaw - self.yaw, pitch, self.pitch))
        ahead = math.cos(up) * math.cos(aside)
        depth = ahead * math.cos(tilt) + math.sin(up) * math.sin(tilt)
        x = math.cos(up) * math.sin(aside)
        y = math.sin(up) * math.cos(tilt) - ahead * math.sin(tilt)
        return abs(x) * FOCAL <= depth * VIEW_WIDTH / 2 and abs(y) * FOCAL <= depth * VIEW_HEIGHT / 2


@dataclass(frozen=True)
class Box:
    """An object's extent."""

    yaw: tuple[_Yaw, _Yaw]
    """[left, right] in degrees; left is the greater where the box crosses the seam."""
    pitch: tuple[_Pitch, _Pitch]
    """[low, high] in degrees."""

    @property
    def width(self) -> float:
        left, right = self.yaw
        return right - left + 360 if left > right else right - left

    @property
    def centre(self) -> tuple[float, float]:
        return (self.yaw[0] + self.width / 2) % 360, sum(self.pitch) / 2

    @property
    def reach(self) -> tuple[float, float]:
        """How far from the centre a pose may be, in yaw and in pitch, and still face the box."""
        low, high = self.pitch
        return max(self.width / 2, YAW_TOLERANCE), max((high - low) / 2, PITCH_TOLERANCE)

    @property
    def fault(self) -> str | None:
        if not 0 <= self.width <= 360:
            return f"yaw {list(self.yaw)} spans more than a full turn"
        if not -90 <= self.pitch[0] <= self.pitch[1] <= 90:
            return f"pitch {list(self.pitch)} is not [low, high] within ±90"
        return None

    def mirrored(self) -> "Box":
        return Box((-self.yaw[1] % 360, -self.yaw[0] % 360), self.pitch)

    def faced_by(self, pose: Pose) -> bool:
        return self._near((pose.yaw, pose.pitch), (0, 0))

    def rivals(self, other: "Box") -> bool:
        """Whether one direction faces both boxes."""
        return self._near(other.centre, other.reach)

    def chance(self, pitch: int) -> float:
        """The share of the 360 yaws that face the box at this pitch."""
        yaw, middle = self.centre
        aside, upward = self.reach
        yaws = math.floor(yaw + aside + _EDGE) - math.ceil(yaw - aside - _EDGE) + 1
        return min(yaws / 360, 1.0) if abs(pitch - middle) <= upward + _EDGE else 0.0

    def _near(self, direction: tuple[float, float], slack: tuple[float, float]) -> bool:
        yaw, pitch = self.centre
        aside, upward = self.reach
        return (
            abs(wrap180(direction[0] - yaw)) <= aside + slack[0] + _EDGE
            and abs(direction[1] - pitch) <= upward + slack[1] + _EDGE
        )
