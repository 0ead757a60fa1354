"""`KIND:MODEL[@URL][,OPTION=VALUE]...`, the text that names a chat model."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from reasonav.core.errors import InputError
from reasonav.core.text import suggestion
from reasonav.models.chat.protocol import Audio, Chat, ChatRefused, Part, Traits

_KINDS = {
    "gemini": ("gemini.GeminiChat", Traits(hears=True, frames=24, side=768)),
    "openai": ("compatible.CompatibleChat", Traits()),
    "local": ("local.LocalChat", Traits(structured=False, frames=2)),
}
_FORM = re.compile(r"(?P<kind>\w+):(?P<model>[^,@][^,]*?)(?:@(?P<url>https?://[^,]+))?(?P<options>(?:,.*)?)")
_SWITCHES = {"yes": True, "no": False}
_COUNTS = ("frames", "side", "attempts", "timeout", "thinking")
_STEREO = ("heard", "split")
_OPTIONS = ("sees", "hears", "structured", *_COUNTS, "key", "device", "temperature", "stereo")
# OpenAI's audio models take no pictures.
_BLIND = re.compile(r"gpt-(?:4o-(?:mini-)?)?audio")


@dataclass(frozen=True)
class Spec:
    kind: str
    model: str
    url: str | None = None
    traits: Traits = field(default_factory=Traits)
    attempts: int = 6
    timeout: int = 300
    key: str | None = None
    """The environment variable that holds the key."""
    device: str = "auto"
    temperature: float | None = None
    """By default 0, or the model's own where it takes or advises no other."""
    thinking: int = 12_000
    """The tokens that a model may spend on reasoning, which count against its limit on output."""
    stereo: str | None = None
    """`heard` if the model hears two channels, or `split` to send each ear apart."""

    @property
    def identity(self) -> str:
        """The spec with every option that can change an answer."""
        words = {name: word for word, name in _SWITCHES.items()}
        options = (f"{k}={words[v] if isinstance(v, bool) else v}" for k, v in asdict(self.traits).items())
        given = (
            f"{name}={value}"
            for name in ("temperature", "stereo")
            if (value := getattr(self, name)) is not None
        )
        return ",".join([f"{self.kind}:{self.model}{f'@{self.url}' if self.url else ''}", *options, *given])

    def split_stereo(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            if self.stereo == "split" and isinstance(part, Audio) and part.samples.ndim == 2:
                yield from (
                    "The left ear:",
                    Audio(part.samples[:, 0]),
                    "The right ear:",
                    Audio(part.samples[:, 1]),
                )
            else:
                yield part

    @property
    def variable(self) -> str | None:
        """The variable that holds the key. A vendor's own is never sent to another address unasked."""
        return self.key or (None if self.url or self.kind == "local" else f"{self.kind.upper()}_API_KEY")

    def secret(self) -> str:
        name = self.variable
        if name and not os.environ.get(name):
            raise ChatRefused(f"{self.kind}:{self.model} needs a key; set the environment variable {name}")
        return os.environ[name] if name else "none"


def parse_spec(text: str) -> Spec:
    match = _FORM.fullmatch(text.strip())
    if not match or match["kind"] not in _KINDS:
        raise InputError(f"{text!r} names no model; write gemini:MODEL, openai:MODEL@URL or local:MODEL")
    kind = match["kind"]
    model = match["model"]
    url = match["url"]
    if "@" in model and not url:
        raise InputError(f"{text!r}: the address after @ must start with http:// or https://")
    if url and kind == "local":
        raise InputError(f"{text!r}: a local model has no address")
    if url:
        _check_address(url)
    options = dict(map(_option, match["options"].split(",")[1:]))
    traits = Traits(sees=False, hears=True) if _BLIND.match(model) else _KINDS[kind][1]
    traits = replace(traits, **{name: options.pop(name) for name in asdict(traits) if name in options})
    return Spec(kind, model, url and url.rstrip("/"), traits, **options)


def _check_address(url: str) -> None:
    if "@" in url or "?" in url:
        raise InputError("a model's address is recorded, so it may hold no password or query; use key=VAR")
    try:
        _ = urlsplit(url).port
    except ValueError as error:
        raise InputError(f"{url}: not an address: {error}") from error


def _option(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if name not in _OPTIONS:
        raise InputError(f"a model has no option {name!r}{suggestion(name, _OPTIONS)}")
    if name in ("key", "device"):
        return name, value
    if name == "temperature":
        if not re.fullmatch(r"[01](\.\d{1,3})?|2(\.0)?", value):
            raise InputError(f"temperature is a number from 0 to 2, not {value!r:.40}")
        return name, float(value)
    if name == "stereo":
        if value not in _STEREO:
            raise InputError(f"stereo is {' or '.join(_STEREO)}, not {value!r:.40}")
        return name, value
    if name in _COUNTS:
        least = 16 if name == "side" else 1
        if not re.fullmatch(r"\d{1,6}", value) or int(value) < least:
            raise InputError(f"{name} is a whole number from {least} to 999999, not {value!r:.40}")
        return name, int(value)
    if value not in _SWITCHES:
        raise InputError(f"{name} is yes or no, not {value!r}")
    return name, _SWITCHES[value]


def without_address(identity: str) -> str:
    """A model's identity as it may be published: without its server's address, or the way to its folder."""
    return re.sub(r"@https?://[^,]*|(?<=^local:)[/.~][^,]*/(?=[^,])", "", identity)


def key_variables(models: Iterable[str | Chat | None]) -> list[str]:
    """The environment variables that hold these models' keys."""
    return [name for model in models if isinstance(model, str) and (name := parse_spec(model).variable)]


def open_chat(spec: str | Chat) -> Chat:
    """Open the model that a spec names. Nothing is sent yet.

    Args:
        spec: such as `gemini:MODEL`, `openai:MODEL@URL` or `local:MODEL`. A `Chat` is returned as it is.

    Returns:
        A `Chat`.

    Examples:
        >>> chat.open_chat("openai:my-model@http://localhost:8000/v1,hears=yes")  # doctest: +SKIP
    """
    if not isinstance(spec, str):
        return spec
    parsed = parse_spec(spec)
    module, name = _KINDS[parsed.kind][0].split(".")
    return getattr(import_module(f"{__package__}.{module}"), name)(parsed)
