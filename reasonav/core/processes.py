"""Local workers. Each is a process of its own, so a decoder that crashes or hangs costs one sample."""

import multiprocessing.resource_tracker
import os
import signal
import threading
import time
from collections.abc import Callable
from queue import LifoQueue
from typing import Any

import loky
from loky.backend.utils import kill_process_tree

from reasonav.core.devices import VISIBLE, default_workers, local_gpus, share_of, takes_any_gpu


def thread_limits(threads: int) -> dict[str, str]:
    """Workers fill the cores already, so libraries' own thread pools would only contend."""
    return dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), str(threads))


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with all children when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        try:
            kill_process_tree(multiprocessing.current_process())
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class Processes:
    """Started when first needed, and again after one is lost."""

    def __init__(self, size: int | None, device: str | None = None, heavy: bool = False) -> None:
        self._gpus = local_gpus() if takes_any_gpu(device) else []
        self._hiding = {VISIBLE: ""} if device == "cpu" else {}
        self.size = size or default_workers(loky.cpu_count(), len(self._gpus), heavy)
        self._started: list[Any] = []
        self._idle: LifoQueue[tuple[int, Any]] = LifoQueue()
        for number in reversed(range(self.size)):
            self._idle.put((number, None))

    def call(self, task: Callable[[], Any], timeout: float) -> Any:
        number, process = self._idle.get()
        process = process or self._start(number)
        try:
            return process.submit(task).result(timeout)
        except (TimeoutError, loky.BrokenProcessPool) as error:
            process.shutdown(kill_workers=True)
            process = None
            raise (TimeoutError if isinstance(error, TimeoutError) else ChildProcessError) from error
        finally:
            self._idle.put((number, process))

    def close(self) -> None:
        for process in self._started:
            process.shutdown(kill_workers=True)

    def _start(self, number: int) -> Any:
        threads, asked = loky.cpu_count() // self.size, os.environ.get("OMP_NUM_THREADS", "")
        # On a shared machine, the user may allow fewer threads than there are cores.
        limits = thread_limits(max(min(threads, int(asked)) if asked.isdecimal() else threads, 1))
        limits |= share_of(self._gpus, number, self.size) | self._hiding
        # Loky would take a model's weights for a leak, and restart the worker that had just loaded them.
        limits["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"
        process = loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=limits)
        self._started.append(process)
        # The worker inherits this thread's mask, so Ctrl-C cannot catch it starting up.
        if os.name == "posix":
            multiprocessing.resource_tracker.ensure_running()
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        return process
