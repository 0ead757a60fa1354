"""Whisper, Silero, the detector and SAM2. What needs no weights is tested without them."""

import json
from itertools import combinations, islice, pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.media.audio import read_sound
from reasonav.media.excerpts import read_frames
from reasonav.models.detector import Detection, Detector, distinct
from reasonav.models.flow import Keyframe, carry
from reasonav.models.sam2 import Sam2
from reasonav.models.vad import Vad, speech_runs
from reasonav.models.whisper import Whisper, monotonic_path, passages, repetitive


@given(st.integers(1, 4), st.integers(0, 4), st.integers(0, 1000))
def test_the_path_is_the_best_that_visits_every_row(rows, spare, seed):
    likeness = np.random.default_rng(seed).normal(size=(rows, columns := rows + spare))
    paths = [
        np.searchsorted(cuts, range(columns), "right") for cuts in combinations(range(1, columns), rows - 1)
    ]
    assert list(monotonic_path(likeness)) == list(max(paths, key=lambda p: likeness[p, range(columns)].sum()))


def test_a_long_sound_is_cut_in_its_pauses():
    samples = np.ones(70 * 16000, np.float32)
    for second in (25, 51):
        samples[second * 16000 :][:4000] = 0
    parts = list(passages(samples))
    assert [part.start // 16000 for part in parts] == [0, 25, 51]
    assert all(a.stop == b.start for a, b in pairwise(parts)) and parts[-1].stop == len(samples)


def test_a_loop_is_told_from_speech():
    assert repetitive("Oh, yeah, " + "look, " * 20)
    assert not repetitive("No, no, no. Somebody must have stolen the crown jewels.") and not repetitive("")


def test_one_detection_is_kept_for_each_instance():
    body, face = Detection("person", 0.4, (0, 0, 50, 100)), Detection("person", 0.2, (10, 0, 40, 30))
    other, hat = Detection("person", 0.3, (40, 0, 90, 100)), Detection("hat", 0.1, (10, 0, 40, 10))
    assert distinct([hat, face, other, body]) == [body, other, hat]


def test_flow_carries_a_mask_to_a_frame_that_the_model_does_not_see():
    texture = cv2.resize(np.random.default_rng(0).integers(0, 256, (32, 40, 3), np.uint8), (320, 256))

    def at(shift):
        logits = np.full((1, 256, 256), -10, np.float32)
        logits[:, 100:140, 100 + shift : 140 + shift] = 10
        return Keyframe(texture[:, 32 - shift : 288 - shift], logits)

    found, agreement = carry(at(0), at(4).frame, at(16), 0.25)
    assert ((found > 0) ^ (at(4).logits > 0)).sum() <= 80 and agreement[0] > 0.9
    lost = Keyframe(at(16).frame, at(60).logits)
    assert carry(at(0), at(4).frame, lost, 0.25)[1][0] < 0.1


def test_speech_must_be_sure_somewhere():
    (run,) = speech_runs(np.array([0.9] * 3 + [0] * 5 + [0.4] + [0.9] * 4 + [0, 0.4, 0]))
    assert run.frames == slice(8, 15)


@pytest.mark.slow
def test_speech_is_told_from_a_rooster_and_timed(shared):
    pytest.importorskip("silero_vad")
    speech = read_sound(shared / "media/video/grid_swwp2s.mpg").samples
    rooster = read_sound(shared / "media/sounds/rooster__1-26806-A.ogg").samples
    assert Vad().speech_score(rooster) < 0.8 < Vad().speech_score(speech)
    assert Whisper().no_speech(speech) < 0.1 and Whisper().no_speech(np.zeros(16000, np.float32)) > 0.8
    assert Whisper().time_words(rooster) == []
    truth = json.loads((shared / "media/words/grid_swwp2s.json").read_text())
    for found, wanted in zip(Whisper().time_words(speech)[:3], truth[:3], strict=True):
        assert found.word.lower() == wanted["word"]
        assert (found.start, found.end) == pytest.approx((wanted["start"], wanted["end"]), abs=0.08)


@pytest.mark.slow
def test_whisper_recovers_from_a_loop(shared):
    pytest.importorskip("transformers")
    text = Whisper().transcribe(read_sound(shared / "media/video/friday_dialogue.mp4").samples)
    assert "stolen the crown jewels" in text and text.lower().count("look") < 4


@pytest.mark.slow
def test_a_speaker_is_found_and_followed(shared):
    pytest.importorskip("transformers")
    frames = list(islice(read_frames(shared / "media/video/grid_bbaf2n.mpg"), 6))
    (found,) = Detector().detect(frames[0], ["person", "bicycle"])
    assert found.label == "person"
    truths = islice(read_frames(shared / "media/masks/grid_bbaf2n__speaker.mp4"), 6)
    for (mask,), truth in zip(Sam2().track(frames, [found.box], stride=4), truths, strict=True):
        assert (mask ^ (truth[..., 0] > 127)).sum() < 0.03 * mask.sum()
    assert next(Sam2().track([frames[0]], [])).shape == (0, 288, 360)
