"""Runs a command in a process of its own, on which a mishap falls."""

import errno
import multiprocessing
import os
import resource
import signal
import sys
from itertools import count
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        f"reasonav.{name}"
        for name in (
            *("editbench.building.build", "editbench.scoring.score", "release.parquet"),
            *("compass.scoring", "agent.batch", "echoscout.evaluating.evaluate"),
        )
    ]
)


def apart(work, mishap):
    """What `mishap(work)` returns or raises, or None if its process was killed."""
    ours, theirs = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_report, args=(work, mishap, dict(os.environ), theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv()
    except EOFError:
        return None
    finally:
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)


def _report(work, mishap, environment, pipe):
    os.environ |= environment
    try:
        outcome = mishap(work)
    except Exception as error:  # noqa: BLE001 (the test judges it)
        outcome = error
    pipe.send(outcome)


def _watch(folder, events, act):
    """Call `act()` just before each of these changes in the folder. Opening counts if it is to write."""

    def hook(event, arguments):
        if event in events and str(arguments[0]).startswith(str(folder)):
            reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if not reading:
                act()

    sys.addaudithook(hook)


def killed(folder, step, work):
    """Killed before this change to the folder, counted from 0. If it lives, how many it made."""
    steps = count()
    events = ("open", "os.rename", "os.remove", "os.rmdir", "shutil.rmtree")
    _watch(folder, events, lambda: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL))
    work()
    return next(steps)


def interrupted(folder, step, work):
    """Ctrl-C comes before this change to the folder."""
    steps = count()

    def interrupt():
        if next(steps) == step:
            raise KeyboardInterrupt

    _watch(folder, ("open", "os.rename", "os.remove", "os.rmdir", "shutil.rmtree"), interrupt)
    try:
        work()
    except KeyboardInterrupt:
        return "interrupted"


def unflushed(folder, work):
    """What a power cut could tear or lose: files renamed before a flush, and folders not flushed after."""
    flushed, faults, folders, fsync = set(), [], set(), os.fsync

    def note(descriptor):
        flushed.add(os.fstat(descriptor).st_ino)
        folders.discard(Path(f"/proc/self/fd/{descriptor}").readlink())
        fsync(descriptor)

    def hook(event, arguments):
        if event == "os.rename" and str(arguments[1]).startswith(str(folder)):
            inode = Path(arguments[0]).stat().st_ino
            if ".reasonav" not in str(arguments[1]):
                folders.add(Path(arguments[1]).parent)
                faults.extend([] if inode in flushed else [str(arguments[1])])
            flushed.discard(inode)

    os.fsync = note
    sys.addaudithook(hook)
    work()
    return [*faults, *folders]


def disk_fills(folder, step, work):
    """From this step on, there is no room for another file. If it ends, how many it wrote."""
    steps = count()

    def refuse():
        if next(steps) >= step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    _watch(folder, ("open", "os.rename"), refuse)
    work()
    return next(steps)


def files_capped(size, work):
    """The system itself cuts each file short, so the writes of FFmpeg and Arrow fail too."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    work()
    return "finished"


def memory_capped(size, work):
    """With only `size` bytes more than the process has already."""
    limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + size
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    work()
    return "finished"
