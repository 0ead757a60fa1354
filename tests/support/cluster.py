"""A real Ray head and a worker node, with a core each, bound to loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
ADDRESS = "127.0.0.1:6379"
NODES = "import ray; ray.init('auto'); print(sum(node['Alive'] for node in ray.nodes()))"


def kill_tree(process):
    import psutil

    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.pid)
        for member in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


@contextmanager
def own_network():
    """Runs a command in a network with only loopback, as Ray binds some ports to every address."""
    holder = ["unshare", "--map-root-user", "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"]
    if not shutil.which("unshare"):
        pytest.skip("there are no network namespaces here")
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if process.stdout.readline() != b"up\n":
            (pytest.fail if os.environ.get("CI") else pytest.skip)("no network namespace can be made")
        yield ["nsenter", f"--target={process.pid}", "--user", "--net", "--preserve-credentials"]


@contextmanager
def two_nodes(inside):
    """Yields the environment that names the cluster, and the worker node's process."""
    home = Path(tempfile.mkdtemp(prefix="ray"))  # short, as it holds sockets
    # Without this file, Ray asks the cloud providers' metadata addresses where it runs, statistics or not.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(home),
        "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
        "HF_HUB_OFFLINE": "1",
        "RAY_TMPDIR": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    node = [BIN / "ray", "start", "--block", "--num-cpus=1", "--num-gpus=2", "--node-ip-address=127.0.0.1"]
    node += ["--disable-usage-stats", "--object-store-memory=100000000"]
    subprocess.run(
        [BIN / "ray", "get-auth-token", "--generate"], env=environment, check=True, capture_output=True
    )
    started = []

    def start(*options):
        started.append(
            subprocess.Popen([*inside, *node, *options], env=environment, stdout=subprocess.DEVNULL)
        )
        for _ in range(20):
            time.sleep(2)
            assert started[-1].poll() is None
            asked = [*inside, sys.executable, "-c", NODES]
            alive = subprocess.run(asked, env=environment, capture_output=True, text=True).stdout
            if alive.strip() == str(len(started)):
                return
        pytest.fail("the node did not start")

    try:
        start("--head", "--include-dashboard=false")
        start(f"--address={ADDRESS}")
        yield environment | {"RAY_ADDRESS": ADDRESS}, started[1]
    finally:
        for process in reversed(started):
            kill_tree(process)
        shutil.rmtree(home, ignore_errors=True)
