import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest

from bayesieve import SieveError, SieveRegressor
from bayesieve.compression.bits import round_off, significand_bits
from bayesieve.compression.pruning import prune
from bayesieve.families.continuous import Gaussian
from bayesieve.network import training
from bayesieve.network.model import sample_network, start_member
from bayesieve.network.posterior import LayerNoise
from bayesieve.network.priors import PRIORS
from bayesieve.network.recipe import Architecture, Recipe
from bayesieve.studies import simulate


def trained(recipe, gate=None):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1500, 8), dtype=np.float32)
    y = (x[:, :1] ** 2 - 1) / 2 + 0.6 * x[:, 1:2] + 0.3 * rng.standard_normal((1500, 1), dtype=np.float32)
    rows = training.TrainingRows(x, y, len(x), gate)
    return (
        training.train([start_member(recipe, 8, np.zeros(1), rng)], [rows], Gaussian(), recipe, rng).members[
            0
        ],
        x,
        y,
    )


@pytest.mark.parametrize("prior", PRIORS)
def test_every_prior_learns_the_signal_and_the_noise_and_prunes_the_rest(prior):
    recipe = Recipe(Architecture(prior=prior), steps=2000)
    posterior, x, y = trained(recipe)
    member = prune(posterior, np.arange(8), recipe.architecture)
    assert {0, 1} <= set(member.open_gates)
    assert len(member.open_gates) <= 5
    assert member.network.size < (8 * 24 + 24 * 12 + 12) / 2
    assert np.std(member.network(x.T[member.network.features]) - y.T) < 0.33
    assert np.exp(posterior.log_noise / 2).item() == pytest.approx(0.3, abs=0.05)


def test_inputs_that_share_a_gate_open_and_close_together():
    posterior, _, _ = trained(Recipe(), gate=np.array([0, 1, 0, 3, 3, 5, 6, 7], np.int32))
    opened = set(prune(posterior, np.arange(8), Architecture()).open_gates)
    assert {0, 1, 2} <= opened
    assert opened.isdisjoint({3, 4})
    gates = posterior.layers[0].gates.local.mean[0]
    assert gates[0] == gates[2] != gates[1]


def test_pruning_equals_zeroing_the_closed_gates():
    recipe, rng = Recipe(first_scale=1.0), np.random.default_rng(3)
    member = start_member(recipe, 6, np.array([0.3, -0.2]), rng)
    member.linear.weight.mean[:] = rng.normal(size=(6, 2))
    closed = [[0, 4], [1, 2, 20], [5], [0, 1]]
    for layer, units in zip(member.all_layers(), closed, strict=True):
        layer.gates.local.mean[0, units] = 0
    x = rng.normal(size=(6, 20))
    silence = [
        LayerNoise(*(np.zeros((n, 20)) for n in layer.weight.mean.shape)) for layer in member.all_layers()
    ]
    network = prune(member, np.arange(10, 16), recipe.architecture).network
    assert list(network.features) == [11, 12, 13, 14, 15]
    assert [weight.shape for weight in network.weights] == [(5, 21), (21, 11), (11, 2)]
    np.testing.assert_allclose(
        network(x[1:]), sample_network(member, recipe.architecture, x, silence), atol=1e-5
    )


def test_bits_and_rounding():
    # 2 × 0.01 lies between 2⁻⁶ and 2⁻⁵, and 2 × 0.1 between 2⁻³ and 2⁻²: the mean of 5 and 2, rounded up.
    assert significand_bits(np.array([0.01, 0.1])) == 4
    assert list(round_off(np.array([0.03, 0.04, -0.51]), 4)) == [0, 0.0625, -0.5]


def test_a_diverging_fit_is_named():
    with pytest.raises(SieveError, match="diverged"):
        trained(replace(Recipe(), learning_rate=1e6, steps=100))


def test_a_table_of_another_size_compiles_nothing():
    first, second = simulate("friedman", 0), simulate("friedman", 1, rows=620)
    SieveRegressor(steps=50).fit(first.X.iloc[:, :10], first.y)
    compiled = training.run_chunk._cache_size()
    assert compiled > 0
    SieveRegressor(steps=150).fit(second.X.iloc[:, :13], second.y)
    assert training.run_chunk._cache_size() == compiled
    assert not jax.config.jax_enable_x64


def test_help_imports_no_heavy_library():
    code = (
        "import sys; from bayesieve.cli import main; main(['select', '--help']); print(sorted(sys.modules))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--target" in loaded
    assert not any(f"'{name}'" in loaded for name in ("jax", "pandas", "sklearn"))
