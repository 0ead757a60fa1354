"""What a metric's function is given."""

from dataclasses import dataclass
from pathlib import Path

from reasonav.language.goals import Goal


@dataclass(frozen=True)
class EditFiles:
    """One output and its source. `audio` is the output's sound, where that is a file of its own."""

    source: Path
    output: Path
    instruction: str = ""
    goals: tuple[Goal, ...] = ()
    audio: Path | None = None
    mask: Path | None = None
    window: tuple[float, float] | None = None
    """In seconds."""
    device: str = "auto"
    target_audio: Path | None = None
    """The target's stem of the source's sound."""
