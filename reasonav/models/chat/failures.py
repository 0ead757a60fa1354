"""What a chat server's error means: try again, give up on this call, or stop the run."""

from collections.abc import Callable
from typing import TypeVar

from reasonav.core.errors import ReasonAVError
from reasonav.core.retry import Retry, is_passing, with_retries
from reasonav.models.chat.protocol import ChatError, ChatRefused

T = TypeVar("T")


class Busy(ChatError):
    """A failure that may pass. `wait` is what the server asked for, in seconds."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class BadRequest(ChatError):
    """The server will not take this request. `parameter` is the field that it blames, if it names one."""

    def __init__(self, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.parameter = parameter


class NoAnswer(ChatError):
    """The model refused, or was cut off. Its tokens are paid for all the same."""

    def __init__(self, message: str, input_tokens: int = 0, output_tokens: int = 0) -> None:
        super().__init__(message)
        self.input_tokens = input_tokens
        self.output_tokens = output_tokens


def http_failure(
    model: str, status: int, detail: str, wait: float | None, parameter: str | None = None
) -> ReasonAVError:
    message = f"{model}: HTTP {status}: {' '.join(detail.split())[:300]}"
    if status in (401, 402, 403, 404):
        return ChatRefused(f"{message}; check the key, the address and the model's name")
    return Busy(message, wait) if is_passing(status) else BadRequest(message, parameter)


def while_busy(call: Callable[[], T], attempts: int) -> T:
    return with_retries(
        call, lambda error: Retry(str(error), attempts, error.wait) if isinstance(error, Busy) else None
    )
