"""What each release stored still opens whole, and what a later one may store is refused by name."""

import json
import re
import shutil
import tarfile
from contextlib import chdir
from pathlib import Path

import pytest
from datasets import load_dataset

import reasonav
from reasonav import compass, echoscout
from reasonav.core.schemas import check
from reasonav.core.text import read_json
from reasonav.editbench.bench.layout import read_annotations
from tests.support.paths import tree, write_lines

ARCHIVES = sorted(Path(__file__).with_name("stored").glob("*.tar.xz"))


@pytest.fixture(autouse=True, params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def stored(request, once, tmp_path):
    def unpack(folder):
        with tarfile.open(request.param) as tar:
            tar.extractall(folder, filter="data")

    shutil.copytree(once(request.param.name, unpack), tmp_path, dirs_exist_ok=True)
    with chdir(tmp_path):
        yield


def means(results):
    return {
        name: found["mean"] for name, found in read_json(Path(results, "summary.json"))["metrics"].items()
    }


@pytest.mark.parametrize(
    ("release", "folder"),
    [
        ("release", "bench"),
        ("mixed-release", "mixed"),
        ("compass/release", "compass/set"),
        ("echoscout/release", "echoscout/root"),
    ],
)
def test_folders_and_their_releases(release, folder):
    if folder == "mixed" and not Path(folder).exists():
        pytest.skip("version 0.1 made no mixtures")
    assert reasonav.validate(folder, release, deep=True, workers=0) == reasonav.verify(release) == []
    reasonav.shard(folder, "again")
    assert reasonav.validate("again", workers=0) == []
    changes = reasonav.diff(release, "again")
    # That clip has a GPS tag, which releases kept until they had a copy of their card.
    had_tags = folder == "compass/set" and not Path(release, "metadata/card.md").exists()
    assert changes.changed.keys() == ({"videos/one.mp4"} if had_tags else set())
    assert changes.unchanged and not (changes.added or changes.removed)
    reasonav.extract(release, "unpacked")
    assert reasonav.validate("unpacked") == []


def test_a_plain_release():
    reasonav.extract("plain", "unpacked")
    assert tree(Path("unpacked")) == tree(Path("corpus"))


def test_a_sample_loads_is_derived_again_and_is_built_again():
    (row,) = load_dataset("release", "T1_word_phrase_swap", split="test", cache_dir="cache")
    assert row["instruction"] == "Say it in other words."
    assert reasonav.decode_row(row)["video"].shape == (65, 64, 128, 3)
    annotation = read_json(Path("bench/annotations/synthetic_T1.json"))
    assert not reasonav.rederive("bench", workers=0).failed
    reasonav.build(
        "corpus/corpus.jsonl", "again", recipe="recipe.toml", decisions="decisions.json", workers=0
    )
    # Words that a model wrote are stored with their bench, and a new bench gets the lexicon's.
    written = any(found["name"] == "writer" for found in annotation["evidence"])
    for bench in ("bench",) if written else ("bench", "again"):
        found = read_json(Path(bench, "annotations/synthetic_T1.json"))
        assert [found[key] == annotation[key] for key in ("instruction", "edit_window")] == [True, True]
    assert reasonav.validate("annotated/corpus.jsonl", workers=0) == []


def test_a_stored_sample_keeps_its_bytes_and_gets_its_first_wording_back():
    records = tree(Path("bench/annotations"))
    reasonav.rederive("bench", workers=0)
    assert tree(Path("bench/annotations")) == records
    (before,) = read_annotations(Path("bench"))
    withdrawal = write_lines(Path("new.json"), [{"decisions": [{"id": before.id, "action": "withdraw"}]}])
    reasonav.rederive("bench", decisions=withdrawal, workers=0)
    (after,) = read_annotations(Path("bench"))
    assert [after.instruction] == [one.text for one in before.evidence if one.name == "built_instruction"]
    assert f'"{after.speech.replacement}"' in after.instruction and after.instruction_origin == "templated"
    assert reasonav.validate("bench", deep=True, workers=0) == []


def test_results_rank_and_are_reproduced():
    board = reasonav.compare(["results/copy", "results/oracle"], "board")
    assert [standing.method for standing in board.standings] == ["oracle", "copy"]
    reasonav.score("release", "predictions/oracle", "a", models=None, workers=0)
    compass.score("compass/set", "b", answers="compass/answers.jsonl", metrics="none", workers=0)
    echoscout.score("echoscout/root", "echoscout/results/responses.jsonl", "c", split="train")
    for again, kept in (("a", "results/oracle"), ("b", "compass/results"), ("c", "echoscout/results")):
        assert {name: means(again)[name] for name in means(kept)} == pytest.approx(means(kept), abs=0.01)
        assert reasonav.compare([kept], f"{again}-board").standings


def test_results_of_an_earlier_protocol_are_refused_beside_new_ones_until_scored_again(cli):
    new = reasonav.score("bench", "predictions/oracle", "new", models=None, workers=0).summary
    if read_json(Path("results/copy/summary.json"))["protocol"]["version"] < new.protocol.version:
        status, _, error = cli("compare", "new", "results/copy", "-o", "board")
        command = error.partition("score it again with: reasonav")[2].replace("BENCH", "bench")
        assert status == 2 and not Path("board").exists()
        assert cli(*command.replace("PREDICTIONS", "predictions/copy").split(), "--models", "none")[0] == 0
    assert [s.method for s in reasonav.compare(["new", "results/copy"], "board").standings] == [
        "oracle",
        "copy",
    ]


@pytest.mark.slow
def test_a_trained_policy():
    seen, _ = echoscout.EchoScoutEnv("echoscout/root", "train", ["sound_order"]).reset(seed=0)
    assert re.search(r"(rotate|submit)\(", echoscout.load_policy("echoscout/run", "cpu")(seen))
    assert echoscout.load_encoder("echoscout/run/encoder.safetensors").encode(seen["audio"]).shape[0] == 125


@pytest.mark.parametrize(
    ("path", "schema"),
    [
        ("agent/edited.trace.json", "agent_trace"),
        ("annotated/annotate_report.json", "annotate_report"),
        ("clean.jsonl.leakage.json", "leakage_report"),
        ("echoscout/prepared/auxiliary/dry/train.jsonl", "echoscout_dry"),
        ("echoscout/prepared/auxiliary/pairs/train.jsonl", "echoscout_pair"),
        ("echoscout/prepared/merged/train.jsonl", "echoscout_index"),
        ("echoscout/prepared/policy/train.jsonl", "echoscout_chat"),
        ("leaderboard/leaderboard.json", "leaderboard"),
    ],
)
def test_what_only_users_read_meets_its_schema(path, schema):
    text = Path(path).read_text(encoding="utf-8")
    document = json.loads(text.partition("\n")[0] if path.endswith(".jsonl") else text)
    assert check(document, schema, path) == reasonav.validate(path) == []
    assert [finding.rule for finding in check(document | {"format_version": 99}, schema, path)] == ["version"]


@pytest.mark.parametrize(
    "path", ["bench/raw/synthetic_T1/instances.json", "predictions/run/logs/synthetic_T1.json"]
)
def test_records_that_came_with_version_0_2_are_known_by_name(path):
    if not Path("predictions/run").exists():
        pytest.skip("version 0.1 wrote neither")
    assert reasonav.validate(path) == []
    Path(path).write_text(json.dumps(read_json(Path(path)) | {"format_version": 99}))
    assert [finding.rule for finding in reasonav.validate(path)] == ["version"]


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("recipe.toml", "build corpus/corpus.jsonl -o out --recipe recipe.toml"),
        ("decisions.json", "build corpus/corpus.jsonl -o out --decisions decisions.json"),
        ("bench/annotations/synthetic_T1.json", "shard bench -o out"),
        ("bench/build_report.json", "validate bench"),
        ("bench/decisions.json", "rederive bench"),
        ("bench/raw/synthetic_T1/origin.json", "rederive bench --strict"),
        ("release/metadata/archives.json", "extract release -o out"),
        ("results/copy/summary.json", "compare results/copy results/oracle -o out"),
        ("agent/tools.toml", "agent edit agent/edited.mp4 Reverse --tools agent/tools.toml -o out.mp4"),
        ("echoscout/root/echoscout.json", "validate echoscout/root"),
        ("echoscout/root/episodes/train/hos.jsonl", "echoscout prepare merge echoscout/root -o out"),
        ("echoscout/training.toml", "echoscout train echoscout/root -o out --config echoscout/training.toml"),
        (
            "echoscout/run/training.json",
            "echoscout eval echoscout/root --split train --policy echoscout/run -o out",
        ),
        (
            "echoscout/results/responses.jsonl",
            "echoscout score echoscout/root echoscout/results/responses.jsonl --split train -o out --strict",
        ),
    ],
)
def test_a_newer_format_is_refused(path, command, cli):
    text, found = re.subn(r'(format_version"?\s*[:=]\s*)\d+', r"\g<1>99", Path(path).read_text("utf-8"))
    Path(path).write_text(text, "utf-8")
    status, out, error = cli(*command.split())
    assert found and status and "format version 99 is newer" in " ".join((out + error).split())
