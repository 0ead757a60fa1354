"""`reasonav run`, and scoring the same choice of samples."""

import json
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

import reasonav
from reasonav.core.devices import share_of
from reasonav.core.files import write_file
from reasonav.core.tables import csv_text
from reasonav.core.text import read_json
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.running.editors import FunctionEditor
from reasonav.editbench.running.tasks import read_tasks
from reasonav.media.images import read_image
from tests.support.hub import loopback_hub
from tests.support.paths import ROOT, edit_json, tree, write_indexes

EDITOR = """
import os, shutil, time
print("loading")

def edit(sample, output):
    print("editing", sample.id, "on", os.environ.get("CUDA_VISIBLE_DEVICES"))
    if sample.id == "synthetic_W2":
        os._exit(9)
    if sample.id == "synthetic_W3":
        time.sleep(600)
    if sample.id == "synthetic_H1":
        raise ValueError("out of memory")
    output.write_text("no video") if sample.id == "synthetic_H2" else shutil.copy(sample.video, output)
"""


def copy(sample, output):
    shutil.copy(sample.video, output)


def test_a_crash_a_hang_and_a_bad_output_each_cost_one_sample(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(EDITOR)
    report = reasonav.run(demo / "bench", "out", "mine:edit", limit=7, timeout=8)
    reasons = {name[-2:]: ending.reasons[0] for name, ending in report.samples.items() if ending.reasons}
    assert report.counts == {"error": 4, "ok": 3}
    assert (
        "died" in reasons["W2"]
        and "after 8 s" in reasons["W3"]
        and "output.mp4: cannot be decoded" in reasons["H2"]
    )
    logs = {path.stem[-2:]: path.read_text() for path in Path("out/logs").glob("*.txt")}
    assert "editing synthetic_W2" in logs["W2"] and "editing synthetic_W3" in logs["W3"]
    assert "ValueError: out of memory" in logs["H1"] and "Traceback" in logs["H1"]
    assert sum("loading" in log for log in logs.values()) == 2  # at the start, and after the crash
    assert sorted(path.stem[-2:] for path in Path("out/videos").iterdir()) == ["H3", "T1", "W1"]
    assert read_json(Path("out/logs/synthetic_W1.json"))["seconds"] >= 0


def test_it_resumes_and_does_again_what_failed_or_changed(bench, tmp_path):
    calls = deque()  # a list would count among the editor's settings

    def edit(sample, output):
        calls.append(sample.id[-2:])
        if len(calls) > 1:
            copy(sample, output)

    def run():
        return reasonav.run(bench, tmp_path / "out", edit, limit=3, workers=0)

    assert run().samples["synthetic_W1"].reasons == ("the editor wrote no output",)
    assert (run().resumed, run().resumed, list(calls)[3:]) == (2, 3, ["W1"])
    edit_json(bench / "annotations/synthetic_W2.json", instruction="=Something else.")
    write_indexes(bench, read_annotations(bench))
    assert (run().resumed, list(calls)[4:]) == (2, ["W2"])


def test_another_editors_outputs_are_kept_or_discarded_only_when_asked(demo, tmp_path):
    def run(command, limit, **options):
        return reasonav.run(demo / "bench", tmp_path, command=command, limit=limit, workers=0, **options)

    run("cp {video} {output}", 3)
    before = tree(tmp_path)
    with pytest.raises(reasonav.ReasonAVError, match="outputs of another editor"):
        run("false {output}", 3)
    assert tree(tmp_path) == before
    assert run("cp -f {video} {output}", 4, earlier="keep").resumed == 3
    assert run("cp -p {video} {output}", 1, earlier="discard").resumed == 0
    assert [path.stem for path in tmp_path.glob("*/*.mp4")] == ["synthetic_W1"]
    assert run("cp -p {video} {output}", 1).resumed == 1


class Configured:
    def __init__(self, steps):
        self.options, self.model = {"steps": steps}, object()

    def __call__(self, sample, output):
        copy(sample, output)


def in_a_notebook(source):
    exec(source, names := {})
    return names["edit"]


@pytest.mark.parametrize(
    "make",
    [
        Configured,
        lambda steps: Configured(steps).__call__,
        lambda steps: partial(Configured(0), steps=steps, model=object()),
        lambda steps: lambda sample, output: steps,
        lambda steps: lambda sample, output, steps=steps: None,
        lambda steps: in_a_notebook(f"def edit(sample, output): return {steps}"),
        lambda steps: in_a_notebook(f"STEPS = {steps}\ndef edit(sample, output): return STEPS"),
    ],
)
def test_a_setting_makes_another_editor(make):
    first, same, other = (FunctionEditor(make(steps), ROOT).identity for steps in (1000, 1000, 2000))
    assert first == same != other


@pytest.mark.parametrize("name", ["my-editor.py", "sub/copy.py"])
def test_an_editors_file_may_have_any_name(demo, tmp_path, name):
    write_file(tmp_path / name, "import shutil\ndef edit(sample, output): shutil.copy(sample.video, output)")
    report = reasonav.run(demo / "bench", tmp_path / "out", f"{tmp_path / name}:edit", limit=1)
    assert report.counts == {"ok": 1}


def test_a_run_that_is_killed_keeps_what_was_done_and_leaves_no_command_running(demo, tmp_path):
    script = "sh -c 'test $2 != synthetic_W1 || sleep 600; cp $0 $1' {video} {output} {id}"
    program = Path(sys.executable).with_name("reasonav")
    arguments = [program, "run", demo / "bench", "-o", tmp_path, "--limit", "4", "--workers", "2"]
    with subprocess.Popen([*arguments, "--command", script]) as process:
        sleeper = None
        while not (sleeper and len(list(tmp_path.glob("logs/*.json"))) == 3) and process.poll() is None:
            time.sleep(0.1)
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(process.pid).children(recursive=True)
                sleeper = next((child for child in children if child.name() == "sleep"), None)
        process.send_signal(signal.SIGKILL)
    assert len(list(tmp_path.glob("videos/*"))) == 3
    with suppress(psutil.NoSuchProcess):
        for _ in range(100):
            if sleeper.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.1)
        sleeper.kill()
        pytest.fail("the command outlived the run")


@pytest.mark.parametrize("source", ["bench", "release", "hub"])
def test_the_editor_is_given_its_inputs_and_nothing_near_them(demo, tmp_path, monkeypatch, source):
    seen = []

    def edit(sample, output):
        seen.append((vars(sample).keys(), sorted(path.name for path in sample.video.parent.iterdir())))
        assert sample.ref_image.read_bytes() == (demo / "bench/ref_images/synthetic_R1.png").read_bytes()
        copy(sample, output)
        sample.video.write_text("spoilt")

    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    with loopback_hub(tmp_path / "hub"):
        if source == "hub":
            reasonav.push(demo / "release", "me/bench")
        given = "me/bench" if source == "hub" else demo / source
        assert reasonav.run(given, tmp_path / "out", edit, sub_tracks=["R1"], workers=0).counts == {"ok": 1}
    files = ["audio.wav", "outputs", "ref_image.png", "video.mp4"]
    assert seen == [({"id", "instruction", "video", "audio", "ref_image"}, files)]
    assert tree(tmp_path / "out/videos") == {
        "synthetic_R1.mp4": tree(demo / "bench/videos")["synthetic_R1.mp4"]
    }


def test_the_example_is_run_and_scored_on_the_same_samples(demo, tmp_path, cli):
    editor, results = f"{ROOT}/examples/mute_and_gray.py:edit", tmp_path / "results"
    arguments = ("--limit", 2, "--models", "none")
    status, out, _ = cli(
        "run", demo / "release", "-o", tmp_path / "out", "--editor", editor, "--score", results, *arguments
    )
    assert status == 0 and "Edited 2 samples" in out and "Scored 2 samples" in out
    summary = read_json(results / "summary.json")
    assert all(
        summary["metrics"][name]["n"] == 2 for name in ("visual_iou", "acoustic_score", "temporal_iou")
    )
    assert cli("score", demo / "bench", tmp_path / "out", "-o", results, "--strict", *arguments)[0] == 0


def test_a_command_gets_the_instruction_as_one_argument(bench, tmp_path):
    text = '-x Say "{output}"; $(touch pwned) & it\'s 100%'
    edit_json(bench / "annotations/synthetic_W1.json", instruction=text)
    write_indexes(bench, read_annotations(bench))
    command = f"{sys.executable} {ROOT}/examples/copy_clip.py {{video}} {{output}} -- {{instruction}}"
    assert reasonav.run(bench, tmp_path / "out", command=command, ids=["synthetic_W1"], workers=0).counts == {
        "ok": 1
    }
    assert (tmp_path / "out/logs/synthetic_W1.txt").read_text() == f"asked to: {text}\n"


@pytest.mark.parametrize(
    ("returned", "fault"),
    [
        ({"region": np.eye(8) * 20 - 10, "window": np.array([3, 9]), "sound": None}, None),
        ({"window": (0.5, 1.5)}, "whole frames"),
        ({"region": np.zeros((2, 3, 4))}, "of shape (height, width)"),
        ({"sound": np.full(9, np.nan)}, "finite numbers"),
        ((np.eye(8), (1, 5)), "returned a tuple, not a dict"),
        ({"regoin": 1}, "did you mean 'region'"),
        ({"sound": "absent.wav"}, "absent.wav: no such file"),
    ],
)
def test_what_an_editor_returns_is_checked(demo, tmp_path, returned, fault):
    report = reasonav.run(
        demo / "bench", tmp_path, lambda *given: copy(*given) or returned, limit=1, workers=0
    )
    if fault:
        assert fault in report.samples["synthetic_W1"].reasons[0] and not (tmp_path / "videos").exists()
    else:
        assert np.array_equal(read_image(tmp_path / "reason_visual_mask/synthetic_W1.png"), np.eye(8) * 255)
        window = json.loads((tmp_path / "annotations/synthetic_W1.json").read_text())["edit_window"]
        assert window == {"start_frame": 3, "end_frame": 9}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either an editor or a command"),
        (["--editor", "edit"], "MODULE:FUNCTION"),
        (["--editor", "no_such_module:edit"], "No module named"),
        (["--command", "cp {video} out.mp4"], "{output}"),
        (["--command", "cp {vidoe} {output}"], "did you mean 'video'"),
        (["--command", "cp {video} {output}", "--device", "cuda:1"], "CUDA_VISIBLE_DEVICES chooses"),
        (["--command", "cp {video} {output}", "--score", "results", "--models", "bogus"], "bogus"),
        (["--command", "no-such-program {output}"], "no such program"),
        (["--command", "cp {video} {output}", "--id", "synthetic_W9"], "did you mean"),
    ],
)
def test_unusable_arguments_stop_the_run(demo, tmp_path, cli, arguments, message):
    status, _, errors = cli("run", demo / "bench", "-o", tmp_path / "out", *arguments)
    assert status == 2 and message in errors and not list(tmp_path.glob("out/[!.]*"))


def test_each_gpu_gets_a_worker(demo, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    command = "sh -c 'echo $CUDA_VISIBLE_DEVICES; sleep 0.3; cp $0 $1' {video} {output}"
    reasonav.run(demo / "bench", tmp_path, command=command, limit=4)
    assert {path.read_text() for path in tmp_path.glob("logs/*.txt")} == {"4\n", "6\n"}
    reasonav.run(demo / "bench", tmp_path / "cpu", command=command, limit=1, device="cpu")
    assert (tmp_path / "cpu/logs/synthetic_W1.txt").read_text() == "\n"


def test_gpus_are_dealt_among_any_number_of_workers():
    def dealt(workers):
        return [share_of("0123", n, workers)["CUDA_VISIBLE_DEVICES"] for n in range(workers)]

    assert (dealt(1), dealt(2), "".join(dealt(6))) == (["0,1,2,3"], ["0,2", "1,3"], "012301")


@pytest.mark.parametrize("instruction", ["=Mute it", "- Mute it", "\tMute it", "'-mute", "'Mute' it"])
def test_an_editor_gets_the_instruction_as_it_was_written(tmp_path, instruction):
    (tmp_path / "metadata.csv").write_text(csv_text(["id", "instruction"], [["-a1", instruction]]))
    (task,), _ = read_tasks(tmp_path)
    assert (task.id, task.instruction) == ("-a1", instruction)
