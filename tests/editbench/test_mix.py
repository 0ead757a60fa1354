import json
import shutil

import numpy as np
import pytest
from datasets import load_dataset

import reasonav
from reasonav.editbench.inputs.corpus import read_corpus
from reasonav.editbench.tracks import track_named
from reasonav.media.audio import read_sound, write_wav
from tests.support.mixing import mixing_inputs
from tests.support.paths import tree, write_lines

TRACKS = {"voice": "H1", "ambience": "C2", "offscreen": "H3"}


@pytest.fixture(scope="module")
def inputs(demo, tmp_path_factory):
    return mixing_inputs(demo / "corpus", tmp_path_factory.mktemp("mixing"))


def mix(inputs, out, **options):
    return reasonav.mix(
        inputs / "corpus.jsonl", out, sounds=inputs / "sounds", voices=inputs / "voices", workers=0, **options
    )


def test_the_stems_add_up_exactly_and_a_noisy_clip_is_no_stem(inputs, tmp_path):
    done = mix(inputs, tmp_path)
    assert done.rows == ("talk_ambience", "talk_offscreen", "talk_voice")
    assert [(why.id, why.reason[:18]) for why in done.skipped] == [
        ("dog", "it shows no speake"),
        ("noisy", "its other sound is"),
    ]
    corpus = read_corpus(done.corpus)
    assert {"dog", "noisy", "talk"} < {row.id for row in corpus.rows}
    for row in (row for row in corpus.rows if row.stem_origin == "mixed"):
        clip, target, residual = (
            read_sound(row.files(corpus.base)[c]).samples for c in ("video", "target_audio", "residual_audio")
        )
        assert np.array_equal(clip, target + residual) and target.any() and residual.any()
        assert row.source_id == row.id.partition("_")[0]


def test_a_mixture_fills_its_sub_track_and_its_credit_reaches_the_release(inputs, tmp_path):
    mix(inputs, tmp_path / "mixed")
    rows = [
        row
        for row in map(json.loads, (tmp_path / "mixed/corpus.jsonl").read_text().splitlines())
        if "_" in row["id"]
    ]
    pinned = [
        row | {"sub_track": track_named(TRACKS[row["id"].partition("_")[2]]).name, "source_id": row["id"]}
        for row in rows
    ]
    bench, release = tmp_path / "bench", tmp_path / "release"
    assert reasonav.build(write_lines(tmp_path / "mixed/pinned.jsonl", pinned), bench, workers=0).samples == 3
    assert reasonav.rederive(bench, workers=0).changed == ()
    reasonav.shard(bench, release)
    assert reasonav.validate(release, workers=0) == []
    (row,) = load_dataset(
        str(release), "H3_offscreen_source", split="test", cache_dir=str(tmp_path / "cache")
    )
    credit = {"source_id": "bell_0042", "credit": "A | B, our synthesiser", "license": "CC0"}
    assert (row["stem_origin"], row["mixed_in"], row["format_version"]) == ("mixed", credit, 3)
    assert "off-screen bell" in row["instruction"]
    assert r"| bell\_0042 | A \| B, our synthesiser | CC0 |" in (release / "README.md").read_text()
    assert "bell_0042" in (bench / "train_exclude_videoids.txt").read_text().split()
    (train := tmp_path / "train.txt").write_text("audio/bell_0042.wav\n")
    assert [m.sample for m in reasonav.leakage(bench, train, content=False).matches] == ["talk_offscreen"]
    results = reasonav.score(bench, bench, tmp_path / "results", models=None, workers=0)
    assert list(results.summary.breakdowns["stem_origin"]) == ["mixed"]


def test_it_depends_on_the_seed_alone_and_keeps_what_is_out_of_reach(inputs, tmp_path):
    own = shutil.copytree(inputs, tmp_path / "inputs")
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        mix(own, tmp_path / name, seed=seed)
    before = tree(tmp_path / "a")
    assert before == tree(tmp_path / "b") and tree(tmp_path / "a/mixed") != tree(tmp_path / "c/mixed")
    (own / "talk.mp4").unlink()
    assert [why.id for why in mix(own, tmp_path / "a").rejected] == ["talk"] and tree(
        tmp_path / "a"
    ) == before
    rows = [
        row for row in map(json.loads, (own / "corpus.jsonl").read_text().splitlines()) if row["id"] != "talk"
    ]
    rows.append({**rows[0], "id": "other", "video": str(inputs / "talk.mp4"), "mask": "talk_mask.mp4"})
    write_lines(own / "corpus.jsonl", rows)
    assert "talk_voice" not in mix(own, tmp_path / "a").rows and not (tmp_path / "a/mixed/talk").exists()


def test_a_clips_own_voice_is_no_second_voice(inputs, tmp_path, cli):
    (tmp_path / "voices").mkdir()
    write_wav(tmp_path / "voices/renamed.wav", np.pad(read_sound(inputs / "talk.mp4").samples, (3000, 0)))
    (tmp_path / "voices/broken.wav").write_text("not a sound")
    command = ("mix", inputs / "corpus.jsonl", "-o", tmp_path / "out", "--workers", 1)
    status, _, error = cli(*command, "--voices", tmp_path / "voices")
    assert status == 1 and "no row could be mixed" in error and not (tmp_path / "out").exists()
    assert cli(*command)[0] == 2
