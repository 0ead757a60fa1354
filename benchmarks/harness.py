"""Timing whole commands against their peers."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"
CORES = os.cpu_count() or 1
Command = Sequence[object]


@dataclass(frozen=True)
class Figure:
    """Our seconds, the peer's, and the largest ratio of the two that meets the target."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None

    def __str__(self) -> str:
        ratio = self.ours / self.theirs
        target = (
            "" if self.target is None else f"≤ {self.target:.2g}" + ", **missed**" * (ratio > self.target)
        )
        cells = (self.work, f"{self.ours:.2f} s", self.peer, f"{self.theirs:.2f} s", f"{ratio:.2f}", target)
        return f"| {' | '.join(cells)} |"


HEADER = "| work | time | peer | its time | ratio | target |\n|---|--:|---|--:|--:|---|"


def run(command: Command) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))[:300]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


@dataclass(frozen=True)
class Cost:
    """The wall time, the CPU time of all its processes, and the most that any one of them held in memory."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    printed: str


def cost(command: Command, **options: Any) -> Cost:
    """Exit status 1 is a verdict, such as a flawed edit, and no failure to run."""
    start, before, peak = time.perf_counter(), os.times(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for member in (process, *process.children(recursive=True)):
                    peak = max(peak, member.memory_info().rss)
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        output.seek(0)
        printed = output.read()
    if process.returncode > 1 or "Traceback" in printed or "\nerror: " in f"\n{printed}":
        sys.exit(f"{' '.join(map(str, command))[:300]} failed:\n{printed[-2000:]}")
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - start, cpu, peak / 1e6, printed)


def tool(name: str, *arguments: object) -> Command:
    """A command of this environment."""
    return [Path(sys.executable).with_name(name), *arguments]


def ffmpeg(*arguments: object) -> Command:
    return ["ffmpeg", "-v", "error", "-y", *arguments]


def on_all_cores(commands: Iterable[Command]) -> None:
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(run, commands))


def seconds(
    work: Command | Callable[[], object], repeats: int = 1, before: Callable[[], object] = os.sync
) -> float:
    """The least wall time of a command or a function."""
    times = []
    for _ in range(repeats):
        before()
        start = time.perf_counter()
        work() if callable(work) else run(work)
        times.append(time.perf_counter() - start)
    return min(times)
