"""What every command that writes a folder promises, whatever befalls it."""

import errno
import os
import random
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import reasonav
from reasonav import agent, compass, echoscout
from reasonav.core.files import STATE, walk, working_in, write_file
from reasonav.echoscout.synthetic.tour import draw_sources
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.images import write_image
from tests.release.test_import import publish
from tests.support import compass as sets
from tests.support import networks
from tests.support.hub import loopback_hub
from tests.support.mishaps import apart, disk_fills, files_capped, killed
from tests.support.paths import demo_rows, tree, write_lines

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("REASONAV_TEST_KILLS", 2))
COMMANDS = (
    *("build", "build again", "rederive", "shard", "shard again", "extract", "import", "pull", "pull again"),
    *("baseline", "score", "compare", "compass score", "agent run", "echoscout import", "echoscout eval"),
    *("annotate", "echoscout build", "prepare merge", "prepare policy", "prepare auxiliary"),
)


def product(folder):
    """The folder's files, but for its caches. An agent's trace says how long it took."""
    return {path: sha for path, sha in tree(folder).items() if not path.startswith((STATE, "traces/"))}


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
    draw_sources(at / "sources", 1, takes=1)
    objects, sounds = at / "sources/objects.jsonl", at / "sources/sounds"
    build_root = partial(echoscout.build, objects, sounds=sounds, recordings=1, workers=0)
    build_root(at / "heard")
    one_task = {"tasks": ["sound_duration"], "workers": 0}
    write_video(at / "clips/walk.mp4", map(from_rgb, map(networks.scene, range(75))), networks.VOICE)
    editor = agent.Agent(cache=at / "cache")
    with loopback_hub(at / "hub"):
        reasonav.push(at / "old-release", "me/bench")
        reasonav.pull("me/bench", at / "pulled")
        reasonav.push(at / "release", "me/bench")
        yield {
            "annotate": (partial(networks.annotate_standing_in, at / "clips"), None),
            "build": (build, None),
            "build again": (build, at / "old"),
            "rederive": (partial(reasonav.rederive, decisions=at / "decided.json", workers=0), at / "old"),
            "shard": (partial(reasonav.shard, at / "bench"), None),
            "shard again": (partial(reasonav.shard, at / "bench"), at / "old-release"),
            "extract": (partial(reasonav.extract, at / "release"), None),
            "import": (partial(reasonav.import_published, at / "published", workers=0), None),
            "pull": (partial(reasonav.pull, "me/bench"), None),
            "pull again": (partial(reasonav.pull, "me/bench"), at / "pulled"),
            "baseline": (partial(reasonav.baseline, at / "bench", "oracle", workers=0), None),
            "score": (score, None),
            "compare": (partial(reasonav.compare, [at / "first", at / "second"]), None),
            "compass score": (
                partial(compass.score, at / "set", answers=answers, metrics="none", workers=0),
                None,
            ),
            "agent run": (partial(agent.run, at / "set", agent=editor, workers=0), None),
            "echoscout import": (import_hstar, None),
            "echoscout build": (build_root, None),
            "prepare merge": (partial(echoscout.prepare_merge, [at / "heard"]), None),
            "prepare policy": (partial(echoscout.prepare_policy, at / "heard", **one_task), None),
            "prepare auxiliary": (partial(echoscout.prepare_auxiliary, at / "heard", **one_task), None),
            "echoscout eval": (partial(echoscout.evaluate, at / "root", policy="random", workers=0), None),
        }


@dataclass
class Writer:
    """`whole` is what an undisturbed run leaves in `out`, by so many `steps`."""

    name: str
    out: Path
    start: Path | None
    run: partial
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


@pytest.fixture(scope="module", params=COMMANDS)
def writer(request, commands, tmp_path_factory):
    (command, start), out = commands[request.param], tmp_path_factory.mktemp("writing") / "out"
    writer = Writer(request.param, out, start, partial(command, out))
    writer.reset()
    writer.steps, writer.whole = apart(writer.run, partial(killed, out, None)), product(out)
    assert isinstance(writer.steps, int), writer.steps
    assert writer.whole and (not start or writer.whole != product(start))
    return writer


def test_after_a_kill_it_ends_with_the_same_bytes(writer):
    for step in random.Random(writer.name).sample(range(writer.steps), min(KILLS, writer.steps)):
        writer.reset()
        assert apart(writer.run, partial(killed, writer.out, step)) is None, step
        writer.recovers()


def test_a_full_disk_is_named_and_blamed_on_no_sample(writer):
    step = random.Random(writer.name).randrange(writer.steps // 3)
    for mishap in (partial(disk_fills, writer.out, step), partial(files_capped, 300)):
        writer.reset()
        error = apart(writer.run, mishap)
        assert isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG), repr(error)
        assert str(writer.out) in error.filename
        writer.recovers()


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


def test_a_second_run_is_turned_away(writer):
    writer.reset()
    with working_in(writer.out) as scratch:
        write_file(scratch / "work", "the first run's")
        before = tree(writer.out)
        with pytest.raises(reasonav.InputError, match="another run"):
            writer.run()
        assert tree(writer.out) == before
