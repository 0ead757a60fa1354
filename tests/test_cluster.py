"""`--engine ray` on a real head and worker node, bound to loopback."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import reasonav
from tests.support.cluster import BIN, kill_tree, own_network, two_nodes
from tests.support.paths import demo_rows, tree, write_lines

pytestmark = pytest.mark.slow

PLACED = """
import os, shutil, time
def edit(sample, output):
    keys = [name in os.environ for name in ("HF_TOKEN", "MY_KEY", "OTHER_KEY")]
    print(os.getpid(), len(os.environ["CUDA_VISIBLE_DEVICES"]), *keys)
    time.sleep(0.5)
    shutil.copy(sample.video, output)
"""


@pytest.fixture
def inside():
    with own_network() as prefix:
        yield prefix


@pytest.fixture
def cluster(inside):
    with two_nodes(inside) as nodes:
        yield nodes


def test_a_cluster_gives_the_local_bytes_even_when_a_node_dies(demo, tmp_path, inside, cluster):
    environment, worker = cluster
    corpus = write_lines(
        tmp_path / "corpus.jsonl", demo_rows(demo, "W1", "W2", "H1", "H3", "T1", "C3", "R3", "L7")
    )
    local, remote = tmp_path / "local", tmp_path / "remote"
    oracle, clips = demo / "predictions/oracle", tmp_path / "clips"
    clips.mkdir()
    shutil.copy(demo / "corpus/synthetic_T1/clip.mp4", clips)
    train = write_lines(tmp_path / "train.jsonl", [{"video": "clips/clip.mp4"}])
    reasonav.build(corpus, local / "bench")
    reasonav.score(local / "bench", oracle, local / "results", models=None)
    assert reasonav.leakage(local / "bench", train, local / "clean.jsonl").matches
    with pytest.MonkeyPatch.context() as patch:
        # As on a node: in bfloat16, some processors round otherwise with another number of threads.
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        reasonav.annotate(clips, local / "corpus", stride=32, size=256)

    def start(*arguments):
        command = [*inside, BIN / "reasonav", *arguments, "--engine", "ray", "--json"]
        return subprocess.Popen(command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE)

    def finish(process):
        out, _ = process.communicate(timeout=600)
        return process.returncode, json.loads(out)

    (tmp_path / "placed.py").write_text(PLACED)
    environment |= {"HF_TOKEN": "hf_made_up", "MY_KEY": "made-up", "OTHER_KEY": "not for the cluster"}
    command = ("run", local / "bench", "-o", "edits", "--editor", "placed:edit", "--env", "MY_KEY")
    assert finish(start(*command, "--workers", "2"))[1]["counts"] == {"ok": 8}
    logs = {path.read_text() for path in (tmp_path / "edits/logs").glob("*.txt")}
    assert len(logs) == 2 and all(log.endswith(" 1 False True False\n") for log in logs)
    logged = b"".join(
        path.read_bytes() for path in Path(environment["HOME"]).rglob("logs/**/*") if path.is_file()
    )
    assert logged and b"hf_made_up" not in logged and b"made-up" not in logged

    building = start("build", corpus, "-o", "remote/bench")
    while len(list(remote.glob("bench/.reasonav/scratch/*"))) < 2:  # both nodes are rendering
        assert building.poll() is None
        time.sleep(0.005)
    kill_tree(worker)
    assert finish(building)[1]["rejected"] == []
    status, validated = finish(start("validate", "remote/bench", "--deep"))
    assert (status, validated["findings"]) == (0, [])
    for command in (
        ("score", "remote/bench", oracle, "-o", "remote/results", "--models", "none"),
        ("leakage", "remote/bench", train, "-o", "remote/clean.jsonl"),
        ("annotate", clips, "-o", "remote/corpus", "--stride", "32", "--size", "256", "--device", "cpu"),
    ):
        assert finish(start(*command))[0] == 0
    assert tree(remote) == tree(local)
