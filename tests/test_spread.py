"""Predictive intervals follow the size of the noise."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from bayesieve import SieveRegressor, load
from bayesieve.families.spread import FREEDOM, Spread, _scale_regression


def test_slopes_are_the_most_likely():
    rng = np.random.default_rng(0)
    design = np.vstack([np.ones(500), rng.standard_normal((2, 500))])
    residuals = rng.standard_t(3, 500) * np.exp([-3, 0.8, -0.4] @ design)

    def loss(slopes):
        return -stats.t.logpdf(residuals, FREEDOM, scale=np.exp(slopes @ design)).sum()

    expected = optimize.minimize(loss, np.zeros(3)).x
    np.testing.assert_allclose(_scale_regression(design, residuals)[0], expected, atol=1e-4)


@pytest.mark.parametrize("freedom", [1, 3, 100])
def test_even_noise_seldom_gets_a_spread(freedom):
    rng = np.random.default_rng(1)
    fits = [Spread.fit(rng.standard_normal((10, 300)), rng.standard_t(freedom, 300)) for _ in range(100)]
    assert sum(fit is not None for fit in fits) <= 15


def test_no_noise_and_constant_inputs_have_no_spread():
    rng = np.random.default_rng(2)
    assert Spread.fit(rng.standard_normal((3, 50)), np.zeros(50)) is None
    assert Spread.fit(np.ones((1, 50)), rng.standard_normal(50)) is None


def test_the_scale_is_level_far_from_the_rows():
    rng = np.random.default_rng(3)
    x = rng.standard_normal((1, 1000))
    far, further, other_side = Spread.fit(x, rng.normal(0, np.exp(x[0]))).scale(np.array([[9, 1e9, -1e9]]))
    assert far == further > 20 * other_side > 0


def test_intervals_follow_the_tails_where_only_the_bulk_narrows():
    rng = np.random.default_rng(5)
    quiet = np.arange(6000) % 2 == 0
    residuals = rng.standard_normal(6000)
    residuals[quiet & (np.abs(residuals) < 1.2)] *= 0.1
    inputs = np.where(quiet, -1.0, 1.0)[None]
    spread = Spread.fit(inputs, residuals)
    assert spread is None or np.ptp(np.log(spread.scale(inputs))) < 0.2


def test_each_target_is_covered_in_quiet_and_noisy_rows(tmp_path):
    rng = np.random.default_rng(4)
    X = pd.DataFrame(rng.standard_normal((7500, 4)), columns=list("abcd"))
    X["arm"] = rng.choice(["old", "new"], 7500)
    new = (X["arm"] == "new").to_numpy()
    noise = np.c_[0.2 + np.abs(X["b"]), np.where(new, 1.5, 0.4)]
    y = np.c_[2 * X["a"] + X["b"], 2 * X["c"] + new] + noise * rng.standard_normal((7500, 2))
    sieve = SieveRegressor(random_state=0).fit(X[:1500], y[:1500])
    sieve.save(tmp_path / "model.sieve")
    bounds = load(tmp_path / "model.sieve").predict_interval(X[sieve.columns_used_][1500:])
    np.testing.assert_array_equal(bounds, sieve.predict_interval(X[1500:]))
    covered = (bounds[..., 0] < y[1500:]) & (y[1500:] < bounds[..., 1])
    thirds = np.take_along_axis(covered, noise[1500:].argsort(axis=0), 0).reshape(3, -1, 2).mean(axis=1)
    np.testing.assert_allclose(thirds, 0.9, atol=0.04)


def test_sampling_weights_do_not_make_even_noise_look_uneven():
    rng = np.random.default_rng(6)
    found = 0
    for _ in range(5):
        X = rng.standard_normal((600, 6))
        y, weights = X.sum(axis=1) + rng.standard_normal(600), rng.lognormal(0, 1.3, 600)
        sieve = SieveRegressor(random_state=0).fit(X, y, sample_weight=weights)
        found += np.ptp(np.diff(sieve.predict_interval(X))) > 1e-6
    assert found <= 1
