import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.metrics import content_match, scene_kept, word_error_rate, words_match
from reasonav.metrics.words import words

DOG, CAT, PAINT, BLUR = np.eye(4)


def held(*moments):
    return np.array(moments)


def test_content_that_shows_in_half_the_clip_scores_half():
    assert content_match(held(DOG, DOG), held(CAT, DOG), CAT) == pytest.approx(0.5)


def test_a_removal_is_the_other_way_round():
    assert content_match(held(DOG), held(CAT), DOG, gone=True) == pytest.approx(1)
    assert content_match(held(DOG), held(CAT), CAT, gone=True) == 0


def test_coming_nearer_to_a_decoy_than_to_the_text_earns_nothing():
    output = held(DOG + 0.04 * CAT + 0.08 * PAINT)
    assert content_match(held(DOG), output, CAT) > 0.6
    assert content_match(held(DOG), output, CAT, decoys=held(PAINT, BLUR)) == 0


def test_the_target_does_not_count_against_the_scene():
    source = np.eye(64).reshape(1, 8, 8, 64)
    target = np.zeros((1, 8, 8), bool)
    target[:, :2] = True
    output = np.where(target[..., None], -source, source)
    assert scene_kept(source, output) < 0.7
    assert scene_kept(source, output, target=target) == scene_kept(source, output, stays="most") == 1


def test_only_the_contents_stay_under_a_moved_camera():
    source = np.eye(64).reshape(1, 8, 8, 64)
    output = np.roll(source, 3, axis=2)
    assert (scene_kept(source, output), scene_kept(source, output, stays="contents")) == (0, 1)


def test_words_are_compared_as_they_sound():
    assert " ".join(words("Bin blue at F2, now. It's 45!")) == "bin blue at f two now its forty five"


@pytest.mark.parametrize(
    ("wanted", "heard", "rate"),
    [("Привет, мир", "привет мир!", 0), ("你好世界", "你好世间", 0.25), ("Größe zwei", "grösse drei", 0.5)],
)
def test_words_are_compared_in_any_script(wanted, heard, rate):
    assert word_error_rate(wanted, heard) == rate


@given(st.text(), st.text(), st.text(min_size=1))
def test_a_copy_never_has_the_new_words(said, new, old):
    assert words_match(said, said, new, old) == 0 and word_error_rate(said, said) == 0


def test_a_sentence_counts_by_the_words_that_were_to_change():
    old, new = "we meet on monday at the station", "we meet on friday at the station"
    assert words_match(old, new, new, old) == 1
    assert words_match(old, "we meet on monday at a station", new, old) == 0


def test_a_cut_word_counts_however_its_neighbours_are_heard():
    old, new = "he is definitely going to sign", "he is going to sign"
    assert (words_match(old, "he's gonna sign", new, old), words_match(old, old, new, old)) == (1, 0)
