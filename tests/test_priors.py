"""Each KL term and moment against quadrature or Monte Carlo."""

import numpy as np
import pytest
from scipy import integrate, stats

from bayesieve.network.posterior import Gates, Normal
from bayesieve.network.priors import PRIORS
from bayesieve.network.priors.log_normal import kl_gamma, kl_inverse_gamma

NOTHING = Normal.full((0,), 0.0, 0.0)


def normal(means, variances):
    return Normal(np.array(means, float), np.log(np.array(variances, float)))


def kl_by_quadrature(mean, variance, prior):
    """From a log-normal posterior to a SciPy distribution, integrated over the logarithm."""
    posterior = stats.norm(mean, np.sqrt(variance))

    def integrand(t):
        return posterior.pdf(t) * (posterior.logpdf(t) - t - prior.logpdf(np.exp(t)))

    return integrate.quad(integrand, *posterior.interval(1 - 1e-15))[0]


@pytest.mark.parametrize(("mean", "variance"), [(-3, 0.5), (0.4, 0.1), (-8, 1.5)])
@pytest.mark.parametrize(("shape", "scale"), [(0.5, 1.0), (0.5, 1e-4), (1.0, 0.02)])
def test_log_normal_kls(mean, variance, shape, scale):
    q = normal(mean, variance)
    gamma, inverse = stats.gamma(shape, scale=scale), stats.invgamma(shape, scale=scale)
    assert float(kl_gamma(q, shape, scale)) == pytest.approx(
        kl_by_quadrature(mean, variance, gamma), rel=1e-4
    )
    assert float(kl_inverse_gamma(q, shape, scale)) == pytest.approx(
        kl_by_quadrature(mean, variance, inverse), rel=1e-4
    )


def test_horseshoe_sums_its_four_factors():
    prior = PRIORS["horseshoe"]
    gates = Gates(normal([[-1.0], [0.5]], [[0.3], [0.2]]), normal([-9.0, 2.0], [0.4, 0.1]))
    parts = [
        (-1.0, 0.3, stats.gamma(0.5)),
        (0.5, 0.2, stats.invgamma(0.5)),
        (-9.0, 0.4, stats.gamma(0.5, scale=prior.tau**2)),
        (2.0, 0.1, stats.invgamma(0.5)),
    ]
    assert float(prior.kl(gates)) == pytest.approx(sum(kl_by_quadrature(*part) for part in parts), rel=1e-4)
    assert float(prior.closure(gates)[0]) == pytest.approx(1.0 / 4 + 7.5 / 2)


def test_lasso_is_exponential_in_the_square():
    prior = PRIORS["lasso"]
    expected = kl_by_quadrature(-2.0, 0.7, stats.expon(scale=prior.scale))
    assert float(prior.kl(Gates(normal([[-2.0]], [[0.7]]), NOTHING))) == pytest.approx(expected, rel=1e-4)


def test_spike_and_slab_is_a_bernoulli_kl():
    prior, chance = PRIORS["spike-and-slab"], stats.norm.cdf(0.3)
    expected = stats.entropy([chance, 1 - chance], [prior.open_share, 1 - prior.open_share])
    assert float(prior.kl(Gates(normal([[0.3]], [[1.0]]), NOTHING))) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("log_alpha", [-8, -4, -2, -1, 0, 1, 3, 6])
def test_normal_jeffreys_within_its_approximation(log_alpha):
    def mean_log_size(centre):
        """E log|centre + ε|, for standard normal ε."""
        return integrate.quad(
            lambda e: stats.norm.pdf(e) * np.log(abs(centre + e)), -10, 10, points=[max(-centre, -9.9)]
        )[0]

    # The prior is improper, so the KL is fixed only up to a constant: it vanishes as α grows.
    exact = mean_log_size(np.exp(-log_alpha / 2)) - mean_log_size(0)
    gates = Gates(normal([[2.0]], [[4 * np.exp(log_alpha)]]), NOTHING)
    assert float(PRIORS["normal-jeffreys"].kl(gates)) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("name", PRIORS)
def test_moments_match_the_draws(name):
    prior = PRIORS[name]
    start = prior.start(3, -1.5)
    gates = start._replace(local=start.local._replace(mean=start.local.mean + np.array([-0.8, 0.0, 0.3])))
    draws = np.asarray(prior.sample(gates, np.random.default_rng(0).standard_normal((3, 400_000))))
    if name == "spike-and-slab":  # its moments are those of the gate that the relaxation stands for
        draws = draws > 0.5
    mean, variance = prior.moments(gates)
    np.testing.assert_allclose(mean, draws.mean(axis=1), rtol=0.01)
    np.testing.assert_allclose(variance, draws.var(axis=1), rtol=0.03)
