"""Which GPUs each worker may use. It imports no framework, so it serves a user's own editor too."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from contextvars import ContextVar

# What `auto` means to the models that the present work loads.
DEVICE = ContextVar("device", default="auto")
VISIBLE = "CUDA_VISIBLE_DEVICES"


def takes_any_gpu(device: str | None) -> bool:
    """`cuda:1` names one, and None is work without models."""
    return device in ("auto", "cuda")


def local_gpus() -> list[str]:
    """NVIDIA's, as `CUDA_VISIBLE_DEVICES` names them."""
    if VISIBLE in os.environ:
        return [name for name in map(str.strip, os.environ[VISIBLE].split(",")) if name not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    listed = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=False)
    return [
        str(number) for number in range(sum(line.startswith("GPU ") for line in listed.stdout.splitlines()))
    ]


def share_of(gpus: Sequence[str], worker: int, workers: int) -> dict[str, str]:
    """The environment that gives a worker its GPUs. They are dealt out, so a lone worker has them all."""
    return {VISIBLE: ",".join(gpus[worker % len(gpus) :: workers])} if gpus else {}


def default_workers(cores: int, gpus: int, heavy: bool, machines: int = 1) -> int:
    """One for each core, as far as the GPUs' memory allows. `heavy` work fills a GPU or a machine."""
    if heavy:
        return max(min(gpus or machines, cores), 1)
    return max(min(cores, 8 * gpus) if gpus else cores, 1)
