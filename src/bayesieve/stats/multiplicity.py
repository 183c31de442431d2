"""Arithmetic on p-values."""

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Floats

# A low cut keeps the estimate safe when p-values are correlated (Blanchard and Roquain 2009).
NULL_FROM = 0.1
MARGIN = 1.05  # on that estimate, since p-values are only asymptotic and then have no other slack


def q_values(p_values: Floats) -> Floats:
    """Benjamini-Hochberg: the lowest level at which each hypothesis is rejected. NaN is no hypothesis."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))][::-1]
    ratios = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    result = np.full(len(p_values), np.nan)
    result[order] = np.minimum(np.minimum.accumulate(ratios), 1)
    return result


def adaptive_q_values(p_values: Floats) -> Floats:
    """The same with an estimate of the share of nulls, from the p-values above `NULL_FROM` (Storey 2002).

    As in Storey, Taylor and Siegmund (2004), one is added to their count, and they get no discount.
    No q-value falls below its p-value.
    """
    tested = int(np.count_nonzero(~np.isnan(p_values)))
    nulls = MARGIN * (np.count_nonzero(p_values > NULL_FROM) + 1) / (1 - NULL_FROM) / max(tested, 1)
    return np.maximum(q_values(np.where(p_values > NULL_FROM, 1, min(float(nulls), 1)) * p_values), p_values)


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


def learned_weights(p_values: Floats, prior: Floats, hypotheses: int) -> Floats:
    """Weights for each row's components, from the components that reveal the *other* rows' effects.

    `p_values` is (rows, components). Leaving a row out of its own weights keeps its null intact.
    """
    # 1/p stands in for a Bayes factor. The floor stops overwhelming evidence from picking one winner.
    evidence = 1 / np.maximum(p_values, 1e-12)
    weights = np.broadcast_to(prior / prior.sum(), p_values.shape)
    for _ in range(8):  # EM steps
        support = weights * evidence
        shares = support / (support.sum(axis=1, keepdims=True) + hypotheses)
        weights = prior + shares.sum(axis=0) - shares
        weights /= weights.sum(axis=1, keepdims=True)
    return weights
