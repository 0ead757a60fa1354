"""A user's editor runs as it does alone, a change in it is noticed, and its finished work is not lost."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

import reasonav
from reasonav.core.commands import filled
from reasonav.core.files import write_file
from reasonav.core.text import read_json
from reasonav.editbench.bench.layout import read_annotations
from tests.support.hub import loopback_hub
from tests.support.paths import edit_json, tree, write_indexes

EDITORS = """
import multiprocessing, os, shutil, signal, subprocess, sys, time

def copy(sample, output):
    shutil.copy(sample.video, output)

def marked(sample, output):
    output.write_bytes(sample.video.read_bytes() + bytes(8))

def broken(sample, output):
    raise ValueError("no weights")

def double(number):
    return 2 * number

def parallel(sample, output):
    assert multiprocessing.parent_process() is None and sys.argv[1:] == []
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    for method in (None, "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(double, [2]) == [4]
    copy(sample, output)

def loading(sample, output):
    from torch.utils.data import DataLoader
    for method in ("fork", "spawn"):
        assert sum(DataLoader([1, 2], num_workers=1, multiprocessing_context=method)) == 3
    copy(sample, output)

def leaving(sample, output):
    subprocess.run("sleep 600 & echo $! >> children", shell=True)
    with open("children", "a") as file:
        print(subprocess.Popen(["sleep", "600"], start_new_session=True).pid, file=file)
    time.sleep(600)

def forking(sample, output):
    if not os.fork():
        time.sleep(600)
    os._exit(9)

def talking(sample, output):
    print("the start")
    for _ in range(30):
        os.write(1, b"x" * 2**20)
    print("the end")
    copy(sample, output)

if __name__ == "__main__":
    import reasonav
    print(reasonav.run(sys.argv[1], "out", parallel, limit=1, timeout=60).counts)
"""
MODEL = "def edit(sample, output):\n    output.write_bytes(sample.video.read_bytes() + bytes({}))\n"


@pytest.fixture
def run(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("editors.py").write_text(EDITORS)
    return partial(reasonav.run, demo / "bench", "out", limit=1, timeout=60)


def videos():
    return tree(Path("out/videos"))


@pytest.mark.parametrize("name", ["parallel", pytest.param("loading", marks=pytest.mark.slow)])
def test_an_editor_may_start_processes_in_any_way(run, name):
    assert run(f"editors:{name}").counts == {"ok": 1}, Path("out/logs/synthetic_W1.txt").read_text()


def test_so_may_one_that_is_defined_in_the_script_that_calls_run(run, demo):
    assert subprocess.check_output([sys.executable, "editors.py", demo / "bench"], text=True) == "{'ok': 1}\n"


def test_a_timeout_ends_the_editors_children_and_removes_its_copies(run, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert "after 6 s" in run("editors:leaving", timeout=6).samples["synthetic_W1"].reasons[0]
    children = [int(pid) for pid in Path("children").read_text().split()]
    alive = psutil.wait_procs(map(psutil.Process, filter(psutil.pid_exists, children)), 1)[1]
    assert len(children) == 2 and all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    assert not list(tmp_path.rglob("*.mp4"))


def test_a_crash_is_noticed_though_a_child_lives_on(run):
    assert "died" in run("editors:forking").samples["synthetic_W1"].reasons[0]


def test_a_log_keeps_its_start_and_its_end(run):
    run("editors:talking")
    log = Path("out/logs/synthetic_W1.txt").read_text()
    assert (
        len(log) <= 2**20 and log.startswith("the start") and log.endswith("the end\n") and "left out" in log
    )


@pytest.mark.parametrize(
    ("editor", "workers"),
    [
        ("from net.model import edit", 1),
        ("from net.model import edit", 0),
        ("def edit(*given):\n    from net import model\n    model.edit(*given)", 1),
        ("import importlib, sys\nsys.path.append('net')\nedit = importlib.import_module('model').edit", 1),
    ],
)
def test_a_change_in_an_imported_module_is_noticed_and_discard_runs_it(run, editor, workers):
    Path("mine.py").write_text(editor)
    write_file(Path("net/model.py"), MODEL.format(8))
    run("mine:edit", workers=workers)
    size = Path("out/videos/synthetic_W1.mp4").stat().st_size
    assert run("mine:edit", workers=workers).resumed == 1
    write_file(Path("net/model.py"), MODEL.format(16))
    with pytest.raises(reasonav.InputError, match="has changed"):
        run("mine:edit", workers=workers)
    assert run("mine:edit", workers=workers, earlier="discard").resumed == 0
    assert Path("out/videos/synthetic_W1.mp4").stat().st_size == size + 8


@pytest.mark.parametrize("changed", ["weights/a.bin", "settings.txt", "inner.py", "helper.py", "tool"])
def test_a_change_in_what_a_command_runs_or_loads_is_noticed_but_not_in_its_log(run, monkeypatch, changed):
    files = {"weights/a.bin": "", "settings.txt": "", "inner.py": "import helper\n", "helper.py": ""}
    files["tool"] = f'#!/bin/sh\n{sys.executable} -m inner && cp "$1" "$2" && echo done >> "$3"\n'
    for path, text in files.items():
        write_file(Path(path), text)
    Path("tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")
    run = partial(
        run, command="tool {video} {output} my.log --settings=settings.txt", weights="weights", workers=0
    )
    assert [run(limit=limit).resumed for limit in (1, 2, 3)] == [0, 1, 2]
    write_file(Path(changed), files[changed] + "# again\n")
    with pytest.raises(reasonav.InputError, match="before a change"):
        run()


def test_discard_always_runs_again_and_deletes_nothing_until_that_has_worked(run):
    run("editors:marked", limit=2, workers=0)
    before = videos()
    with pytest.raises(reasonav.InputError, match="cannot be loaded"):
        run("editors:mraked", earlier="discard", workers=0)
    assert run("editors:broken", earlier="discard", workers=0).counts == {"error": 1}
    assert videos() == before and run("editors:marked", limit=2, workers=0).resumed == 2
    assert run("editors:marked", earlier="discard", workers=0).resumed == 0 and videos() == before
    assert run("editors:copy", earlier="discard", workers=0).resumed == 0 and len(videos()) == 1


def test_an_editor_ends_as_a_script_does(run):
    Path("mine.py").write_text(
        "import atexit\nfrom editors import copy\n"
        "log = open('log', 'a')\nlog.write('begun')\natexit.register(log.write, ' ended')\n"
    )
    assert run("mine:copy").counts == {"ok": 1} and Path("log").read_text() == "begun ended"


@pytest.mark.parametrize("version", [1, 2])
def test_outputs_that_were_copied_without_the_dot_folder_or_replaced_by_hand_stay(run, version):
    run("editors:marked", limit=3, workers=0)
    shutil.rmtree("out/.reasonav")
    for path in Path("out/logs").glob("*.json") if version == 1 else ():
        old = {name: read_json(path)[name] for name in ("status", "reasons", "seconds", "final", "editor")}
        path.write_text("{}")
        edit_json(path, **old, format_version=1)
    Path("out/videos/synthetic_W2.mp4").write_text("polished by hand")
    before = videos()
    assert run("editors:marked", limit=3, workers=0).resumed == 3
    with pytest.raises(reasonav.InputError, match="another editor"):
        run("editors:broken", workers=0)
    assert run("editors:broken", limit=3, earlier="keep", workers=0).resumed == 3 and videos() == before
    shutil.rmtree("out/.reasonav", ignore_errors=True)
    Path("out/videos/synthetic_W3.mp4").unlink()
    assert run("editors:marked", limit=3, workers=0).resumed == 2 and videos() == before


def test_score_follows_the_choices_of_run_and_says_so(run, demo, cli):
    def scored(*flags):
        out = cli(
            "score", demo / "bench", "out", "-o", "results", "--models", "none", "--workers", 1, *flags
        )[1]
        return read_json(Path("results/summary.json"))["statuses"], out

    run("editors:copy", limit=2, workers=0)
    run("editors:broken", limit=None, sub_tracks=["T1"], earlier="keep", workers=0)
    statuses, out = scored()
    assert statuses == {"ok": 2, "missing": 1} and "--limit 2" in out and "--sub-track T1" in out
    assert scored("--limit", 4)[0] == {"ok": 2, "missing": 2}
    shutil.copy(demo / "bench/videos/synthetic_C1.mp4", "out/videos")
    assert scored()[0] == {"ok": 3, "missing": 23}


def test_an_output_for_an_earlier_instruction_is_unscored_until_it_is_made_again(run, bench, cli):
    def score():
        return cli("score", bench, "out", "-o", "results", "--models", "none", "--workers", 1)

    reasonav.run(bench, "out", "editors:copy", limit=2, workers=0)
    edit_json(bench / "annotations/synthetic_W2.json", instruction="Something else.")
    write_indexes(bench, read_annotations(bench))
    status, out, _ = score()
    assert status == 1 and "synthetic_W2: its output was made for an earlier instruction" in out
    assert reasonav.run(bench, "out", "editors:copy", limit=2, workers=0).resumed == 1 and score()[0] == 0


def test_a_cached_bench_is_run_and_scored_without_a_network(run, demo, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    score = partial(reasonav.score, "me/bench@v1", "out", "results", models=None, workers=0)
    with loopback_hub(tmp_path / "hub") as hub:
        reasonav.push(demo / "release", "me/bench", tag="v1")
        reasonav.run("me/bench@v1", "out", "editors:copy", sub_tracks=["W1"], workers=0)
        hub.requests.clear()
        with monkeypatch.context() as offline:
            offline.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
            assert score().summary.statuses == {"ok": 1}
            with pytest.raises(reasonav.InputError, match="not cached"):
                score(sub_tracks=["W2"])
        assert hub.requests == []


def test_a_sentence_is_not_taken_for_an_option():
    values = {"prompt": "--rm all", "id": "-a1"}
    assert filled(["x", "{prompt}", "{id}", "--p={prompt}", "--", "{prompt}"], values) == [
        *("x", " --rm all", "-a1", "--p=--rm all", "--", "--rm all")
    ]
