"""What upstream's scorer returns, and where the default departs from it."""

import csv
import json

import numpy as np
import pytest

from reasonav import compass
from reasonav.compass.records import BRANCHES
from reasonav.core.schemas import load_schema
from reasonav.report.results import read_results
from reasonav.scoring.clips.sound import audio_similarity
from tests.support.chat import ChatServer
from tests.support.compass import add_sample, small_clip
from tests.support.paths import write_lines

SUFFIXES = {"overall": "", "video": "_video", "audio": "_audio"}


@pytest.fixture(scope="module")
def vectors(shared):
    return json.loads((shared / "vectors/compass_scores.json").read_text())


@pytest.fixture(scope="module")
def root(vectors, tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("vectors"), []
    for number, sample in enumerate(vectors["samples"]):
        name, given = sample["id"], sample["input"]
        add_sample(root, name, given["category_label"], given["questions"])
        sound = "aac" if given.get("edited_has_audio", True) else None
        small_clip(root / f"edited_videos/{name}.mp4", audio_codec=sound, seconds=0.6 + number / 5)
        answers = {q["question_id"]: q["judge_answer"] for q in given["questions"]}
        rows.append(
            {"id": name, "answers": {} if given.get("judge_broken") else answers, "realism": given["realism"]}
        )
    write_lines(root / "answers.jsonl", rows)
    return root


def flat(checklist, realism):
    nested = checklist | {"realism": realism or dict.fromkeys(SUFFIXES)}
    return {name + SUFFIXES[part]: value for name, parts in nested.items() for part, value in parts.items()}


def assert_as_upstream(results, vectors):
    for ours, theirs in zip(results.samples, vectors["samples"], strict=True):
        wanted = flat(theirs["expected"]["checklist_metrics"], theirs["expected"]["realism"]["scores"])
        assert {name: ours.metrics[name] for name in wanted} == wanted
    checklist, realism = vectors["aggregate"]["checklist"], vectors["aggregate"]["realism"]
    pairs = [(results.summary.metrics, flat(checklist["metrics"], realism["overall"]))]
    for branch, means in checklist["metrics_by_category"].items():
        ours = results.summary.breakdowns["branch"][branch.replace("-", "_")]
        pairs.append((ours, flat(means, realism["by_category"][branch])))
    for ours, wanted in pairs:
        assert {name: ours[name].mean for name in wanted} == pytest.approx(wanted, abs=1e-6)


def test_upstreams_flags_give_upstreams_numbers(vectors, root, tmp_path, cli):
    (tmp_path / "path.yml").write_text("modules: {objective: false, llm: true}\n")
    status, _, _ = cli(
        *("compass", "score", "--upstream-compatible", "--answers", root / "answers.jsonl"),
        *("--input_root", root, "--model_name", "m", "--output_path", tmp_path / "out"),
        *("--device", "cpu", "--config", tmp_path / "path.yml"),
    )
    results = read_results(tmp_path / "out")
    assert (status, results.summary.method) == (0, "m")
    assert_as_upstream(results, vectors)


def test_a_model_that_says_the_same_gives_them_too(vectors, root, tmp_path):
    rows = list(map(json.loads, (root / "answers.jsonl").read_text().splitlines()))

    def script(asked):
        # Realism is asked without the instruction, so a sample is known by its output's length.
        row = next(
            row for n, row in reversed(list(enumerate(rows))) if f"({0.6 + n / 5:.1f} s)" in asked.text
        )
        return row["realism"] if "naturalness" in asked.text else row["answers"]

    with ChatServer(script) as server:
        spec = server.spec(hears="yes", frames=1)
        results = compass.score(root, tmp_path, judge=spec, metrics="none", upstream_compatible=True)
    assert_as_upstream(results, vectors)
    assert len(server.asked) == sum(sample["expected"]["judge_calls"] for sample in vectors["samples"])


def test_the_default_mends_them(root, tmp_path):
    results = compass.score(root, tmp_path, answers=root / "answers.jsonl", metrics="none")
    a, b, c, _, e, f = results.samples
    assert (a.metrics["editing_intent"], a.metrics["realism"], a.metrics["realism_gated"]) == (
        38.1,
        62.5,
        62.5,
    )
    assert [b.metrics[f"{n}{g}"] for n in ("fidelity_preserving", "realism") for g in ("", "_gated")] == [
        100,
        0,
    ] * 2
    assert c.metrics["instruction_following"] == 100  # "Yes." and true
    assert (c.status, c.metrics["fidelity_preserving"], c.metrics["realism"]) == ("unscored", None, None)
    assert (e.status, e.details["bounds"]["editing_intent"]) == ("unscored", (0, 100))
    assert (f.status, f.metrics["editing_intent"], f.metrics["editing_intent_video"]) == ("no_audio", 0, 100)
    known = 38.1 + 44.45
    bounds = ((known + 66.67) / 6, (known + 200) / 6)
    assert results.summary.details["bounds"]["editing_intent"] == pytest.approx(bounds, abs=0.01)


def test_audio_similarity(vectors):
    t = np.arange(32000) / 16000
    chirp, tone = 8000 * np.sin(2 * np.pi * (200 * t + 400 * t**2)), 8000 * np.sin(2 * np.pi * 3000 * t)
    signals = {"chirp": chirp, "half_gain": chirp / 2, "delayed": np.pad(chirp, (5120, 0))[:32000]}
    signals |= {"tone": tone, "plus_tone": chirp + tone, "silence": 0 * t}
    for case in vectors["audio_similarity"]["cases"]:
        pair = ((np.rint(signals[case[end]]) / 32768).astype(np.float32) for end in ("source", "edited"))
        assert audio_similarity(*pair) == pytest.approx(case["expected"]["score"], abs=1e-4)


def test_the_operations(shared):
    rows = list(csv.reader((shared / "vectors/compass_operations.csv").read_text().splitlines()))[1:]
    assert len(rows) == 28 and all(BRANCHES[code[0]] == branch for code, branch, _ in rows)
    listed = load_schema("compass_instruction")["properties"]["instruction"]["properties"]["operation"][
        "enum"
    ]
    assert set(listed) == {code for code, _, _ in rows} | {None}
