"""A chat model with a cache, a cap on calls and a count of what was spent."""

import hashlib
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.cache import Cache
from reasonav.core.errors import InputError
from reasonav.core.files import require_file
from reasonav.core.hashing import content_digest, digest
from reasonav.models.chat.failures import BadRequest, Busy, NoAnswer
from reasonav.models.chat.protocol import (
    Audio,
    CapReached,
    Chat,
    ChatError,
    ChatRefused,
    Clip,
    Message,
    Part,
    Picture,
    Reply,
    Request,
)
from reasonav.models.chat.reading import read_answer, readable

# After this many calls in a row have waited out all their attempts, the server is taken to be down.
_OUTAGE = 5
# If this many calls are refused in the same words before any is answered, the fault is in the settings.
_SAME_REFUSALS = 3


@dataclass
class Usage:
    """`calls` counts those made, answered or not; `cached`, those that were saved."""

    calls: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Metered:
    """A `Chat` that never pays twice for the same model, words and media, whatever the files are called."""

    def __init__(self, chat: Chat, cache: Path | None = None, max_calls: int | None = None) -> None:
        if max_calls is not None and max_calls < 0:
            raise InputError(f"the cap on calls must not be negative, not {max_calls}")
        self.identity = chat.identity
        self.traits = chat.traits
        self.usage = Usage()
        self._chat = chat
        self._max_calls = max_calls
        self._lock = threading.Lock()
        self._cache = Cache(cache, Reply) if cache else None
        self._outages: list[Busy] = []
        self._refusals: Counter[str] = Counter()
        self._answered = False

    def knows(self, request: Request) -> bool:
        """Whether asking would cost nothing."""
        return self._cached(self._key(request)) is not None

    def ask(self, request: Request) -> Reply:
        key = self._key(request)
        if reply := self._cached(key):
            self._count(cached=1)
            return reply
        return self._store(key, self._call(request))

    def answer(self, request: Request, read: Callable[[str], Any] | None = None, tries: int = 2) -> Any:
        """The reply as `read` reads it: by default, as JSON that fits the request's schema.

        If `read` raises `ValueError`, the model is told why and asked again. Only a clear reply is cached.
        """
        schema = request.schema or {}
        key = self._key(request)
        read = read or (lambda text: read_answer(text, schema))
        if reply := self._cached(key):
            with suppress(ValueError):
                value = read(reply.text)
                self._count(cached=1)
                return value
        while True:
            reply = self._call(request)
            tries = tries - 1
            try:
                value = read(reply.text)
            except ValueError as error:
                if tries < 1:
                    raise ChatError(f"the reply {reply.text[:80]!r} is unclear: {error}", "unclear") from None
                nudge = f"That reply cannot be used: {error}. Give the answer alone, in the form asked for."
                turns = Message("assistant", (reply.text,)), Message("user", (nudge,))
                request = replace(request, messages=(*request.messages, *turns))
            else:
                self._store(key, reply)
                return value

    def _call(self, request: Request) -> Reply:
        with self._lock:
            if len(self._outages) >= _OUTAGE:
                raise ChatError(f"not asked, as the last {_OUTAGE} calls failed: {self._outages[-1]}")
            if self._max_calls is not None and self.usage.calls >= self._max_calls:
                raise CapReached(f"the cap of {self._max_calls} calls is spent")
            self.usage.calls += 1
        try:
            reply = self._chat.ask(request)
        except Busy as error:
            self._outages.append(error)
            raise
        except NoAnswer as error:
            self._count(input_tokens=error.input_tokens, output_tokens=error.output_tokens)
            raise
        except BadRequest as error:
            with self._lock:
                self._refusals[str(error)] += 1
            if self._refusals[str(error)] >= _SAME_REFUSALS and not self._answered and not self.usage.cached:
                raise ChatRefused(
                    f"{error}; every call is refused so, so check the model's options"
                ) from error
            raise
        with self._lock:
            self._outages.clear()
            self._answered = True
        self._count(input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        return replace(reply, text=readable(reply.text))

    def _count(self, **amounts: int) -> None:
        with self._lock:
            for name, amount in amounts.items():
                setattr(self.usage, name, getattr(self.usage, name) + amount)

    def _key(self, request: Request) -> str:
        messages = [(message.role, [_content(p) for p in message.parts]) for message in request.messages]
        return digest(self.identity, messages, request.schema, request.max_tokens)

    def _cached(self, key: str) -> Reply | None:
        return self._cache.get(key) if self._cache else None

    def _store(self, key: str, reply: Reply) -> Reply:
        return self._cache.put(key, reply) if self._cache else reply


def _content(part: Part) -> object:
    match part:
        case Clip(path, with_sound):
            require_file(path)
            return "clip", content_digest(path), with_sound
        case Picture(array) | Audio(array):
            return array.shape, str(array.dtype), hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
        case _:
            return part
