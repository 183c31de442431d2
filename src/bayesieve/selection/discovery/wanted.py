"""The features that a trained network lacks: those whose weights would have a steep gradient."""

import numpy as np
from scipy.special import chdtri

from bayesieve.arrays import Indices, Mask
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis
from bayesieve.selection.search.scan import unit_residuals
from bayesieve.stats.reductions import largest, thinning
from bayesieve.stats.weights import product

MOST_ROWS = 5000  # find a feature that adds half a percent to the variance
NUDGE = 0.1  # standard deviations, for a finite difference
SLOPES = 3  # principal components of the network's gradient: one for each weighted sum that it has learnt
MOST_WANTED = 8  # in one round; with them a network still has the compiled width, or the next
FIRST_CHANCE, FURTHER_CHANCE = 0.02, 1.0  # features that are wanted by chance: at all, and beside one that is


def wanted_features(
    problem: Problem, basis: Basis, network: PrunedNetwork, rows: Mask, seen: Indices
) -> Indices:
    """On its own `rows`, and apart from the features that it has `seen`.

    If a network computes g(w·x), a new feature's weight has the score Σ residual · g′(w·x) · feature.
    And g′ is the leading component of the slopes in the features that it has.
    """
    places = np.flatnonzero(rows)
    places = places[thinning(len(places), MOST_ROWS)]
    if (count := len(network.features)) == 0 or len(seen) == basis.features:
        return seen[:0]
    inputs = problem.values[network.features].take(places, axis=1)
    outputs, frequency = network(inputs), problem.weights.on(places).frequency
    residuals = product(
        problem.likelihood.score(outputs, problem.target[:, places], frequency).residual, frequency
    )
    nudges = NUDGE * np.eye(count, dtype=np.float32)
    slopes = np.array([network(inputs + nudge[:, None]) - outputs for nudge in nudges])
    slopes -= slopes.mean(axis=2, keepdims=True)
    flat = slopes.reshape(count, -1)
    probes = np.zeros((min(SLOPES, count), basis.rows), np.float32)
    leading = np.linalg.eigh(flat @ flat.T)[1][:, -SLOPES:]
    probes[:, places] = np.einsum("fk,for,or->kr", leading, slopes, residuals[: len(outputs)], optimize=True)
    probes[:, places] -= probes[:, places].mean(axis=1, keepdims=True)

    # Each score has a variance of its own, or a rare feature would be wanted for one large residual.
    lines, probes = basis.lines, unit_residuals(basis, probes)
    variances = np.maximum(lines**2 @ (probes**2 / (1 if basis.frequency is None else basis.frequency)).T, 1)
    chi_squares = ((lines @ probes.T) ** 2 / variances).max(axis=1)
    chi_squares[seen] = 0
    first, further = chdtri(1, np.array([FIRST_CHANCE, FURTHER_CHANCE]) / (SLOPES * basis.searched))
    return largest(chi_squares * (chi_squares.max() > first), MOST_WANTED, further)[0]
