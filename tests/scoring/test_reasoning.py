import json
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reasonav.editbench.scoring.speech import spelt

from reasonav.editbench.scoring import reasoning
from reasonav.media.audio import read_wav, write_wav
from reasonav.media.images import read_image, write_image
from reasonav.media.timeline import Window

NAMES = ("visual_iou", "acoustic_score", "temporal_iou")
windows = st.builds(
    lambda start, length: Window(start, start + length), st.integers(0, 50), st.integers(1, 50)
)


def test_a_bench_is_its_own_perfect_reasoning(demo, scored):
    scored(predictions=demo / "bench")
    metrics = scored.results.summary.metrics
    assert [metrics[name].mean for name in NAMES] == [1, 1, 1] and metrics["edit_score"].mean == 0
    assert metrics["visual_iou"].n == 26 - 7  # L1, L6 and L7-L11 have no mask
    assert scored.results.summary.problems == {} and scored.results.summary.notes == ()


def test_region_and_window_are_read_from_the_gray_and_the_sound(demo, tmp_path, scored):
    for folder in ("reason_visual", "reason_audio"):
        shutil.copytree(demo / "bench" / folder, tmp_path / "method" / folder)
    for sample in scored("T1", "H3", "C4").values():
        assert [sample.metrics[name] for name in NAMES] == [1, 1, 1]


def test_a_mask_may_have_another_size_and_values(demo, tmp_path, scored):
    mask = read_image(demo / "bench/reason_visual_mask/synthetic_W1.png")
    write_image(
        tmp_path / "method/reason_visual_mask/synthetic_W1.png", cv2.resize(mask, None, fx=2, fy=2) // 128
    )
    write_image(tmp_path / "method/reason_visual_mask/synthetic_H3.png", mask)
    samples = scored("W1", "H3", "T1")
    assert samples["W1"].metrics["visual_iou"] > 0.97 and samples["W1"].metrics["acoustic_score"] is None
    assert samples["H3"].metrics["visual_iou"] == samples["T1"].metrics["visual_iou"] == 0
    assert "acoustic_score" in scored.results.summary.unavailable


def test_the_windowed_mixture_earns_nothing_where_there_are_stems(demo, tmp_path, scored):
    for code in ("H1", "L7", "C4"):
        window = Window(
            **json.loads((demo / f"bench/annotations/synthetic_{code}.json").read_text())["edit_window"]
        )
        mix, windowed = (
            read_wav(demo / f"bench/audios/synthetic_{code}.wav")[0],
            np.zeros(65 * 640, np.float32),
        )
        windowed[window.samples] = mix[window.samples]
        write_wav(tmp_path / f"method/reason_audio/synthetic_{code}.wav", windowed)
    samples = scored("H1", "L7", "C4")
    assert [samples[code].metrics["acoustic_score"] for code in ("H1", "L7", "C4")] == [0, 1, 0]
    assert [samples[code].metrics["si_sdr_improvement"] for code in ("H1", "L7")] == [0, None]


@given(st.floats(0.01, 1), st.floats(0.1, 10))
def test_acoustic_score_follows_the_leak_at_any_gain(leak, gain):
    time = np.arange(6400) / 6400
    truth, other = (np.sin(2 * np.pi * pitch * time).astype(np.float32) for pitch in (100, 170))
    predicted = gain * (truth + leak * other)
    expected = 1 - 2 * leak**2 / (1 + leak**2)
    assert reasoning.acoustic_score(predicted, truth, truth + other) == pytest.approx(expected, abs=1e-4)
    assert reasoning.si_sdr(predicted, truth) == pytest.approx(-20 * np.log10(leak), abs=0.01)


@given(windows, windows)
def test_temporal_iou_is_that_of_the_sets_of_frames(first, second):
    a, b = (set(range(window.start_frame, window.end_frame)) for window in (first, second))
    assert reasoning.temporal_iou(first, second) == len(a & b) / len(a | b)


def test_words_are_compared_as_they_sound():
    assert spelt("Bin blue at F2, now. It's 45!") == "bin blue at f two now its forty five"


@pytest.mark.slow
def test_whisper_hears_whether_the_words_changed(shared):
    from reasonav.editbench.scoring.speech import word_error_rate

    from reasonav.media.audio import read_sound

    said = read_sound(shared / "media/speech/libri_3536-23268-0010.flac").samples
    sentence = "And he walked immediately out of the apartment by another door"
    assert word_error_rate(said, sentence, "openai/whisper-base") == 0
    assert word_error_rate(said, sentence.replace("door", "gate"), "openai/whisper-base") == pytest.approx(
        1 / 11
    )
