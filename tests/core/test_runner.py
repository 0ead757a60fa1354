import errno
import os
import time

import pytest

from reasonav import InputError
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
