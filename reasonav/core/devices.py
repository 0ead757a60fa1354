"""How many workers a machine holds, and which GPUs each may use. It imports no framework."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import psutil

# What `auto` means to the models that the present work loads.
DEVICE = ContextVar("device", default="auto")
VISIBLE = "CUDA_VISIBLE_DEVICES"
HUB_TOKEN = "HF_TOKEN"
# A worker's bytes without models; and what torch, its GPU context and a forward pass add to the weights.
_PLAIN_WORKER, _BESIDE_WEIGHTS = 400 * 2**20, 1500 * 2**20


@dataclass(frozen=True)
class Needs:
    """What one worker needs."""

    device: str | None = None
    """Where its models run, if it has any. With `auto` or `cuda`, workers share the GPUs."""
    weights: int = 0
    """The bytes of its models."""
    heavy: bool = False
    """Whether it fills a GPU or, where there is none, a machine."""
    variables: Sequence[str] = ()
    """Those of the environment, such as keys, that it needs on a cluster."""

    @property
    def takes_any_gpu(self) -> bool:
        return self.device in ("auto", "cuda")

    @property
    def memory(self) -> int:
        return self.weights + _BESIDE_WEIGHTS if self.weights else _PLAIN_WORKER

    def gpu_memory(self) -> list[int]:
        """The free bytes of each GPU here that it may use."""
        kind, _, number = (self.device or "").partition(":")
        if kind not in ("auto", "cuda"):
            return []
        free = free_gpu_memory(local_gpus())
        return free[int(number) :][:1] if number.isdecimal() else free

    def workers(self, cores: int, memory: int, gpu_memory: Sequence[int]) -> int:
        """How many fit on a machine with these cores, and these free bytes of its own and on each GPU."""
        most = max(len(gpu_memory), 1) if self.heavy else memory // self.memory
        if gpu_memory and self.weights:
            # They are dealt evenly among the GPUs, so the fullest decides.
            most = min(most, len(gpu_memory) * max(min(gpu_memory) // self.memory, 1))
        return max(min(most, cores), 1)


def free_memory() -> int:
    """In bytes. A container or a scheduler's job may have less than the machine."""
    free = [psutil.virtual_memory().available]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition(":")[2].strip().lstrip("/"))
        for folder in (Path("/sys/fs/cgroup", level) for level in (group, *group.parents)):
            with suppress(OSError, ValueError, KeyError):  # it has no limit
                used = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                free.append(int((folder / "memory.max").read_text()) - int(used["anon"]))
    return min(free)


def _nvidia_smi(*arguments: str) -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    return subprocess.run(["nvidia-smi", *arguments], capture_output=True, text=True).stdout.splitlines()


def local_gpus() -> list[str]:
    """NVIDIA's, as `CUDA_VISIBLE_DEVICES` names them."""
    if VISIBLE in os.environ:
        return [name for name in map(str.strip, os.environ[VISIBLE].split(",")) if name not in ("", "-1")]
    count = sum(line.startswith("GPU ") for line in _nvidia_smi("--list-gpus"))
    return [str(number) for number in range(count)]


def free_gpu_memory(gpus: Sequence[str]) -> list[int]:
    """In bytes. A GPU that is not named by its number is taken to be as full as the fullest."""
    lines = _nvidia_smi("--query-gpu=memory.free", "--format=csv,noheader,nounits") if gpus else []
    free = {str(n): int(line) * 2**20 if line.strip().isdecimal() else 0 for n, line in enumerate(lines)}
    return [free.get(name, min(free.values(), default=0)) for name in gpus]


def share_of(gpus: Sequence[str], worker: int, workers: int) -> dict[str, str]:
    """The environment that gives a worker its GPUs. They are dealt out, so a lone worker has them all."""
    return {VISIBLE: ",".join(gpus[worker % len(gpus) :: workers])} if gpus else {}
