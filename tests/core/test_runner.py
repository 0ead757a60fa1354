import errno
import os
import signal
import time

import numpy as np
import psutil
import pytest

from reasonav import InputError
from reasonav.core.devices import Needs
from reasonav.core.locking import locked
from reasonav.core.runner import Failure, Runner


def test_a_sample_that_fails_crashes_or_hangs_costs_only_itself():
    def work(item):
        if item == "crash":
            os.abort()
        if item == "hang":
            time.sleep(600)
        if item == "bad":
            raise InputError("no good")
        return item * 2

    with Runner(2, timeout=8) as runner:
        results = [result for _, result in runner.map(work, ["hang", 1, "crash", 2, "bad", 3], "")]
    assert [r.code if isinstance(r, Failure) else r for r in results] == [
        "timed_out",
        2,
        "crashed",
        4,
        "unusable",
        6,
    ]


@pytest.mark.parametrize("workers", [0, 1])
def test_a_full_disk_stops_the_run(workers):
    def work(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with Runner(workers) as runner, pytest.raises(OSError, match="No space"):
        list(runner.map(work, range(100), ""))


def test_what_a_sample_leaves_in_a_cycle_is_freed_before_the_next():
    def work(_):
        cycle = [np.ones(2**22)]
        cycle.append(cycle)
        return psutil.Process().memory_info().rss / cycle[0].nbytes

    with Runner(1) as runner:
        held = [size for _, size in runner.map(work, range(12), "")]
    assert held[-1] - held[0] < 3


def test_two_runs_cannot_share_a_folder(tmp_path):
    with locked(tmp_path), pytest.raises(InputError, match="another run"), locked(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("asked", "given"), [("", "8"), ("2", "2"), ("64", "8"), ("0", "1"), ("4,2", "8")])
def test_a_worker_has_its_share_of_the_cores_unless_fewer_were_asked_for(monkeypatch, asked, given):
    monkeypatch.setattr("loky.cpu_count", lambda: 16)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    with Runner(2) as runner:
        ((_, threads),) = runner.map(lambda name: os.environ[name], ["OMP_NUM_THREADS"], "")
    assert threads == given


@pytest.mark.parametrize("fault", [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: bytearray(2**62)])
def test_a_sample_that_runs_out_of_memory_is_tried_again_alone(fault):
    def work(item):
        time.sleep(0.5)
        if item == 0 and len(psutil.Process().parent().children()) > others + 1:
            fault()
        return item

    others = len(psutil.Process().children())
    with Runner(2) as runner:
        assert [result for _, result in runner.map(work, range(4), "")] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("needs", "memory", "gpus", "workers"),
    [
        (Needs(), 1000, [], 64),
        (Needs(), 2, [], 5),
        (Needs("auto", 5 * 2**29), 24, [], 6),
        (Needs("auto", 5 * 2**29), 1000, [15, 80], 6),
        (Needs("auto", 5 * 2**29), 1000, [0, 0], 2),
        (Needs("auto", 5 * 2**29), 1, [80], 1),
        (Needs("auto", heavy=True), 1000, [80, 80], 2),
        (Needs("auto", heavy=True), 1000, [], 1),
    ],
)
def test_the_pool_is_sized_by_free_memory(needs, memory, gpus, workers):
    assert needs.workers(64, memory * 2**30, [free * 2**30 for free in gpus]) == workers


@pytest.mark.parametrize(("device", "free"), [("auto", [30, 10]), ("cuda:1", [10]), ("cpu", [])])
def test_each_visible_gpu_is_asked_for_its_free_memory(tmp_path, monkeypatch, device, free):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 10; echo 20; echo 30")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,0")
    assert Needs(device).gpu_memory() == [size * 2**20 for size in free]
