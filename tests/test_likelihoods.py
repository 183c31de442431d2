import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize, special, stats

from bayesieve.families.classes import Bernoulli, Categorical
from bayesieve.families.continuous import Gaussian
from bayesieve.families.counts import LEAST_DISPERSION, NegativeBinomial
from bayesieve.families.survival import Cox

RNG = np.random.default_rng(0)
OUTPUTS = RNG.normal(size=(3, 60))
ONE = OUTPUTS[:1]
LOG_NOISE = np.log([[0.6]])
NUMBERS, YES = RNG.normal(size=(1, 60)), RNG.integers(2, size=(1, 60)).astype(float)
CLASSES = RNG.integers(3, size=60)
COUNTS = np.array([RNG.poisson(3, 60), RNG.uniform(0.5, 2, 60)])
TIMES = np.array([YES[0], np.unique(RNG.integers(15, size=60), return_inverse=True)[1]])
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


def partial_likelihood(risk):
    """Breslow's, one event at a time."""
    events = np.flatnonzero(TIMES[0])
    return -sum(risk[i] - special.logsumexp(risk[TIMES[1] >= TIMES[1, i]]) for i in events)


def test_cox_loss_with_ties():
    centred = ONE - ONE.mean()
    expected = partial_likelihood(centred[0])
    assert Cox().loss(centred, TIMES, None).sum() == pytest.approx(expected, rel=1e-5)
    assert 60 * Cox().mean_loss(centred, TIMES) == pytest.approx(expected, rel=1e-5)


def test_martingale_residual_is_the_slope_of_the_partial_likelihood():
    slope = optimize.approx_fprime(ONE[0], partial_likelihood, 1e-6)
    np.testing.assert_allclose(Cox().score(ONE, TIMES).residual[0], -slope, atol=1e-5)


def test_count_score_weighs_rows_by_the_dispersion():
    rng = np.random.default_rng(1)
    mean = rng.uniform(1, 20, (1, 50_000))
    target = np.array([rng.poisson(mean[0] * rng.gamma(2, 0.5, 50_000)), np.ones(50_000)])
    score = NegativeBinomial().score(np.log(mean), target)
    np.testing.assert_allclose(score.information, (mean / (1 + 0.5 * mean))[0], rtol=0.04)
    assert np.mean(score.residual**2 / score.information) == pytest.approx(1, abs=0.03)
