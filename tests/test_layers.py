import numpy as np
import pytest
from scipy import integrate, stats

from bayesieve.network.blocks.dense import Dense
from bayesieve.network.posterior import Layer, LayerNoise, Normal, marginal_moments, weight_kl
from bayesieve.network.priors import PRIORS

DRAWS = 300_000


def layer_and_weights(prior, rng):
    """A 3 × 2 layer, and explicit draws of its effective weights."""
    weight = Normal(rng.normal(size=(3, 2)), rng.normal(-1, 0.3, (3, 2)))
    layer = Layer(weight, np.array([0.5, -1.0]), prior.start(3, -1.5))
    gates = np.asarray(prior.sample(layer.gates, rng.standard_normal((3, DRAWS))))
    raw = rng.normal(weight.mean[..., None], np.exp(weight.log_variance / 2)[..., None], (3, 2, DRAWS))
    return layer, gates[:, None] * raw


def test_weight_kl():
    q = stats.norm(0.7, 0.4)
    expected = integrate.quad(lambda w: q.pdf(w) * (q.logpdf(w) - stats.norm.logpdf(w)), -5, 5)[0]
    assert float(weight_kl(Normal.full((2, 3), 0.7, np.log(0.16)))) == pytest.approx(6 * expected, rel=1e-5)


@pytest.mark.parametrize("name", ["normal-jeffreys", "horseshoe", "lasso"])
def test_marginal_variance(name):
    layer, weights = layer_and_weights(PRIORS[name], np.random.default_rng(1))
    mean, variance = marginal_moments(layer, PRIORS[name])
    np.testing.assert_allclose(mean, weights.mean(axis=2), atol=0.01)
    np.testing.assert_allclose(variance, weights.var(axis=2), rtol=0.03)


@pytest.mark.parametrize("name", PRIORS)
def test_local_reparameterisation_has_the_law_of_drawn_weights(name):
    rng = np.random.default_rng(2)
    layer, weights = layer_and_weights(PRIORS[name], rng)
    x = np.array([1.0, -2.0, 0.5])
    explicit = np.einsum("i,iod->od", x, weights) + layer.bias[:, None]
    noise = LayerNoise(rng.standard_normal((3, DRAWS)), rng.standard_normal((2, DRAWS)))
    local = np.asarray(Dense().sample(layer, PRIORS[name], noise, np.tile(x[:, None], DRAWS)))
    # The outputs are correlated through the gates, so the whole covariance must agree.
    np.testing.assert_allclose(np.cov(local), np.cov(explicit), rtol=0.03, atol=0.02)
    assert stats.ks_2samp(local[0], explicit[0]).statistic < 0.006
