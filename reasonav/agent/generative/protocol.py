"""What a generative tool is asked, and what it must offer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from reasonav.core.errors import ReasonAVError

# Each capability, and the kind of file that it makes.
CAPABILITIES = {"video": ".mp4", "sound": ".wav", "separation": ".wav", "voice": ".wav", "lip_sync": ".mp4"}


class GeneratorError(ReasonAVError):
    """For a `Generator` to raise when this call gave nothing usable, and another might.

    Examples:
        >>> raise agent.GeneratorError("the endpoint is busy")  # doctest: +SKIP
    """

    code = "generator"


@dataclass(frozen=True)
class Order:
    """What a `Generator` is asked to make.

    Args:
        capability: `video`, `sound`, `separation`, `voice` or `lip_sync`.
        prompt: the edit, the sound to make or to isolate, or the words to say.
        seconds: how long the result should last.
        seed: differs between attempts.
        style: what a new voice should be like, where it is not to be the voice in `audio`.
        video: the clip to edit.
        audio: the sound to separate, or to move the lips to.
        reference: the reference image.

    Examples:
        >>> agent.Order("sound", "a dog barking", seconds=2.0).seed
        0
    """

    capability: str
    prompt: str
    seconds: float
    seed: int = 0
    style: str = ""
    video: Path | None = None
    audio: Path | None = None
    reference: Path | None = None


class Generator(Protocol):
    """A generative tool. `identity` keys the cache, and `cost` is that of one call.

    Examples:
        >>> class Unchanged:
        ...     identity, cost = "unchanged-1", 0.0
        ...
        ...     def generate(self, order, output):
        ...         output.write_bytes(order.video.read_bytes())
        >>> setup = agent.Agent(tools={"video": Unchanged()})
    """

    @property
    def identity(self) -> str:
        """All that could change a result, besides the order. It keys the cache."""

    @property
    def cost(self) -> float:
        """Of one call, in the unit of the cap."""

    def generate(self, order: Order, output: Path) -> None:
        """Write `output`, in any format that FFmpeg reads, or raise `GeneratorError`."""
