"""The measures of voices, removals, lips and insets, on signals whose answer is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.language.goals import Goal
from reasonav.language.near_misses import is_flat, is_written, near_misses
from reasonav.language.voices import voice_ways
from reasonav.metrics.leftovers import not_drowned, nothing_went, speech_is_clean, voice_left
from reasonav.metrics.lip_sync import correlation, in_sync, movement, new_lips
from reasonav.metrics.overlays import inset, left_untouched, shows_through
from reasonav.metrics.removal import Removal, depth_of_removal, remainder_kept
from reasonav.metrics.sound import sound_fits
from reasonav.metrics.voice import Voice, voice_match
from reasonav.metrics.which_sound import excess, sound_match
from reasonav.metrics.words import words_beyond

TIME = np.arange(32000) / 16000
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(0, 0.05, len(TIME))


def vowel(hertz, vibrato=0.1, length=None):
    phase = 2 * np.pi * np.cumsum(hertz * (1 + vibrato * np.sin(2 * np.pi * TIME))) / 16000
    return (0.1 * (1.2 + np.sin(8 * np.pi * TIME)) * sum(np.sin(n * phase) / n for n in range(1, 9)))[:length]


@pytest.mark.parametrize(
    ("way", "right", "wrong"),
    [
        ("higher", vowel(200), vowel(110)),
        ("deeper", vowel(110), vowel(200)),
        ("female", vowel(220), vowel(110)),
        ("male", vowel(110), vowel(220)),
        ("quieter", vowel(150) / 2, vowel(150) * 2),
        ("louder", vowel(150) * 2, vowel(150) / 2),
        ("faster", vowel(150, length=16000), vowel(150)),
        ("slower", vowel(150), vowel(150, length=16000)),
        ("breathier", NOISE, vowel(200)),
        ("flatter", vowel(150, 0), vowel(150, 0.2)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_voice_is_measured_in_its_direction(way, right, wrong):
    before = Voice.of(vowel(150, length=24000))
    assert [voice_match(before, Voice.of(after), way) for after in (right, wrong)] == [1, 0]


@pytest.mark.parametrize(
    ("new", "ways"),
    [
        ("much softer and breathier", ["quieter", "breathier"]),
        ("the voice to a woman's", ["female"]),
        ("the woman sound like a man", ["male"]),
        ("him talk more slowly", ["slower"]),
        ("less deep", []),
        ("like a woman instead of a man", ["female"]),
        ("a deep female voice", ["deeper", "female"]),
        ("sound robotic", []),
    ],
)
def test_the_ways_are_read_from_the_goal(new, ways):
    assert voice_ways(Goal("audio", "voice", new=new)) == ways


def test_a_removal_is_graded_by_what_is_left_and_by_the_harm():
    voice, source = vowel(150), vowel(150) + NOISE
    left = [Removal.of(source, voice + share * NOISE, NOISE) for share in (1, 0.5, 0.2, 0)]
    assert [one.gone for one in left] == sorted(one.gone for one in left)
    assert left[0].gone == 0 and left[-1].gone > 0.95 and min(one.kept for one in left) > 0.9
    wavering = voice * np.repeat(np.random.default_rng(1).uniform(0.2, 1, 50), 640)
    assert Removal.of(source, wavering, NOISE).kept < 0.4
    assert max(Removal.of(source, spoilt, NOISE).kept for spoilt in (0 * voice, vowel(400))) < 0.2
    assert remainder_kept(source, voice) > 0.8 > 0.7 > remainder_kept(source, wavering)
    assert depth_of_removal(source, voice) > 0.8 > 0.1 > depth_of_removal(source, source / 2)


def test_silence_is_the_right_answer_where_the_target_is_all_there_is():
    found = Removal.of(NOISE, 0 * NOISE, NOISE)
    assert (found.gone, found.kept) == (1, 1) and Removal.of(NOISE, vowel(150), NOISE).gone < 0.2


def test_a_sound_of_the_same_kind_fits_better_than_noise_or_silence():
    fits = [sound_fits(vowel(150), other) for other in (np.roll(vowel(155), 900), NOISE, 0 * NOISE)]
    assert fits[0] > 0.5 > 0.1 > fits[1] > fits[2] == 0


def test_what_came_is_heard_apart_from_the_source():
    beep = 0.2 * np.sin(2 * np.pi * 3000 * TIME)
    assert np.corrcoef(excess(vowel(150) + beep, vowel(150)), beep)[0, 1] > 0.95
    assert np.abs(excess(beep, beep)).max() < 1e-6


@given(st.integers(0, 49), st.floats(-20, 20))
def test_the_wanted_sound_must_gain_more_than_others_whatever_the_models_bias(heard, bias):
    usual = np.random.default_rng(heard).normal(bias, 3, 50)
    alone = usual + np.linspace(0, 1, 50) + 8 * (np.arange(50) == heard)
    assert sound_match(usual, usual, alone, usual) == pytest.approx(float(heard == 0), abs=0.01)


def test_lips_follow_their_own_loudness_and_new_words_need_other_movements():
    own, other = np.random.default_rng(2).normal(0, 1, (2, 100))
    usual = correlation(np.diff(own, prepend=0), own)
    assert in_sync(usual, usual) == 1 and in_sync(correlation(np.diff(other, prepend=0), own), usual) < 0.4
    before = movement(own)
    assert [new_lips(before, after) for after in (movement(other), before * 1.1, before * 0)] == [1, 0, 0]


def test_an_inset_has_a_seam_and_a_new_colour_has_none():
    rows, columns = np.indices((180, 320))
    source = np.dstack([60 + rows // 3, 60 + columns // 4, np.full_like(rows, 90)]).astype(np.uint8)
    boxed, round_ = source.copy(), source.copy()
    boxed[40:120, 100:220] = round_[np.hypot(rows - 90, columns - 160) < 50] = (250, 240, 0)
    assert [inset(source, output) for output in (boxed, round_, source + 30, source)] == [1, 0, 0, 0]


def test_near_misses_change_one_word_and_never_to_the_same_thing():
    misses = near_misses("a red puppy", "thing")
    assert {"a blue puppy", "a red cat"} <= set(misses) and not {"a red dog", "a crimson puppy"} & set(misses)
    assert "a forest" not in near_misses("a jungle at night", "background") != []
    assert is_written("a sign that says stop") and is_flat("a poster")
    assert not any(map(is_flat, ("a textured jacket", "reading glasses", "a dog by the door")))
    assert not any(
        map(is_flat, ("the person in the reference picture", "a barking dog", "a photorealistic cat"))
    )


def test_an_old_sound_is_found_beneath_a_new_one():
    old, new = vowel(150), vowel(210)
    assert [voice_left(old, heard) for heard in (old + new, old / 3 + new, old / 20, new)] == [1, 1, 1, 0]
    assert [nothing_went(old + NOISE, heard) for heard in (old + NOISE + new, NOISE + new)] == [1, 0]


def test_noise_clipping_and_a_drowning_level_cost():
    speech = vowel(150) * (TIME % 1 < 0.7)
    assert [
        speech_is_clean(speech, heard) for heard in (speech / 2, speech + NOISE, speech.clip(-0.03, 0.03))
    ] == [1, 0, 0]
    assert not_drowned(NOISE, 3 * NOISE) == 1 and not_drowned(NOISE, 30 * NOISE) < 0.3


def test_words_too_many_cost_but_inserted_ones_do_not():
    old, new = "the cat sat on the mat", "please close the window now"
    assert [words_beyond(old, heard, new, None) for heard in (new, f"{old} {new}")] == [0, 1]
    assert words_beyond(old, f"{old} {new}", new, "") == 0


def test_a_blend_shows_the_old_picture_and_half_a_style_leaves_a_part():
    small = np.random.default_rng(3).integers(0, 256, (2, 30, 50, 3), np.uint8)
    old, new = (cv2.resize(picture, (320, 180)) for picture in small)
    assert [shows_through(old, output) for output in (new, old // 2 + new // 2)] == [0, 1]
    assert [left_untouched(old, output) for output in (new, np.hstack([new[:, :160], old[:, 160:]]))] == [
        0,
        1,
    ]
