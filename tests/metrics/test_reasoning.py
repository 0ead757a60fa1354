import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.metrics import acoustic_score, si_sdr, temporal_iou

windows = st.builds(lambda start, length: (start, start + length), st.integers(0, 50), st.integers(1, 50))


@given(st.floats(0.01, 1), st.floats(0.1, 10))
def test_acoustic_score_follows_the_leak_at_any_gain(leak, gain):
    time = np.arange(6400) / 6400
    truth, other = (np.sin(2 * np.pi * pitch * time).astype(np.float32) for pitch in (100, 170))
    predicted = gain * (truth + leak * other)
    expected = 1 - 2 * leak**2 / (1 + leak**2)
    assert acoustic_score(predicted, truth, truth + other) == pytest.approx(expected, abs=1e-4)
    assert si_sdr(predicted, truth) == pytest.approx(-20 * np.log10(leak), abs=0.01)


@given(windows, windows)
def test_temporal_iou_is_that_of_the_sets_of_frames(first, second):
    a, b = set(range(*first)), set(range(*second))
    assert temporal_iou(first, second) == len(a & b) / len(a | b)
