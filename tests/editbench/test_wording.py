import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasonav.editbench.demo.synthesis import timed
from reasonav.editbench.tracks import english, rewording
from reasonav.language.reader import read_goals

VOCABULARY = [*" ".join(english.LEXICON["swaps"]["content"]).split(), *["a", "an", "the", "we", "stop."] * 20]


@given(st.lists(st.sampled_from(VOCABULARY), max_size=12), st.integers())
def test_changes_have_their_tracks_length_and_change_both_ends(said, seed):
    words = timed(" ".join(said))
    for change in rewording.swaps(words, random.Random(seed)):
        assert 1 <= change.length <= 4
        assert all(
            w.bare.lower() != n.lower() for w, n in zip(words[change.place], change.new.split(), strict=True)
        )
    for change in rewording.rewrites(words, random.Random(seed)):
        assert 5 <= change.length < len(words)


@pytest.mark.parametrize(
    ("sentence", "possible"),
    [
        ("an old ukulele", set()),  # "an new" and "an young" would be wrong
        ("a banana", {"lemon", "sandwich"}),
        ("no one may watch", set()),
        ("Summer ended", {"Winter", "Autumn"}),
        ("New York is busy", set()),
        ("at the White House", set()),
        ("in Old Sarum", set()),
        ("it came out of the blue", set()),
        ("she lost her keys", set()),
        ("Now stir", set()),
    ],
)
def test_a_replacement_fits_its_sentence(sentence, possible):
    found = {c.new for seed in range(40) for c in rewording.swaps(timed(sentence), random.Random(seed))}
    assert found == possible


def test_a_new_ending_follows_from_the_word_before_it():
    words = timed("Another engineer rushed toward the door to see what was happening outside.")
    change = next(rewording.rewrites(words, random.Random(0)))
    assert words[change.place.start - 1].bare == "the" and change.place.stop == len(words)
    assert change.new.split()[0] in ("old", "small")


@pytest.mark.parametrize(
    "sentence",
    [
        "Police say the suspect fled on foot last night.",
        "If we leave now nobody has to wait.",
        "The man behind the counter gave us a discount.",
        "There is no reason to panic about it.",
        "It was signed near Salt Lake City last night?",
    ],
)
def test_the_lexicon_ends_no_sentence_that_would_lack_a_clause(sentence):
    changes = [c for seed in range(20) for c in rewording.rewrites(timed(sentence), random.Random(seed))]
    assert all(change.place.start == 1 and sentence.startswith("The ") for change in changes)


@given(st.integers())
def test_a_writer_is_not_offered_a_part_of_a_name(seed):
    words = timed("We saw the Golden Gate Bridge from a small boat on Monday.")
    swaps = {
        words[c.place.start].bare for c in rewording.open_swaps(words, random.Random(seed)) if c.length == 1
    }
    assert swaps == {"saw", "small", "boat", "Monday"}
    assert {c.place.start for c in rewording.open_rewrites(words, random.Random(seed))} == {6, 7}


PARTS = {"target": "the dog on the left", "old": "the dog", "new": "a cat", "sound": "", "rest": ""}
PARTS |= {
    "place": "on the left side of the frame",
    "kept": "the voice of the man",
    "which": "first",
    "call": "bark",
    "noun": "cat",
}
OWN_PARTS = {
    "another": {"new": "another cat"},
    "voice": {"new": "much deeper", "rest": "any other voice"},
    "event": {"old": "the first burst of sound from the dog"},
    "all_but": {"old": "every sound except the voice of the man"},
}


@pytest.mark.parametrize("name", english.LEXICON["instructions"])
def test_the_reader_reads_every_wording_as_it_reads_the_first(name):
    heard = name in ("voice", "offscreen", "all_but", "event", "words")

    def read(wording, prefix=""):
        text = prefix + wording.format(**PARTS | OWN_PARTS.get(name, {}))
        (goal,) = (goal for goal in read_goals(text, ["audio" if heard else "video"], 4) if not goal.follows)
        return goal.kind, goal.adds, *("cat" in (text or "") for text in (goal.new, goal.old)), bool(goal.old)

    first, *others = english.LEXICON["instructions"][name]
    assert {read(wording, prefix) for wording in others for prefix in ("", "From 1 to 2.4 seconds, ")} == {
        read(first)
    }


def test_a_new_object_is_of_the_old_ones_kind():
    assert {english.stand_in("red bus", random.Random(seed)) for seed in range(50)} >= {"a fire engine"}
    assert not any(
        "duck" in english.stand_in(noun, random.Random(n)) for n in range(50) for noun in ("bus", "horse")
    )


def test_nothing_is_replaced_with_its_like():
    assert not any("cat" in english.stand_in("black cat", random.Random(seed)) for seed in range(50))
    assert english.is_person("distant hiker in black") and not english.is_person("dog with man")
    assert english.plain("A_Golden Retriever") == "golden retriever"
