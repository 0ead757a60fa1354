"""Asking the Hub again after a transient fault, and explaining a permanent one."""

import json
from collections.abc import Callable
from typing import TypeVar

from huggingface_hub import errors, get_token

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.retry import Retry, asked_wait, is_passing, with_retries

T = TypeVar("T")

ATTEMPTS = 8
_ATTEMPTS_TO_CONNECT = 5
# The client passes on the errors of its HTTP library, wraps an upload's in RuntimeError, and raises
# RuntimeError, ConnectionError or PermissionError from Xet.
_FAULTS = (errors.HTTPError, ConnectionError, TimeoutError, RuntimeError, ValueError, PermissionError)


class NotFound(InputError):
    """The Hub has no such repository, revision or file, or does not show it to this user."""

    code = "not_found"


def ask_hub(what: str, request: Callable[[], T]) -> T:
    """The result of `request`, which must be safe to repeat. `what` starts any message."""

    def retry_of(error: BaseException) -> Retry | None:
        if not _is_transient(error):
            return None
        # By name, as the client's HTTP library differs between its versions.
        attempts = _ATTEMPTS_TO_CONNECT if type(error).__name__ == "ConnectError" else ATTEMPTS
        answer = _http_error(error)
        return Retry(
            f"{what}: {_error_text(error)}",
            attempts,
            (answer and asked_wait(answer.response.headers)) or None,
        )

    try:
        return with_retries(request, retry_of)
    except _FAULTS as error:
        # Without its cause, whose text has not been cleared of the token.
        raise _explained(what, error) from None


def status_of(error: BaseException) -> int | None:
    answer = _http_error(error)
    return answer.response.status_code if answer else None


def _http_error(error: BaseException | None) -> errors.HfHubHTTPError | None:
    while error is not None and not isinstance(error, errors.HfHubHTTPError):
        error = error.__cause__
    return error


def _is_transient(error: BaseException) -> bool:
    if status := status_of(error):
        return is_passing(status)
    if isinstance(error, errors.OfflineModeIsEnabled | PermissionError):
        return False
    # The client takes a proxy's error page for JSON in places.
    return isinstance(error, json.JSONDecodeError) or (
        isinstance(error, _FAULTS) and not isinstance(error, ValueError)
    )


def _error_text(error: BaseException) -> str:
    text = str(error) or type(error).__name__
    if answer := _http_error(error):
        text = f"the Hub answered {answer.response.status_code} {answer.server_message or ''}"
    token = get_token()
    return " ".join((text.replace(token, "***") if token else text).split())[:500]


def _explained(what: str, error: BaseException) -> ReasonAVError:
    told = f"{what}: {_error_text(error)}"
    if isinstance(error, errors.RepositoryNotFoundError) and not isinstance(error, errors.GatedRepoError):
        return NotFound(f"{what}: the Hub has no such dataset, or it is private; log in with: hf auth login")
    if isinstance(error, errors.RevisionNotFoundError | errors.RemoteEntryNotFoundError):
        return NotFound(f"{what}: is not on the Hub")
    if status_of(error) in (401, 403):
        return InputError(f"{told}; log in, with a token that may do this: hf auth login")
    return ReasonAVError(
        f"{told}; run the command again to go on from here" if _is_transient(error) else told
    )
