"""`agent edit` and `agent run`, and that the agent sees nothing of a bench's truth."""

import csv
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.agent_dog import dog_figures
from reasonav.agent import Agent, edit, run
from reasonav.agent.perception import AgentModels, LocalPerception
from reasonav.agent.tools.sounds import sound_files
from reasonav.agent.tools.spectra import level
from reasonav.core.errors import InputError
from reasonav.core.files import walk, write_file
from reasonav.core.hashing import content_digest
from reasonav.core.tables import csv_text
from reasonav.core.text import read_json
from reasonav.media.audio import read_sound, read_wav
from reasonav.media.images import read_image
from tests.support.scenes import frames, where

INSTRUCTIONS = {
    "007": "Remove the dog",
    "=b": "Replace the left cup with a pirate",
    "c": "Mute from 1 to 1.6 s",
}
TRUTH = ("annotations/{}.json", "masks/{}.mp4", "audios/{}.wav", "reason_audio/{}.wav", "raw/{}/target.wav")


@pytest.fixture
def small_bench(scene, tmp_path):
    bench = tmp_path / "bench"
    rows = [(name, text, 3, 9) for name, text in INSTRUCTIONS.items()]
    write_file(bench / "metadata.csv", csv_text(("id", "instruction", "start_frame", "end_frame"), rows))
    for name in INSTRUCTIONS:
        write_file(bench / f"videos/{name}.mp4", scene.read_bytes())
        for path in TRUTH:
            write_file(bench / path.format(name), "{}")
    return bench


def contents(folder):
    """Without the logs, which hold times."""
    paths = (path for path in walk(folder) if not path.startswith((".", "logs/")))
    return {path: content_digest(folder / path) for path in paths}


def test_a_run_writes_predictions_with_reasoning(small_bench, agent, tmp_path):
    out = tmp_path / "out"
    report = run(small_bench, out, agent=agent, workers=0)
    assert report.counts == {"passed": 2, "refused": 1} and walk(out / "videos") == ["007.mp4", "c.mp4"]
    assert np.array_equal(read_image(out / "reason_visual_mask/007.png") > 0, where(next(frames()), "dog"))
    assert np.argwhere(read_image(out / "reason_visual_mask/=b.png")).mean(axis=0) == pytest.approx(
        (12, 13), abs=1
    )
    assert json.loads((out / "annotations/c.json").read_text())["edit_window"] == {
        "start_frame": 25,
        "end_frame": 40,
    }
    barks = read_wav(out / "reason_audio/007.wav")[0]
    assert len(barks) == 32000 and level(barks[5000:7800]) > -20 and level(barks[13000:15800]) < -60


def test_the_agent_sees_only_clips_instructions_and_references(demo, agent, tmp_path):
    """Its output is the same when all else is gone, so nothing else can have reached it."""
    whole, bare = tmp_path / "whole", tmp_path / "bare"
    shutil.copytree(demo / "bench", whole)
    header, *rows = (whole / "metadata.csv").read_text().splitlines()
    rows = [row for row in rows if any(track in row for track in ("_C3,", "_R3,", "_H3,"))]
    (whole / "metadata.csv").write_text("\n".join([header, *rows]))
    for folder in ("videos", "ref_images"):
        shutil.copytree(whole / folder, bare / folder)
    table = [(row["id"], row["instruction"]) for row in csv.DictReader([header, *rows])]
    write_file(bare / "metadata.csv", csv_text(("id", "instruction"), table))
    opened, watching = [], True  # an audit hook cannot be removed
    sys.addaudithook(lambda event, given: watching and event == "open" and opened.append(str(given[0])))
    for bench in (whole, bare):
        assert "passed" in run(bench, bench.with_suffix(".out"), agent=agent, workers=0).counts
    watching = False
    assert contents(tmp_path / "whole.out") == contents(tmp_path / "bare.out")
    read = {Path(path).relative_to(whole).parts[0] for path in opened if Path(path).is_relative_to(whole)}
    assert read == {"metadata.csv", "videos", "audios", "ref_images"}


def test_a_run_resumes_and_outlives_a_bad_sample(small_bench, agent, tmp_path):
    out = tmp_path / "out"
    run(small_bench, out, agent=agent, workers=0)
    first, agent.perception.calls = contents(out), []
    (out / "videos/c.mp4").unlink()
    assert run(small_bench, out, agent=agent, workers=0).resumed == 2
    assert contents(out) == first and agent.perception.calls == []
    (small_bench / "videos/007.mp4").write_text("broken")
    report = run(small_bench, out, agent=replace(agent, reflect=False), workers=0)
    assert (report.resumed, report.samples["007"].status) == (0, "error")
    assert walk(out / "videos") == ["007.mp4", "c.mp4"]  # a failure replaces no earlier output


def test_a_compass_set(scene, tmp_path, cli):
    write_file(tmp_path / "set/videos/a.mp4", scene.read_bytes())
    for name, video in (("a.1_x", "a.mp4"), ("lost", "b.mp4")):
        instruction = {"video": video, "instruction": {"category_label": "joint", "prompt_en": "Reverse it"}}
        write_file(tmp_path / f"set/edit_instructions/{name}.json", json.dumps(instruction))
    command = "agent", "run", tmp_path / "set", "-o", tmp_path / "set/edited_videos", "--workers", 1
    status, out, _ = cli(*command, "--json")
    assert status == 0 and json.loads(out)["counts"] == {"error": 1, "passed": 1}
    assert (tmp_path / "set/edited_videos/a.1_x.mp4").is_file()


def test_statuses(scene, small_bench, tmp_path, cli):
    out = tmp_path / "out.mp4"
    status, text, _ = cli("agent", "edit", scene, "Remove the dog", "-o", out, "--plan-only")
    assert status == 0 and "remove_sound(target='dog') [implied]" in text and not out.exists()
    status, text, _ = cli("agent", "edit", scene, "Give the dog a hat", "-o", out, "--json")
    assert status == 1 and json.loads(text)["status"] == "refused" and not out.exists()
    assert cli("agent", "edit", scene, "Mute it", "-o", out, "--strict")[0] == 0 and out.exists()
    assert cli("agent", "edit", scene, "Mute it", "-o", scene)[0] == 2
    assert cli("agent", "edit", scene, "Mute it", "-o", scene / "out.mp4")[0] == 2
    assert cli("agent", "edit", tmp_path / "none.mp4", "Mute it", "-o", out)[0] == 2
    (small_bench / ".reasonav").mkdir()
    assert "is or lies in the input" in cli("agent", "run", small_bench, "-o", small_bench)[2]


@pytest.mark.slow
def test_real_words_are_replaced(shared, tmp_path):
    pytest.importorskip("piper")
    out = tmp_path / "out.mp4"
    trace = edit(
        shared / "media/video/grid_swwp2s.mpg", 'Change "white" to "purple"', out, agent=Agent(cache=tmp_path)
    )
    assert "purple" in trace.rounds[-1].steps[0].attempts[-1].verdicts[0].detail
    assert trace.status == "flawed" and ["lips" in reason for reason in trace.reasons] == [True]


@pytest.mark.slow
def test_real_words_are_timed_as_people_timed_them(shared, tmp_path):
    pytest.importorskip("torch")
    clip = shared / "media/video/grid_swwp2s.mpg"
    lines = (line.split() for line in clip.with_suffix(".align").read_text().splitlines())
    true = {word: (int(start) / 25000, int(end) / 25000) for start, end, word in lines}
    heard = LocalPerception(AgentModels(), tmp_path).words(read_sound(clip).samples, careful=False)
    timed = {word.word.lower(): (word.start, word.end) for word in heard}
    assert [timed["white"], timed["with"]] == [
        pytest.approx(true[word], abs=0.06) for word in ("white", "with")
    ]


@pytest.mark.slow
def test_the_real_dog_goes_with_its_barks(shared, sound_model, tmp_path):
    pytest.importorskip("torch")
    figures = dog_figures(shared / "corpus/dog_barks", tmp_path / "out.mp4", Agent(cache=tmp_path))
    # Its lead shows in the first frames and then goes, which the agent notices.
    assert all("steadiness" in reason for reason in read_json(tmp_path / "out.trace.json")["reasons"])
    assert figures.dog_changed > 0.8 and figures.rest_changed < 0.02
    assert figures.barks_fell_db > 20 and figures.rest_kept > 0.9


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_clip_cut_short_is_refused(scene, agent, tmp_path, share):
    (clip := tmp_path / "cut.mp4").write_bytes(scene.read_bytes()[: int(scene.stat().st_size * share)])
    with pytest.raises(InputError, match=clip.name):
        edit(clip, "Reverse it", tmp_path / "out/a.mp4", agent=agent)
    assert not (tmp_path / "out").exists()


def test_an_instruction_that_is_no_text_is_refused(scene, agent):
    with pytest.raises(InputError, match="not valid UTF-8"):
        edit(scene, "Remove the caf\udce9", agent=agent)


def test_hidden_files_are_no_sounds(tmp_path):
    for name in ("._bark.wav", "bark.AIF"):
        (tmp_path / name).touch()
    assert sound_files(tmp_path, "a bark") == [tmp_path / "bark.AIF"]
