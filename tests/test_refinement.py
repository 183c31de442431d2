"""The ramp path predicts what the networks' gates prune."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from bayesieve import SieveClassifier, SieveRegressor, load
from bayesieve.fitting.refinement import ridge
from bayesieve.network.ramps import RampPath


def random_path(rng):
    low = rng.uniform(-1, 0, 6)
    knots, factors = (
        np.array([low, low + rng.uniform(0.1, 2, 6), low / 2]),
        np.array([[0, 1, 2], [3, 4, 3], [-1, 5, -1]]),
    )
    return RampPath(np.array([2, 2, 5, 7, 7, 9]), knots, factors, rng.standard_normal((3, 2, 9)))


def test_a_path_is_a_sum_of_products_of_clipped_features():
    rng = np.random.default_rng(0)
    path, x = random_path(rng), rng.standard_normal((10, 40_000))
    r = [np.minimum(np.maximum(x[j], a), b) - c for j, a, b, c in zip(path.sources, *path.knots, strict=True)]
    expected = path.slopes @ [*r, r[0] * r[3], r[1] * r[4] * r[5], r[2] * r[3]]
    np.testing.assert_allclose(path(x, np.arange(10)), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_some_terms_and_the_others_add_up_to_the_path(seed):
    rng = np.random.default_rng(seed)
    path, given, terms = random_path(rng), (rng.standard_normal((10, 5)), np.arange(10)), rng.random(9) < 0.5
    np.testing.assert_allclose(np.add(path.some(terms)(*given), path.some(~terms)(*given)), path(*given))


def test_the_variances_maximise_the_evidence_and_each_fit_leaves_out_its_fold(monkeypatch):
    monkeypatch.setattr(ridge, "ROUNDS", 200)
    rng, blocks, fold = np.random.default_rng(1), np.repeat([0, 1], 15), np.arange(120) % 3
    x = rng.standard_normal((30, 120))
    y = rng.normal(0, np.where(blocks, 0.2, 1)) @ x + rng.standard_normal(120)

    def loss(logs):
        covariance = np.exp(logs[2]) * (x.T * np.exp(logs[blocks]) @ x + np.eye(120))
        return -stats.multivariate_normal.logpdf(y, cov=covariance)

    sums = ridge.FoldSums.of(x, y[None], fold, 120)
    variances = sums.variances(blocks, np.zeros(30), np.ones(30))
    np.testing.assert_allclose(variances, np.exp(optimize.minimize(loss, np.zeros(3)).x[blocks]), rtol=1e-3)
    own = x[:, fold != 2]
    expected = np.linalg.solve(own @ own.T + np.diag(1 / variances), own @ y[fold != 2])
    np.testing.assert_allclose(sums.slopes(variances)[2, 0], expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_selected_jump_in_a_few_rows_moves_the_prediction(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((800, 6)), columns=[*"abcdef"])
    sieve = SieveRegressor(random_state=0).fit(X, X["a"] + 2 * (X["b"] > 2) + rng.standard_normal(800))
    assert "b" in sieve.get_feature_names_out()
    assert np.mean(sieve.predict(X.assign(b=2.5)) - sieve.predict(X.assign(b=0.0))) > 1


def test_a_selected_column_moves_the_prediction_even_if_no_network_learns_it():
    rng = np.random.default_rng(3)
    x = rng.standard_normal((1000, 40))
    sieve = SieveClassifier(random_state=0, hidden=(), exact_bound=True).fit(
        x, 0.6 * (x[:, 0] ** 2 - 1) + rng.logistic(size=1000) > 0
    )
    assert sieve.get_support()[0]
    low, middle, high = sieve.predict_proba(np.outer([-2, 0, 2], np.eye(40)[0]))[:, 1]
    assert min(low, high) > middle + 0.2


def test_many_tiny_effects_are_predicted_about_as_by_the_best_ridge(tmp_path):
    rng = np.random.default_rng(4)
    x = rng.binomial(2, 0.3, (2500, 150)) - 0.6
    mean = x @ rng.normal(0, 0.06, 150)
    y, new = mean[:1500] + rng.standard_normal(1500), x[1500:]
    best = new @ np.linalg.solve(x[:1500].T @ x[:1500] + np.eye(150) / 0.06**2, x[:1500].T @ y)
    SieveRegressor(random_state=0).fit(x[:1500], y).save(tmp_path / "model.sieve")
    ours = load(tmp_path / "model.sieve").predict(new)
    assert np.std(ours - mean[1500:]) < 1.2 * np.std(best - mean[1500:])


def test_a_sparse_outcome_leaves_most_columns_unread_at_any_usual_level():
    rng = np.random.default_rng(5)
    x = rng.standard_normal((600, 100))
    y = x[:, 0] + np.sin(2 * x[:, 1]) + rng.standard_normal(600)
    strict, lenient = (SieveRegressor(level, random_state=0).fit(x, y) for level in (0.01, 0.2))
    assert len(strict.columns_used_) < 15
    np.testing.assert_array_equal(strict.predict(x), lenient.predict(x))
