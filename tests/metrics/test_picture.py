from itertools import combinations, islice

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasonav.media.excerpts import read_frames
from reasonav.metrics import picture_change

FRAMES, ROWS, COLUMNS = 12, 144, 256
MASK = np.zeros((ROWS, COLUMNS), bool)
MASK[40:100, 60:120] = True


def scenery(seed):
    """Smooth colours with fine detail on them, seen by a camera that pans."""
    chance = np.random.default_rng(seed)
    coarse, fine = (
        cv2.resize(
            chance.normal(0, 1, (n, 2 * n, 3)), (COLUMNS + FRAMES, ROWS), interpolation=cv2.INTER_CUBIC
        )
        for n in (5, 18)
    )
    wide = (120 + 25 * coarse + 14 * fine).clip(30, 215).astype(np.uint8)
    return np.array([wide[:, n : n + COLUMNS] for n in range(FRAMES)])


SOURCE = scenery(0)
EDITED = np.where(MASK[..., None], SOURCE // 3 + np.uint8([160, 0, 0]), SOURCE)


def levels(clip):
    return np.rint(clip).clip(0, 255).astype(np.uint8)


def moved(clip, zoom=1.0, shift=0.0):
    matrix = cv2.getRotationMatrix2D((COLUMNS / 2, ROWS / 2), 0, zoom) + np.array([[0, 0, shift], [0, 0, 0]])
    return np.array([cv2.warpAffine(f, matrix, (COLUMNS, ROWS), borderMode=cv2.BORDER_REFLECT) for f in clip])


# Each takes a strength from 0 to 1.
GLOBAL = {
    "brighter": lambda clip, x: levels(clip + 35.0 * x),
    "gamma": lambda clip, x: levels(255 * (clip / 255) ** (1 + 0.5 * x)),
    "tint": lambda clip, x: levels(clip * np.array([1 - 0.15 * x, 1, 1 + 0.15 * x])),
    "range": lambda clip, x: levels((clip - 16 * x) * (1 + 0.3 * x)),
    "desaturated": lambda clip, x: levels(clip * (1 - x) + x * clip.mean(axis=3, keepdims=True)),
    "grain": lambda clip, x: levels(clip + np.random.default_rng(1).normal(0, 25 * x, (*clip.shape[:3], 1))),
    "shift": lambda clip, x: moved(clip, shift=8 * x),
    "zoom": lambda clip, x: moved(clip, zoom=1 + 0.08 * x),
}


@settings(max_examples=40)
@given(st.sampled_from(list(GLOBAL)), st.floats(0, 1), st.integers(0, 99))
def test_a_change_of_everything_is_no_response(name, strength, seed):
    source = scenery(seed)
    assert picture_change(source, GLOBAL[name](source, strength), mask=MASK).response <= 0.1


@pytest.mark.parametrize("name", GLOBAL)
def test_a_change_of_everything_hides_no_edit_and_costs_by_degrees(name):
    found = [picture_change(SOURCE, GLOBAL[name](EDITED, x), mask=MASK) for x in np.linspace(0, 1, 11)]
    kept = np.array([change.preservation for change in found])
    assert min(change.response for change in found) > 0.95
    assert kept[0] == pytest.approx(1) and kept[-1] < 0.99 and np.abs(np.diff(kept)).max() < 0.15


def test_a_fainter_edit_responds_less_and_has_no_threshold_at_which_all_is_won():
    fading = np.linspace(0, 1, COLUMNS // 4)[None, :60, None] * MASK[:, 60:120, None]
    responses = []
    for strength in range(0, 40, 2):
        output = SOURCE.astype(float)
        output[:, :, 60:120] += strength * fading
        responses.append(picture_change(SOURCE, levels(output), mask=MASK).response)
    assert responses == sorted(responses) and (responses[0], responses[-1]) == (0, 1)
    assert sum(0 < response < 1 for response in responses) >= 2


def test_without_a_truth_a_restyle_keeps_the_layout_and_another_scene_does_not():
    assert picture_change(SOURCE, SOURCE[..., ::-1] // 32 * 32, ask="filter").preservation > 0.9
    assert picture_change(SOURCE, scenery(1)).preservation < 0.2


def test_no_real_scene_passes_for_another_even_in_fog(shared):
    paths = sorted((shared / "media/plain").iterdir())
    clips = [
        np.array([cv2.resize(f, (COLUMNS, ROWS)) for f in islice(read_frames(p, 320), 4)]) for p in paths
    ]
    for pair in combinations(clips, 2):
        for source, output in (pair, [clip // 4 + 90 for clip in pair]):
            assert picture_change(source, output).preservation < 1 / 3
            assert picture_change(source, output, mask=MASK).preservation < 1 / 3


def test_an_edit_at_another_time_is_damage():
    late = np.concatenate([SOURCE[:8], EDITED[8:]])
    right, wrong = (picture_change(SOURCE, late, mask=MASK, window=window) for window in ((8, 12), (0, 4)))
    assert (right.response, wrong.response) == (1, 0) and wrong.preservation < 0.75 < right.preservation
    assert right.changed.round().tolist() == [0] * 8 + [1] * 4


@pytest.mark.parametrize(
    "wrong", [{"output": SOURCE / 255}, {"output": SOURCE[0]}, {"mask": MASK[1:]}, {"window": (3, 99)}]
)
def test_wrong_arrays_are_refused(wrong):
    with pytest.raises(ValueError):
        picture_change(**{"source": SOURCE, "output": EDITED} | wrong)
