"""Arithmetic on p-values."""

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Floats


def q_values(p_values: Floats) -> Floats:
    """Benjamini-Hochberg: the lowest level at which each hypothesis is rejected. NaN is no hypothesis."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))][::-1]
    ratios = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    result = np.full(len(p_values), np.nan)
    result[order] = np.minimum(np.minimum.accumulate(ratios), 1)
    return result


def simes(p_values: Floats, weights: Floats | None = None) -> Floats:
    """Weighted Simes combination along the last axis. Weights are positive and sum to at most one.

    Unlike a Cauchy combination it cannot be vetoed by a p-value near 1.
    """
    weights = np.array(1 / p_values.shape[-1]) if weights is None else weights
    order = np.argsort(p_values, axis=-1)
    mass = np.take_along_axis(np.broadcast_to(weights, p_values.shape), order, -1).cumsum(axis=-1)
    return np.minimum((np.take_along_axis(p_values, order, -1) / mass).min(axis=-1), 1)


def fisher(p_values: list[float]) -> float:
    """Fisher's combination of independent p-values."""
    return float(chdtrc(2 * len(p_values), -2 * np.log(np.maximum(p_values, 1e-300)).sum()))


def learned_weights(p_values: Floats, hypotheses: int) -> Floats:
    """Weights for each row's components, from the components that reveal the *other* rows' effects.

    `p_values` is (rows, components). Leaving a row out of its own weights keeps its null intact.
    """
    # 1/p stands in for a Bayes factor. The floor stops overwhelming evidence from picking one winner.
    evidence = 1 / np.maximum(p_values, 1e-12)
    weights = np.full(p_values.shape, prior := 1 / p_values.shape[1])  # equal ones count as one row
    for _ in range(8):  # EM steps
        support = weights * evidence
        shares = support / (support.sum(axis=1, keepdims=True) + hypotheses)
        weights = prior + shares.sum(axis=0) - shares
        weights /= weights.sum(axis=1, keepdims=True)
    return weights
