"""Maps a pure function over samples, on every core or on a cluster. It knows nothing of the work."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol, Self, TypeVar

from reasonav.core.devices import DEVICE, Needs
from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.files import CANNOT_WRITE
from reasonav.core.garbage import collect_recent
from reasonav.core.progress import progress

T = TypeVar("T")
R = TypeVar("R")

TIMEOUT_SECONDS = 1800.0
# Results come in order, so this many may wait behind a slow sample, for each worker.
_AHEAD = 16
CRASHED, TIMED_OUT, ERROR = "crashed", "timed_out", "error"
_WITHOUT_MODELS = Needs()


@dataclass(frozen=True)
class Failure:
    """Why one sample gave no result."""

    code: str
    message: str


def attempt(work: Callable[[T], R], item: T) -> R | Failure:
    """The result, or the sample's failure. What would fail every sample alike is raised."""
    try:
        return work(item)
    except ReasonAVError as error:
        if error.fatal:
            raise
        return Failure(error.code, str(error))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in CANNOT_WRITE:
            raise
        return Failure(ERROR, f"{type(error).__name__}: {error}")
    finally:
        collect_recent()


def _on_device(device: str, work: Callable[[T], R], item: T) -> R:
    """A worker does not inherit the command's device."""
    context = copy_context()
    context.run(DEVICE.set, device)
    return context.run(work, item)


class Pool(Protocol):
    size: int

    def call(self, task: Callable[[], Any], timeout: float) -> Any:
        """Run the task on a worker. `ChildProcessError` means that the worker died."""

    def stop_workers(self) -> None:
        """Free all that they hold. The next task starts another."""

    def close(self) -> None: ...


class Runner:
    """Runs `workers` samples at once: by default, one for each core, as far as the free memory allows.

    With 0, work runs in this process. With `retry`, a sample that crashes or meets an unexpected error is
    tried once more, alone, as the other workers may have taken the memory that it needed.
    """

    def __init__(
        self,
        workers: int | None = None,
        engine: str = "local",
        *,
        timeout: float = TIMEOUT_SECONDS,
        needs: Needs = _WITHOUT_MODELS,
        retry: bool = True,
    ) -> None:
        if workers is not None and workers < 0:
            raise InputError(f"workers must not be negative, not {workers}")
        if engine not in ("local", "ray"):
            raise InputError(f"the engine is local or ray, not {engine!r}")
        self._workers = workers
        self._engine = engine
        self._timeout = timeout
        self._needs = needs
        self._retry = retry

    @cached_property
    def _pool(self) -> Pool:
        from reasonav.core.cluster import Cluster
        from reasonav.core.processes import Processes

        return (Cluster if self._engine == "ray" else Processes)(self._workers, self._needs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_pool" in vars(self):
            self._pool.close()

    def map(
        self, work: Callable[[T], R], items: Sequence[T], title: str, *, ordered: bool = True
    ) -> Iterator[tuple[T, R | Failure]]:
        """Each item with its result or its failure, in the items' order or else as soon as it is done."""
        task = partial(attempt, partial(_on_device, self._needs.device or "auto", work))
        if items and self._workers != 0:
            outcomes = self._spread(task, items, ordered)
        else:
            outcomes = self._here(task, items)
        with progress(title, len(items)) as advance:
            for outcome in outcomes:
                advance(1)
                yield outcome

    def _is_tried_again(self, outcome: object) -> bool:
        return self._retry and isinstance(outcome, Failure) and outcome.code in (CRASHED, ERROR)

    def _here(self, task: Callable[[T], R | Failure], items: Sequence[T]) -> Iterator[tuple[T, R | Failure]]:
        for item in items:
            outcome = task(item)
            yield item, task(item) if self._is_tried_again(outcome) else outcome

    def _spread(
        self, task: Callable[[T], R | Failure], items: Sequence[T], ordered: bool
    ) -> Iterator[tuple[T, R | Failure]]:
        threads = ThreadPoolExecutor(self._pool.size)
        pending: dict[Future[R | Failure], T] = {}

        def take() -> tuple[T, R | Failure]:
            future = next(iter(pending) if ordered else as_completed(pending))
            item = pending.pop(future)
            outcome = future.result()
            if self._is_tried_again(outcome):
                wait(pending)
                self._pool.stop_workers()
                outcome = self._isolated(partial(task, item))
            return item, outcome

        try:
            for item in items:
                pending[threads.submit(self._isolated, partial(task, item))] = item
                if len(pending) > self._pool.size * _AHEAD:
                    yield take()
            while pending:
                yield take()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _isolated(self, task: Callable[[], R | Failure]) -> R | Failure:
        try:
            return self._pool.call(task, self._timeout)
        except TimeoutError:
            return Failure(TIMED_OUT, f"no result after {self._timeout:g} s")
        except ChildProcessError:
            return Failure(CRASHED, "the worker process died on this sample")
