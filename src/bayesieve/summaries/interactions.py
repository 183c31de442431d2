"""Which columns interact in the fitted networks."""

from itertools import combinations

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.selection.problem import Problem

SAMPLED_ROWS, MOST_COLUMNS = 128, 16  # enough to rank 120 pairs, in a small share of a fit's time


def interaction_strengths(
    problem: Problem, networks: list[PrunedNetwork], columns: Indices, rng: np.random.Generator
) -> dict[tuple[int, int], float]:
    """For each pair of the leading columns, the share of the output's variance that needs both at once.

    Swapping a, b and both with another row's values gives f − f_a − f_b + f_ab, which is zero for a sum of
    separate effects; a quarter of its mean square is the pair's total interaction index (Fruth et al. 2014).
    """
    leading = columns[:MOST_COLUMNS]
    pairs, (first, second) = list(combinations(leading.tolist(), 2)), np.triu_indices(len(leading), 1)
    if not pairs:
        return {}
    own, other = (problem.values[:, rng.integers(problem.rows, size=SAMPLED_ROWS)] for _ in range(2))

    def swapped(network: PrunedNetwork, chosen: Indices) -> Floats:
        swap = (problem.column[network.features, None, None] == chosen).any(axis=2)[..., None]
        inputs = np.where(swap, other[network.features, None], own[network.features, None])
        outputs = network(inputs.reshape(len(inputs), len(chosen) * SAMPLED_ROWS))
        return outputs.reshape(-1, len(chosen), SAMPLED_ROWS)

    differences, plain = [], []
    for network in networks:
        alone, none = swapped(network, leading[:, None]), swapped(network, np.full((1, 1), -1))
        differences.append(none - alone[:, first] - alone[:, second] + swapped(network, np.array(pairs)))
        plain.append(none[:, 0])
    # Only what different members agree on counts: their own noise cancels in the cross products.
    stack, count = np.array(differences), len(networks)
    agreed = (stack.sum(axis=0) ** 2 - (stack**2).sum(axis=0)) / (count * (count - 1))
    total = np.mean(plain, axis=0).var(axis=1).sum() + 1e-300
    return dict(zip(pairs, np.maximum(agreed.mean(axis=2).sum(axis=0) / 4 / total, 0).tolist(), strict=True))
