import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize, special, stats

from bayesieve.families.classes import Bernoulli, Categorical
from bayesieve.families.continuous import Gaussian
from bayesieve.families.counts import LEAST_DISPERSION, NegativeBinomial
from bayesieve.families.hazards import TREND, Cox, survival_target

RNG = np.random.default_rng(0)
OUTPUTS = RNG.normal(size=(3, 60))
ONE = OUTPUTS[:1]
LOG_NOISE = np.log([[0.6]])
NUMBERS, YES = RNG.normal(size=(1, 60)), RNG.integers(2, size=(1, 60)).astype(float)
CLASSES = RNG.integers(3, size=60)
COUNTS = np.array([RNG.poisson(3, 60), RNG.uniform(0.5, 2, 60)])
TIMES = survival_target(YES[0], np.unique(RNG.integers(15, size=60), return_inverse=True)[1])
SHAPE = 1 / (0.6 + LEAST_DISPERSION)


@pytest.mark.parametrize(
    ("likelihood", "outputs", "target", "expected"),
    [
        (Gaussian(), ONE, NUMBERS, stats.norm.logpdf(NUMBERS, ONE, np.sqrt(0.6))[0]),
        (Bernoulli(), ONE, YES, stats.bernoulli.logpmf(YES, special.expit(ONE))[0]),
        (
            Categorical(),
            OUTPUTS,
            np.eye(3)[CLASSES].T,
            special.log_softmax(OUTPUTS, 0)[CLASSES, np.arange(60)],
        ),
        (
            NegativeBinomial(),
            ONE,
            COUNTS,
            stats.nbinom.logpmf(COUNTS[0], SHAPE, SHAPE / (SHAPE + COUNTS[1] * np.exp(ONE[0]))),
        ),
    ],
)
def test_loss_is_the_negative_log_density(likelihood, outputs, target, expected):
    np.testing.assert_allclose(likelihood.loss(outputs, target, LOG_NOISE), -expected, rtol=1e-9)
    on_device = likelihood.loss(*map(jnp.asarray, (outputs, target, LOG_NOISE)))
    np.testing.assert_allclose(on_device, -expected, rtol=1e-4, atol=1e-5)


TWO = OUTPUTS[:2] - OUTPUTS[:2].mean(axis=1, keepdims=True)


def log_ratios(outputs, target, time):
    return outputs[0] + TREND[int(target[2, target[1] == time][0])] * outputs[1]


def test_cox_loss_is_the_partial_likelihood_with_ties_broken_by_order():
    event, time, _ = TIMES
    expected = 0.0
    for i in np.flatnonzero(event):
        risk = log_ratios(TWO, TIMES, time[i])
        left = (time > time[i]) | ((time == time[i]) & ((event == 0) | (np.arange(60) >= i)))
        expected -= risk[i] - special.logsumexp(risk[left])
    assert Cox().loss(TWO, TIMES, None).sum() == pytest.approx(expected, rel=1e-5)
    assert Cox().loss(jnp.asarray(TWO), jnp.asarray(TIMES), None).sum() == pytest.approx(expected, rel=1e-4)


def profile_likelihood(flat, weights):
    """Of discrete proportional hazards, with each time's baseline found by a search."""
    (event, time, _), total = TIMES, 0.0
    for now in np.unique(time[event > 0])[:-1]:
        ratios, dies = np.exp(log_ratios(flat.reshape(2, -1), TIMES, now)), (time == now) & (event > 0)

        def loss(log_step, ratios=ratios, dies=dies, lives=(time >= now) & ~dies):
            hazards = np.exp(log_step) * ratios
            return weights[lives] @ hazards[lives] - weights[dies] @ np.log(-np.expm1(-hazards[dies]))

        total -= optimize.minimize_scalar(loss, (-3, 0), tol=1e-12).fun
    return total


@pytest.mark.parametrize("weights", [np.ones(60), RNG.uniform(0.5, 3, 60)])
def test_martingale_residuals_are_the_slopes_of_the_discrete_likelihood(weights):
    last = TIMES[1, TIMES[0] > 0].max()
    target = np.array([TIMES[0] * (TIMES[1] < last), *TIMES[1:]])
    slopes = optimize.approx_fprime(TWO.ravel() / 3, profile_likelihood, 1e-6, weights)
    residuals = Cox().score(TWO / 3, target, weights).residual
    np.testing.assert_allclose(residuals[:2] * weights, slopes.reshape(2, -1), atol=2e-3)


def test_the_baseline_without_columns_is_kaplan_and_meiers():
    curve = stats.ecdf(stats.CensoredData.right_censored(TIMES[1], TIMES[0] == 0)).sf
    steps = Cox().baseline(np.zeros((2, 60)), TIMES).steps
    np.testing.assert_allclose(np.exp(-steps.cumsum()), curve.evaluate(np.unique(TIMES[1])), atol=1e-8)


@pytest.mark.parametrize("first_step", [0.05, 0.7])
def test_the_variance_of_martingale_residuals_allows_for_ties(first_step):
    """Whoever is left fails at the last time, where the hazard is huge and tells nothing."""
    rng = np.random.default_rng(0)
    outputs = np.array([0.3 * rng.standard_normal(40_000), np.zeros(40_000)])
    time = np.minimum(rng.geometric(1 - np.exp(-first_step * np.exp(outputs[0]))), 4) - 1
    score = Cox().score(outputs, survival_target(np.ones(40_000), time))
    np.testing.assert_allclose(score.cumulants[:, 0].mean(axis=1), score.residual.var(axis=1), rtol=0.04)


def test_count_score_weighs_rows_by_the_dispersion():
    rng = np.random.default_rng(1)
    mean = rng.uniform(1, 20, (1, 50_000))
    target = np.array([rng.poisson(mean[0] * rng.gamma(2, 0.5, 50_000)), np.ones(50_000)])
    score = NegativeBinomial().score(np.log(mean), target)
    np.testing.assert_allclose(score.information, (mean / (1 + 0.5 * mean))[0], rtol=0.04)
    assert np.mean(score.residual**2 / score.information) == pytest.approx(1, abs=0.03)
