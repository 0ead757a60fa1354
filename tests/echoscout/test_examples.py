"""The parts of training that need no torch."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasonav.core.errors import InputError
from reasonav.echoscout import read_episodes
from reasonav.echoscout.observations import Observer
from reasonav.echoscout.sound.recording import read_recording
from reasonav.echoscout.train.config import PRESETS, read_config
from reasonav.echoscout.train.cues import Cues, mirrored
from reasonav.echoscout.train.examples import Examples, shrunk
from reasonav.echoscout.train.features import BANDS, binaural_features
from reasonav.echoscout.train.wording import describing


def stages(*names):
    return "".join(f'[[stages]]\nname = "{name}"\nsteps = 3\nlearning_rate = 0.1\n' for name in names)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_ablation_skips_sft_at_the_same_step_count(preset):
    full, ablated = (read_config(preset, ablation=ablation).schedule for ablation in (False, True))
    assert [stage.name for stage in full] == ["alignment", "sft", "av_idm"]
    assert [stage.name for stage in ablated] == ["alignment", "av_idm"] and ablated[0] == full[0]
    assert sum(stage.steps for stage in ablated) == sum(stage.steps for stage in full)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stages = [", "not valid TOML"),
        ("batchsize = 2\n" + stages("sft"), "unknown field 'batchsize'"),
        (stages("sft", "alignment"), "in the order alignment, sft, av_idm"),
        (stages("sft", "sft"), "once each"),
        ("ablation = true\n" + stages("sft"), "needs both stages"),
    ],
)
def test_a_bad_config_is_refused_before_anything_is_written(text, cause, tmp_path, cli):
    config = tmp_path / "bad.toml"
    config.write_text(text)
    status, _, error = cli("echoscout", "train", tmp_path, "-o", tmp_path / "run", "--config", config)
    assert status == 2 and "bad.toml" in error and cause in error
    assert not (tmp_path / "run").exists()


def test_a_folder_that_is_no_run_is_no_policy(scout, tmp_path, cli):
    status, _, error = cli("echoscout", "eval", scout / "root", "--policy", tmp_path, "-o", tmp_path / "out")
    assert status == 2 and "has no training.json" in error


@settings(max_examples=10, deadline=None, derandomize=True)
@given(delay=st.integers(-10, 10))
def test_features_hold_the_phase_of_a_delay(delay):
    wave = 0.1 * np.sin(2 * np.pi * 500 / 16000 * (np.arange(16000)[:, None] - [0, delay]))
    left, right, cosine, sine = binaural_features(wave.astype(np.float32))[5].astype(float)
    band = left.argmax()
    assert right[band] == pytest.approx(left[band], abs=0.02)
    assert np.arctan2(sine[band], cosine[band]) == pytest.approx(2 * np.pi * 500 * delay / 16000, abs=0.02)


def test_silence_has_no_level_and_no_phase():
    features = binaural_features(np.zeros((160000, 2), np.float32))
    assert features.shape == (125, 4, BANDS) and not features.any()


def test_a_dry_example_tells_what_and_when_but_not_where(scout):
    examples = Examples(scout / "root", read_episodes(scout / "root", "train"), 64, Cues())
    dry, placed = (examples.draw(objective, Random(0)) for objective in ("describe_dry", "describe"))
    assert np.array_equal(dry.sound[:, 0], dry.sound[:, 1]) and np.abs(dry.sound[:, 3]).max() < 1e-3
    assert np.abs(placed.sound[:, 3]).max() > 0.5
    assert describing(dry)[1].startswith(dry.events[0].label) and "yaw" not in describing(dry)[1]
    assert f"yaw {round(placed.events[0].box.centre[0])}," in describing(placed)[1]


def test_an_inversions_rotation_leads_to_its_second_view(scout):
    episode = read_episodes(scout / "root", "train", ["sound_order"])[0]
    examples = Examples(scout / "root", [episode], 64, Cues())
    for seed in range(8):
        example = examples.draw("invert", Random(seed))
        pose = example.situation.pose.turned(example.action.yaw, example.action.pitch)
        assert np.array_equal(example.after, shrunk(Observer(scout / "root").view(episode, pose), 64))


def test_a_bad_recording_is_passed_over_and_named(root):
    episodes = read_episodes(root, "train", ["sound_order"])
    (root / episodes[0].audio).write_bytes(b"not sound")
    examples = Examples(root, episodes, 64, Cues())
    drawn = {examples.draw("describe", Random(seed)).events for seed in range(120)}
    readable = {episode.events for episode in episodes} - {episodes[0].events}
    swapped = {tuple(replace(event, box=event.box.mirrored()) for event in events) for events in readable}
    assert drawn == readable | swapped
    assert [episodes[0].audio in reason for reason in examples.unreadable] == [True]
    with pytest.raises(InputError, match="gave no example"):
        Examples(root, episodes[:1], 64, Cues()).draw("describe", Random(0))


def test_mirrored_cues_are_those_of_the_ears_swapped(root):
    samples, cues = read_recording(root / read_episodes(root, "train", ["sound_order"])[0].audio), Cues()
    assert not np.allclose(cues(samples), cues(samples[:, ::-1]), atol=0.1)
    assert np.allclose(mirrored(cues(samples)), cues(samples[:, ::-1]), atol=0.02)
