"""Serial dependence between rows, and the blocks that outlast it."""

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.stats.clusters import Clusters

FEWEST_BLOCKS = 30  # the usual least for a cluster-robust variance
SIGNIFICANT = 4  # standard errors of a lag-one correlation: the largest of thousands seldom reaches it
HARMLESS = 0.05  # a product of two lag-one correlations adds about twice itself to a statistic's variance
LEVELLED = 0.8  # of the largest design effect; their estimates are too noisy to wait for the largest itself
BLOCK_MEMORIES = 5  # design effects to a block, which then misses about a tenth of the variance


def is_serial(residuals: Floats, lines: Floats) -> bool:
    """Whether both the residual and some feature depend on the row before."""
    rows = residuals.shape[1]
    of_residual = np.sum(residuals[:, 1:] * residuals[:, :-1]) / np.sum(residuals**2)
    of_features = np.einsum("ij,ij->i", lines[:, 1:], lines[:, :-1]).max() / rows
    dependent = min(of_residual, of_features) > SIGNIFICANT / np.sqrt(rows)
    return bool(dependent and of_residual * of_features > HARMLESS and rows >= 2 * FEWEST_BLOCKS)


def block_length(residuals: Floats) -> int:
    """Rows to a block. The design effect climbs with the length, until blocks outlast the dependence."""
    rows = residuals.shape[1]
    lengths = np.unique(np.geomspace(2, rows // FEWEST_BLOCKS, 16).round().astype(int))
    blockings = (Clusters.of_blocks(rows, length) for length in lengths)
    effects = np.array([max(map(blocks.design_effect, residuals)) for blocks in blockings])
    levelled = lengths[np.argmax(effects >= LEVELLED * effects.max())]
    return int(min(max(levelled, BLOCK_MEMORIES * effects.max()), lengths[-1]))


def is_sorted(values: Floats) -> bool:
    """Whether the values change direction at most once."""
    steps = np.sign(np.diff(values))
    return bool(steps.any() and np.count_nonzero(np.diff(steps[steps != 0])) <= 1)
