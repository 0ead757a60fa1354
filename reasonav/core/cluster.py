"""Workers on a Ray cluster whose nodes share their storage and have this package installed."""

import logging
import os
import re
import sys
from collections.abc import Callable, Collection
from contextlib import ExitStack, redirect_stdout
from queue import LifoQueue
from threading import Lock
from typing import Any

from reasonav.core.devices import default_workers, takes_any_gpu
from reasonav.core.errors import InputError, require_extra

# A lost node is no fault of the sample's, so its task runs again. A sample that kills every worker does not.
_TRIES = 3
_HUB_SETTINGS = re.compile(r"HF_(TOKEN|ENDPOINT|HUB_(?!CACHE)\w+)")


class _Worker:
    """An actor, so that it keeps its GPU and the models that it has loaded."""

    def run(self, task: bytes, folder: str, environment: dict[str, str]) -> Any:
        """The variables come as an argument, which Ray neither logs nor shows, and before any import."""
        from ray import cloudpickle

        os.chdir(folder)  # so that relative paths mean what they meant to the user
        os.environ.update(environment)
        return cloudpickle.loads(task)()


class Cluster:
    """The cluster that `ray.init()` has joined already, or that `RAY_ADDRESS` or `ray start` names."""

    def __init__(self, size: int | None, device: str | None, heavy: bool, variables: Collection[str]) -> None:
        require_extra("ray", "--engine ray", "ray")
        if device and device.startswith("cuda:"):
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
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0)) if takes_any_gpu(device) else 0
        nodes = sum(node["Alive"] for node in ray.nodes())
        size = size or default_workers(int(resources.get("CPU", 0)), gpus, heavy, nodes)
        self._sharing = -(-size // gpus) if gpus else 0
        self.size = self._places = min(size, self._capacity())
        share = 10_000 // self._sharing / 10_000 if gpus else 0  # Ray counts in ten-thousandths
        self._actor = ray.remote(num_cpus=1, num_gpus=share)(_Worker)
        self._environment = {name: os.environ[name] for name in variables if name in os.environ}
        self._environment |= _hub_settings() if device else {}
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

        arguments = ray.cloudpickle.dumps(task), os.getcwd(), self._environment  # noqa: PTH109
        for _ in range(_TRIES):
            while not (worker := self._idle.get() or self._start()):
                pass
            try:
                return ray.get(worker.run.remote(*arguments), timeout=timeout)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayError as error:
                ray.kill(worker)
                worker = None
                if isinstance(error, ray.exceptions.GetTimeoutError):
                    raise TimeoutError from error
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

    def close(self) -> None:
        self._leaving.close()


def _hub_settings() -> dict[str, str]:
    from huggingface_hub import get_token

    found = {name: value for name, value in os.environ.items() if _HUB_SETTINGS.fullmatch(name)}
    return found | ({"HF_TOKEN": token} if (token := get_token()) else {})
