"""Maps work that mostly waits on a server, and so can share one cap on calls and one cache."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from reasonav.core.errors import InputError
from reasonav.core.progress import progress

T = TypeVar("T")
R = TypeVar("R")

CONCURRENCY = 8


def threaded(work: Callable[[T], R], items: Sequence[T], title: str, threads: int = CONCURRENCY) -> list[R]:
    """The results in order. An error stops the work that has not begun."""
    if threads < 1:
        raise InputError(f"concurrency must be at least 1, not {threads}")
    pool = ThreadPoolExecutor(threads)
    done = []
    try:
        with progress(title, len(items)) as advance:
            for result in pool.map(work, items):
                done.append(result)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return done
