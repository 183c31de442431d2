"""Packing, bit precision and convolutions, against independent computations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from bayesieve.compression.bits import layer_bits, paper_rates, significand_bits
from bayesieve.compression.packing import MOST_LEVEL, Grid, Packable, pack, unpack
from bayesieve.network.blocks.convolution import Images, convolve_and_pool


def random_packable(rng, convolutions, spread):
    images, inputs, shapes = None, rng.integers(1, 60), []
    if convolutions:
        images = Images(*rng.integers([1, 10, 10, 1], [4, 14, 14, 4]).tolist())
        channels = [images.channels, *rng.integers(1, 6, convolutions)]
        shapes = [(channels[k + 1], channels[k] * images.kernel**2) for k in range(convolutions)]
        inputs = channels[-1] * images.positions(convolutions)
    reads = np.sort(rng.choice(inputs, rng.integers(1, inputs + 1), replace=False))
    widths = [len(reads), *rng.integers(1, 30, rng.integers(1, 4))]
    shapes += [(widths[k], widths[k + 1]) for k in range(len(widths) - 1)]
    grids = [
        Grid.of(
            rng.laplace(0, spread, shape).round().clip(-MOST_LEVEL, MOST_LEVEL).astype(int),
            10 ** rng.uniform(-6, 2),
            rng.normal(size=shape[depth >= convolutions]) * rng.integers(2),
        )
        for depth, shape in enumerate(shapes)
    ]
    return Packable(grids, str(rng.choice(["relu", "silu"])), reads, images, convolutions)


@given(st.integers(0, 2**32 - 1), st.integers(0, 2), st.sampled_from([0.01, 0.5, 3, 2000]))
def test_packing_round_trips(seed, convolutions, spread):
    before = random_packable(np.random.default_rng(seed), convolutions, spread)
    after = unpack(pack(before))
    np.testing.assert_equal([tuple(grid) for grid in after.grids], [tuple(grid) for grid in before.grids])
    np.testing.assert_array_equal(after.reads, before.reads)
    assert (after.activation, after.images) == (before.activation, before.images)


def test_the_code_is_within_a_percent_of_the_entropy():
    levels = np.random.default_rng(0).laplace(0, 1.2, (300, 200)).round().astype(int)
    entropy = stats.entropy(np.unique(levels, return_counts=True)[1], base=2) * levels.size / 8
    size = len(pack(Packable([Grid.of(levels, 0.1, np.zeros(200))], "relu", np.arange(300))))
    assert entropy < size - 200 < 1.01 * entropy


def test_a_grid_keeps_its_step_and_biases():
    grid = Grid.of(np.array([[3, -1]]), 0.037, np.array([0.8, -0.013]))
    np.testing.assert_allclose(grid.weights, [[0.111, -0.037]], rtol=0.002)
    np.testing.assert_allclose(grid.bias, [0.8, -0.013], atol=0.8 / 250)


def test_damaged_packed_weights_decode_or_raise_and_do_nothing_else():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(600):
        data = bytearray(pack(random_packable(rng, int(rng.integers(3)), 2)))
        data[rng.integers(min(len(data), 40))] ^= rng.integers(1, 256)
        try:
            assert unpack(bytes(data)).network().size < 10**6
        except (ValueError, AssertionError) as error:
            assert "assert" not in str(error)  # noqa: PT017 (this test's own failure)
            refused += 1
    assert refused > 200


def test_the_papers_rates_for_its_own_lenet():
    # 5-10-76-16: five filters, then ten, 76 places of their maps, and 16 neurons.
    rates = paper_rates(430_500, [125, 1250, 1216, 160], [10, 10, 14, 13])
    assert [round(rate) for rate in rates.values()] == [156, 419, 772]


@given(st.integers(0, 2**32 - 1))
def test_bits_are_counted_as_defined(seed):
    variances = 10 ** np.random.default_rng(seed).uniform(-9, 1, (7, 5))
    counts = [sum(2 * variance < 2.0**-t for t in range(1, 24)) for variance in variances.ravel()]
    assert significand_bits(variances) == np.ceil(np.mean(counts))
    assert layer_bits(np.array([0.3]), variances) == significand_bits(variances) + 2
    assert layer_bits(np.array([-8.0]), variances) == significand_bits(variances) + 4


@pytest.mark.parametrize("side", [8, 9])
def test_convolution_is_scipys_correlation_then_a_max_pool(side):
    rng = np.random.default_rng(0)
    images, filters = rng.normal(size=(2, side, 10, 3)), rng.normal(size=(4, 2, 3, 3))
    pooled = convolve_and_pool(images.reshape(-1, 3), filters.reshape(4, -1), np.arange(4.0), (side, 10), 3)
    assert pooled.shape == (4, 3, 4, 3)
    for f, i, j, row in np.ndindex(*pooled.shape):
        plane = signal.correlate(images[..., row], filters[f], "valid")[0]
        assert pooled[f, i, j, row] == pytest.approx(plane[2 * i : 2 * i + 2, 2 * j : 2 * j + 2].max() + f)
