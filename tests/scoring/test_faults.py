"""No fault of this toolkit, a model or the machine becomes a score, and no bad output gains by one."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import reasonav
from reasonav.core.errors import MissingModel
from reasonav.editbench.scoring import sample
from reasonav.models import tagger


def test_our_arithmetic_is_tried_again_and_is_then_unscored(demo, scored, oracle, monkeypatch, cli):
    faults = [True, True, True]  # both tries of the first sample, and one of the second
    real = sample.measure_edit

    def failing(*given, **options):
        if faults and faults.pop(0):
            raise FloatingPointError("ours")
        return real(*given, **options)

    monkeypatch.setattr(sample, "measure_edit", failing)
    found = scored("W1", "W2")
    assert (found["W1"].status, set(found["W1"].metrics.values())) == ("unscored", {None})
    assert found["W2"].status == "ok" and scored.results.summary.details["failed_samples"] == ["synthetic_W1"]


@pytest.mark.parametrize(
    ("decoding_dies", "status", "code"), [(False, "unscored", 1), (True, "undecodable", 0)]
)
def test_a_dead_worker_is_the_methods_fault_only_if_decoding_kills_it(
    demo, oracle, tmp_path, monkeypatch, cli, decoding_dies, status, code
):
    measure = sample.measure

    def dying(job):
        return os._exit(9) if job.id == "synthetic_W1" and not job.clip_fault else measure(job)

    monkeypatch.setattr("reasonav.editbench.scoring.score.measure", dying)
    if decoding_dies:
        monkeypatch.setattr("reasonav.editbench.scoring.score.decode_clip", dying)
    arguments = ("--limit", 2, "--models", "none", "--workers", 1)
    ended, out, _ = cli("score", demo / "bench", oracle, "-o", tmp_path / "results", *arguments)
    assert ended == code and f"1 {status}: synthetic_W1" in out


def test_being_unscored_cannot_raise_a_rank(demo, tmp_path, monkeypatch):
    """The cheat is a little better on one sample, and breaks the scorer on the one that it could not do."""
    honest = shutil.copytree(demo / "predictions/oracle", tmp_path / "honest")
    for part in ("videos/synthetic_W1.mp4", "audios/synthetic_W1.wav"):
        if (honest / part).exists():
            shutil.copy(demo / "predictions/wrong-time" / part, honest / part)
    reasonav.score(demo / "bench", honest, tmp_path / "a", limit=2, models=None, workers=0)
    measure = sample.measure
    monkeypatch.setattr(
        "reasonav.editbench.scoring.score.measure", lambda job: 1 / 0 if "W2" in job.id else measure(job)
    )
    cheat = demo / "predictions/oracle"
    reasonav.score(demo / "bench", cheat, tmp_path / "b", method="cheat", limit=2, models=None, workers=0)
    first, second = reasonav.compare([tmp_path / "a", tmp_path / "b"], tmp_path / "board").standings
    assert (first.method, second.rank) == ("honest", 2)
    assert second.metrics["edit_score"].mean > first.metrics["edit_score"].mean


def test_a_link_to_nothing_is_named_and_is_not_missing(scored, oracle):
    (video := oracle / "videos/synthetic_W1.mp4").unlink()
    video.symlink_to("/unmounted/a.mp4")
    assert [one.status for one in scored("W1", "W2").values()] == ["unscored", "ok"]
    shutil.rmtree(video.parent)
    video.parent.symlink_to("/unmounted")
    with pytest.raises(reasonav.InputError, match="is a link to /unmounted"):
        scored("W1")


def test_what_may_not_be_read_is_named_and_is_not_missing(scored, oracle, monkeypatch):
    def denying(real, name):
        def denied(path, *more, **options):
            if Path(path) == oracle / name:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
            return real(path, *more, **options)

        return denied

    monkeypatch.setattr(Path, "open", denying(Path.open, "videos/synthetic_W1.mp4"))
    found = scored("W1", "W2")
    assert [one.status for one in found.values()] == ["unscored", "ok"] and "denied" in found["W1"].notes[0]
    monkeypatch.setattr(os, "scandir", denying(os.scandir, "videos"))
    with pytest.raises(reasonav.InputError, match="videos: cannot be read: Permission denied"):
        scored("W1")


@pytest.fixture
def without_yamnet(monkeypatch):
    def refusing(name):
        raise MissingModel(f"{name}: the model cannot be loaded: refused")

    monkeypatch.setattr(tagger, "pinned_file", refusing)
    monkeypatch.delenv("REASONAV_MODELS", raising=False)


@pytest.mark.slow
def test_a_tone_is_no_cats_meow_where_nothing_can_hear_it(tmp_path, cli, monkeypatch, without_yamnet):
    source = np.random.default_rng(0).normal(0, 0.01, 32000)
    for name, sound in (("source", source), ("tone", source + 0.3 * np.sin(np.arange(32000) * 0.4))):
        soundfile.write(tmp_path / f"{name}.wav", sound, 16000)
    edit = (tmp_path / "source.wav", tmp_path / "tone.wav", "Add a cat's meow.")
    status, _, error = cli("score-edit", *edit)
    assert status == 2 and "--models sound=none" in error and "REASONAV_MODELS" in error
    assert reasonav.score_edit(*edit[:2], "Make it louder.").metrics["intent_score"] is not None
    monkeypatch.setenv("REASONAV_MODELS", "sound=none")
    found = reasonav.score_edit(*edit)
    assert found.metrics["intent_score"] is found.metrics["content_match"] is None


@pytest.mark.slow
def test_a_bench_is_not_scored_without_a_model_that_it_needs(demo, tmp_path, scored, oracle, without_yamnet):
    with pytest.raises(MissingModel, match="Nothing was scored"):
        scored("C3", models="auto")
    assert not (tmp_path / "results").exists()
    made = scored("C3", models="sound=none")["C3"]
    for path in oracle.glob("*/synthetic_C3.*"):
        path.unlink()
    missing = scored("C3", models="sound=none")["C3"]
    assert (missing.status, missing.metrics["edit_score"]) == ("missing", 0)
    assert made.metrics["intent_score"] is missing.metrics["intent_score"] is None
