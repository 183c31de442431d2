"""Which columns interact in the fitted networks."""

from itertools import combinations

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.selection.problem import Problem

SAMPLED_ROWS = 128
MOST_COLUMNS = 16


def interaction_strengths(
    problem: Problem, networks: list[PrunedNetwork], columns: Indices, rng: np.random.Generator
) -> dict[tuple[int, int], float]:
    """For each pair of the leading columns, the share of the output's variance that needs both at once.

    Swapping a, b and both with another row's values gives f − f_a − f_b + f_ab, which is zero for a sum of
    separate effects; a quarter of its mean square is the pair's total interaction index (Fruth et al. 2014).
    """
    pairs = list(combinations(columns[:MOST_COLUMNS].tolist(), 2))
    if not pairs:
        return {}
    own, other = (problem.values[:, rng.integers(problem.rows, size=SAMPLED_ROWS)] for _ in range(2))
    differences, plain = [], []
    for network in networks:
        source = problem.column[network.features]

        def swapped(chosen: Indices, network: PrunedNetwork = network, source: Indices = source) -> Floats:
            swap = (source[:, None, None] == chosen).any(axis=2)[..., None]
            inputs = np.where(swap, other[network.features, None], own[network.features, None])
            return network(inputs.reshape(len(inputs), len(chosen) * SAMPLED_ROWS)).reshape(
                -1, len(chosen), SAMPLED_ROWS
            )

        leading = columns[:MOST_COLUMNS]
        first, second = np.triu_indices(len(leading), 1)
        alone, none = swapped(leading[:, None]), swapped(np.full((1, 1), -1))
        differences.append(none - alone[:, first] - alone[:, second] + swapped(np.array(pairs)))
        plain.append(none[:, 0])
    # Only what different members agree on counts: their own noise cancels in the cross products.
    stack, count = np.array(differences), len(networks)
    agreed = (stack.sum(axis=0) ** 2 - (stack**2).sum(axis=0)) / (count * (count - 1))
    total = np.mean(plain, axis=0).var(axis=1).sum() + 1e-300
    return dict(zip(pairs, np.maximum(agreed.mean(axis=2).sum(axis=0) / 4 / total, 0).tolist(), strict=True))
