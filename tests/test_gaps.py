"""Empty cells: their values are imputed for the tests, and whether they are empty is tested apart."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesieve import SieveRegressor, load
from bayesieve.encoding.encoder import Gap
from bayesieve.families.continuous import Gaussian
from bayesieve.fitting import steps
from bayesieve.selection.nuisance.imputation import Chain, completed_problem
from bayesieve.selection.problem import Problem
from bayesieve.selection.search import batches
from bayesieve.selection.search.basis import LINE, SQUARE, Basis

QUICK = {"random_state": 0, "steps": 300}


def imputed(x, y, empty, terms, features=(0,)):
    """The features, with the given ones imputed where they are `empty`."""
    values, features = x.astype(np.float32), np.array(features)
    values[np.ix_(features, empty)] = 0
    column, gap = np.r_[0 * features, 1 : len(x) - len(features) + 1], Gap(0, features, features[:0], empty)
    problem = Problem(values, column, y[None], Gaussian(), (gap,))
    chain = Chain(problem, Basis.of(values), None, np.random.default_rng(1))
    return completed_problem(problem, chain.run(terms, 3)).values


def test_imputed_values_follow_the_normal_law_given_neighbours_and_outcome():
    rng = np.random.default_rng(0)
    z, own, noise = rng.standard_normal((3, 20_000))
    y = (x := 0.8 * z + 0.6 * own) + noise
    empty = rng.random(20_000) < stats.norm.cdf(-y)
    drawn = imputed(np.array([x, z]), y, empty, [(LINE, 0)])[0]
    gain = 0.36 / 1.36  # of the outcome's surprise, by Bayes' rule
    scores = ((drawn - 0.8 * z - gain * (y - 0.8 * z)) / np.sqrt(gain))[empty]
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.08)
    np.testing.assert_array_equal(drawn[~empty], x.astype(np.float32)[~empty])


def test_imputation_keeps_a_curved_effect():
    rng = np.random.default_rng(0)
    x, empty = rng.standard_normal((2, 5000)), rng.random(5000) < 0.4
    y = x[0] ** 2 + 0.5 * rng.standard_normal(5000)
    drawn = imputed(x, y, empty, [(SQUARE, 0)])[0, empty]
    assert np.polyfit(drawn, y[empty], 2) == pytest.approx([1, 0, 0], abs=0.06)


def test_imputed_levels_are_levels_and_keep_their_effects():
    rng = np.random.default_rng(0)
    levels, empty = np.eye(3)[:, rng.choice(3, 6000, p=[0.6, 0.3, 0.1])], rng.random(6000) < 0.4
    z, y = np.array([[0, 1, -1], [0, 0.5, 2]]) @ levels + rng.standard_normal((2, 6000))
    drawn = imputed(np.vstack([levels, z]), y, empty, [(LINE, 2)], (0, 1, 2))[:3, empty]
    assert (drawn.sum(axis=0) == 1).all()
    assert drawn.mean(axis=1) == pytest.approx([0.6, 0.3, 0.1], abs=0.03)
    assert drawn @ y[empty] / drawn.sum(axis=1) == pytest.approx([0, 0.5, 2], abs=0.2)


@pytest.fixture(scope="module")
def houses():
    """Having no garage matters, and goes with age. Its size and its finish do not."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((800, 4)), columns=["area", "age", "garage", "plot"])
    none = X["age"] + rng.standard_normal(800) > 0.5
    X = X.assign(
        garage=X["garage"].mask(none), finish=pd.Series(rng.choice(["rough", "fine"], 800)).mask(none)
    )
    return X.assign(
        plot=X["plot"].mask(rng.random(800) < 0.2), price=X["area"] - none + rng.standard_normal(800)
    )


def test_a_column_that_passes_on_its_gaps_is_a_finding_of_its_own(cli, houses, tmp_path):
    houses.to_csv(file := tmp_path / "houses.csv", index=False)
    _, out, _ = cli("select", file, "--target", "price", "--fdr", 0.02, "--out", tmp_path / "out")
    results = load(tmp_path / "out" / "model.sieve").results_.set_index("variable")
    assert list(results.index[results["selected"]]) == ["area"]
    assert list(results.index[results["gap_q_value"] < 0.02]) == ["garage", "finish"]
    assert list(results.index[results["gap_q_value"].isna()]) == ["area", "age"]
    assert "garage" in out.partition("Whether these columns are empty matters")[2]
    page = (tmp_path / "out" / "report.html").read_text()
    assert "garage" in page.partition("<b>Empty cells.</b>")[2].partition("</p>")[0]
    assert "Rubin" in page


def test_gaps_can_be_declared_a_value(cli, houses, tmp_path):
    houses.drop(columns="finish").to_csv(file := tmp_path / "houses.csv", index=False)
    out = cli(
        "select", file, "--target", "price", "--fdr", 0.02, "--gaps-as-value", "gar*", "--format", "csv"
    )[1]
    results = pd.read_csv(io.StringIO(out)).set_index("variable")
    assert list(results.index[results["selected"]]) == ["area", "garage"]
    assert list(results.index[results["gap_q_value"].notna()]) == ["plot"]


def test_imputed_values_reach_neither_the_predictor_nor_a_held_out_figure(houses, monkeypatch):
    """The predictor reads what the tests select, so both get the same answer from them."""
    refined, answers = steps.refined, []

    def with_first_answer(selection, *arguments):
        answers.append(selection.tests)
        return refined(selection._replace(tests=answers[0]), *arguments)

    monkeypatch.setattr(steps, "refined", with_first_answer)
    X, y = houses.iloc[:, :-1], houses["price"]
    X = X.assign(area=X["area"].mask(np.arange(800) % 2 == 0))
    imputing, plain = (SieveRegressor(gaps_as_value=which, **QUICK).fit(X, y) for which in (None, "*"))
    np.testing.assert_array_equal(imputing.predict_interval(X), plain.predict_interval(X))
    # Taken as values, the gaps that garage and finish share make them a set, with one importance for both.
    ours, theirs = (sieve.results_.set_index("set")["importance"] for sieve in (imputing, plain))
    np.testing.assert_allclose(ours[["area", "age", "plot"]], theirs[["area", "age", "plot"]], atol=0.01)
    assert ours[["garage", "finish"]].max() < theirs["garage | finish"].max() + 0.01
    assert imputing.predict(X.assign(garage=np.nan, finish=None)).mean() < imputing.predict(X).mean() - 0.3


def test_neighbours_do_not_stand_in_across_batches_and_sites(monkeypatch):
    monkeypatch.setattr(batches, "MOST_ROWS", 2000)
    monkeypatch.setattr(batches, "BATCH_ROWS", 2000)
    rng = np.random.default_rng(0)
    x, site = rng.standard_normal((4, 6000)), rng.integers(150, size=6000)
    x, level = np.linalg.qr(x.T)[0].T * np.sqrt(6000), rng.standard_normal(150)[site]  # no chance correlation
    X = pd.DataFrame({"true": x[0], "neighbour": x[0] + x[1], "local": level + x[2]})
    X = X.mask(rng.random(X.shape) < 0.3).assign(site=[f"site {k}" for k in site])
    sieve = SieveRegressor(0.01, **QUICK).fit(X, x[0] + level + x[3])
    assert list(sieve.get_feature_names_out()) == ["true", "site"]
