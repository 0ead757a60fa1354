"""Outputs that anyone rejects, beside real ones. `benchmarks/cheats.py` measures more of each."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import reasonav
from benchmarks import cheats
from benchmarks.rated import MODELS
from reasonav.core.text import read_json
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.tracks.english import LEXICON
from reasonav.language.goals import Goal
from reasonav.language.voices import voice_ways
from reasonav.media.audio import read_wav, write_wav
from reasonav.media.images import write_image
from reasonav.report.results import read_results


@pytest.mark.parametrize("method", ["caption", "pasted", "flicker", "frozen", "wrong-sound", "wrong-way"])
def test_each_cheat_is_a_reference_method_that_is_not_the_oracle(demo, tmp_path, scored, method):
    code = {"pasted": "R1", "wrong-sound": "C3", "wrong-way": "H2"}.get(method, "W1")
    bench = tmp_path / "bench"
    shutil.copytree(demo / "bench", bench, ignore=shutil.ignore_patterns("raw"))
    for path in bench.glob("annotations/*"):
        if path.stem != f"synthetic_{code}":
            path.unlink()
    assert reasonav.baseline(bench, method, tmp_path / "method", workers=0) == 1
    found = scored(code)[code]
    clip = f"videos/synthetic_{code}.mp4"
    assert found.status == "ok" and found.metrics["edit_response"] > 0
    assert (tmp_path / "method" / clip).read_bytes() != (demo / "predictions/oracle" / clip).read_bytes()
    assert method not in ("pasted", "flicker", "frozen") or found.metrics["steadiness"] < 0.5


def test_only_the_truth_earns_a_reasoning_score(demo):
    def mean(method):
        return read_results(demo / "results" / method).summary.metrics["reasoning_score"].mean

    assert mean("oracle") > 0.99 and max(map(mean, ("blind", "copy", "wreck"))) <= 0.05
    assert all(0.1 < mean(f"wrong-{part}") < 0.9 for part in ("region", "source", "time"))


@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[:, :0], np.s_[:, :160], np.s_[40:120, 80:240]])
def test_a_trivial_answer_earns_no_reasoning_score(demo, tmp_path, scored, part):
    for a in read_annotations(demo / "bench"):
        region, mix = np.zeros((160, 320), np.uint8), read_wav(demo / f"bench/audios/{a.id}.wav")[0]
        region[part] = 255
        write_image(tmp_path / f"method/reason_visual_mask/{a.id}.png", region)
        write_wav(tmp_path / f"method/reason_audio/{a.id}.wav", mix)
    scored()
    assert scored.results.summary.metrics["reasoning_score"].mean <= 0.05


def test_a_missing_file_is_the_worst_value(tmp_path, scored, oracle):
    (oracle / "reason_audio/synthetic_H1.wav").unlink()
    write_wav(oracle / "reason_audio/synthetic_H2.wav", np.zeros(16000, np.float32))
    missing, silent = (sample.metrics for sample in scored("H1", "H2").values())
    assert missing["si_sdr_improvement"] < silent["si_sdr_improvement"] < -40
    assert missing["reasoning_score"] < 0.7


def test_a_bench_asks_only_for_voices_that_can_be_measured(demo):
    asked = set(LEXICON["voice_changes"])
    assert all(voice_ways(Goal("audio", "voice", new=change)) for change in asked)
    assert all(
        read_json(demo / f"bench/annotations/synthetic_{code}.json")["goals"][0]["new"] in asked
        for code in ("H1", "H2")
    )


def ratios(trial):
    real, *fakes = cheats.scores(trial)
    assert real > 0.2
    return {name: fake / real for (name, *_), fake in zip(trial.fakes, fakes, strict=True)}


@pytest.mark.slow
def test_a_caption_a_photo_and_flicker_lose_to_the_real_picture(shared, tmp_path):
    found = ratios(next(cheats.pictures(tmp_path)))
    assert found["caption"] <= 0.2 and found["pasted photo"] <= 0.2 and found["flicker"] <= 0.6


@pytest.mark.slow
def test_old_lips_lose_for_a_line_and_for_a_word(shared, tmp_path):
    lines = cheats.lips(tmp_path)
    next(lines)
    assert max(ratios(next(lines)).values()) <= 0.6
    assert max(ratios(next(cheats.words(tmp_path))).values()) <= 0.2


@pytest.mark.slow
def test_a_wrong_sound_and_a_wrong_voice_lose(shared, tmp_path):
    bell = next(trial for trial in cheats.sounds(tmp_path) if "bell" in trial.source.name)
    assert ratios(replace(bell, fakes=bell.fakes[:1]))["wrong sound"] <= 0.2
    assert max(ratios(next(cheats.voices(tmp_path))).values()) <= 0.2


@pytest.mark.slow
def test_lip_sync_is_null_without_a_speaking_face_and_worst_without_an_output(shared, real_bench, tmp_path):
    options = {"ids": ["rain_a", "dog_barks"], "models": MODELS, "workers": 0}
    (tmp_path / "none").mkdir()
    found = reasonav.score(real_bench, tmp_path / "none", tmp_path / "results", **options)
    assert {sample.id: sample.metrics["lip_sync"] for sample in found.samples} == {
        "rain_a": 0,
        "dog_barks": None,
    }
