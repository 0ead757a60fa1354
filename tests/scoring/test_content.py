"""What the models add: whether the new content is right. `benchmarks/real_edits.py` measures how well."""

import json
from functools import wraps
from itertools import islice

import numpy as np
import pytest
import soundfile

import reasonav
from reasonav.language.goals import Goal
from reasonav.media.audio import read_sound
from reasonav.media.excerpts import read_frames
from reasonav.models.dino import Dino
from reasonav.models.siglip import Siglip
from reasonav.models.whisper import Whisper
from reasonav.scoring.findings import Findings
from tests.support.editors import save


@pytest.mark.parametrize(("response", "content"), [(1.0, 0.2), (0.3, 0.2), (0.0, 0.0)])
def test_a_goal_that_cannot_be_checked_earns_nothing_and_costs_only_if_nothing_changed(response, content):
    found = Findings()
    found.leave_unchecked(Goal("audio", "sound", new="a bark"), response, "which sound came")
    assert found.content_match is None and found.unchecked == ["which sound came"]
    found.verify(Goal("video", "thing", new="a dog"), 0.2)
    assert found.content_match == content


@pytest.fixture
def score(tmp_path):
    def scored(source, output, instruction, *arguments, models="sound=none", **options):
        cache = tmp_path / "cache"
        return reasonav.score_edit(
            source, output, instruction, *arguments, models=models, cache=cache, **options
        )

    return scored


@pytest.fixture
def wav(tmp_path):
    def write(name, samples):
        soundfile.write(tmp_path / f"{name}.wav", samples, 16000)
        return tmp_path / f"{name}.wav"

    return write


@pytest.mark.slow
def test_the_thing_that_was_asked_for_beats_a_near_miss_and_another_scene(
    shared, tmp_path, score, monkeypatch
):
    """A speaker's shirt is given other colours."""
    source, mask = (
        np.array(list(islice(read_frames(shared / f"media/{name}"), 2)))
        for name in ("video/grid_sbwe5n.mpg", "masks/grid_sbwe5n__speaker.mp4")
    )
    shirt = (mask > 127) & (np.arange(source.shape[1]) > 0.85 * source.shape[1])[:, None, None]
    shade = source.mean(axis=3, keepdims=True) / 255 + 0.4
    clips = {"source": source, "other": 255 - source[:, ::-1]}
    for name, colour in (("red", (200, 20, 20)), ("green", (20, 170, 20))):
        clips[name] = np.where(shirt, (shade * colour).clip(0, 255), source).astype(np.uint8)
    paths = {name: save(tmp_path / f"{name}.mp4", frames, None) for name, frames in clips.items()}

    embedded = []

    def counted(embed):
        return wraps(embed)(lambda self, images: embedded.append(embed) or embed(self, images))

    monkeypatch.setattr(Siglip, "images", counted(Siglip.images))
    monkeypatch.setattr(Dino, "patches", counted(Dino.patches))

    def metrics(name):
        embedded.clear()
        return score(paths["source"], paths[name], "Make the shirt red.").metrics

    right, first = metrics("red"), len(embedded)
    assert metrics("red") == right and len(embedded) == first / 2  # the source is embedded once
    assert right["intent_score"] > 0.4
    assert max(metrics(name)["intent_score"] for name in ("source", "green", "other")) <= 0.15


@pytest.mark.slow
def test_new_words_must_be_said_in_the_same_voice(shared, score):
    rows = map(json.loads, (shared / "edits/edits.jsonl").read_text("utf-8").splitlines())
    row = next(row for row in rows if row["id"] == "speech-adopt-voicecraft")
    source, output = (shared / "edits" / row[side] for side in ("source", "output"))
    right, copy, other = (
        score(source, path, row["instruction"]) for path in (output, source, shared / "media/speech/jfk.flac")
    )
    assert right.metrics["intent_score"] > 0.7 and copy.metrics["intent_score"] == 0
    assert right.checks["voice kept"] > 0.8 > 0.5 > other.checks["voice kept"]
    assert {"whisper", "speaker", "picture", "scene"} <= right.protocol.settings["models"].keys()


@pytest.mark.slow
def test_a_new_voice_must_be_another_with_the_same_words(shared, score, wav):
    source = shared / "media/speech/libri_3536-23268-0010.flac"
    louder = wav("louder", 1.5 * read_sound(source).samples)
    assert score(source, louder, "Change the voice to a man's.").metrics["intent_score"] <= 0.05
    other = score(source, shared / "media/speech/jfk.flac", "Change the voice to a man's.")
    assert other.checks["other words kept"] < 0.3 and other.metrics["intent_score"] < 0.3
    robot = score(source, shared / "media/speech/jfk.flac", "Make the voice robotic.")
    assert robot.metrics["content_match"] > 0.8 and any(
        "only that it is another" in note for note in robot.notes
    )


@pytest.mark.slow
def test_words_are_heard_in_the_clips_language(shared, score, monkeypatch):
    languages = []
    monkeypatch.setattr(Whisper, "spoken_language", lambda self, samples: ("de", 0.9))
    monkeypatch.setattr(
        Whisper, "transcribe", lambda self, samples, language: languages.append(language) or "ja"
    )
    source = shared / "media/speech/jfk.flac"
    score(source, source, 'Change "ja" to "nein".')
    assert languages == ["de", "de"]


@pytest.fixture
def tiny_clap(tmp_path):
    """CLAP's architecture with random weights, in a folder."""
    import torch
    import transformers as hf

    torch.manual_seed(0)
    vocabulary = {
        token: n for n, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"abcdefgĠ"])
    }
    text = {"vocab_size": 16, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    audio = {
        "patch_embeds_hidden_size": 8,
        "hidden_size": 64,
        "depths": [1] * 4,
        "num_attention_heads": [1] * 4,
    }
    config = hf.ClapConfig(text_config=text | {"intermediate_size": 16}, audio_config=audio, projection_dim=8)
    hf.ClapModel(config).save_pretrained(tmp_path / "clap")
    extractor = hf.ClapFeatureExtractor(truncation="rand_trunc")
    hf.ClapProcessor(extractor, hf.RobertaTokenizer(vocabulary, [])).save_pretrained(tmp_path / "clap")
    return tmp_path / "clap"


@pytest.mark.slow
def test_an_added_sound_is_checked_by_the_model_that_is_named_or_else_noted(score, wav, tiny_clap):
    street = np.random.default_rng(0).normal(0, 0.02, 12 * 16000)  # longer than CLAP hears at once
    source, output = wav("source", street), wav("output", street + 0.2 * np.sin(np.arange(len(street))))

    def heard(path, instruction):
        return score(source, path, instruction, ["audio"], window=(1, 11), models=f"sound={tiny_clap}")

    added, removed = heard(output, "Add a beep."), heard(output, "Remove a beep.")
    assert "sound: a beep" in added.checks and not any("which sound" in note for note in added.notes)
    assert added.protocol.settings["models"]["sound"].startswith("clap@")
    assert added.metrics["content_match"] > 0 and removed.metrics["intent_score"] < 0.02
    assert heard(source, "Add a beep.").metrics["intent_score"] == 0
    assert (
        "not checked: which sound came or went: its model is set to none"
        in score(source, output, "Add a beep.").notes
    )


@pytest.mark.slow
def test_a_bench_is_ranked_by_intent_and_names_what_was_not_checked(demo, tmp_path, scored, oracle):
    samples = scored("T1", "H3", models="sound=none", cache=tmp_path / "cache")
    summary = scored.results.summary
    assert samples["H3"].metrics["intent_score"] > 0.8  # the off-screen sound is gone
    assert (
        samples["T1"].metrics["intent_score"] < 0.15 < samples["T1"].metrics["edit_score"]
    )  # a tone is no word
    assert samples["T1"].metrics["word_error_rate"] > 0
    assert ["synthetic_T1"] in [ids for what, ids in summary.unchecked.items() if "lips" in what]
    assert all(len(summary.versions[name]) == 40 for name in (Siglip.name, Whisper.name))
    alone = reasonav.compare([tmp_path / "results"], tmp_path / "board")
    mixed = reasonav.compare([tmp_path / "results", demo / "results/copy"], tmp_path / "board", shared=True)
    assert (alone.metrics[0].name, mixed.metrics[0].name) == ("intent_score", "edit_score")
