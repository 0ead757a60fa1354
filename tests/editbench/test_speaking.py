"""Who speaks. The quick tests draw a face whose jaw moves; the slow ones use real voices and faces."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import reasonav
from reasonav.editbench.annotating.separating import VoiceSeparator
from reasonav.editbench.annotating.speaking import find_speakers
from reasonav.editbench.inputs.corpus import read_corpus
from reasonav.media.audio import read_sound
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import read_frames
from reasonav.media.timeline import Window
from reasonav.metrics.lip_sync import Mouth, loudness
from reasonav.metrics.reasoning import si_sdr

FRAMES = 100
SKIN = cv2.resize(np.random.default_rng(0).integers(0, 255, (30, 30), np.uint8), (160, 160))


def syllables(seed):
    return np.maximum(gaussian_filter1d(np.random.default_rng(seed).normal(size=FRAMES), 1), 0)


def level(opening):
    return loudness(np.float32(np.repeat(opening, 640) * np.sin(np.arange(FRAMES * 640) / 2.5)))


def mouth(opening):
    """The head sways, and the lower part of the face drops as it speaks."""
    rows, columns = np.indices(SKIN.shape, np.float32)
    jaw = np.clip((rows - 88) / 10, 0, 1)
    frames = [
        cv2.remap(
            SKIN,
            columns + np.float32(3 * np.sin(t / 4)),
            np.float32(rows + 3 * np.cos(t / 2) - 4 * o * jaw),
            1,
        )
        for t, o in enumerate(opening)
    ]
    follower = Mouth((50, 40, 110, 120))
    return np.array([0, *(follower.opening(*pair) for pair in pairwise(frames))])


def test_the_speaker_is_the_one_whose_mouth_keeps_time():
    one, other, still = syllables(1), syllables(2), np.zeros(FRAMES)
    mouths, said = {3: mouth(one), 5: mouth(other), 6: mouth(still)}, [Window(0, FRAMES)]
    assert [find_speakers(mouths, level(voice), said).found[0].number for voice in (one, other)] == [3, 5]
    assert find_speakers(mouths, level(np.roll(one, 3)), said).found[0].number == 3
    assert "off screen" in find_speakers(mouths, level(syllables(3)), said).doubt
    assert "several mouths" in find_speakers({1: mouths[3], 2: mouths[3]}, level(one), said).doubt


def test_each_turn_of_a_dialogue_is_its_own_speakers():
    turns = [Window(0, 45), Window(55, FRAMES)]
    one, other = (
        syllables(seed) * np.isin(np.arange(FRAMES), range(*turn.bounds))
        for seed, turn in enumerate(turns, 1)
    )
    both = find_speakers({0: mouth(one), 1: mouth(other)}, level(one + other), turns)
    assert {found.number: found.turns for found in both.found} == {
        0: (turns[0],),
        1: (turns[1],),
    } and not both.doubt
    alone = find_speakers({0: mouth(one)}, level(one + other), turns)
    assert alone.found[0].turns == (turns[0],) and "off screen" in alone.doubt


@pytest.mark.slow
def test_a_voice_is_parted_from_rain_and_not_from_a_voice(shared):
    pytest.importorskip("pyrnnoise")
    voice, other, rain = (
        read_sound(shared / "media" / name).samples[:48000]
        for name in ("speech/sphinx_librivox_0870.flac", "speech/jfk.flac", "sounds/rain__1-17367-A.ogg")
    )
    wet, two = (voice + sound * voice.std() / sound.std() for sound in (rain, other))
    assert si_sdr(VoiceSeparator()(wet), voice) > si_sdr(wet, voice) + 6
    assert VoiceSeparator()(two) is None and VoiceSeparator()(voice) is None


@pytest.mark.slow
def test_of_two_talking_heads_the_one_that_is_heard_is_the_target(shared, tmp_path):
    pytest.importorskip("transformers")
    videos = [shared / f"media/video/grid_{name}.mpg" for name in ("bbaf2n", "lrwp9a")]
    frames = [from_rgb(np.hstack(pair)) for pair in zip(*map(read_frames, videos), strict=True)][:65]
    write_video(tmp_path / "clips/pair.mp4", frames, read_sound(videos[1]).cut(Window(0, 65)))
    report = reasonav.annotate(tmp_path / "clips", tmp_path / "corpus", stride=32, size=256, workers=0)
    (row,) = read_corpus(tmp_path / "corpus").rows
    assert report.rows[0].instances == 2 and row.target_point[0] > 0.5 and row.words
