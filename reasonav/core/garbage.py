"""The garbage collector's settings in a process that is the toolkit's own."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing torch makes millions of objects that stay. Searching them for cycles takes seconds."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def collect_recent() -> None:
    """Free the cycles that one sample left. They are too few to start a collection, and may hold clips."""
    gc.collect(1)
