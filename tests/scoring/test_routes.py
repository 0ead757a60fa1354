"""The same files give the same figures by every route, and what follows from an edit is no damage."""

import shutil

import numpy as np
import pytest

import reasonav
from reasonav import compass
from reasonav.editbench.bench.layout import read_annotation
from tests.support import compass as sets
from tests.support.editors import load, save
from tests.support.paths import write_lines

SLOW = pytest.param("sound=none", marks=pytest.mark.slow)


def by_pair(bench, name, output, **options):
    a = read_annotation(bench / f"annotations/{name}.json")
    has_stem, mask = a.acoustic_reasoning_kind != "mixture", bench / f"masks/{name}.mp4"
    return reasonav.score_edit(
        bench / f"videos/{name}.mp4",
        output,
        a.instruction,
        a.modalities,
        mask if mask.exists() else None,
        a.edit_window.seconds,
        source_audio=bench / f"audios/{name}.wav",
        target_audio=bench / f"reason_audio/{name}.wav" if has_stem else None,
        ref_image=bench / f"ref_images/{name}.png" if a.has_reference else None,
        **options,
    )


@pytest.mark.parametrize("method", ["oracle", "wrong-time", "blind"])
def test_a_bench_and_score_edit_give_the_same_figures(demo, scored, method):
    predictions = demo / "predictions" / method
    for code, sample in scored("W1", "H1", "T1", "C3", "C5", "R1", "L7", predictions=predictions).items():
        pair = by_pair(demo / "bench", sample.id, predictions / f"videos/{sample.id}.mp4", models=None)
        for name in ("edit_score", "edit_response", "preservation", "edit_where", "edit_which", "edit_when"):
            assert pair.metrics[name] == pytest.approx(sample.metrics[name], abs=1e-4), (code, name)


@pytest.mark.slow
def test_they_do_so_with_models(demo, scored, oracle):
    for code, sample in scored("W1", "C5", "R1", models="sound=none").items():
        pair = by_pair(demo / "bench", sample.id, oracle / f"videos/{sample.id}.mp4", models="sound=none")
        for name in ("intent_score", "content_match", "scene_kept"):
            assert pair.metrics[name] == pytest.approx(sample.metrics[name], abs=1e-4), (code, name)


def test_compass_gives_them_too(demo, tmp_path):
    source, output = (demo / part / "videos/synthetic_C3.mp4" for part in ("bench", "predictions/oracle"))
    (tmp_path / "set/videos").mkdir(parents=True)
    shutil.copy(source, tmp_path / "set/videos/one.mp4")
    sets.add_sample(tmp_path / "set", "one", "video_only")
    (tmp_path / "edited").mkdir()
    (tmp_path / "edited/one.mp4").write_bytes(output.read_bytes())
    names = "preservation,picture_clarity,sound_kept"
    (sample,) = compass.score(
        tmp_path / "set", tmp_path / "out", edited=tmp_path / "edited", metrics=names, workers=0
    ).samples
    pair = reasonav.score_edit(source, output, "Edit one.", models=None, metrics=names)
    assert 0 < sample.metrics["preservation"] == pair.metrics["preservation"]
    assert 0 < sample.metrics["sound_kept"] == pair.metrics["sound_kept"]


@pytest.fixture
def removed(shared, tmp_path):
    """A talking head, and outputs without him: one is silent, one still talks, and one has noise."""
    frames, sound = load(shared / "media/video/grid_lrwp9a.mpg")
    frames, sound = np.ascontiguousarray(frames[:65, ::2, ::2]), sound[: 65 * 640]
    height, width = frames.shape[1:3]
    gone, box = frames.copy(), np.s_[:, height // 8 :, width // 4 : -width // 4]
    gone[box] = np.median(frames[0, :, :8], axis=(0, 1))
    mask = np.zeros_like(frames)
    mask[box] = 255
    noise = np.random.default_rng(0).normal(0, sound.std(), len(sound))
    sounds = {"silent": 0 * sound, "talking": sound, "noisy": noise}
    for name, heard in sounds.items():
        save(tmp_path / name / "one.mp4", gone, heard)
    return save(tmp_path / "source.mp4", frames, sound), save(tmp_path / "mask.mp4", mask, None), list(sounds)


@pytest.mark.parametrize("models", ["none", SLOW])
def test_who_is_removed_falls_silent_by_either_route(removed, tmp_path, models):
    (source, mask, methods), metric = removed, "edit_score" if models == "none" else "intent_score"
    row = {"id": "one", "video": source.name, "mask": mask.name, "instruction": "Remove the woman"}
    row |= {"sub_track": "L4_region_animal_object", "operation": "remove_instance"}
    reasonav.build(write_lines(tmp_path / "corpus.jsonl", [row]), bench := tmp_path / "bench", workers=0)

    def routes(method):
        results = reasonav.score(
            bench, tmp_path / method, tmp_path / f"{method}-out", models=models, workers=0
        )
        pair = reasonav.score_edit(source, tmp_path / method / "one.mp4", row["instruction"], models=models)
        return results.samples[0].metrics[metric], pair.metrics[metric]

    for silent, talking, noisy in zip(*map(routes, methods), strict=True):
        assert silent > 1.5 * talking > 1.5 * noisy


def test_lips_and_another_voice_are_no_damage_where_they_follow(demo, tmp_path):
    frames, sound = load(source := demo / "bench/videos/synthetic_L2.mp4")

    def kept(instruction, pictures, heard):
        output = save(tmp_path / "output.mp4", pictures, heard, crf=10)
        return reasonav.score_edit(source, output, instruction, models=None).metrics["preservation"]

    mouth = frames.copy()
    mouth[:, 90:120, 140:190] = 255 - mouth[:, 90:120, 140:190]
    assert kept('Make him say "no"', mouth, sound) > 0.99 > 0.97 > kept("Add a beep", mouth, sound)
    level = np.repeat(sound.reshape(-1, 640).std(axis=1), 640)
    voice = level * np.sqrt(2) * np.sin(np.cumsum(0.1 + 0.05 * np.sin(np.arange(len(sound)) / 900)))
    assert (
        kept("Replace the man with a chef", frames, voice)
        > 0.6
        > 0.2
        > kept("Paint the wall red", frames, voice)
    )
    assert kept("Replace the man with a chef", frames, 0 * sound) < 0.1


def test_a_mute_is_silence_at_the_time_that_it_names_and_a_new_speed_excuses_no_noise(demo, tmp_path):
    frames, sound = load(source := demo / "bench/videos/synthetic_T2.mp4")

    def score(instruction, heard, pictures=frames, metric="edit_score"):
        output = save(tmp_path / "output.mp4", pictures, heard, crf=10)
        return reasonav.score_edit(source, output, instruction, models=None).metrics[metric]

    assert score("Mute the video", 0 * sound) > 0.9 and score("Mute the video", sound / 4) < 0.1
    gap = sound * (np.abs(np.arange(len(sound)) - 24000) > 8000)
    assert score("Mute from 1 s to 2 s", gap) > 0.9 and score("Mute from 1 s to 2 s", 0 * sound) < 0.1
    noise = np.random.default_rng(0).normal(0, 0.1, len(sound) // 2)
    right, noisy = (
        score("Speed it up", heard, frames[::2], "preservation") for heard in (sound[::2].copy(), noise)
    )
    assert right > 0.7 and noisy < 0.1
