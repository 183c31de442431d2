"""Serial dependence between rows, and the blocks that outlast it."""

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import squared_norms

FEWEST_BLOCKS = 30  # the usual least for a cluster-robust variance
SIGNIFICANT = 4  # standard errors of a lag-one correlation: the largest of thousands seldom reaches it
HARMLESS = 0.05  # a product of two lag-one correlations adds about twice itself to a statistic's variance
FADED = 100  # over one part in so many of the rows, a smooth effect of their order hardly changes
LEVELLED = 0.8  # of the largest design effect; their estimates are too noisy to wait for the largest itself
BLOCK_MEMORIES = 5  # design effects to a block, which then misses about a tenth of the variance


def follows_on(vectors: Floats) -> bool:
    """Whether rows depend on the row before."""
    rows = vectors.shape[1]
    return bool(_autocorrelation(vectors, 1) > SIGNIFICANT / np.sqrt(rows) and rows >= 2 * FEWEST_BLOCKS)


def is_serial(residuals: Floats, features: Floats, has_keys: bool) -> bool:
    """Whether residuals that follow on do so beside some feature, which makes their products do so too.

    Keys, which the rows are sorted by, are not among the `features`, and have been taken out of them. Beside
    a key, only dependence that fades counts: the rest is what the model misses of the key's own effect.
    """
    rows, of_residual = residuals.shape[1], _autocorrelation(residuals, 1)
    lagged = np.einsum("ij,ij->i", features[:, 1:], features[:, :-1]) / (squared_norms(features) + 1e-30)
    closest = lagged[squared_norms(features) > HARMLESS * features.shape[1]].max(initial=0)
    if closest > SIGNIFICANT / np.sqrt(features.shape[1]) and of_residual * closest > HARMLESS:
        return True
    fading = of_residual - _autocorrelation(residuals, max(rows // FADED, 2))
    return bool(has_keys and fading > max(SIGNIFICANT / np.sqrt(rows), HARMLESS, of_residual / 2))


def _autocorrelation(vectors: Floats, lag: int) -> float:
    return float(np.sum(vectors[:, lag:] * vectors[:, :-lag]) / (np.sum(vectors**2) + 1e-300))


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
