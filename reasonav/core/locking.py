"""Holding a folder for one run, with a scratch folder, and clearing up after a run that was killed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from reasonav.core.errors import InputError
from reasonav.core.files import CANNOT_WRITE, PARTIAL, STATE


@contextmanager
def locked(folder: Path) -> Iterator[Path]:
    """Yield an empty scratch folder on the same file system. A second run is turned away meanwhile."""
    try:
        with _lock(folder), _scratch(folder) as scratch:
            yield scratch
    except OSError as error:
        if error.errno not in CANNOT_WRITE:
            raise
        named = Path(os.fsdecode(error.filename2 or error.filename or folder)).absolute()
        place = folder if named.is_relative_to(folder.absolute()) else named
        remedy = "once that is mended, run the command again"
        raise OSError(error.errno, f"{error.strerror}; {remedy}", str(place)) from error


def taking_turns(lock: Path) -> BaseFileLock:
    """For saving to a file that several people share, each with an account of their own."""
    return FileLock(lock, timeout=30, mode=0o666)


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    state = folder / STATE
    was_there = folder.exists()
    try:
        state.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno in CANNOT_WRITE:
            raise
        raise InputError(f"{folder}: cannot be the output folder: {error.strerror}") from error
    lock = FileLock(state / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"{folder}: another run is writing here; wait for it to end") from error
    try:
        yield
    finally:
        # Clean up while the lock is held, as afterwards the folder could be the next run's.
        with suppress(OSError):
            (state / "lock").unlink()
        lock.release()
        with suppress(OSError):
            state.rmdir()
            if not was_there:
                folder.rmdir()


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    scratch = folder / STATE / "scratch"
    if scratch.exists():  # the last run was killed
        _sweep(folder)
        shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(exist_ok=True)
    try:
        yield scratch
    except BaseException:  # its workers were stopped in the middle of their files
        _sweep(folder)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _sweep(folder: Path) -> None:
    """Delete half-written files, but not in an output folder within, where another run may be at work."""
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not os.path.lexists(Path(place, name, STATE))]
        for name in filter(PARTIAL.fullmatch, names):
            Path(place, name).unlink(missing_ok=True)
