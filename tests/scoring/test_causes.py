"""The first cause that a result names is the thing that its method does wrong."""

import shutil

import numpy as np
import pytest
from scipy.signal import resample

from reasonav.core.runner import Runner
from reasonav.editbench.bench.layout import read_annotations
from reasonav.media.audio import read_wav
from reasonav.report.results import read_results
from reasonav.tour import rank_baselines
from tests.support.editors import load, save

NOTHING = "Nothing cost it much"
DAMAGE = ("outside the", "was to stay", "no longer")


def expected(method, a, bench):
    """Words of which the first cause must have one."""
    partial = a.edit_window.length < 0.9 * a.num_frames
    mix, truth = (
        read_wav(bench / f"{part}/{a.id}.wav")[0][a.edit_window.samples]
        for part in ("audios", "reason_audio")
    )
    is_masked = np.std(mix - truth) < 0.12 * np.std(truth)  # the rest is 18 dB under the target
    outside = np.delete(read_wav(bench / f"audios/{a.id}.wav")[0], a.edit_window.samples)
    shows_outside = partial and ("video" in a.modalities or np.std(outside) > 0.05 * np.std(mix))
    has_region = a.visual_reasoning_kind != "unavailable" and a.sub_track.partition("_")[0] not in (
        "L1",
        "L6",
    )
    other_sound = [
        "a sound changed that was to stay",
        "rest of the sound",
        *["sound changed too little"] * int(is_masked),
    ]
    return {
        "oracle": [NOTHING],
        "copy": ["changed too little"],
        "wreck": DAMAGE,
        "wrong-region": ["outside the true region" if has_region else NOTHING],
        "wrong-source": [NOTHING] if a.acoustic_reasoning_kind == "mixture" else other_sound,
        "wrong-time": ["outside the window", "part of the window"] if partial else ["part of the window"],
        "whole-clip": ["outside the window" if shows_outside else NOTHING],
        "paint": [NOTHING if "video" in a.modalities else "sound changed too little"],
        "blind": [*DAMAGE, "changed too little", "part of the window"],
    }[method]  # fmt: skip


def untrue(bench, results):
    annotations = {a.id: a for a in read_annotations(bench)}
    for method in results.iterdir():
        for sample in read_results(method).samples:
            first = sample.details["cause"].partition(" (")[0]
            if not any(words in first for words in expected(method.name, annotations[sample.id], bench)):
                yield method.name, sample.id, first
            if shifts := [step for step in sample.details["alignment"] if step.startswith("sound moved")]:
                yield method.name, sample.id, shifts


def test_on_every_sample_of_the_demo(demo):
    assert (
        len(list((demo / "results").iterdir())) == 9 and list(untrue(demo / "bench", demo / "results")) == []
    )


@pytest.mark.slow
def test_on_real_footage(real_bench, tmp_path):
    """One sample of each kind of truth. `benchmarks/reference_scores.py` scores the whole corpus."""
    bench = shutil.copytree(real_bench, tmp_path / "bench", ignore=shutil.ignore_patterns("raw"))
    for a in read_annotations(bench):
        if a.sub_track.partition("_")[0] not in ("W1", "H1", "H3", "T1", "C4", "L1"):
            (bench / f"annotations/{a.id}.json").unlink()
    with Runner(0) as runner:
        rank_baselines(bench, tmp_path, runner)
    assert list(untrue(bench, tmp_path / "results")) == []


def test_a_change_outside_the_window_shows_in_its_lane(demo):
    (sample,) = (one for one in read_results(demo / "results/whole-clip").samples if one.id == "synthetic_L7")
    assert set(sample.details["playback"]["changed"]["picture"]) == {"9"}


@pytest.mark.parametrize("others_have_sound", [True, False])
def test_a_clip_without_a_sound_track_is_named(scored, oracle, others_have_sound):
    for path in oracle.glob("videos/*"):
        if "H1" in path.name:
            save(path, load(path)[0], None)
        elif not others_have_sound:
            path.unlink()
    (sample,) = scored("H1").values()
    assert (sample.status, sample.details["cause"]) == ("no_audio", "The output has no sound track.")
    assert sample.metrics["edit_score"] == 0


def test_a_shift_of_the_whole_tracks_pitch_picks_no_source(demo, scored, tmp_path):
    for code in ("H1", "H2", "C2"):
        frames, sound = load(demo / f"bench/videos/synthetic_{code}.mp4")
        higher = np.concatenate(
            [
                np.resize(resample(part, 1016), 1280)
                for part in np.resize(sound, (len(sound) // 1280 + 1, 1280))
            ]
        )
        save(tmp_path / f"method/synthetic_{code}.mp4", frames, higher[: len(sound)])
    assert max(sample.metrics["edit_which"] for sample in scored("H1", "H2", "C2").values()) < 0.2
