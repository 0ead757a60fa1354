"""What a chat model is asked, and what it must offer."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, Self

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.media.audio import Samples
from reasonav.media.video import Image


class ChatError(ReasonAVError):
    """For a `Chat` to raise when this call gave no usable answer, and another might.

    Examples:
        >>> raise chat.ChatError("the reply was empty")  # doctest: +SKIP
    """

    code = "chat_failed"


class CapReached(ChatError):
    """The call was not made, as the cap on calls is spent."""

    code = "cap_reached"


class ChatRefused(InputError):
    """For a `Chat` to raise when no call can work, as with a wrong key or model's name.

    Examples:
        >>> raise chat.ChatRefused("the key is wrong")  # doctest: +SKIP
    """

    code = "chat_refused"
    fatal = True


@dataclass(frozen=True, eq=False)
class Picture:
    """A picture, as a part of a message.

    Args:
        image: 8-bit RGB. It is sent at its own size.

    Examples:
        >>> black = chat.Picture(np.zeros((64, 64, 3), np.uint8))
    """

    image: Image


@dataclass(frozen=True)
class Clip:
    """A video, as a part of a message.

    Args:
        path: its file.
        with_sound: send its sound too, to a model that hears.

    Examples:
        >>> clip = chat.Clip(Path("clip.mp4"), with_sound=True)
    """

    path: Path
    with_sound: bool = False


@dataclass(frozen=True, eq=False)
class Audio:
    """A sound, as a part of a message.

    Args:
        samples: 16 kHz; mono, or (n, 2) for stereo.

    Examples:
        >>> silence = chat.Audio(np.zeros(16000, np.float32))
    """

    samples: Samples


Part = str | Picture | Clip | Audio


@dataclass(frozen=True)
class Message:
    """One turn of a conversation.

    Args:
        role: who speaks.
        parts: text, pictures, clips and sounds, in order.

    Examples:
        >>> turn = chat.Message("user", ("What is this?", chat.Clip(Path("clip.mp4"))))
    """

    role: Literal["system", "user", "assistant"]
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class Request:
    """What a model is asked.

    Args:
        messages: the conversation so far.
        schema: a JSON Schema for the answer. Only a `structured` model is held to it, so the text should say
            what is wanted too.
        max_tokens: the answer's length, without any reasoning.

    Examples:
        >>> chat.Request.of("Is it a cat?").parts
        ['Is it a cat?']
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
    """A model's answer.

    Args:
        text: what it said.
        input_tokens: as the server counted them.
        output_tokens: the same.

    Examples:
        >>> chat.Reply("Yes").output_tokens
        0
    """

    text: str
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Traits:
    """What a model takes in.

    Args:
        sees: whether it takes pictures.
        hears: whether it takes sound.
        structured: whether it can be held to a schema.
        frames: the pictures to send of each clip.
        side: their longer side at most, in pixels.

    Examples:
        >>> chat.Traits(hears=True).frames
        8
    """

    sees: bool = True
    hears: bool = False
    structured: bool = True
    frames: int = 8
    side: int = 512

    def admit(self, request: Request) -> None:
        """Refuse what the model would miss: some servers drop it without a word, and answer anyway."""
        for part in request.parts:
            if isinstance(part, Picture | Clip) and not self.sees:
                raise ChatRefused("this model cannot see, and was sent pictures")
            if isinstance(part, Audio) and not self.hears:
                raise ChatRefused("this model cannot hear, and was sent sound")


class Chat(Protocol):
    """A chat model. `identity` keys the cache, `traits` say what it takes, and threads call `ask` at once.

    Examples:
        >>> class Agreeable:
        ...     identity, traits = "agreeable-1", chat.Traits(structured=False)
        ...
        ...     def ask(self, request):
        ...         return chat.Reply("Yes")
        >>> chat.open_chat(Agreeable()).ask(chat.Request.of("Is it a cat?")).text
        'Yes'
    """

    @property
    def identity(self) -> str:
        """All that could change an answer, besides the request. It keys caches, and holds no secret."""

    @property
    def traits(self) -> Traits: ...

    def ask(self, request: Request) -> Reply:
        """The model's reply, or a `ChatError`. Threads may call this at once."""
