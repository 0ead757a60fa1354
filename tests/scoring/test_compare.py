import csv
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.editbench.scoring.sample import measure
from reasonav.report.intervals import estimate
from reasonav.report.paired import Differences

HOSTILE = "=<b>a|b_&$</b>"


def test_compare_ranks_with_paired_intervals(demo):
    standings = json.loads((demo / "leaderboard/leaderboard.json").read_text())["standings"]
    assert standings[0]["method"] == "oracle" and standings[0]["against_next"]["low"] > 0
    assert [(s["method"], s["rank"]) for s in standings[-3:]] == [("blind", 7), ("copy", 7), ("wreck", 7)]
    assert standings[-1]["against_first"]["mean"] == -standings[0]["metrics"]["edit_score"]["mean"]
    assert reasonav.validate(demo / "leaderboard/leaderboard.json") == []


def test_compare_refuses_other_data_other_protocols_and_half_written_results(demo, tmp_path, scored, oracle):
    scored("W1")
    other = shutil.copytree(demo / "results/copy", tmp_path / "other")

    def refusal(folder):
        with pytest.raises(reasonav.InputError) as caught:
            reasonav.compare([demo / "results/oracle", folder], tmp_path / "board")
        return str(caught.value)

    assert "other data" in refusal(tmp_path / "results")
    summary = json.loads((other / "summary.json").read_text())
    summary["protocol"]["version"], summary["protocol_digest"] = 99, "0" * 64
    (other / "summary.json").write_text(json.dumps(summary))
    assert "another protocol" in refusal(other) and "(version)" in refusal(other)
    shutil.copy(demo / "results/oracle/samples.jsonl", other)
    assert "score again" in refusal(other) and not (tmp_path / "board").exists()


def test_results_are_ranked_on_the_samples_that_they_share_when_asked(demo, tmp_path, scored, oracle, cli):
    scored("W1", "H3")
    command = ("compare", demo / "results/wrong-region", tmp_path / "results", "-o", tmp_path / "board")
    status, _, error = cli(*command)
    assert status == 2 and "--shared" in error
    board = json.loads(cli(*command, "--shared", "--json")[1])
    assert [(s["method"], s["metrics"]["edit_score"]["n"]) for s in board["standings"]] == [
        ("method", 2),
        ("wrong-region", 2),
    ]
    assert board["samples"] == 2 and "the largest has 26" in board["notes"][0]


def test_a_sample_that_one_method_lacks_counts_for_none_and_every_form_says_so(
    demo, tmp_path, scored, oracle, monkeypatch, cli
):
    def failing(job):
        if job.id == "synthetic_W2":
            raise OSError("the disk went away")
        return measure(job)

    monkeypatch.setattr("reasonav.editbench.scoring.score.measure", failing)
    scored("W1", "W2", "W3")
    results = (demo / "results/copy", tmp_path / "results")
    out = cli("compare", *results, "-o", tmp_path / "board", "--shared")[1]
    texts = {path.suffix: path.read_text() for path in (tmp_path / "board").glob("leaderboard.*")}
    assert [s["metrics"]["edit_score"]["n"] for s in json.loads(texts[".json"])["standings"]] == [2, 2]
    assert [row["edit_score_n"] for row in csv.DictReader(texts[".csv"].splitlines())][:2] == ["2", "2"]
    assert "| 2 |" in texts[".md"] and "& 2 &" in texts[".tex"]
    assert all("synthetic_W2" in text for text in (out, texts[".html"]))


def test_a_methods_name_stays_text(tmp_path, scored, oracle):
    scored("W1", method=HOSTILE)
    reasonav.compare([tmp_path / "results"], tmp_path / "board")
    texts = {path.suffix: path.read_text() for path in (tmp_path / "board").glob("leaderboard.*")}
    assert "<b>a" not in texts[".html"] + (tmp_path / "results/report.html").read_text()
    assert r"=\<b\>a\|b\_\&\$" in texts[".md"] and r"a\textbar{}b\_\&\$" in texts[".tex"]
    assert next(csv.DictReader(texts[".csv"].splitlines()))["method"] == f"'{HOSTILE}"


@given(st.lists(st.tuples(st.floats(0, 1) | st.none(), st.sampled_from("abcde")), min_size=1), st.randoms())
def test_an_interval_holds_its_mean_in_any_order(pairs, chance):
    found = estimate(*zip(*pairs, strict=True))
    assert found == estimate(*zip(*chance.sample(pairs, len(pairs)), strict=True))
    assert found.n == sum(value is not None for value, _ in pairs)
    assert found.low is None or found.low - 1e-6 <= found.mean <= found.high + 1e-6


def test_copies_of_a_source_do_not_narrow_an_interval_and_pairing_does():
    values, sources = [index % 2 for index in range(100)], list(map(str, range(100)))
    once, often = estimate(values, sources), estimate(values * 5, sources * 5)
    assert (once.low, once.high) == (often.low, often.high) == pytest.approx((0.4, 0.6), abs=0.015)
    assert Differences([value + 0.01 for value in values], values, sources).lead.low == pytest.approx(0.01)
