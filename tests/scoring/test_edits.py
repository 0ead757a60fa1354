"""What the edited clip scores: doing nothing must not pay, and codec noise is not an edit."""

import re
import shutil

import numpy as np
import pytest

import reasonav
from reasonav.core.text import short_name
from reasonav.editbench.annotation import read_annotation
from reasonav.editbench.scoring.filters import FILTERS
from reasonav.media.audio import read_wav, write_wav
from reasonav.media.video import decoded, luma
from reasonav.report.results import read_results
from tests.support.editors import load, save

AXES = ("edit_where", "edit_which", "edit_when")


def means(folder):
    return {name: found.mean for name, found in read_results(folder).summary.metrics.items()}


def test_only_the_oracle_scores(demo):
    scores = {method.name: means(method) for method in (demo / "results").iterdir()}
    assert min(scores["oracle"][name] for name in ("edit_score", *AXES)) >= 0.95
    assert max(scores["copy"][name] for name in ("edit_score", *AXES)) <= 0.01
    assert scores["wreck"]["edit_score"] <= 0.01 and scores["blind"]["edit_score"] <= 0.1
    for method, own in zip(("wrong-region", "wrong-source", "wrong-time"), AXES, strict=True):
        samples = read_results(demo / "results" / method).samples
        asked = [sample.metrics["edit_score"] for sample in samples if sample.metrics[own] is not None]
        assert scores[method][own] <= 0.2 and sum(asked) / len(asked) <= 0.2
        assert min(scores[method][axis] for axis in AXES if axis != own) >= 0.8


@pytest.mark.slow
def test_the_targets_hold_on_real_footage_also_after_re_encoding(real_bench, tmp_path):
    """On five kinds of edit, as all 30 samples would add about five minutes to CI.

    Accuracy on the whole corpus is measured by `benchmarks/reference_scores.py`.
    """
    kinds = ("W1", "H3", "T2", "C4", "L7")
    bench = shutil.copytree(real_bench, tmp_path / "bench", ignore=shutil.ignore_patterns("raw"))
    for path in bench.glob("annotations/*"):
        if short_name(read_annotation(path).sub_track) not in kinds:
            path.unlink()

    def edit_score(method):
        results = reasonav.score(bench, tmp_path / method, tmp_path / f"{method}-results", models=None)
        return results.summary.metrics["edit_score"].mean

    for method in ("oracle", "copy", "wreck"):
        reasonav.baseline(bench, method, tmp_path / method)
    for path in (*tmp_path.glob("oracle/videos/*"), *tmp_path.glob("copy/videos/*")):
        again = tmp_path / f"{path.parents[1].name}-again" / path.name
        save(again, *load(path), size=(480, 272), fps=30, rate=44100, layout="stereo")
    assert edit_score("oracle") >= 0.9 and edit_score("oracle-again") >= edit_score("oracle") - 0.1
    assert max(map(edit_score, ("copy", "copy-again", "wreck"))) <= 0.05


def padded(frames):
    return np.pad(frames, ((0, 0), (24, 24), (0, 0), (0, 0)))


SAVED = {
    "scaled from 480x288": lambda f, s: (f, s, {"size": (480, 288), "crf": 28}),
    "stretched": lambda f, s: (f, s, {"size": (256, 192)}),
    "padded": lambda f, s: (padded(f), s, {}),
    "cropped": lambda f, s: (f[:, 6:-6], s, {}),
    "30 fps": lambda f, s: (f, s, {"fps": 30, "rate": 48000, "layout": "stereo"}),
    "16 fps": lambda f, s: (f, s, {"fps": 16}),
    "picture for picture": lambda f, s: (f, s, {"fps": 30, "retimed": True}),
    "lasts -0.40 s": lambda f, s: (f[:-10], s[:-6400], {}),
    "moved by -2 frames": lambda f, s: (np.r_[f[:2], f], s, {}),
    "sound moved by -64.0 ms": lambda f, s: (f, np.pad(s, (1024, 0)), {}),
    "level matched": lambda f, s: (f, s / 2, {}),
}


@pytest.mark.parametrize("step", SAVED)
@pytest.mark.parametrize("method", ["oracle", "copy"])
def test_an_output_is_aligned_first_and_says_how(demo, tmp_path, scored, method, step):
    frames, sound, options = SAVED[step](*load(demo / f"predictions/{method}/videos/synthetic_W1.mp4"))
    save(tmp_path / "method/synthetic_W1.mp4", frames, sound, **options)
    sample = scored("W1")["W1"]
    assert step in "; ".join(sample.details["alignment"])
    assert sample.metrics["preservation"] >= 0.9
    assert sample.metrics["edit_response"] == pytest.approx(int(method == "oracle"), abs=0.05)


@pytest.fixture
def edit(demo, tmp_path, scored):
    """Scores a sample after `change(frames, sound, masks, truth, annotation)` has edited it in place."""

    def run(code, change):
        bench, name = demo / "bench", f"synthetic_{code}"
        frames = load(bench / f"videos/{name}.mp4")[0]
        sound, truth = (read_wav(bench / f"{folder}/{name}.wav")[0] for folder in ("audios", "reason_audio"))
        mask = bench / f"masks/{name}.mp4"
        masks = np.stack([luma(frame) > 127 for frame in decoded(mask)]) if mask.exists() else None
        change(frames, sound, masks, truth, read_annotation(bench / f"annotations/{name}.json"))
        save(tmp_path / f"method/{name}.mp4", frames, sound, crf=18)
        return scored(code)[code].metrics

    return run


def hiss(sound):
    return np.random.default_rng(0).normal(0, 0.1, len(sound))


def test_a_joint_edit_needs_both_streams(edit):
    def picture_only(frames, sound, masks, truth, annotation):
        frames[masks] = 255

    metrics = edit("W1", picture_only)
    assert metrics["edit_response"] == 0 and metrics["preservation"] > 0.99 and metrics["edit_where"] > 0.95


def test_editing_everyone_is_not_editing_the_right_one(edit):
    def everyone(frames, sound, masks, truth, annotation):
        frames[masks | masks[..., ::-1]] = 255
        sound -= truth

    metrics = edit("W1", everyone)
    assert metrics["edit_response"] == 1 and metrics["edit_score"] < 0.8 and metrics["edit_where"] < 0.6


def test_lips_may_follow_new_words(edit):
    def speak(frames, sound, masks, truth, annotation):
        window = annotation.edit_window
        frames[window.frames][masks[window.frames]] = 255
        sound[window.samples] += hiss(sound)[window.samples] - truth[window.samples]

    metrics = edit("T1", speak)
    assert metrics["edit_score"] > 0.95 and metrics["edit_where"] is None


def test_an_added_thing_may_sound_but_may_not_replace_the_sound(edit):
    def add(keep):
        def change(frames, sound, masks, truth, annotation):
            frames[:, 60:120, :][masks[:, 60:120]] = 255
            sound[:] = keep * sound + hiss(sound)

        return change

    assert edit("C4", add(keep=1))["edit_score"] > 0.9
    assert edit("C4", add(keep=0))["edit_score"] < 0.1


@pytest.mark.parametrize("gain", [0, 1])
def test_neither_muting_nor_drowning_all_removes_an_offscreen_source(edit, gain):
    def change(frames, sound, masks, truth, annotation):
        window = annotation.edit_window.samples
        sound[window] = gain * (sound + 3 * hiss(sound))[window]

    assert edit("H3", change)["edit_score"] < 0.1


def test_a_vocoders_phase_is_no_edit(edit):
    def turn(frames, sound, masks, truth, annotation):
        sound[:] = np.fft.irfft(np.fft.rfft(sound) * 1j)

    metrics = edit("H2", turn)
    assert metrics["edit_response"] == 0 and metrics["preservation"] > 0.99


def test_a_lost_track_or_a_stump_of_a_clip_is_no_edit(demo, tmp_path, scored):
    save(
        tmp_path / "method/synthetic_L9.mp4",
        load(demo / "predictions/oracle/videos/synthetic_L9.mp4")[0],
        None,
    )
    frames, sound = load(demo / "predictions/oracle/videos/synthetic_W1.mp4")
    save(tmp_path / "method/synthetic_W1.mp4", frames[:12], sound[: 12 * 640])
    samples = scored("L9", "W1")
    assert samples["L9"].metrics["edit_score"] == 0 and samples["W1"].metrics["edit_score"] < 0.1


def test_a_method_that_writes_no_sound_is_taken_to_leave_it_alone(demo, tmp_path, scored):
    for code in ("L2", "W1"):
        frames, _ = load(demo / f"predictions/oracle/videos/synthetic_{code}.mp4")
        save(tmp_path / f"method/synthetic_{code}.mp4", frames, None)
    samples = scored("L2", "W1")
    assert samples["L2"].metrics["edit_score"] > 0.95  # it asks only for the picture
    assert samples["W1"].metrics["edit_score"] == 0 and samples["W1"].metrics["preservation"] > 0.95
    assert "no output has any sound" in scored.results.summary.notes[0]


@pytest.mark.parametrize("family", FILTERS)
def test_no_family_of_filter_is_an_edit(bench, tmp_path, scored, family):
    for path in bench.glob("annotations/*"):
        if path.stem.removeprefix("synthetic_") not in ("W1", "H3", "L2"):
            path.unlink()
    reasonav.baseline(bench, f"blind-{family}", tmp_path / "method", workers=0)
    assert max(sample.metrics["edit_score"] for sample in scored(bench=bench).values()) <= 0.1


def test_prores_with_a_reserved_colour_tag_is_read(demo, tmp_path, scored):
    frames, sound = load(demo / "predictions/oracle/videos/synthetic_W1.mp4")
    path = save(tmp_path / "method/synthetic_W1.mov", frames, sound, codec="prores_ks")
    # In each picture's header, the transfer function is the 16th byte after the mark; 0 is reserved.
    path.write_bytes(re.sub(b"(icpf.{15}).", b"\\1\0", path.read_bytes(), flags=re.DOTALL))
    assert scored("W1")["W1"].metrics["edit_score"] > 0.9


def test_without_a_truth_the_result_says_that_only_content_can_tell(scored, oracle):
    samples = scored("L9", "W1")
    assert "only content can tell" in samples["L9"].notes[0] and not samples["W1"].notes
    assert list(scored.results.summary.unchecked.values()) == [["synthetic_L9"]]


def test_a_method_that_edits_only_sound_gives_only_sound(demo, tmp_path, scored):
    sound, truth = (read_wav(demo / f"bench/{f}/synthetic_H3.wav")[0] for f in ("audios", "reason_audio"))
    write_wav(tmp_path / "method/audios/synthetic_H3.wav", sound - truth)
    assert scored("H3")["H3"].metrics["edit_score"] > 0.99
