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
    def knows(self, name: str) -> bool:
        """Whether it can tell the sound of this name from others."""

    def log_probabilities(self, sounds: Sequence[Samples], names: Sequence[str]) -> Floats:
        """That each name is heard in each sound at 16 kHz, indexed `[sound, name]`."""


@runtime_checkable
class FaceModel(Protocol):
    def faces(self, image: Image) -> Floats:
        """A row for each face: its left, top, right and bottom, in pixels."""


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
    "face": FaceModel,
    "sound": SoundModel,
    "whisper": Transcriber,
    "speaker": VoiceModel,
}
