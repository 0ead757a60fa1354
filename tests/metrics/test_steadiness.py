"""An edit that holds, on a textured scene that pans."""

import cv2
import numpy as np
import pytest

import reasonav
from tests.support.editors import save

FRAMES, BOX = 40, np.s_[30:70, 60:110]


def scene(seed, pan):
    noise = np.random.default_rng(seed).integers(0, 256, (12, 40, 3), np.uint8)
    wide = cv2.resize(noise, (320, 96), interpolation=cv2.INTER_CUBIC)
    return np.array([wide[:, round(pan * n) :][:, :160] for n in range(FRAMES)])


def edited(source, new, frames=slice(None)):
    output = source.copy()
    output[frames, *BOX] = new[frames, *BOX]
    return output


@pytest.fixture
def steadiness(tmp_path):
    def measure(source, output, instruction="Replace the car with a bus.", **options):
        files = (save(tmp_path / f"{n}.mp4", clip, None) for n, clip in enumerate((source, output)))
        return reasonav.score_edit(*files, instruction, models="none", **options).metrics["steadiness"]

    return measure


@pytest.mark.parametrize("pan", [0, 0.5, 2])
def test_a_copy_and_an_edit_that_moves_with_its_scene_are_steady(steadiness, pan):
    source = scene(0, pan)
    assert steadiness(source, source) > 0.99
    assert steadiness(source, edited(source, scene(1, pan))) > 0.9


@pytest.mark.parametrize("pan", [0, 1])
@pytest.mark.parametrize("period", [2, 10])
def test_the_source_flashing_through_costs(steadiness, pan, period):
    source = scene(0, pan)
    assert steadiness(source, edited(source, scene(1, pan), np.arange(FRAMES) % period != 1)) < 0.4


def test_a_patch_that_jumps_between_colours_costs(steadiness):
    source = scene(0, 0)
    colours = np.eye(3, dtype=np.uint8)[np.arange(FRAMES) % 3, None, None] * 200
    assert steadiness(source, edited(source, np.broadcast_to(colours, source.shape)), "Remove the car.") < 0.2


def test_an_edit_that_fades_out_and_back_costs(steadiness):
    source = scene(0, 0)
    shown = np.abs(np.linspace(-2, 2, FRAMES)).clip(1, 2)[:, None, None, None] - 1
    assert (
        steadiness(source, (source + shown * (edited(source, scene(1, 0)) - 1.0 * source)).astype(np.uint8))
        < 0.5
    )


def test_a_still_patch_costs_only_where_the_scene_moves(steadiness):
    still, moving = scene(0, 0), scene(0, 1)
    assert steadiness(still, edited(still, scene(1, 0)), "Add a vase.") > 0.95
    assert steadiness(moving, edited(moving, scene(1, 0)), "Add a vase.") < 0.3
    assert steadiness(still, edited(still, scene(1, 0)), "Add a dog.") < 0.3
    assert steadiness(moving, edited(moving, scene(1, 0)), "Add a caption.") > 0.95


def test_the_edges_of_a_window_and_the_sources_own_cuts_are_no_flicker(steadiness):
    source = np.concatenate([scene(seed, 0)[:10] for seed in range(4)])
    assert steadiness(source, edited(source, 255 - source)) > 0.9
    still = scene(0, 0)
    assert steadiness(still, edited(still, scene(1, 0), np.s_[10:30]), window=(0.4, 1.2)) > 0.95


def test_one_frame_is_scored(steadiness):
    assert 0 <= steadiness(scene(0, 1), scene(1, 0)[:1]) <= 1
    assert steadiness(scene(0, 0)[:1], scene(0, 0)[:1]) == 1
