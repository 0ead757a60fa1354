"""Local workers. Each is a process of its own, so a decoder that crashes or hangs costs one sample."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import LifoQueue
from typing import Any

import cloudpickle
import loky

from reasonav.core.devices import VISIBLE, Needs, free_memory, local_gpus, share_of
from reasonav.core.worker import end_with_children

_EXIT_SECONDS = 10
_START = """import sys
sys.path[:] = sys.argv[2:]
from reasonav.core.worker import serve
serve(int(sys.argv[1]))"""


def thread_limits(threads: int) -> dict[str, str]:
    """Workers fill the cores already, so libraries' own thread pools would only contend."""
    return dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), str(threads))


# glibc would give each large array back to the system, and then fault its pages in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20)}


class Process:
    """One worker. It has a session of its own, so that Ctrl-C reaches only the parent."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, str(os.getpid()), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_KEEP_MEMORY, **os.environ, **variables},
            start_new_session=True,
        )
        self._timed_out = False
        self._ending = threading.Thread(target=self._end_orphans, daemon=True)
        self._ending.start()

    def _end_orphans(self) -> None:
        """A child that outlives a crash may hold a GPU, and would keep the worker's output open."""
        self._process.wait()
        end_with_children(self._process.pid)

    def call(self, task: Callable[[], Any], timeout: float) -> Any:
        assert self._process.stdin and self._process.stdout
        sent = cloudpickle.dumps(task)
        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), self._time_out)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(sent, self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as lost:
            self.end()
            raise (TimeoutError if self._timed_out else ChildProcessError) from lost
        finally:
            timer.cancel()
        result, error = pickle.loads(answer)
        if error:
            raise error
        return result

    def _time_out(self) -> None:
        self._timed_out = True
        end_with_children(self._process.pid)

    @property
    def is_running(self) -> bool:
        return self._ending.is_alive()

    def dismiss(self) -> None:
        """Let it end as a script does, with its files flushed and its exit hooks run."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def end(self, patience: float = 0) -> None:
        self._ending.join(patience)
        if self.is_running:
            end_with_children(self._process.pid)
        self._ending.join()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


class Processes:
    """Started when first needed, and again after one has ended."""

    def __init__(self, size: int | None, needs: Needs) -> None:
        self._gpus = local_gpus() if needs.takes_any_gpu else []
        self._hiding = {VISIBLE: ""} if needs.device == "cpu" else {}
        self.size = size or needs.workers(loky.cpu_count(), free_memory(), needs.gpu_memory())
        self._started: dict[int, Process] = {}
        self._starting = threading.Lock()
        self._closed = False
        self._runs_models = needs.heavy
        self._idle: LifoQueue[int] = LifoQueue()
        for number in reversed(range(self.size)):
            self._idle.put(number)

    def call(self, task: Callable[[], Any], timeout: float) -> Any:
        number = self._idle.get()
        try:
            return self._running(number).call(task, timeout)
        finally:
            self._idle.put(number)

    def stop_workers(self) -> None:
        with self._starting:
            for process in self._started.values():
                process.end()

    def close(self) -> None:
        self._closed = True
        if self._runs_models and self._idle.qsize() == self.size:
            for process in self._started.values():
                process.dismiss()
            for process in self._started.values():
                process.end(_EXIT_SECONDS)
        self.stop_workers()

    def _running(self, number: int) -> Process:
        with self._starting:
            if self._closed:
                raise ChildProcessError
            if number not in self._started or not self._started[number].is_running:
                self._started[number] = Process(self._variables(number))
            return self._started[number]

    def _variables(self, number: int) -> dict[str, str]:
        threads = loky.cpu_count() // self.size
        # On a shared machine, the user may allow fewer threads than there are cores.
        if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
            threads = min(threads, int(asked))
        return thread_limits(max(threads, 1)) | share_of(self._gpus, number, self.size) | self._hiding
