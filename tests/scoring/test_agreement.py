import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau, spearmanr

import reasonav
from reasonav.report.correlation import Rated, correlation, krippendorff_alpha
from reasonav.report.results import Metric, Protocol, SampleResult, results_folder, summarise, write_results

PROTOCOL = Protocol("ours", 1, (Metric("score", "any"), Metric("errors", "any", lower_is_better=True)))
SCORES = {"A": [0.9, 0.8, 0.3], "B": [0.5, 0.4, 0.6]}
RATINGS = ["A,s0,5", "B,s0,3", "A,s1,4", "B,s1,2", "A,s2,2.5", "B,s2,1"]


@pytest.fixture
def results(tmp_path):
    for method, scores in SCORES.items():
        samples = [
            SampleResult(
                id=f"s{n}", status="ok", source=f"s{n}", groups={}, metrics={"score": x, "errors": 1 - x}
            )
            for n, x in enumerate(scores)
        ]
        found = summarise(samples, method=method, protocol=PROTOCOL, data_digest="0" * 64)
        with results_folder(tmp_path / method, ()) as out:
            write_results(out, found, "")
    return [tmp_path / method for method in SCORES]


@pytest.fixture
def table(tmp_path):
    def write(rows, header="method,id,rating", **options):
        (tmp_path / "ratings.csv").write_text("\n".join([header, *rows]), **options)
        return tmp_path / "ratings.csv"

    return write


def test_the_figures_are_scipys_and_pairs_are_of_one_sample(results, table):
    found = reasonav.agreement(results, table(RATINGS))
    scores, ratings = np.transpose([*SCORES.values()]).ravel(), [float(row[5:]) for row in RATINGS]
    assert found.spearman.mean == pytest.approx(spearmanr(scores, ratings).statistic, abs=1e-5)
    assert found.kendall.mean == pytest.approx(kendalltau(scores, ratings).statistic, abs=1e-5)
    assert (found.pairwise.mean, found.pairwise.n) == (pytest.approx(2 / 3), 3)
    assert found.spearman.low < found.spearman.mean < found.spearman.high and not found.between_raters
    assert reasonav.agreement(results, table(RATINGS), min_gap=2).pairwise.mean == 1
    assert reasonav.agreement(results, table(RATINGS), metric="errors").spearman == found.spearman


def test_a_table_from_a_spreadsheet_gives_the_same(results, table):
    clean = reasonav.agreement(results, table(RATINGS))
    rows = [row.lower().replace(",", " ; ").replace(".", ",") for row in RATINGS]
    saved = table([*rows, ";;"], "Method;ID;Rating", encoding="utf-8-sig", newline="\r\n")
    assert reasonav.agreement(results, saved) == clean


def test_raters_are_held_against_each_other(results, table):
    def between(second):
        rows = [f"{row},first" for row in RATINGS] + [
            f"{r[:5]}{second(float(r[5:]))},second" for r in RATINGS
        ]
        return reasonav.agreement(results, table(rows, "method,id,rating,rater")).between_raters

    same, opposed = between(lambda x: x), between(lambda x: 6 - x)
    assert (same.raters, same.alpha.mean, same.spearman.mean, same.pairwise.mean) == (2, 1, 1, 1)
    assert opposed.alpha.mean < -0.5 and opposed.pairwise.mean == 0


def test_a_bad_row_is_named_and_stops_no_other(results, table, cli):
    ratings = table([*RATINGS, "A,s00,3", "C,s0,3", "A,s1,good", "A,s1,nan", "A,s1,"])
    status, out, _ = cli("agreement", *results, "--ratings", ratings, "--json")
    found = json.loads(out)
    assert (status, found["outputs"], len(found["notes"])) == (0, 6, 5)
    assert "line 8" in found["notes"][0] and "did you mean 's0'" in found["notes"][0]
    assert cli("agreement", *results, "--ratings", ratings, "--strict")[0] == 1
    status, _, error = cli("agreement", *results, "--ratings", table(["X,s0,1"]))
    assert status == 2 and "no result has the method 'X'" in error


def test_ratings_that_are_all_alike_have_no_correlation(results, table, cli):
    ratings = table([f"{row[:5]}3" for row in RATINGS])
    assert reasonav.agreement(results, ratings).spearman.mean is None
    assert cli("agreement", *results, "--ratings", ratings)[0] == 0


@given(st.lists(st.lists(st.integers(1, 5), min_size=2, max_size=4), min_size=2, max_size=6))
@settings(max_examples=25)
def test_alpha_is_that_of_its_definition(outputs):
    every = np.concatenate(outputs)
    observed = sum((np.subtract.outer(o, o) ** 2).sum() / (len(o) - 1) for o in outputs) / len(every)
    expected = (np.subtract.outer(every, every) ** 2).sum() / (len(every) * (len(every) - 1))
    found = krippendorff_alpha(outputs, ["one"] * len(outputs)).mean
    assert found == (pytest.approx(1 - observed / expected, abs=1e-5) if expected else None)


def test_a_tie_in_the_metric_is_half_right():
    assert correlation([Rated(0.5, 1, "a", "a"), Rated(0.5, 2, "a", "a")]).pairwise.mean == 0.5


def test_with_many_sources_the_jackknife_is_as_wide_as_the_bootstrap(monkeypatch):
    chance = np.random.default_rng(0)
    scores = chance.random(1200)
    rated = [Rated(x, x + chance.normal(0, 0.3), n // 2, str(n // 2)) for n, x in enumerate(scores)]
    quick = correlation(rated).spearman
    monkeypatch.setattr("reasonav.report.intervals._MANY_SOURCES", 10**6)
    monkeypatch.setattr("reasonav.report.intervals.RESAMPLES", 400)
    slow = correlation(rated).spearman
    assert quick.mean == slow.mean and quick.high - quick.low == pytest.approx(slow.high - slow.low, rel=0.25)
