"""Sampling weights, class weights and frequencies."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesieve import SieveClassifier, SieveError, SieveRegressor, SieveSurvival, report
from bayesieve.studies import simulate

QUICK = {"random_state": 0, "steps": 300}


@pytest.fixture
def cells():
    cells = pd.DataFrame(product([0, 1], repeat=4), columns=[*"abcy"])
    return cells.assign(count=np.where(cells["a"] == cells["y"], 60, 40))


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((400, 5)), columns=[*"abcde"])
    return X, X["a"] + rng.standard_normal(400), rng.lognormal(3, 0.5, 400)


def test_a_frequency_stands_for_that_many_observations(cells):
    X, y = cells[[*"abc"]], cells["y"]
    sieve = SieveClassifier(random_state=0).fit(X, y, frequency=cells["count"])
    assert list(sieve.get_support()) == [True, False, False]
    assert sieve.results_["effect"][0] == pytest.approx(0.2, abs=0.04)
    pearson = stats.chi2_contingency([[240, 160], [160, 240]], correction=False).statistic
    assert stats.chi2.isf(sieve.results_["p_value"][0], 1) == pytest.approx(pearson, rel=0.15)
    assert not SieveClassifier(**QUICK).fit(X, y, frequency=cells["count"] // 20).get_support().any()


def test_billions_are_not_repeated_and_names_stay_out(cells, tmp_path):
    X = cells[[*"abc", "count"]].assign(who=[f"Person {k}" for k in range(16)], count=cells["count"] * 10**7)
    sieve = SieveClassifier(**QUICK).fit(X, cells["y"], frequency="count")
    assert list(sieve.get_feature_names_out()) == ["a"]
    assert 'Set aside (an identifier or free text): "who".' in sieve.notes_
    report.write_report(sieve, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "8,000,000,000 rows" in page
    assert "person 1" not in page.lower()


def test_weights_that_look_like_counts_need_a_decision(cli, cells, tmp_path):
    cells.assign(name=[f"cell {k}" for k in range(16)]).to_csv(file := tmp_path / "cells.csv", index=False)

    def select(*options):
        status, out, err = cli("select", file, "--target", "y", "--format", "csv", *options)
        return list(pd.read_csv(io.StringIO(out)).query("selected")["variable"]) if status == 0 else err

    assert "--frequency" in (message := select("--weight", "count").splitlines()[-1])
    assert "--sampled" in message
    assert select("--frequency", "COUNT") == ["a"]
    assert select("--weight", "count", "--sampled") == []


def test_whole_weights_beside_measurements_are_no_counts():
    x = np.random.default_rng(0).standard_normal((24, 2))
    sieve = SieveRegressor(steps=100, random_state=0).fit(
        x[:, :1], 5 * x[:, 0] + x[:, 1], 8 + np.arange(24) % 5
    )
    assert sieve.get_support()[0]


def test_the_scale_of_weights_and_rows_of_no_weight_change_nothing(sample):
    X, y, weights = sample
    expected = SieveRegressor(**QUICK).fit(X, y, weights).results_
    pd.testing.assert_frame_equal(SieveRegressor(**QUICK).fit(X, y, weights * 12345.6).results_, expected)
    longer = pd.concat([X, 100 * X], ignore_index=True), np.r_[y, -y], np.r_[weights, 0 * weights]
    sieve = SieveRegressor(**QUICK).fit(*longer)
    pd.testing.assert_frame_equal(sieve.results_, expected)
    assert sieve.notes_ == ["Dropped 400 rows whose weight or frequency is zero."]


def test_weights_undo_a_sampling_that_ties_a_null_column_to_the_outcome():
    rng = np.random.default_rng(0)
    (a, b, noise), draws = rng.standard_normal((3, 4000)), rng.random(4000)
    chance = np.where(b * noise > 0, 0.6, 0.15) * np.where(noise > 0, 1, 0.5)
    X, y = pd.DataFrame({"a": a, "b": b})[draws < chance], (a + noise)[draws < chance]
    plain, weighted = (SieveRegressor(0.01, **QUICK).fit(X, y, w) for w in (None, 1 / chance[draws < chance]))
    assert (list(plain.get_support()), list(weighted.get_support())) == ([True, True], [True, False])
    origin = pd.DataFrame({"a": 0.0, "b": np.linspace(-1.5, 1.5, 9)})
    assert abs(weighted.predict(origin).mean()) < 0.1 < plain.predict(origin).mean()


def test_class_weights_move_the_probabilities_and_not_the_tests():
    data = simulate("class-weights", 0)
    plain, weighted = (SieveClassifier(random_state=0).fit(data.X, data.y, w) for w in (None, data.weight))
    scores = (stats.norm.isf(s.results_["p_value"][list(data.truth)] / 2) for s in (plain, weighted))
    np.testing.assert_allclose(*scores, atol=1)
    assert weighted.predict_proba(data.X)[:, 1].mean() > 2.5 * plain.predict_proba(data.X)[:, 1].mean()


def test_survival_with_frequencies_and_ties_is_kaplan_and_meiers():
    event, time, count = np.array([[1, 1, 1, 0, 0], [1, 2, 3, 2, 3], [360, 240, 90, 100, 210]])
    X, y = pd.DataFrame({"arm": [0] * 5 + [1] * 5}), np.tile([event, time], 2).T
    sieve = SieveSurvival(random_state=0).fit(X, y, frequency=np.tile(count, 2))
    np.testing.assert_allclose(sieve.predict_survival(X, [1, 2, 3]), [[0.64, 0.4, 0.28]] * 10, atol=0.02)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sample_weight": [1, 2]}, "each of 400 rows"),
        ({"sample_weight": "a"}, "cannot be negative"),
        ({"sample_weight": np.r_[1, np.nan, np.ones(398)]}, "nan in row 2"),
        ({"sample_weight": np.zeros(400)}, "zero for every row"),
        ({"sample_weight": "wieght"}, 'no column "wieght"'),
        ({"frequency": np.full(400, 1.5)}, "whole number.*sample_weight"),
        ({"frequency": np.full(400, 1e12)}, "the limit is"),
        ({"frequency": ["many"] * 400}, "must be a number"),
    ],
)
def test_bad_weights(sample, given, message):
    with pytest.raises(SieveError, match=message):
        SieveRegressor().fit(*sample[:2], **given)
