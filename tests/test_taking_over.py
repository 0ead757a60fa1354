"""Output folders as version 0.1 left them, with their `.reasonav/`, are taken over with nothing lost."""

import shutil
import tarfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import pytest

import reasonav
from reasonav import agent, echoscout
from reasonav.core.files import STATE, walk
from reasonav.editbench.bench.layout import read_annotations
from tests.support.hub import loopback_hub
from tests.support.paths import tree, write_lines


@pytest.fixture(autouse=True)
def earlier(tmp_path):
    """Each folder has gained a file of the user's, which must still be there at the end."""
    with tarfile.open(Path(__file__).parent / "stored/folders/0.1.0.tar.xz") as tar:
        tar.extractall(tmp_path, filter="data")
    places = (
        "bench/raw/synthetic_T1",
        "release/archives",
        "pulled/videos",
        "results/media",
        "root/panoramas",
    )
    for place in places:
        (tmp_path / place / ".notes").write_text("mine")
    with chdir(tmp_path):
        yield
    assert all((tmp_path / place / ".notes").read_text() == "mine" for place in places)


def drop_a_row():
    table = Path("corpus/corpus.jsonl")
    table.write_text(
        "".join(line for line in table.read_text().splitlines(True) if "synthetic_T1" not in line)
    )


def has_no_trace_of_the_row(folder):
    return [path for path in walk(Path(folder)) if "synthetic_T1" in path and ".notes" not in path] == []


@pytest.mark.parametrize("with_state", [True, False])
def test_a_bench(with_state):
    before = read_annotations(Path("bench"))
    if not with_state:
        shutil.rmtree(f"bench/{STATE}")
    built = reasonav.build("corpus", "bench", workers=0)
    assert (built.added + built.changed, built.removed, built.kept, read_annotations(Path("bench"))) == (
        (),
        (),
        (),
        before,
    )
    drop_a_row()
    assert [why.id for why in reasonav.build("corpus", "bench", workers=0).removed] == ["synthetic_T1"]
    assert has_no_trace_of_the_row("bench") and reasonav.validate("bench", workers=0) == []


def test_a_sample_comes_back_from_its_rejection_with_its_own_wording():
    before = read_annotations(Path("bench"))
    for action in ("reject", "withdraw"):
        file = write_lines(Path("decided.json"), [{"decisions": [{"id": "synthetic_C3", "action": action}]}])
        reasonav.build("corpus", "bench", decisions=file, workers=0)
    assert read_annotations(Path("bench")) == before


def test_a_release_and_a_pull_of_it(tmp_path):
    drop_a_row()
    reasonav.build("corpus", "bench", workers=0)
    reasonav.shard("bench", "release")
    assert reasonav.verify("release") == [] and not list(Path("release").glob("data/T1*"))
    with loopback_hub(tmp_path / "hub"):
        reasonav.push("release", "me/bench")
        reasonav.pull("me/bench", "pulled")
    assert has_no_trace_of_the_row("pulled") and reasonav.validate("pulled", workers=0) == []


def test_a_pull_does_not_undo_a_correction(tmp_path):
    with loopback_hub(tmp_path / "hub"):
        reasonav.push("release", "me/bench")
        reasonav.pull("me/bench", "pulled", raw=True)
        reasonav.rederive("pulled", id="synthetic_C3", instruction="Make it meow.", workers=0)
        with pytest.raises(reasonav.InputError, match="already has annotations/synthetic_C3"):
            reasonav.pull("me/bench", "pulled")


def test_predictions_results_and_a_leaderboard():
    clips = set(Path("results/media").glob("worst-*"))
    reasonav.baseline("bench", "oracle", "copy", workers=0)
    reasonav.score("bench", "copy", "results", models=None, workers=0)
    assert reasonav.compare(["results"], "board").standings[0].metrics["edit_score"].mean > 0.9
    assert clips and not any(clip.exists() for clip in clips)


def test_the_agents_edits_are_made_again_once_and_when_the_code_changes(tmp_path, monkeypatch):
    def resumed():
        return agent.run("set", "edits", agent=agent.Agent(cache=tmp_path / "cache"), workers=0).resumed

    assert [resumed(), resumed()] == [0, 1]
    monkeypatch.setattr("reasonav.agent.perception.AgentModels.revisions", lambda self: ["newer"])
    assert [resumed(), resumed()] == [0, 1]
    monkeypatch.setattr("reasonav.agent.editor.code_digest", lambda *_: "newer")
    assert resumed() == 0


def test_a_root_and_a_policys_responses():
    responses = tree(Path("played"))["responses.jsonl"]
    echoscout.evaluate("root", "played", policy="oracle", workers=0)
    assert tree(Path("played"))["responses.jsonl"] != responses
    shutil.rmtree("hstar/b")
    echoscout.import_hstar("hstar", "root", workers=0)
    assert [path.name for path in Path("root/panoramas").glob("*.png")] == ["a.png"]


def test_extract_restores_a_commands_files_and_adds_none_to_its_folder():
    reasonav.build("corpus", "bench", workers=0)
    Path("bench/videos/synthetic_T1.mp4").unlink()
    reasonav.extract("release", "bench", overwrite=True)
    assert reasonav.validate("bench", workers=0) == []
    for folder in ("root", "release/archives"):
        with pytest.raises(reasonav.InputError, match="choose another output"):
            reasonav.extract("release", folder)


def test_an_edit_replaces_only_the_clip_that_its_trace_is_about(tmp_path):
    edit = partial(
        agent.edit, "set/videos/a.mp4", "Make the audio louder.", agent=agent.Agent(cache=tmp_path)
    )
    Path("take.mp4").write_text("mine")
    for _ in range(2):
        with pytest.raises(reasonav.InputError, match="already has take"):
            edit("take.mp4")
        assert edit("new.mp4").delivered
        Path("take.mkv").unlink(missing_ok=True)
        edit("take.mkv")
