import json
import shutil

import cv2
import numpy as np
import pytest

from reasonav.media.audio import read_wav, write_wav
from reasonav.media.images import read_image, write_image
from reasonav.media.timeline import Window
from reasonav.report.results import read_results

NAMES = ("visual_iou", "acoustic_score", "temporal_iou")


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


@pytest.mark.parametrize(
    ("inside", "outside"),
    [((2,), (0,)), ((200,), (100,)), ((255, 255, 255), (1, 1, 1)), ((253, 231, 37), (68, 1, 84))],
)
def test_a_mask_of_any_two_values_marks_the_lighter(demo, tmp_path, scored, inside, outside):
    region = read_image(demo / "bench/reason_visual_mask/synthetic_W1.png") > 0
    painted = np.where(region[..., None], inside, outside).astype(np.uint8).squeeze()
    write_image(tmp_path / "method/reason_visual_mask/synthetic_W1.png", painted)
    assert scored("W1")["W1"].metrics["visual_iou"] == 1


def test_the_best_trivial_score_is_what_that_answer_really_gets(demo):
    def summary(method):
        return read_results(demo / "results" / method).summary

    trivial = summary("oracle").trivial
    assert trivial["temporal_iou"].answer == "whenever there is sound"
    assert summary("whole-clip").metrics["temporal_iou"].mean <= trivial["temporal_iou"].score < 1
    for metric, method in (("steadiness", "copy"), ("preservation", "copy"), ("edit_score", "copy")):
        assert trivial[metric].score == pytest.approx(summary(method).metrics[metric].mean, abs=0.01)
