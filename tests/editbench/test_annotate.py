"""`annotate` with stand-ins for the networks."""

import json
import re
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import reasonav
from reasonav.core.schemas import check
from reasonav.editbench.annotating import labelling
from reasonav.editbench.annotating.detecting import Finder, FrameDetections
from reasonav.editbench.annotating.listening import find_calls
from reasonav.editbench.annotating.masking import Masker
from reasonav.editbench.annotating.references import face_fault
from reasonav.editbench.annotating.speaking import Speaker, Speakers
from reasonav.editbench.annotating.transcribing import with_agreement
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.evidence.identities import Followed, Identities, Sighting, encode_mask
from reasonav.editbench.evidence.words import Word
from reasonav.editbench.inputs.corpus import read_corpus
from reasonav.editbench.inputs.transcripts import read_transcript
from reasonav.media.audio import read_wav, write_wav
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.images import write_image
from reasonav.media.timeline import Window
from reasonav.media.video import decoded, luma
from reasonav.models.detector import CommonDetector, Detection, Detector
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.siglip import Siglip
from reasonav.models.vad import Vad
from reasonav.models.whisper import TimedWord, Whisper
from tests.support.networks import HUM, VOICE, coloured, scene, seen, stand_in
from tests.support.paths import tree


@pytest.fixture
def calls(monkeypatch):
    return stand_in(monkeypatch)


@pytest.fixture
def clips(tmp_path):
    write_video(tmp_path / "clips/walk.mp4", map(from_rgb, map(scene, range(150))), VOICE + HUM)
    return tmp_path / "clips"


def annotate(clips, **options):
    report = reasonav.annotate(clips, clips.parent / "corpus", workers=0, **options)
    return report, read_corpus(clips.parent / "corpus/corpus.jsonl")


def test_plain_clips_become_a_bench(clips, calls, tmp_path):
    (clips / "broken.mp4").write_text("not a video")
    write_video(clips / "short.mp4", map(from_rgb, map(scene, range(40))), VOICE)
    report, corpus = annotate(clips, labels=["person", "dog", " dog"], stride=5)

    assert [(r.id, r.code) for r in report.rejected] == [("broken", "undecodable"), ("short", "too_short")]
    assert [(row.id, row.span) for row in report.rows] == [
        ("walk_000000_person", Window(0, 75)),
        ("walk_000075_person", Window(75, 150)),
        ("walk_000075_dog", Window(75, 150)),
    ]
    assert {(row.source, row.target_audio, row.residual_audio) for row in corpus.rows} == {
        ("walk", None, None)
    }
    assert "H1_overlapping_voices" in report.tracks_needing_stems and report.rows_with_stems == 0
    assert report.models["tracker"].revision == "abc"
    assert not check(json.loads((corpus.base / "annotate_report.json").read_text()), "annotate_report", "")

    _, dog, person = corpus.rows
    assert person.words and not dog.words
    for index, frame in enumerate(decoded(corpus.base / person.mask)):
        assert ((luma(frame) > 127) ^ coloured(scene(75 + index), 0)).sum() < 0.1 * 32 * 24
    # The dog is found at a search after it enters, and is followed back.
    shows = [(luma(frame) > 127).any() for frame in decoded(corpus.base / dog.mask)]
    assert abs(shows.index(True) - 20) <= 1 and all(shows[21:])
    assert reasonav.build(corpus.base / "corpus.jsonl", tmp_path / "bench", workers=0).samples == 1


def test_work_is_kept_by_content_and_edits_are_not_lost(clips, calls):
    _, corpus = annotate(clips)
    first, before = dict(calls), tree(corpus.base)
    annotate(clips)
    assert (calls, tree(corpus.base)) == (first, before)

    (clips / "walk.mp4").rename(clips / "stroll.mp4")
    (table := corpus.base / "corpus.jsonl").write_text(edited := table.read_text().replace("person", "man"))
    _, corpus = annotate(clips)
    assert calls == first and corpus.rows[0].source == "stroll"
    assert [path.read_text() for path in corpus.base.glob("corpus.edited-*")] == [edited]

    (corpus.base / corpus.rows[0].mask).unlink()
    annotate(clips, whisper="openai/whisper-small")
    assert calls == {"detect": first["detect"] * 3 // 2, "words": 2 * first["words"]}


def test_the_owners_stem_is_cut_with_the_clip(clips, calls):
    write_wav(clips / "walk.target.wav", VOICE)
    shutil.copy(clips / "walk.mp4", clips / "other.mp4")
    write_wav(clips / "other.target.wav", VOICE / 4)
    report, corpus = annotate(clips)
    assert [rejection.code for rejection in report.rejected] == ["stems_mismatch"]
    second = Window(75, 150).samples
    assert np.abs(read_wav(corpus.base / corpus.rows[1].target_audio)[0] - VOICE[second]).max() < 1e-4
    assert np.std(read_wav(corpus.base / corpus.rows[1].residual_audio)[0] - HUM[second]) < 0.03


def separate(mix, *, label, video, mask):
    assert video.is_file() and mask.is_file()
    return {"person": mix / 4, "dog": None}[label]


def test_a_separator_gives_stems_or_declines(clips, calls, monkeypatch):
    monkeypatch.setattr(reasonav, "a_separator", separate, raising=False)
    report, corpus = annotate(clips, labels=["person", "dog"], separator="reasonav:a_separator")
    assert [row.label for row in corpus.rows if row.target_audio] == ["person", "person"]
    target, residual = (
        read_wav(corpus.rows[0].files(corpus.base)[f"{r}_audio"])[0] for r in ("target", "residual")
    )
    assert target.any() and np.allclose(3 * target, residual, atol=1e-3)
    assert report.models["separator"].name == "reasonav:a_separator"


@pytest.mark.parametrize(
    ("kept", "speech_left", "options", "separated"),
    [(0.6, 0, {}, True), (0.6, 1, {}, False), (0.99, 0, {}, False), (0.6, 0, {"separator": "none"}, False)],
    ids=["in noise", "two voices", "clean", "turned off"],
)
def test_a_voice_is_separated_only_where_that_can_be_trusted(
    clips, calls, monkeypatch, kept, speech_left, options, separated
):
    monkeypatch.setattr(Rnnoise, "voice", lambda _, mix: kept * mix)
    monkeypatch.setattr(Vad, "probabilities", lambda *_: np.full(99, speech_left))
    (row,) = annotate(clips, clips_per_video=1, **options)[1].rows
    assert (
        (row.stem_origin == "separated")
        == bool(row.target_audio)
        == (row.target_kind == "voice")
        == separated
    )


def test_words_from_off_screen_are_nobodys(clips, calls, monkeypatch, tmp_path):
    monkeypatch.setattr(labelling, "find_speakers", lambda *_: Speakers(doubt="no mouth moves"))
    report, corpus = annotate(clips, clips_per_video=1)
    assert "no mouth moves" in report.notes[0] and "walk_000000_person" in report.notes[0]
    built = reasonav.build(corpus.path, tmp_path / "bench", workers=0)
    assert list(built.unfit["T1_word_phrase_swap"]) == [
        "needs a target_point, as nobody in view was found to speak"
    ]
    line = re.search(r'"target_point": \[.*?\]', report.notes[0])[0]
    corpus.path.write_text(corpus.path.read_text().replace("{", f"{{{line}, ", 1))
    assert "T1_word_phrase_swap" not in reasonav.build(corpus.path, tmp_path / "again", workers=0).unfit


def test_each_speaker_of_a_dialogue_has_a_row_with_their_own_words(calls, monkeypatch, tmp_path):
    picture = np.full((64, 128, 3), 60, np.uint8)
    picture[16:48, 8:40], picture[16:48, 88:120] = (250, 0, 0), (0, 250, 0)
    write_video(tmp_path / "clips/pair.mp4", map(from_rgb, [picture] * 75), VOICE)
    people = [replace(one, label="person") for one in seen(picture, 0.99)]
    said = [
        TimedWord("Lay", 0.2, 0.5),
        TimedWord("blue.", 0.5, 1),
        TimedWord("Set", 1.4, 2),
        TimedWord("red.", 2, 2.5),
    ]
    monkeypatch.setattr(CommonDetector, "detect", lambda *_: people)
    monkeypatch.setattr(Detector, "boxes", lambda *_: people)
    monkeypatch.setattr(Whisper, "time_words", lambda *_: said)
    monkeypatch.setattr(
        labelling,
        "find_speakers",
        lambda _, __, turns, ___: Speakers((Speaker(0, (turns[1],), 1), Speaker(1, (turns[0],), 1))),
    )
    _, corpus = annotate(tmp_path / "clips")
    words = [
        [word.word for word in read_transcript(row.files(corpus.base)["words"]).words] for row in corpus.rows
    ]
    assert words == [["Lay", "blue."], ["Set", "red."]]
    assert [row.target_point[0] > 0.5 for row in corpus.rows] == [True, False]


def test_a_word_counts_only_if_it_is_whole_and_heard_twice():
    said = [
        Word("Well", 0, 0.3),
        Word("lose", 0.3, 1),
        Word("your", 1, 1.5),
        Word("tone,", 1.5, 2),
        Word("pal", 2, 2.95),
    ]
    checked = with_agreement(said, ["well", "Lose", "your", "tongue", "pal"], 3)
    assert [word.word for word in checked if word.agreement] == ["lose", "your"]


def test_the_language_is_found_and_the_english_writers_keep_off_others(clips, calls, monkeypatch, tmp_path):
    monkeypatch.setattr(Whisper, "spoken_language", lambda *_: ("de", 0.9))
    _, corpus = annotate(clips, clips_per_video=1)
    built = reasonav.build(corpus.path, tmp_path / "bench", workers=0)
    assert corpus.rows[0].language == "de" and "--writer" in str(built.unfit["T1_word_phrase_swap"])


def test_an_animal_that_moves_as_it_calls_gets_a_stem_of_its_own_calls(tmp_path):
    class Listener:
        def log_probabilities(self, sounds, names):
            is_low = [np.abs(np.fft.rfft(sound[:1600])).argmax() < 80 for sound in sounds]
            return np.array(
                [[0 if name == ("dog bark" if low else "speech") else -9 for name in names] for low in is_low]
            )

    sound, barks = (
        np.random.default_rng(0).normal(0, 1e-3, 75 * 640).astype(np.float32),
        (Window(10, 16), Window(50, 56)),
    )
    for window, hertz in (*((bark, 400) for bark in barks), (Window(28, 40), 2000)):
        sound[window.samples] += 0.3 * np.sin(2 * np.pi * hertz * np.arange(window.length * 640) / 16000)
    known = Identities(
        width=128, height=64, instances=(Followed("dog", 1, (encode_mask(np.ones((64, 128), bool)),) * 75),)
    )

    def calls_if_it_moves_at(frames):
        write_video(
            tmp_path / "dog.mp4",
            (
                from_rgb(np.full((64, 128, 3), 100 + t % 2 * (40 if t in frames else 4), np.uint8))
                for t in range(75)
            ),
        )
        return find_calls(tmp_path / "dog.mp4", sound, known, 0, "dog", Listener())

    found = calls_if_it_moves_at([*range(10, 16), *range(50, 56)])
    assert (found.name, found.turns) == ("bark", barks) and not found.stem(sound)[
        Window(28, 40).samples
    ].any()
    assert not calls_if_it_moves_at(range(28, 40)).turns


@pytest.mark.parametrize(
    ("frame", "box", "found"),
    [
        ("television", (0, 10, 60, 54), False),
        ("picture frame", (0, 10, 60, 54), False),
        ("television", (20, 0, 60, 30), True),  # behind the person
        ("picture frame", (0, 0, 128, 64), True),
    ],
)
def test_a_person_on_a_screen_or_in_a_frame_is_no_instance(calls, monkeypatch, frame, box, found):
    boxes = [*seen(scene(0), 0.5), Detection(frame, 0.3, box)]
    monkeypatch.setattr(Detector, "boxes", lambda *_: boxes)
    look = FrameDetections(Finder(("person",), Detector(), CommonDetector(), None, 0.1), scene(0))
    assert [look.confirms(one) for one in look.candidates] == [found]


@pytest.mark.parametrize(
    ("glimpses", "empty"),
    [
        ([("boat", 0.6), ("bear", 0.7)], True),
        ([("bear", 0.6), ("bear", 0.6)], False),
        ([("cat", 0.9)], False),
    ],
)
def test_only_unsure_glimpses_of_different_things_leave_a_scene_empty(tmp_path, glimpses, empty):
    ground = np.random.default_rng(0).integers(0, 255, (64, 128, 3), np.uint8)
    write_video(tmp_path / "yard.mp4", [from_rgb(ground)])
    sightings = (Sighting(*one, (0, 0, 1, 1), Window(n, n + 1)) for n, one in enumerate(glimpses))
    known = Identities(width=128, height=64, instances=(), sightings=tuple(sightings))
    masker = Masker(Finder(("person",), None, None, None, 0.1), None, 8)
    assert masker._is_empty(known, tmp_path / "yard.mp4") == empty


def test_an_empty_scene_gets_a_reference_whose_source_is_listed(clips, calls, tmp_path):
    ground = cv2.resize(np.random.default_rng(0).integers(0, 170, (9, 16, 3), np.uint8), (384, 224))
    dog = ground.copy()
    dog[60:200, 100:220] = (0, 250, 0)
    for name, picture in (("yard", ground), ("dog", dog), ("blank", ground * 0)):
        write_video(clips / f"{name}.mp4", map(from_rgb, [picture] * 65), VOICE)
    _, corpus = annotate(clips, labels=["dog"], clips_per_video=1)
    assert [
        (r.source, r.ref_label, r.ref_source_id) for r in corpus.rows if r.empty_scene or r.ref_image
    ] == [("yard", "dog", "dog")]
    (tmp_path / "recipe.toml").write_text("[quota]\nC4_spatial_add = 0")
    reasonav.build(corpus.path, tmp_path / "bench", recipe=tmp_path / "recipe.toml", workers=0)
    (sample,) = read_annotations(tmp_path / "bench")
    assert sample.sub_track == "R3_ref_guided_add" and reasonav.validate(tmp_path / "bench", workers=0) == []
    assert (tmp_path / "bench/train_exclude_videoids.txt").read_text() == "dog\nyard\n"


def test_a_persons_reference_needs_a_whole_sharp_photographic_face(clips, calls, monkeypatch, tmp_path):
    sharp = np.random.default_rng(0).integers(0, 255, (128, 128, 3), np.uint8)
    pictures = {
        "woman/a": sharp,
        "woman/blurred": cv2.blur(sharp, (15, 15)),
        "woman/cut": sharp[:96],
        "dog__b": scene(0),
    }
    for name, picture in pictures.items():
        write_image(tmp_path / f"refs/{name}.png", picture)
    (tmp_path / "refs/broken.png").write_text("no picture")
    monkeypatch.setattr(
        Detector, "faces", lambda _, image: np.array([[32.0, 32, 96, 96]] * (len(image) > 64)).reshape(-1, 4)
    )
    report, corpus = annotate(clips, references=tmp_path / "refs")
    assert {(row.ref_label, row.ref_source_id) for row in corpus.rows} == {("woman", "a")}
    assert [(why.id, why.code) for why in report.rejected] == [
        ("blurred", "bad_reference"),
        ("broken", "undecodable"),
        ("cut", "bad_reference"),
    ]
    monkeypatch.setattr(
        Siglip, "chances", lambda _, __, things: np.eye(len(things))[[things.index("a cartoon")]]
    )
    assert "no photograph" in face_fault(sharp, (32, 32, 96, 96), Siglip())


def test_a_clip_without_the_label_gets_no_mask_and_is_not_called_empty(clips, calls):
    report, corpus = annotate(clips, labels=["dog"], clips_per_video=1)
    assert [(row.id, row.mask, row.empty_scene) for row in corpus.rows] == [("walk_000000", None, False)]
    assert report.notes == ("walk.mp4, 0-3 s: no label was found, so its row has no mask",)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stride", "0", "--threshold", "nan"], "between 0 and 1; the stride"),
        (["--clip-seconds", "1"], "2.6 s or more"),
        (["--size", "300"], "multiple of 256"),
        (["--label", " "], "at least one label"),
        (["--separator", "no_such_module:f"], "cannot be loaded"),
        (["-o", "corpus.csv"], "JSON Lines"),
    ],
)
def test_unusable_arguments(clips, calls, cli, monkeypatch, arguments, message):
    monkeypatch.chdir(clips.parent)
    status, _, errors = cli("annotate", clips, "-o", "corpus", *arguments)
    assert status == 2 and message in errors
    assert [path.name for path in clips.parent.iterdir()] == ["clips"]


def test_someone_elses_table_is_not_replaced(clips, calls):
    (table := clips.parent / "corpus.jsonl").write_text("mine")
    with pytest.raises(reasonav.InputError, match="did not write"):
        reasonav.annotate(clips, table)
    assert table.read_text() == "mine"


def test_without_the_extra_it_says_what_to_install(clips, cli, monkeypatch):
    monkeypatch.setattr("reasonav.core.errors.find_spec", lambda _: None)
    status, _, errors = cli("annotate", clips, "-o", clips.parent / "corpus")
    assert status == 2 and '".[models]"' in errors
