"""What the scorer asks of a model in each role. A user's own class needs no more than this."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from reasonav.media.audio import Samples
from reasonav.media.video import Image
from reasonav.metrics.scales import Floats


@runtime_checkable
class PictureModel(Protocol):
    """RGB pictures and texts as unit vectors in one space."""

    def images(self, images: Sequence[Image]) -> Floats: ...

    def texts(self, texts: Sequence[str]) -> Floats: ...


@runtime_checkable
class SceneModel(Protocol):
    def patches(self, images: Sequence[Image]) -> Floats:
        """Unit vectors, indexed `[picture, row, column, dimension]`."""


@runtime_checkable
class SoundModel(Protocol):
    """Sounds at 16 kHz and texts as unit vectors in one space."""

    def sound(self, samples: Samples) -> Floats: ...

    def texts(self, texts: Sequence[str]) -> Floats: ...


@runtime_checkable
class Transcriber(Protocol):
    def spoken_language(self, samples: Samples) -> tuple[str, float]:
        """Its code, such as `en`, and the probability."""

    def transcribe(self, samples: Samples, language: str | None = None) -> str: ...


@runtime_checkable
class VoiceModel(Protocol):
    def embed(self, speech: Samples) -> Floats:
        """A unit vector for whose voice it is."""


ROLES: dict[str, type] = {
    "picture": PictureModel,
    "scene": SceneModel,
    "sound": SoundModel,
    "whisper": Transcriber,
    "speaker": VoiceModel,
}
