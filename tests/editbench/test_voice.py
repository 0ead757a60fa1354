"""Measuring a stem's kind. The quick tests stand in for the models; the slow one runs them."""

import json

import pytest

import reasonav
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.bench.origin import VoiceScore
from reasonav.editbench.building import survey
from reasonav.editbench.evidence import voice
from reasonav.editbench.inputs.recipe import Voice
from tests.support.paths import demo_rows, tree, write_lines


def undeclared(row):
    return {name: cell for name, cell in row.items() if not name.endswith("_kind")}


def build(tmp_path, rows, **options):
    corpus = write_lines(tmp_path / "corpus.jsonl", rows)
    return reasonav.build(corpus, tmp_path / "bench", workers=0, **options)


def install(monkeypatch, installed):
    for module in (voice, survey):
        monkeypatch.setattr(module, "can_measure", lambda: installed)


def evidence(annotation):
    return {found.name: (found.text or found.value, found.basis) for found in annotation.evidence}


@pytest.fixture
def asked(monkeypatch):
    """What the models were asked. Silero hears a voice in both stems, and Whisper only in the target."""
    calls = []

    def measure(stem, model, samples):
        calls.append((stem, model))
        return VoiceScore(stem, model, 0.01 if (stem, model) == ("target", "whisper") else 0.99, "fake", "1")

    monkeypatch.setattr(voice, "measure", measure)
    monkeypatch.setattr(survey, "voice_models", tuple)
    install(monkeypatch, True)
    return calls


def test_the_report_names_the_tracks_until_the_extra_is_there(demo, tmp_path, monkeypatch, asked):
    rows = [undeclared(row) for row in demo_rows(demo, "H1", "C1", "W3")]
    install(monkeypatch, False)
    report = build(tmp_path, rows)
    assert report.samples == 1 and report.unfit["H1_overlapping_voices"] == {voice.NEEDS_MODELS: 1}
    assert report.notes[0].startswith("H1_overlapping_voices, C1_overlap_local_speech could not be filled")
    install(monkeypatch, True)
    report = build(tmp_path, rows)
    assert (report.samples, report.notes) == (3, ())


def test_both_scores_are_recorded_and_deriving_needs_no_model(demo, tmp_path, monkeypatch, asked):
    (row,) = demo_rows(demo, "H1")
    del row["residual_kind"]
    build(tmp_path, [row])
    (sample,) = read_annotations(tmp_path / "bench")
    assert {stem for stem, _ in asked} == {"residual"} and asked.count(("residual", "whisper")) == 1
    assert "any other voice" in sample.instruction
    assert evidence(sample).items() >= {
        ("target_kind", ("voice", "declared")),
        ("residual_kind", ("voice", "measured")),
        ("residual_silero_speech", (0.99, "measured")),
        ("residual_whisper_no_speech", (0.99, "measured")),
    }
    install(monkeypatch, False)
    before = tree(tmp_path / "bench")
    assert reasonav.rederive(tmp_path / "bench", workers=0).samples == 1
    assert tree(tmp_path / "bench") == before


def test_a_call_that_only_silero_takes_for_speech_is_a_sound():
    def heard(kept):
        scores = [
            VoiceScore("target", model, s, "fake", "1") for model, s in (("silero", 0.9), ("rnnoise", kept))
        ]
        return voice.VoiceScores(scores).kind("target", None, Voice())

    assert (heard(0.001), heard(0.5)) == ("sound", "voice")


def test_no_model_runs_where_no_track_needs_one(demo, tmp_path, asked):
    pair, voices, words = demo_rows(demo, "W1", "H1", "T1")
    assert build(tmp_path, [undeclared(pair), voices, undeclared(words)]).samples == 3
    assert asked == []


def test_the_recipe_can_let_whisper_decide(demo, tmp_path, asked):
    rows = [undeclared(row) for row in demo_rows(demo, "H1", "H2")]
    assert [rejection.id for rejection in build(tmp_path, rows).rejected] == ["synthetic_H2"]
    (recipe := tmp_path / "recipe.toml").write_text('[voice]\nmodel = "whisper"')
    assert [rejection.id for rejection in build(tmp_path, rows, recipe=recipe).rejected] == ["synthetic_H1"]


@pytest.mark.slow
def test_real_stems_get_the_kinds_that_the_corpus_declares(shared, tmp_path):
    tracks = {"overlap_a": "H1_overlapping_voices", "rooster_a": "H2_speech_vs_ambient"}
    tracks |= {"dog_barks": "C3_animal_local"}
    rows = map(json.loads, (shared / "corpus/corpus.jsonl").read_text().splitlines())
    rows = {row["id"]: row for row in rows if row["id"] in tracks}
    for name, row in rows.items():
        files = row.keys() & {"video", "mask", "target_audio", "residual_audio", "words"}
        row |= {column: str(shared / "corpus" / row[column]) for column in files} | {
            "sub_track": tracks[name]
        }
    assert build(tmp_path, map(undeclared, rows.values())).rejected == ()
    for sample in read_annotations(tmp_path / "bench"):
        found = evidence(sample)
        assert found["target_kind"] == (rows[sample.id]["target_kind"], "measured")
        assert {"target_silero_speech", "target_whisper_no_speech"} <= found.keys()
    assert reasonav.validate(tmp_path / "bench") == []
