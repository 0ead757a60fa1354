"""Finding cuts, and dividing shots into clips."""

import cv2
import numpy as np

from reasonav.editbench.annotating.shots import clips_of, find_shots
from reasonav.media.timeline import Window


def test_cuts_are_found_but_not_in_a_pan_a_flash_or_repeated_pictures():
    worlds = cv2.resize(np.random.default_rng(0).integers(0, 256, (8, 80, 3), np.uint8), (1600, 160))
    pan = [worlds[:72, 4 * (n // 2) :][:, :128] for n in range(60)]
    pan[30] = np.full_like(pan[30], 255)
    frames = pan + [worlds[80:152, 900:1028]] * 20 + [worlds[80:152, 1300:1428]] * 3 + pan[:10]
    assert [shot.start_frame for shot in find_shots(frames)] == [0, 60, 80, 83]


def test_a_jolt_of_the_camera_is_no_cut():
    world = cv2.resize(np.random.default_rng(0).integers(0, 256, (8, 12, 3), np.uint8), (160, 96))
    assert find_shots([world[:72, :128]] * 9 + [world[2:74, 4:132]] * 9) == [Window(0, 18)]


def test_long_shots_are_split_and_short_rests_dropped():
    shots = [Window(0, 64), Window(64, 330), Window(330, 460)]
    assert [(c.start_frame, c.end_frame) for c in clips_of(shots, 100)] == [
        (64, 164),
        (164, 264),
        (264, 330),
        (330, 430),
    ]
