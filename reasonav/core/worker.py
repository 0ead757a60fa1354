"""A worker process. It reads tasks from its standard input, and answers on its standard output.

It is a plain Python process, so a user's code may start processes of its own in any way.
"""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress

import cloudpickle
import psutil

from reasonav.core.garbage import collect_seldom


def end_with_children(pid: int) -> None:
    """A worker leads its process group, which also holds the children whose own parents have ended."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    with suppress(OSError, psutil.Error):
        if os.name == "posix":
            os.killpg(pid, signal.SIGKILL)
        else:
            psutil.Process(pid).kill()


def _end_after(parent: int) -> None:
    """Even a parent that is killed leaves no worker behind."""
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    end_with_children(os.getpid())


def _answer(task: bytes) -> bytes:
    """The task's result and None, or None and its error."""
    try:
        return cloudpickle.dumps((pickle.loads(task)(), None))
    except Exception as error:  # noqa: BLE001 (the parent raises it)
        return cloudpickle.dumps((None, error))


def serve(parent: int) -> None:
    collect_seldom()
    threading.Thread(target=_end_after, args=(parent,), daemon=True).start()
    tasks = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    # What the work reads or prints must not mix with those two.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    del sys.argv[1:]
    with suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump(_answer(pickle.load(tasks)), answers)
            sys.stdout.flush()
            answers.flush()
    if os.getppid() != parent:  # no one is left to end what the work has started
        end_with_children(os.getpid())
