"""`score-edit`: one source and one output, with no bench."""

import json

import numpy as np
import pytest
import soundfile

import reasonav
from reasonav.media.images import write_image
from tests.support.editors import load, save


@pytest.fixture
def files(demo):
    """The source, the oracle's edit and the mask of a sample that asks only for the picture."""
    folders = ("bench/videos", "predictions/oracle/videos", "bench/masks")
    return [demo / folder / "synthetic_L2.mp4" for folder in folders]


def locality(source, output, *arguments, instruction="Make it red.", **options):
    return reasonav.score_edit(source, output, instruction, *arguments, models=None, **options)


def test_it_scores_as_the_bench_does(demo, files, scored, oracle):
    source, output, mask = files
    found = locality(source, output, ["video"], mask)
    assert found.metrics["edit_score"] == pytest.approx(scored("L2")["L2"].metrics["edit_score"], abs=0.01)
    assert found.metrics["intent_score"] is None and not found.notes
    assert locality(source, source, ["video"], mask).metrics["edit_score"] == 0


def test_without_mask_or_window_it_says_that_only_content_can_tell(files):
    found = locality(*files[:2])
    assert found.modalities == ("video",) and found.metrics["edit_where"] is None
    assert "only content can tell" in found.notes[0]


def test_a_silent_portrait_clip_with_a_still_mask_and_a_window(files, tmp_path):
    frames = np.ascontiguousarray(np.rot90(load(files[0])[0], axes=(1, 2)))
    source, mask = save(tmp_path / "source.mp4", frames, None), np.zeros(frames.shape[1:3], np.uint8)
    frames[25:50, 40:120, 40:120], mask[40:120, 40:120] = (250, 0, 250), 1
    output = save(tmp_path / "output.mp4", frames, None, size=(96, 160), fps=30)
    write_image(tmp_path / "mask.png", mask)
    right, early = (locality(source, output, None, tmp_path / "mask.png", w) for w in ((1, 2), (0, 0.8)))
    assert min(right.metrics[name] for name in ("edit_score", "edit_where", "edit_when")) > 0.85
    assert early.metrics["edit_score"] == 0


def test_sounds_alone(demo, tmp_path):
    sound, rate = soundfile.read(source := demo / "bench/audios/synthetic_W1.wav")
    sound[16000:24000] += 0.2 * np.sin(np.arange(8000))
    soundfile.write(tmp_path / "output.flac", np.c_[sound, sound] / 2, rate)
    found = locality(source, tmp_path / "output.flac", instruction="Add a beep.", window=(1, 1.5))
    assert found.modalities == ("audio",) and found.metrics["edit_score"] > 0.8
    with pytest.raises(reasonav.InputError, match="has no picture to edit"):
        locality(source, source, ["video"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--window", "2"), "write it as START:END"),
        (("--window", "9:10"), "which lasts 2.6 s"),
        (("--window", "nan:1"), "is no stretch"),
        (("--modality", "smell"), "video or audio, not 'smell'"),
        (("--mask", "absent.png"), "absent.png"),
        (("--mask", "square.png"), "not the shape of its video"),
        (("--mask", "empty.png"), "marks nothing"),
    ],
)
def test_bad_input_is_named(files, tmp_path, monkeypatch, cli, flags, message):
    monkeypatch.chdir(tmp_path)
    write_image(tmp_path / "square.png", np.eye(64, dtype=np.uint8))
    write_image(tmp_path / "empty.png", np.zeros((192, 320), np.uint8))
    status, _, error = cli("score-edit", *files[:2], "Make it red.", "--models", "none", *flags)
    assert status == 2 and message in error


def test_the_command(files, tmp_path, cli):
    command = ("score-edit", *files[:2], "Make it red.", "--models", "none")
    status, out, _ = cli(*command, "--mask", files[2], "--json", "--strict")
    assert status == 0 and json.loads(out)["metrics"]["edit_score"] > 0.95
    assert cli(*command, "--strict")[0] == 1
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    status, _, error = cli("score-edit", files[0], tmp_path / "broken.mp4", "Go.", "--models", "none")
    assert status == 2 and "broken.mp4" in error
