"""What a chat model is asked, and what it must offer."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, Self

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.media.audio import Samples
from reasonav.media.video import Image


class ChatError(ReasonAVError):
    """This call gave no usable answer. Another call might."""

    code = "chat_failed"


class CapReached(ChatError):
    """The call was not made, as the cap on calls is spent."""

    code = "cap_reached"


class ChatRefused(InputError):
    """The key or the model's name is wrong, so no call can work."""

    code = "chat_refused"
    fatal = True


@dataclass(frozen=True, eq=False)
class Picture:
    """RGB, sent at its own size."""

    image: Image


@dataclass(frozen=True)
class Clip:
    """A video file's pictures. Its sound goes along only if asked for, and to a model that hears."""

    path: Path
    with_sound: bool = False


@dataclass(frozen=True, eq=False)
class Audio:
    """16 kHz; mono, or (n, 2) for stereo."""

    samples: Samples


Part = str | Picture | Clip | Audio


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Request:
    """`schema` is a JSON Schema for the answer, and `max_tokens` its length without any reasoning.

    Only a `structured` model is held to the schema, so the text should say what is wanted too.
    """

    messages: tuple[Message, ...]
    schema: Mapping[str, Any] | None = None
    max_tokens: int = 1024

    @classmethod
    def of(cls, *parts: Part, schema: Mapping[str, Any] | None = None, max_tokens: int = 1024) -> Self:
        """One message from the user."""
        return cls((Message("user", parts),), schema, max_tokens)

    @property
    def parts(self) -> list[Part]:
        return [part for message in self.messages for part in message.parts]


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Traits:
    """What a model takes in, and whether it can be held to a schema."""

    sees: bool = True
    hears: bool = False
    structured: bool = True
    frames: int = 8
    """How many pictures stand for a clip."""
    side: int = 512
    """Their longer side at most, in pixels."""

    def admit(self, request: Request) -> None:
        """Refuse what the model would miss: some servers drop it without a word, and answer anyway."""
        for part in request.parts:
            if isinstance(part, Picture | Clip) and not self.sees:
                raise ChatRefused("this model cannot see, and was sent pictures")
            if isinstance(part, Audio) and not self.hears:
                raise ChatRefused("this model cannot hear, and was sent sound")


class Chat(Protocol):
    @property
    def identity(self) -> str:
        """All that could change an answer, besides the request. It keys caches, and holds no secret."""

    @property
    def traits(self) -> Traits: ...

    def ask(self, request: Request) -> Reply:
        """The model's reply, or a `ChatError`. Threads may call this at once."""
