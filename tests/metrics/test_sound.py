import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasonav.media.audio import read_sound
from reasonav.metrics import sound_change, sound_delay, sound_gone, sound_kept

LENGTH, WINDOW = 75 * 640, (25, 50)
TIME = np.arange(LENGTH) / 16000
DURING = (TIME >= 1) & (TIME < 2)


def street(seed):
    """Noise that swells and fades, with a tune in it."""
    chance = np.random.default_rng(seed)
    swell = np.interp(TIME, np.linspace(0, 3, 20), chance.uniform(0.2, 1, 20))
    pitch = np.repeat(chance.uniform(200, 900, 15), LENGTH // 15)
    return swell * chance.normal(0, 0.02, LENGTH) + 0.03 * np.sin(2 * np.pi * np.cumsum(pitch) / 16000)


REST, WHISTLE = street(0), 0.1 * DURING * sum(np.sin(2 * np.pi * f * TIME) for f in (1500, 3000, 4500))


def equalised(sound, decibels):
    """`decibels` are spread over the octaves from 125 Hz to 8 kHz."""
    octaves = np.log2(np.fft.rfftfreq(LENGTH, 1 / 16000).clip(125) / 125)
    gains = np.interp(octaves, np.linspace(0, 6, len(decibels)), decibels)
    return np.fft.irfft(np.fft.rfft(sound) * 10 ** (gains / 20))


@settings(max_examples=30)
@given(
    st.lists(st.floats(-10, 10), min_size=2, max_size=6),
    st.sampled_from(["change", "add", "remove"]),
    st.sampled_from([{"window": WINDOW, "target": WHISTLE}, {"window": WINDOW}, {}]),
)
def test_gain_and_equaliser_are_no_response(decibels, ask, truth):
    source = REST + WHISTLE
    assert sound_change(source, equalised(source, decibels), ask=ask, **truth).response <= 0.1


def test_gain_hides_no_edit_and_costs_by_degrees():
    found = [
        sound_change(REST + WHISTLE, REST * 10 ** (gain / 20), window=WINDOW, target=WHISTLE, ask="remove")
        for gain in range(16)
    ]
    kept = np.array([change.preservation for change in found])
    assert min(change.response for change in found) > 0.95
    assert kept[0] > 0.99 and kept[8] > 0.7 and np.all((np.diff(kept) < 0) & (np.diff(kept) > -0.05))


@pytest.mark.parametrize("gain", [-14, 0, 14])
def test_damage_outside_the_window_is_named_so_at_any_gain(gain):
    output = (REST + 0.1 * ~DURING * np.sin(2 * np.pi * 5000 * TIME) * (TIME % 0.4 < 0.3)) * 10 ** (gain / 20)
    change = sound_change(REST + WHISTLE, output, window=WINDOW, target=WHISTLE, ask="remove")
    assert change.losses["elsewhen"] < 0.95 and "beside" not in change.losses


def test_gain_is_a_response_where_it_was_asked_for():
    assert sound_change(REST, 2 * REST, ask="filter").response == 1


def test_a_quiet_added_sound_is_a_response_without_any_truth():
    change = sound_change(REST, REST + WHISTLE / 8, ask="add")
    assert change.response > 0.8 and change.preservation > 0.9


@pytest.mark.parametrize("ask", ["change", "add", "remove", "keep"])
def test_another_soundtrack_is_not_preserved(ask):
    assert sound_change(REST, street(1), ask=ask).preservation <= 0.2


def test_a_sound_is_gone_by_degrees():
    gone = [sound_gone(REST + WHISTLE, REST + left * WHISTLE, WHISTLE) for left in (1, 0.5, 0.25, 0)]
    assert gone == sorted(set(gone)) and gone[0] == 0 and gone[-1] > 0.95
    assert sound_gone(REST + WHISTLE, (REST + WHISTLE) / 10, WHISTLE) < 0.05


@settings(max_examples=15)
@given(st.integers(-2400, 2400))
def test_a_delay_is_found_to_the_sample(delay):
    assert sound_delay(REST, np.roll(REST, delay)) == delay


@pytest.mark.parametrize("wrong", [np.zeros((LENGTH, 2)), np.zeros(10), np.full(LENGTH, np.nan)])
def test_wrong_arrays_are_refused(wrong):
    with pytest.raises(ValueError, match="one channel of finite samples"):
        sound_change(REST, wrong)


def test_a_real_vocoder_or_codec_is_no_edit(shared):
    rows = map(json.loads, (shared / "edits/edits.jsonl").read_text("utf-8").splitlines())
    pairs = [
        [read_sound(shared / "edits" / row[side]).samples for side in ("source", "output")]
        for row in rows
        if row["group"] == "codec"
    ]
    assert np.mean([sound_kept(*pair) for pair in pairs]) >= 0.8
