"""Which columns interact in the fitted networks."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.predictor import PrunedEnsemble
from bayesieve.selection.problem import Problem

SAMPLED_ROWS, MOST_COLUMNS = 128, 16  # enough to rank 120 pairs, in a small share of a fit's time


def interaction_strengths(
    problem: Problem, ensemble: PrunedEnsemble, columns: Indices, rng: np.random.Generator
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
    path, plain = ensemble.path, ensemble(own[ensemble.features])
    joint = replace(ensemble, path=path and path.some(np.arange(path.slopes.shape[2]) >= len(path.sources)))

    def swapped(chosen: Indices) -> Floats:
        swap = (problem.column[joint.features, None, None] == chosen).any(axis=2)[..., None]
        inputs = np.where(swap, other[joint.features, None], own[joint.features, None])
        outputs = np.array(joint(inputs.reshape(len(inputs), len(chosen) * SAMPLED_ROWS)))
        return outputs.reshape(len(outputs), -1, len(chosen), SAMPLED_ROWS)

    alone, none = swapped(leading[:, None]), swapped(np.full((1, 1), -1))
    stack, count = none - alone[:, :, first] - alone[:, :, second] + swapped(np.array(pairs)), len(plain)
    # Only what different members agree on counts: their own noise cancels in the cross products.
    agreed = (stack.sum(axis=0) ** 2 - (stack**2).sum(axis=0)) / (count * (count - 1))
    total = np.mean(plain, axis=0).var(axis=1).sum() + 1e-300
    return dict(zip(pairs, np.maximum(agreed.mean(axis=2).sum(axis=0) / 4 / total, 0).tolist(), strict=True))
