"""A user's own table is a benchmark, and their outputs are read as generators save them."""

import csv
import json
import shutil
import subprocess

import jiwer
import numpy as np
import pytest
import scipy
import soundfile
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import reasonav
from benchmarks.paired_level import false_alarms
from reasonav.editbench.scoring.predictions import read_predictions
from reasonav.media.audio import read_sound
from reasonav.media.excerpts import read_frames
from reasonav.media.images import write_image
from reasonav.media.masks import check_in_step, open_mask
from reasonav.media.probe import probe
from reasonav.metrics import si_sdr, word_error_rate
from reasonav.models.frechet import frechet_distance
from reasonav.report.paired import holm
from tests.metrics.test_steadiness import BOX, edited, scene
from tests.support.editors import save

SOURCE = scene(0, 1)
EDIT = edited(SOURCE, 255 - scene(1, 1))
HISS = np.random.default_rng(0).normal(0, 0.02, len(SOURCE) * 640)
BEEP = 0.3 * np.sin(np.arange(len(HISS)) * 0.4) * (np.arange(len(HISS)) < 12800)
ASKED = "Replace the car with a bus."
QUICK = {"models": None, "workers": 0}


@pytest.fixture
def table(tmp_path, monkeypatch):
    """A masked clip, a silent portrait one and a sound, with outputs under the user's own names."""
    monkeypatch.chdir(tmp_path)
    mask = np.zeros(SOURCE.shape[1:3], np.uint8)
    mask[BOX] = 255
    write_image(tmp_path / "set/mask.png", mask)
    for folder, suffix, clip, sound in (("set", "", SOURCE, HISS), ("out", "_ours", EDIT, HISS + BEEP)):
        save(tmp_path / f"{folder}/007{suffix}.mp4", clip, HISS)
        save(tmp_path / f"{folder}/tall{suffix}.mp4", np.ascontiguousarray(clip.swapaxes(1, 2)), None)
        soundfile.write(tmp_path / f"{folder}/heard{suffix}.wav", sound, 16000)
    rows = [
        "ID;Source;Instruction;Mask;Window;Category",
        f"007;007.mp4;{ASKED};mask.png;;seen",
        f"tall;tall.mp4;{ASKED};;;seen",
        "heard;heard.wav;Add a beep.;;0:0.8;heard",
    ]
    (path := tmp_path / "set/test.csv").write_text("\n".join(rows), "utf-16")
    return path


def test_a_table_gives_the_figures_of_single_edits_by_category(table):
    found = reasonav.score(table, "out", "results", pattern="{id}_ours.*", metrics="psnr,si_sdr", **QUICK)
    samples = {sample.id: sample for sample in found.samples}
    alone = reasonav.score_edit(
        "set/007.mp4", "out/007_ours.mp4", ASKED, mask="set/mask.png", models=None, metrics="psnr"
    )
    assert {n: samples["007"].metrics.get(n) for n in alone.metrics} == alone.metrics
    assert all(sample.status == "ok" and sample.metrics["edit_score"] > 0.8 for sample in found.samples)
    assert samples["heard"].metrics["psnr"] is samples["tall"].metrics["si_sdr"] is None
    assert list(found.summary.breakdowns["category"]) == ["seen", "heard"] and not found.summary.unavailable
    assert str(table.parent) not in (table.parents[1] / "results/samples.jsonl").read_text()


def test_the_pattern_that_would_match_is_offered(table):
    with pytest.raises(reasonav.InputError, match=r"--pattern '\{id\}_ours.mp4' finds 2"):
        reasonav.score(table, "out", "results", **QUICK)
    shutil.copy("out/heard_ours.wav", "out/heard.wav")
    found = reasonav.score(table, "out", "results", **QUICK).summary
    assert found.problems == {"missing": ["007", "tall"]} and "{id}_ours.mp4" in found.notes[0]
    with pytest.raises(reasonav.InputError, match="names both"):
        reasonav.score(table, "out", "results", pattern="{id}*", **QUICK)


def test_an_editor_runs_on_a_table_and_a_bad_source_stops_no_other(table):
    (table.parent / "tall.mp4").write_text("not a video")
    report = reasonav.run(
        table, "copies", lambda sample, output: shutil.copy(sample.video, output), workers=0
    )
    assert report.counts == {"ok": 2, "error": 1}
    found = reasonav.score(table, "copies", "results", **QUICK)
    assert [(s.status, s.metrics["edit_score"]) for s in found.samples] == [
        ("ok", 0),
        ("unscored", None),
        ("ok", 0),
    ]
    assert "tall.mp4" in found.samples[1].notes[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("007,a.mp4,Mute it,", "given 2 times"),
        ("b,,Mute it,", "source"),
        ("b,a.mp4,Mute it,soon", "START:END"),
    ],
)
def test_a_table_with_a_bad_row_is_refused(tmp_path, row, cause):
    (path := tmp_path / "test.csv").write_text(f"id,source,instruction,window\n007,a.mp4,Mute it,\n{row}")
    with pytest.raises(reasonav.InputError, match=cause):
        reasonav.score(path, tmp_path, tmp_path / "results", **QUICK)


def animation(path):
    first, *rest = map(Image.fromarray, EDIT)
    first.save(path, save_all=True, append_images=rest, duration=100, quality=95, method=0)


def frames(path):
    for number, frame in enumerate(EDIT):
        write_image(path / f"frame{number}.png", frame)


SAVED = {
    "8 fps": ("007.mp4", lambda path: save(path, EDIT, None, fps=8, retimed=True)),
    "the first two thirds, at 16 fps": (
        "007.mp4",
        lambda path: save(path, EDIT[:27], None, fps=16, retimed=True),
    ),
    "behind white pictures": ("007.mp4", lambda path: save(path, np.r_[EDIT[:6] | 255, EDIT], None)),
    "right of its source": ("007.mp4", lambda path: save(path, np.dstack([SOURCE, EDIT]), None)),
    "above its source": ("007.mp4", lambda path: save(path, np.hstack([EDIT, SOURCE]), None)),
    "webp": ("007.webp", animation),
    "gif": ("007.gif", animation),
    "frames": ("007", frames),
}


@pytest.mark.parametrize("how", SAVED)
def test_an_exact_edit_scores_however_it_is_saved(table, tmp_path, how):
    (tmp_path / "saved").mkdir()
    SAVED[how][1](tmp_path / "saved" / SAVED[how][0])
    (found,) = reasonav.score(table, "saved", "results", ids=["007"], metrics="psnr", **QUICK).samples
    assert found.metrics["edit_score"] > 0.8 and found.metrics["psnr"] > 25, found.details["alignment"]


def test_where_no_alignment_fits_the_edit_is_not_blamed(table, tmp_path):
    mosaic = save(tmp_path / "grid.mp4", np.dstack([SOURCE, EDIT, EDIT, EDIT]), None)
    assert "how it was saved" in reasonav.score_edit("set/007.mp4", mosaic, ASKED, models=None).cause
    assert (
        "saved"
        not in reasonav.score_edit("set/007.mp4", save(mosaic, scene(2, 0), None), ASKED, models=None).cause
    )


def test_channels_that_cancel_are_heard_and_named(table):
    soundfile.write("opposed.wav", np.c_[HISS + BEEP, -HISS - BEEP], 16000)
    found = reasonav.score_edit("set/heard.wav", "opposed.wav", "Add a beep.", models=None)
    assert found.metrics["edit_score"] > 0.9 and any("opposite phase" in step for step in found.alignment)
    soundfile.write("wide.wav", np.c_[HISS, HISS[::-1]], 16000)
    assert not read_sound(table.parents[1] / "wide.wav").opposed


@pytest.mark.parametrize(
    ("numbers", "fault"),
    [
        ([*range(10), *range(20, 40)], None),
        (range(8, 40), "start at number 8"),
        (range(0, 40, 5), "gaps all along"),
    ],
)
def test_a_coco_file_may_leave_out_its_empty_frames(table, numbers, fault):
    marked = {"counts": [0, 96, 96 * 159], "size": [96, 160]}
    images = [{"id": 900 - n, "file_name": f"clip7_{n:04}.jpg"} for n in numbers]
    annotations = [{"image_id": image["id"], "segmentation": marked} for image in images]
    (path := table.with_name("coco.json")).write_text(
        json.dumps({"images": images, "annotations": annotations})
    )
    mask = open_mask(path, video := probe(table.with_name("007.mp4")))
    if fault:
        with pytest.raises(reasonav.InputError, match=fault):
            check_in_step(mask, video)
    else:
        assert [n for n in range(len(mask)) if mask.stored.picture(n).any()] == numbers


def test_a_mask_may_lie_in_a_videos_alpha(table):
    white = np.full((*SOURCE.shape[:3], 4), 255, np.uint8)
    white[..., 3] = 0
    white[:, *BOX, 3] = 255
    first, *rest = map(Image.fromarray, white)
    for number, picture in enumerate(rest):  # so that none is dropped as a repeat
        picture.putpixel((0, 0), (number, 0, 0, 0))
    first.save("mask.apng", save_all=True, append_images=rest, duration=40)
    scores = (
        reasonav.score_edit("set/007.mp4", "out/007_ours.mp4", ASKED, mask=mask, models=None).metrics
        for mask in ("mask.apng", "set/mask.png")
    )
    assert next(scores) == next(scores)


def test_published_metrics_have_their_libraries_values(table):
    files = table.with_name("007.mp4"), table.parents[1] / "out/007_ours.mp4"
    found = reasonav.score_edit(*files, ASKED, models=None, metrics="psnr,ssim").metrics
    pairs = list(zip(*map(read_frames, files), strict=True))[2::5]
    assert found["psnr"] == pytest.approx(
        np.mean([peak_signal_noise_ratio(*pair) for pair in pairs]), abs=1e-4
    )
    assert found["ssim"] == pytest.approx(
        np.mean([structural_similarity(*p, channel_axis=2) for p in pairs]), abs=1e-4
    )
    assert (
        reasonav.score_edit(*files, ASKED, mask="set/mask.png", models=None, metrics="psnr").metrics["psnr"]
        > 30
    )
    assert word_error_rate("A cat sat down.", "the cat sat") == jiwer.wer("a cat sat down", "the cat sat")


@pytest.mark.slow
def test_metrics_of_models_are_named_for_them_and_a_set_has_one_value(shared, table):
    import torch
    from torchmetrics.functional.audio import scale_invariant_signal_distortion_ratio

    ours, theirs = (torch.from_numpy(sound) for sound in (HISS + BEEP, HISS))
    assert si_sdr(HISS + BEEP, HISS) == pytest.approx(
        float(scale_invariant_signal_distortion_ratio(ours, theirs))
    )
    a, b = np.random.default_rng(0).normal(size=(2, 50, 4)) * [[[1]], [[2]]]
    first, second = np.cov(a.T), np.cov(b.T)
    wanted = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(
        first + second - 2 * scipy.linalg.sqrtm(first @ second)
    )
    assert frechet_distance(a, b) == pytest.approx(wanted.real)

    names = (
        f"frechet_picture@facebook/dinov2-small,frechet_sound@{shared}/models/yamnet.tflite,text_direction"
    )
    for method, pattern in (("out", "{id}_ours.*"), (shutil.copytree("set", "copies"), None)):
        reasonav.score(table, method, f"results/{method}", pattern=pattern, metrics=names, **QUICK)
    board = reasonav.compare(
        ["results/out", "results/copies"],
        "board",
        metric="frechet_picture",
        columns="frechet_sound,text_direction",
        figures=False,
    )
    copy, edit = ([found.mean for found in standing.metrics.values()] for standing in board.standings)
    assert [metric.name for metric in board.metrics] == [
        "frechet_picture_dinov2_small",
        "frechet_sound_yamnet",
        "text_direction_siglip2_base_patch16_224",
    ]
    assert copy == pytest.approx([0, 0, 0], abs=0.1) and min(edit[:2]) > 1
    assert "Fréchet sound (yamnet) ↓" in (table.parents[1] / "board/leaderboard.md").read_text("utf-8")
    (table.parents[1] / "out/007_ours.mp4").unlink()
    lacking = reasonav.score(
        table, "out", "results/out", pattern="{id}_ours.*", metrics=names, **QUICK
    ).summary
    assert "missing" in lacking.unavailable["frechet_picture_dinov2_small"]


@pytest.fixture
def paper(table, tmp_path):
    (tmp_path / "out/tall_ours.mp4").unlink()
    reasonav.score(table, "out", "a", pattern="{id}_ours.*", method="Ours-β_$1$ [ő] 模型", **QUICK)
    reasonav.score(table, shutil.copytree("set", "copies"), "b", method="copy", **QUICK)
    reasonav.compare(["a", "b"], "paper", columns="edit_response,preservation")
    return tmp_path / "paper"


def test_every_form_has_the_missing_outputs_and_the_notes(paper):
    texts = {
        suffix: (paper / f"leaderboard.{suffix}").read_text("utf-8")
        for suffix in ("md", "csv", "tex", "html")
    }
    assert all("too few to tell" in text for text in texts.values())
    assert next(csv.DictReader(texts["csv"].splitlines()))["missing"] == "1"
    assert "| 3 | 1 | 0 |" in texts["md"] and "& 3 & 1 & 0" in texts["tex"] and "Edit when" not in texts["md"]
    assert all(
        part in texts["tex"] for part in (r"\toprule", r"Edit score\,$\uparrow$", r"\textbf{0.6", r"$\beta$")
    )
    drawn = {path.name for path in paper.glob("figures/*")}
    assert drawn == {
        f"{name}.{suffix}"
        for name in ("scores", "groups", "trade-off", "frames")
        for suffix in ("pdf", "png")
    }
    pairs = list(csv.DictReader((paper / "pairs.csv").read_text("utf-8").splitlines()))
    assert [(row["group"], row["verdict"]) for row in pairs] == [
        (g, "too few sources") for g in ("", "seen", "heard")
    ]


@pytest.mark.slow
def test_the_page_compiles(paper):
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "page.tex"], cwd=paper, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]


@pytest.mark.parametrize("sources", [2, 4, 6, 8])
def test_equal_methods_are_seldom_told_apart(sources):
    assert max(false_alarms(sources, 1500)) <= 0.06


def test_a_real_lead_is_found_and_corrected_for_the_number_of_pairs(demo):
    board = json.loads((demo / "leaderboard/leaderboard.json").read_text())
    overall = {(t["first"], t["second"]): t for t in board["tests"] if t["breakdown"] is None}
    assert len(overall) == 36 and overall["oracle", "copy"]["verdict"] == "differ"
    assert overall["oracle", "copy"]["corrected"] > 20 * overall["oracle", "copy"]["p"]
    assert overall["copy", "wreck"]["verdict"] == "cannot tell"
    assert holm([0.04, 0.01, 0.03]) == [0.06, 0.03, 0.06]


def test_a_source_among_the_outputs_is_no_output(table):
    shutil.copy("out/heard_ours.wav", "set")
    found = reasonav.score(table, "set", "results", pattern="./{id}*", **QUICK).summary
    assert found.problems == {"missing": ["007", "tall"]}


def test_a_pattern_never_splits_a_number(tmp_path):
    for name in ("1_seed1.mp4", "12_seed1.mp4", "2_seed1.mp4"):
        (tmp_path / name).touch()
    found = read_predictions(tmp_path, ["1", "2"], "{id}*.mp4").files
    assert {name: parts["video"].name for name, parts in found.items()} == {
        "1": "1_seed1.mp4",
        "2": "2_seed1.mp4",
    }
    with pytest.raises(reasonav.InputError, match=r"\{id\}_seed1.mp4' finds 2"):
        read_predictions(tmp_path, ["1", "2"])


def test_a_row_of_sound_alone_takes_a_sound_among_videos(table):
    table.write_text(f"id,source,instruction,category\n007,007.mp4,{ASKED},a\nheard,007.mp4,Add a beep.,")
    found = reasonav.score(table, "out", "results", pattern="{id}_ours.*", **QUICK).summary
    assert not found.problems and list(found.breakdowns["category"]) == ["a", "no category"]


def test_compare_leaves_the_users_own_figures(table, tmp_path):
    reasonav.score(table, "out", "a", pattern="{id}_ours.*", metrics="psnr", method="a", **QUICK)
    reasonav.score(table, "out", "b", pattern="{id}_ours.*", method="b", **QUICK)
    reasonav.compare(["a", "b"], "paper", columns="psnr")
    assert (tmp_path / "paper/figures/trade-off.pdf").exists()
    (mine := tmp_path / "paper/figures/teaser.pdf").write_text("mine")
    reasonav.compare(["a", "b"], "paper", figures=False)
    assert list(mine.parent.iterdir()) == [mine]
    marker = tmp_path / "paper/leaderboard.json"
    marker.write_text(marker.read_text().replace('"format_version": 3', '"format_version": 2'))
    with pytest.raises(reasonav.InputError, match=r"page\.tex"):
        reasonav.compare(["a", "b"], "paper")
