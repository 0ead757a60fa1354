"""What an editor prints: a log for each sample, of limited size."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

MOST_BYTES = 2**20
_KEPT = MOST_BYTES // 4
_GAP = b"\n[... the middle of this log was left out, as it passed 1 MiB ...]\n"


def cap(log: Path) -> None:
    """Keep its start and its end. The editor may go on appending meanwhile."""
    with suppress(FileNotFoundError):
        if log.stat().st_size > MOST_BYTES:
            with log.open("a+b", buffering=0) as file:
                file.seek(-_KEPT, os.SEEK_END)
                end = file.read(_KEPT)
                file.truncate(_KEPT)
                file.write(_GAP + end)


@contextmanager
def capping(folder: Path, pattern: str) -> Iterator[None]:
    """Cap these logs while they are written, so that an editor that never stops cannot fill the disk."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.2):
            with suppress(OSError):
                for log in folder.glob(pattern):
                    cap(log)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """All that this process and its children print, in Python or not."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    saved = {number: os.dup(number) for number in (1, 2)}
    # A library may keep the stream that it first saw, so this one outlives the log.
    stream = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    try:
        with path.open("ab") as log, redirect_stdout(stream), redirect_stderr(stream):
            for number in saved:
                os.dup2(log.fileno(), number)
            yield
    finally:
        stream.flush()
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)
