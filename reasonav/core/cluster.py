"""Workers on a Ray cluster whose nodes share their storage and have this package installed."""

import logging
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from functools import partial
from queue import LifoQueue
from threading import Lock
from typing import Any

import cloudpickle

from reasonav.core.devices import HUB_TOKEN, Needs, free_gpu_memory, free_memory
from reasonav.core.errors import InputError, require_extra
from reasonav.core.processes import Process

# A lost node is no fault of the sample's, so its task runs again.
_TRIES = 3
_HUB_SETTINGS = re.compile(r"HF_(ENDPOINT|HUB_(?!CACHE|TOKEN)\w+)")


class _Worker:
    """An actor, so that it keeps its GPU. Its work runs in a plain process, as on one machine."""

    _process: Process | None = None

    def run(self, task: bytes, timeout: float, folder: str, environment: dict[str, str]) -> Any:
        """The variables come as an argument, which Ray neither logs nor shows."""
        if not (self._process and self._process.is_running):
            os.chdir(folder)  # so that relative paths mean what they meant to the user
            self._process = Process(environment)
        return self._process.call(partial(_unpickled_call, task), timeout)


def _unpickled_call(task: bytes) -> Any:
    return pickle.loads(task)()


def _workers_here(needs: Needs, cores: int, gpus: int) -> int:
    return needs.workers(cores, free_memory(), free_gpu_memory([str(number) for number in range(gpus)]))


class Cluster:
    """The cluster that `ray.init()` has joined already, or that `RAY_ADDRESS` or `ray start` names."""

    def __init__(self, size: int | None, needs: Needs) -> None:
        require_extra("ray", "--engine ray", "ray")
        if (device := needs.device) and device.startswith("cuda:"):
            raise InputError(f"Ray chooses each worker's GPU, so the device cannot be {device}; give cuda")
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        self._leaving = ExitStack()
        try:
            if not ray.is_initialized():
                ray.init(
                    os.environ.get("RAY_ADDRESS", "auto"), logging_level=logging.ERROR, log_to_driver=False
                )
                # Ray prints its warnings, such as of a lost node, where a command's result belongs.
                self._leaving.enter_context(redirect_stdout(sys.stderr))
                self._leaving.callback(ray.shutdown)
        except ConnectionError as error:
            raise InputError("found no Ray cluster; run `ray start --head`, or set RAY_ADDRESS") from error
        gpus = int(ray.cluster_resources().get("GPU", 0)) if needs.takes_any_gpu else 0
        size = size or _default_size(needs, on_gpus=bool(gpus))
        self._sharing = -(-size // gpus) if gpus else 0
        self.size = self._places = min(size, self._capacity())
        share = 10_000 // self._sharing / 10_000 if gpus else 0  # Ray counts in ten-thousandths
        self._actor = ray.remote(num_cpus=1, num_gpus=share)(_Worker)
        self._environment = _environment(needs)
        self._idle: LifoQueue[Any] = LifoQueue()
        self._lock = Lock()
        for _ in range(self.size):
            self._idle.put(None)

    def _capacity(self) -> int:
        """How many workers the nodes that are alive can hold. One more would wait for ever."""
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        cpus = [int(node.get("CPU", 0)) for node in nodes]
        shares = [int(node.get("GPU", 0)) * self._sharing for node in nodes] if self._sharing else cpus
        return max(sum(map(min, cpus, shares)), 1)

    def call(self, task: Callable[[], Any], timeout: float) -> Any:
        import ray

        arguments = cloudpickle.dumps(task), timeout, os.getcwd(), self._environment  # noqa: PTH109
        for _ in range(_TRIES):
            while not (worker := self._idle.get() or self._start()):
                pass
            try:
                return ray.get(worker.run.remote(*arguments))
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayError:
                ray.kill(worker)
                worker = None
            finally:
                self._idle.put(worker)
        raise ChildProcessError

    def _start(self) -> Any:
        """A worker that has been placed, or None if its node is lost. That place is not filled again."""
        import ray

        worker = self._actor.remote()
        self._leaving.callback(ray.kill, worker)
        placed = worker.__ray_ready__.remote()
        while not ray.wait([placed], timeout=1)[0]:
            with self._lock:
                if self._places > self._capacity():
                    self._places -= 1
                    ray.kill(worker)
                    return None
        return worker

    def stop_workers(self) -> None:
        import ray

        for worker in [self._idle.get() for _ in range(self._idle.qsize())]:
            if worker:
                ray.kill(worker)
            self._idle.put(None)

    def close(self) -> None:
        self._leaving.close()


def _default_size(needs: Needs, on_gpus: bool) -> int:
    """Each node is asked how many workers its free memory holds."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    asked = []
    for node in ray.nodes():
        cores, gpus = (int(node["Resources"].get(name, 0)) for name in ("CPU", "GPU"))
        if node["Alive"] and cores and (gpus or not on_gpus):
            place = NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
            ask = ray.remote(num_cpus=0, scheduling_strategy=place)(_workers_here)
            asked.append(ask.remote(needs, cores, gpus if on_gpus else 0))
    return max(sum(ray.get(asked)), 1)


def _environment(needs: Needs) -> dict[str, str]:
    """The Hub's token goes only to work that names it among its variables."""
    from huggingface_hub import get_token

    hub_settings = filter(_HUB_SETTINGS.fullmatch, os.environ) if needs.device else ()
    found = {name: os.environ[name] for name in (*needs.variables, *hub_settings) if name in os.environ}
    if HUB_TOKEN in needs.variables and (token := get_token()):
        found[HUB_TOKEN] = token
    return found
