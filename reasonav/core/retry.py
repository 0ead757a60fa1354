"""Trying a request again after a fault that may pass. Every client does so by this one policy."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import tenacity

T = TypeVar("T")

# A rate limit's window is five minutes at most.
_LONGEST_WAIT = 330
_DOUBLING = tenacity.wait_exponential_jitter(max=60)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retry:
    """Why a request is worth repeating, how often in all, and the seconds that the server asked for."""

    reason: str
    attempts: int
    wait: float | None = None


def with_retries(request: Callable[[], T], retry_of: Callable[[BaseException], Retry | None]) -> T:
    """The result of `request`, which must be safe to repeat. An error with no `Retry` is raised at once."""

    def last(state: tenacity.RetryCallState) -> Retry:
        error = state.outcome and state.outcome.exception()
        retry = retry_of(error) if error else None
        assert retry
        return retry

    def wait(state: tenacity.RetryCallState) -> float:
        asked = last(state).wait
        return _DOUBLING(state) if asked is None else min(asked, _LONGEST_WAIT)

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: retry_of(error) is not None),
        stop=lambda state: state.attempt_number >= last(state).attempts,
        wait=wait,
        before_sleep=lambda s: _log.warning("%s; trying again in %.0f s", last(s).reason, s.upcoming_sleep),
        reraise=True,
    )(request)


def is_passing(status: int) -> bool:
    """Of an HTTP status. A 409 says that another request holds a lock, so this one did nothing."""
    return status in (408, 409, 429) or status >= 500


def asked_wait(headers: Mapping[str, str]) -> float | None:
    spent = re.search(r"\br=0\s*;\s*t=(\d+)", headers.get("ratelimit", ""))
    told = spent or re.fullmatch(r"(\d+(?:\.\d+)?)", headers.get("retry-after", ""))
    return float(told[1]) if told else None
