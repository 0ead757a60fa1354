import cv2
import numpy as np
import pytest

from reasonav import compass
from reasonav.compass.catalogue import CATALOGUE, chosen
from reasonav.core.errors import InputError
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import every_frame, sound_of
from reasonav.media.probe import probe
from reasonav.scoring.clips import picture, sync
from reasonav.scoring.clips.sound import Unmeasurable
from reasonav.scoring.files import EditFiles
from tests.support.compass import add_sample, small_clip

FACE = (98, 96, 207, 251)


@pytest.fixture(scope="module")
def talking(shared):
    info = probe(shared / "media/video/grid_bbaf2n.mpg")
    return list(every_frame(info, 512)), info.times, sound_of(info)


def hissing(sound):
    return sound + np.random.default_rng(0).standard_normal(len(sound), np.float32) * sound.std() / 3


@pytest.mark.parametrize("shift", [-0.2, 0, 0.2])
def test_a_shift_of_the_sound_is_measured(talking, shift):
    frames, times, sound = talking
    sound = np.roll(sound, round(shift * 16000))
    assert sync.sound_offset(frames, times, sound) == pytest.approx(shift, abs=0.041)
    fit = sync.jaw_sync(frames, times, sound, lambda _: [(0, 0, 60, 80), FACE])
    assert fit < 0.3 if shift else fit > 0.5


@pytest.mark.parametrize(("fps", "delay"), [(24, 0.0), (30, 0.2)])
def test_blows_are_timed_at_any_frame_rate(fps, delay):
    times, blows = np.arange(0, 3, 1 / fps), np.array([0.5, 1.2, 1.55, 2.4])
    frames = [np.full((64, 80, 3), 60, np.uint8) for _ in times]
    for frame, time in zip(frames, times, strict=True):
        frame[20:40, 20:40] = 250 if (blows <= time).sum() % 2 else 10
    since = np.arange(48000)[:, None] / 16000 - blows - delay
    sound = ((since > 0) * np.exp(-np.abs(since) * 20) * np.sin(6000 * since)).sum(axis=1).astype(np.float32)
    assert sync.onset_sync(frames, times, sound) == pytest.approx(1 - delay / 0.5, abs=0.09)


def test_without_evidence_there_is_no_score(talking):
    frames, times, sound = talking
    for reason, measure in {
        "silent": lambda: sync.onset_sync(frames, times, sound * 0),
        "nothing moves": lambda: sync.onset_sync([frames[0]] * 20, times[:20], sound),
        "no face": lambda: sync.jaw_sync(frames, times, sound, lambda _: []),
        "three frames": lambda: picture.flow_smoothness(frames[:2]),
    }.items():
        with pytest.raises(Unmeasurable, match=reason):
            measure()


def test_flow_forgives_a_pan_but_not_dropped_frames(talking):
    pan = [talking[0][0][100:220, 40 + 3 * n : 200 + 3 * n].copy() for n in range(15)]
    held = [pan[n // 3 * 3] for n in range(15)]
    assert picture.flow_smoothness(pan) > 0.997 > 0.99 > picture.flow_smoothness(held)


def test_blur_grain_and_fog_lower_clarity(talking):
    frame = talking[0][0]
    grain = np.random.default_rng(0).normal(0, 15, (*frame.shape[:2], 1))
    for spoiled in (
        cv2.GaussianBlur(frame, (0, 0), 3),
        (frame + grain).clip(0, 255).astype(np.uint8),
        frame // 4,
    ):
        assert picture.picture_clarity([spoiled]) < 0.6 * picture.picture_clarity([frame])


def test_a_stand_in_never_carries_upstreams_name():
    assert {m.measure.name for m in CATALOGUE if not m.replaces} == {
        "subject_consistency",
        "audio_aesthetic",
        "audio_similarity",
        "sound_kept",
    }
    assert [m.measure.name for m in chosen("speech_quality, AV-sync")] == ["onset_sync", "dnsmos"]
    assert "onset_sync" not in [m.measure.name for m in chosen("all")]
    with pytest.raises(InputError, match="did you mean 'dnsmos'"):
        chosen("dnsmoss")


def test_metrics_keep_to_their_branches_and_say_why_they_cannot_run(tmp_path, monkeypatch):
    monkeypatch.setattr("reasonav.core.errors.find_spec", lambda _: None)
    root = tmp_path / "set"
    for name, branch in {"a": "audio_only", "s": "speech", "v": "video_only", "w": "video_only"}.items():
        add_sample(root, name, branch, questions=None)
    small_clip(root / "edited_videos/w.mp4", audio_codec=None)
    results = compass.score(root, tmp_path / "out", workers=0)
    seen = {"picture_clarity", "flow_smoothness"}
    assert [{name for name, value in s.metrics.items() if value is not None} for s in results.samples] == [
        set(),
        seen,
        *[{"audio_similarity", "sound_kept", *seen}] * 2,
    ]
    for name in ("audio_similarity", "sound_kept"):
        assert [sample.metrics[name] for sample in results.samples[2:]] == [1, 0]
    unavailable = results.summary.unavailable
    assert 'pip install ".[models]"' in unavailable["dnsmos"] and "SyncNet" in unavailable["lip_sync"]
    assert results.summary.metrics["subject_consistency"].n == 0
    small_clip(root / "edited_videos/v.mp4", flash=9)
    assert compass.score(root, tmp_path / "out", workers=0).samples[2].metrics["audio_similarity"] < 0.7


@pytest.mark.slow
@pytest.mark.parametrize("name", [one.measure.name for one in CATALOGUE if one.measure.model])
def test_each_model_responds_to_what_it_measures(talking, tmp_path, name):
    (measure,), (frames, _, sound) = chosen(name), talking
    if measure.measure.listens:
        spoiled = frames, np.roll(sound, 3200) if name == "jaw_sync" else hissing(sound)
    else:
        frames = frames[:2]
        spoiled = [frames[0], cv2.GaussianBlur(frames[1], (0, 0), 8)], sound
    clean, faulty = tmp_path / "clean.mp4", tmp_path / "faulty.mp4"
    write_video(clean, map(from_rgb, frames), sound)
    write_video(faulty, map(from_rgb, spoiled[0]), spoiled[1])
    assert (
        1
        >= measure.measure.value(EditFiles(clean, clean))
        > measure.measure.value(EditFiles(clean, faulty)) + 0.03
    )
