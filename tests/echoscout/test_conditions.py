"""Rooms, noise and other heads."""

from random import Random

import numpy as np
import pytest

import reasonav
from reasonav import echoscout
from reasonav.core.errors import InputError
from reasonav.echoscout.sound.head import spherical_head
from reasonav.echoscout.sound.noise import diffuse_noise
from reasonav.echoscout.sound.recording import read_recording
from reasonav.echoscout.sound.room import Room
from reasonav.media.audio import decibels

HARD = {"echo": 0.4, "snr": 15, "vary_head": True}


def build(scout, root, **conditions):
    sources = scout / "sources"
    return echoscout.build(
        sources / "objects.jsonl", root, sounds=sources / "sounds", recordings=2, workers=0, **conditions
    )


@pytest.mark.parametrize("echo", [0.3, 0.6])
def test_a_room_rings_for_as_long_as_it_says(echo):
    room = Room((6, 5, 3), (2.5, 2, 1.5), 30, 1.5, echo)
    energy = np.square(room.reflections(40, 0)).sum(axis=0)
    left = decibels(energy[::-1].cumsum()[::-1] / energy.sum())
    assert 3 * ((left < -25).argmax() - (left < -5).argmax()) / 16000 == pytest.approx(echo, abs=0.12)


@pytest.mark.parametrize("seed", range(5))
def test_a_source_is_inside_any_drawn_room(seed):
    chance = Random(seed)
    room = Room.draw(0.3, chance)
    assert np.isfinite(heard := room.reflections(chance.uniform(0, 360), chance.uniform(-80, 80))).all()
    assert heard.any()


def test_noise_comes_from_no_side():
    left, right = np.fft.rfft(diffuse_noise(spherical_head(), np.random.default_rng(0)), axis=0).T
    low, high = (
        abs(np.vdot(left[band], right[band])) / np.linalg.norm(left[band]) / np.linalg.norm(right[band])
        for band in (slice(300, 1000), slice(30000, 60000))
    )
    assert low > 0.8 and high < 0.2 and np.linalg.norm(left) == pytest.approx(np.linalg.norm(right), rel=0.1)


def test_another_head_has_other_delays_on_the_same_side():
    def delay(head):
        left, right = head.toward(90, 0)
        return int(np.correlate(left, right, "full").argmax()) - len(left) + 1

    own = delay(head := spherical_head())
    others = {delay(head.varied(np.random.default_rng(seed))) for seed in range(8)}
    assert len(others) > 1 and all(0.75 < other / own < 1.25 for other in others)


def test_a_hard_root_is_valid_and_never_silent(scout, tmp_path):
    report = build(scout, tmp_path / "root", clean_share=0.5, **HARD)
    assert (report.format_version, report.conditions.echo) == (2, 0.4)
    assert reasonav.validate(tmp_path / "root", deep=True, workers=0) == []
    episodes = {e.audio: e for e in echoscout.read_episodes(tmp_path / "root", "all") if e.audio}
    assert {episode.level for episode in episodes.values()} == {"clean", "hard"}
    for audio, episode in episodes.items():
        quietest = read_recording(tmp_path / "root" / audio).reshape(250, -1).std(axis=1).min()
        assert (quietest > 1e-4) == (episode.level == "hard")


@pytest.mark.parametrize("wrong", [{"echo": 5}, {"snr": float("nan")}, {"clean_share": 2}])
def test_conditions_out_of_range_are_refused(scout, tmp_path, wrong):
    with pytest.raises(InputError, match="must be from"):
        build(scout, tmp_path / "root", **wrong)
    assert not (tmp_path / "root").exists()
