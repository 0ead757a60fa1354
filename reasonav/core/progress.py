"""Progress on stderr. It is silent unless the caller, usually the command line, turns it on."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

SHOWN = ContextVar("progress_shown", default=False)
_LOG_SECONDS = 10


@contextmanager
def progress(title: str, total: int, *, in_bytes: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on a terminal, or now and then writes a line to a log."""
    if not SHOWN.get() or not total:
        yield lambda _: None
    elif sys.stderr.isatty():
        from rich import progress as bars
        from rich.console import Console

        count = bars.DownloadColumn() if in_bytes else bars.MofNCompleteColumn()
        label = bars.TextColumn("{task.description}", markup=False)
        columns = (label, bars.BarColumn(), count, bars.TimeRemainingColumn(elapsed_when_finished=True))
        with bars.Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task(title, total=total)
            yield lambda amount: bar.advance(task, amount)
    else:
        done = 0
        logged = (started := time.monotonic())

        def advance(amount: int) -> None:
            nonlocal done, logged
            done += amount
            if amount and (done == total or time.monotonic() - logged > _LOG_SECONDS):
                logged = time.monotonic()
                left = timedelta(seconds=round((logged - started) * (total - done) / done))
                line = f"{title}: {done:,}/{total:,}{' bytes' if in_bytes else ''}"
                print(f"{line}, {left} left" if done < total else line, file=sys.stderr)

        yield advance


@contextmanager
def no_hub_bars() -> Iterator[None]:
    """Hide the bars of Hugging Face's client, unless progress is being shown on a terminal."""
    from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

    hidden = not (are_progress_bars_disabled() or (SHOWN.get() and sys.stderr.isatty()))
    if hidden:
        disable_progress_bars()
    try:
        yield
    finally:
        if hidden:
            enable_progress_bars()
