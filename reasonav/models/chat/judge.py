"""A chat model that is asked about edits. The scorers and the agent word their own questions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from reasonav.models.chat.metered import CapReached, Metered
from reasonav.models.chat.protocol import Chat, ChatError, Request
from reasonav.models.chat.spec import open_chat
from reasonav.models.chat.tokens import input_tokens

T = TypeVar("T")


@dataclass(frozen=True)
class JudgeCall:
    """`read` gives the answers in a reply by name, or raises `ValueError` if they are not clear."""

    request: Request
    read: Callable[[str], Mapping[str, Any]]


@dataclass(frozen=True)
class Verdict(Generic[T]):
    """What was answered clearly, and why anything that could have been was not."""

    answers: T
    failures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cost:
    """`calls` are yet to be made, and `input_tokens` is a rough figure for them."""

    calls: int
    cached: int
    input_tokens: int

    def __str__(self) -> str:
        return (
            f"The judge needs {self.calls:,} calls, of roughly {self.input_tokens:,} input tokens in all; "
            f"{self.cached:,} more are cached."
        )


class Judge:
    """Threads may ask it at once."""

    def __init__(self, model: str | Chat, cache: Path | None, max_calls: int | None = None) -> None:
        self.chat = Metered(open_chat(model), cache, max_calls)
        self.identity = self.chat.identity
        self.traits = self.chat.traits
        self.failures: list[str] = []
        """Why calls gave no answer, other than that the user's cap was spent."""

    def ask(self, calls: Iterable[JudgeCall]) -> Verdict[dict[str, Any]]:
        """A call that fails costs only its own answers."""
        answers = {}
        failures = []
        for call in calls:
            try:
                answers.update(self.chat.answer(call.request, call.read))
            except ChatError as error:
                failures.append(str(error))
                if not isinstance(error, CapReached):
                    self.failures.append(str(error))
        return Verdict(answers, tuple(dict.fromkeys(failures)))

    def cost(self, calls: Iterable[JudgeCall]) -> Cost:
        count = cached = tokens = 0
        for call in calls:
            if self.chat.knows(call.request):
                cached += 1
            else:
                count = count + 1
                tokens = tokens + input_tokens(call.request, self.identity, self.traits)
        return Cost(count, cached, tokens)
