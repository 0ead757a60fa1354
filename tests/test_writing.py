"""What every command that writes a folder promises, whatever befalls it."""

import errno
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path

import numpy as np
import psutil
import pytest

import reasonav
from reasonav import agent, compass, echoscout
from reasonav.core.files import STATE, walk, write_file
from reasonav.core.locking import locked
from reasonav.echoscout.synthetic.tour import draw_sources
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.images import write_image
from tests.release.test_import import publish
from tests.support import compass as sets
from tests.support import networks
from tests.support.commands import COMMANDS, options
from tests.support.hub import loopback_hub
from tests.support.mishaps import apart, disk_fills, files_capped, interrupted, killed, unflushed
from tests.support.mixing import mixing_inputs
from tests.support.paths import demo_rows, tree, write_lines

KILLS = int(os.environ.get("REASONAV_TEST_KILLS", 1))
# Each is a command, or a command and the folder that it starts from.
WRITERS = (
    *("annotate", "mix", "build", "build, again", "rederive", "import", "shard", "shard, again", "extract"),
    *(
        "pull",
        "pull, again",
        "baseline",
        "baseline, again",
        "score",
        "score, again",
        "compare",
        "compass score",
    ),
    *("run", "agent run", "echoscout import-hstar", "echoscout build", "echoscout eval", "echoscout score"),
    *("echoscout prepare merge", "echoscout prepare policy", "echoscout prepare auxiliary"),
)
# All write through one mechanism. These meet every mishap, and the others one kill.
THOROUGH = ("build", "shard, again", "pull", "score, again", "run")
MARKER = re.compile(
    r"(build_report|summary|leaderboard|echoscout|annotate_report|metadata/archives|annotations/.*)\.json|baseline.txt"
)
ELSEWHERE = {
    "agent edit": "it writes single files; tests/agent/test_commands.py",
    "leakage": "it writes single files; tests/editbench/test_leakage.py",
    "echoscout train": "a run takes too long to repeat; tests/echoscout has its kill",
}


def product(folder):
    """The folder's files, but for its caches. A trace and a log say how long a sample took."""
    return {
        path: sha for path, sha in tree(folder).items() if not path.startswith((STATE, "traces/", "logs/"))
    }


def copy_clip(sample, output):
    shutil.copy(sample.video, output)


@pytest.fixture(scope="module")
def commands(demo, tmp_path_factory):
    """Each command as a function of its folder, and the folder that it starts from if that is not empty."""
    at = tmp_path_factory.mktemp("inputs")
    rows = demo_rows(demo, "L7", "T1")
    build = partial(reasonav.build, write_lines(at / "new.jsonl", rows[:1]), workers=0)
    reasonav.build(write_lines(at / "old.jsonl", rows), at / "old", workers=0)
    build(at / "bench")
    reasonav.shard(at / "old", at / "old-release")
    reasonav.shard(at / "bench", at / "release")
    publish(at / "bench", at / "published")
    reasonav.baseline(at / "bench", "copy", at / "copy", workers=0)
    score = partial(reasonav.score, at / "bench", at / "copy", models=None, workers=0)
    score(at / "first", method="first")
    score(at / "second", method="second")
    decisions = [
        {"id": "synthetic_T1", "action": "reject"},
        {"id": "synthetic_L7", "action": "correct", "instruction": "Make it louder."},
    ]
    write_lines(at / "decided.json", [{"decisions": decisions}])
    sets.add_sample(at / "set", "a", "audio_only", prompt_en="Make the audio louder.")
    answers = write_lines(at / "answers.jsonl", [sets.recorded("a")])
    write_image(at / "hstar/s/pano.png", np.random.default_rng(0).integers(256, size=(16, 32, 3), dtype="B"))
    write_lines(at / "hstar/s/annotation.json", [[{"task": "Find it", "yaw": [100, 110], "pitch": [-5, 5]}]])
    import_hstar = partial(echoscout.import_hstar, at / "hstar", workers=0)
    import_hstar(at / "root")
    echoscout.evaluate(at / "root", at / "played", policy="random", workers=0)
    draw_sources(at / "sources", 1, takes=1)
    objects, sounds = at / "sources/objects.jsonl", at / "sources/sounds"
    build_root = partial(echoscout.build, objects, sounds=sounds, recordings=1, workers=0)
    build_root(at / "heard")
    one_task = {"tasks": ["sound_duration"], "workers": 0}
    write_video(at / "clips/walk.mp4", map(from_rgb, map(networks.scene, range(75))), networks.VOICE)
    mixing_inputs(demo / "corpus", at)
    editor = agent.Agent(cache=at / "cache")
    with loopback_hub(at / "hub"):
        reasonav.push(at / "old-release", "me/bench")
        reasonav.pull("me/bench", at / "pulled")
        reasonav.push(at / "release", "me/bench")
        yield {
            "inputs": at,
            "annotate": (partial(networks.annotate_standing_in, at / "clips"), None),
            "mix": (partial(reasonav.mix, at / "corpus.jsonl", sounds=at / "sounds", workers=0), None),
            "build": (build, None),
            "build, again": (build, at / "old"),
            "rederive": (partial(reasonav.rederive, decisions=at / "decided.json", workers=0), at / "old"),
            "shard": (partial(reasonav.shard, at / "bench"), None),
            "shard, again": (partial(reasonav.shard, at / "bench"), at / "old-release"),
            "extract": (partial(reasonav.extract, at / "release"), None),
            "import": (partial(reasonav.import_published, at / "published", workers=0), None),
            "pull": (partial(reasonav.pull, "me/bench"), None),
            "pull, again": (partial(reasonav.pull, "me/bench"), at / "pulled"),
            "baseline": (partial(reasonav.baseline, at / "bench", "oracle", workers=0), None),
            "baseline, again": (partial(reasonav.baseline, at / "bench", "oracle", workers=0), at / "copy"),
            "run": (partial(reasonav.run, at / "bench", editor=copy_clip, workers=0), None),
            "score": (score, None),
            "score, again": (score, at / "first"),
            "echoscout score": (partial(echoscout.score, at / "root", at / "played/responses.jsonl"), None),
            "compare": (partial(reasonav.compare, [at / "first", at / "second"]), None),
            "compass score": (
                partial(compass.score, at / "set", answers=answers, metrics="none", workers=0),
                None,
            ),
            "agent run": (partial(agent.run, at / "set", agent=editor, workers=0), None),
            "echoscout import-hstar": (import_hstar, None),
            "echoscout build": (build_root, None),
            "echoscout prepare merge": (partial(echoscout.prepare_merge, [at / "heard"]), None),
            "echoscout prepare policy": (partial(echoscout.prepare_policy, at / "heard", **one_task), None),
            "echoscout prepare auxiliary": (
                partial(echoscout.prepare_auxiliary, at / "heard", **one_task),
                None,
            ),
            "echoscout eval": (partial(echoscout.evaluate, at / "root", policy="random", workers=0), None),
        }


@dataclass
class Writer:
    """`whole` is what an undisturbed run leaves in `out`, by so many `steps`."""

    name: str
    out: Path
    start: Path | None
    run: partial
    inputs: Path
    whole: dict = None
    steps: int = 0

    def reset(self):
        shutil.rmtree(self.out, ignore_errors=True)
        if self.start:
            shutil.copytree(self.start, self.out)

    def recovers(self):
        self.run()
        assert product(self.out) == self.whole
        assert [path for path in walk(self.out) if ".partial" in path or "/scratch/" in path] == []


def each_of(names):
    return pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.slow) for name in names])


@pytest.fixture
def writer(name, commands, tmp_path):
    (command, start), out = commands[name], tmp_path / "out"
    writer = Writer(name, out, start, partial(command, out), commands["inputs"])
    writer.reset()
    writer.steps, writer.whole = apart(writer.run, partial(killed, out, None)), product(out)
    assert isinstance(writer.steps, int), writer.steps
    assert writer.whole and (not start or writer.whole != product(start))
    return writer


def test_every_command_that_writes_is_held_to_this():
    writing = {name for name, command in COMMANDS.items() if any("-o" in o.opts for o in options(command))}
    assert writing - {name.partition(",")[0] for name in WRITERS} == ELSEWHERE.keys()


@each_of(WRITERS)
def test_after_a_kill_it_ends_with_the_same_bytes(writer):
    for step in random.Random(writer.name).sample(range(writer.steps), min(KILLS, writer.steps)):
        writer.reset()
        assert apart(writer.run, partial(killed, writer.out, step)) is None, step
        writer.recovers()


@each_of(THOROUGH)
def test_a_full_disk_is_named_and_blamed_on_no_sample(writer):
    writer.reset()
    step = random.Random(writer.name).randrange(apart(writer.run, partial(disk_fills, writer.out, inf)) // 2)
    for mishap in (partial(disk_fills, writer.out, step), partial(files_capped, 300)):
        writer.reset()
        error = apart(writer.run, mishap)
        assert isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG), repr(error)
        assert str(writer.out) in error.filename
        writer.recovers()


@each_of(THOROUGH)
def test_after_ctrl_c_it_ends_with_the_same_bytes(writer):
    writer.reset()
    step = random.Random(writer.name).randrange(writer.steps // 4, writer.steps * 3 // 4)
    assert apart(writer.run, partial(interrupted, writer.out, step)) == "interrupted"
    writer.recovers()


@each_of(THOROUGH)
def test_no_file_gets_its_name_before_it_is_on_the_disk(writer):
    writer.reset()
    assert apart(writer.run, partial(unflushed, writer.out)) == []


@each_of(THOROUGH)
def test_emptied_and_torn_markers_are_mended(writer):
    writer.reset()
    writer.run()
    markers = [path for path in writer.whole if MARKER.fullmatch(path)]
    for size, with_state in ((30, False), (0, True)):
        for path in (*markers, *(path for path in walk(writer.out) if with_state and path.startswith(STATE))):
            os.truncate(writer.out / path, min(size, (writer.out / path).stat().st_size))
        writer.recovers()


@each_of(WRITERS)
def test_an_output_that_overlaps_an_input_or_is_of_another_kind_is_refused(name, commands):
    writer = Writer(name, None, None, partial(commands[name][0], None), commands["inputs"])
    command = writer.run.func
    if writer.name in ("rederive", "extract"):
        pytest.skip("it works in a folder of any kind, and replaces only what it is asked to")
    given = [
        path
        for path in (*writer.run.args[:-1], *writer.run.keywords.values())
        if isinstance(path, Path | list)
    ]
    inputs = [p for held in given for p in (held if isinstance(held, list) else [held]) if Path(p).is_dir()]
    other = writer.inputs / ("old-release" if "shard" not in writer.name else "first")
    for out in (other, *(() if writer.name == "annotate" else (*inputs, *(path / "out" for path in inputs)))):
        before = tree(out)
        with pytest.raises(reasonav.InputError, match="choose another output"):
            command(*writer.run.args[:-1], out, **writer.run.keywords)
        assert tree(out) == before


@each_of(THOROUGH)
def test_other_files_in_the_folder_stay(writer):
    writer.reset()
    theirs = {"notes.txt", ".mine.partial"}
    if writer.start:
        theirs |= {f"{Path(path).parts[0]}/notes.txt" for path in writer.whole if "/" in path}
    for path in theirs:
        write_file(writer.out / path, "mine")
    writer.run()
    assert {(writer.out / path).read_text() for path in theirs} == {"mine"}
    assert product(writer.out).keys() == writer.whole.keys() | theirs
    if writer.start:
        return
    # One that has the name of an output stops the command.
    for path in {Path(path).parts[0]: path for path in writer.whole}.values():
        writer.reset()
        write_file(writer.out / path, "mine")
        with pytest.raises(reasonav.InputError, match=Path(path).parts[0]):
            writer.run()
        assert (list(product(writer.out)), (writer.out / path).read_text()) == ([path], "mine")


@each_of(THOROUGH)
def test_a_second_run_is_turned_away(writer):
    writer.reset()
    with locked(writer.out) as scratch:
        write_file(scratch / "work", "the first run's")
        before = tree(writer.out)
        with pytest.raises(reasonav.InputError, match="another run"):
            writer.run()
        assert tree(writer.out) == before


@pytest.mark.slow
def test_ctrl_c_prints_one_line(demo, tmp_path):
    """As at a terminal, the signal goes to the workers too. Here they are just starting."""
    command = [sys.executable, "-m", "reasonav", "build", demo / "corpus", "-o", tmp_path / "bench"]
    default = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, process_group=0, preexec_fn=default
    ) as run:
        while not any(
            "core.worker" in str(child.as_dict(["cmdline"])) for child in psutil.Process(run.pid).children()
        ):
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGINT)
        assert (run.stderr.read(), run.wait()) == ("interrupted; run the same command again to finish\n", 130)


def test_a_full_temporary_folder_is_named_and_not_the_output(demo, tmp_path, monkeypatch):
    def write_bytes(path, data, write=Path.write_bytes):
        if path.is_relative_to(tmp_path / "small"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, data)

    (tmp_path / "small").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "small"))
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(OSError, match="in the temporary folder") as caught:
        reasonav.score(demo / "release", demo / "predictions/copy", tmp_path / "out", models=None, workers=0)
    assert caught.value.filename == str(tmp_path / "small")
