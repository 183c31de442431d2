"""Forward selection of the terms that predict the spread, the tails, or the size of what is not zero."""

from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Mask
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term, normal_scores
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import Search, forward_select
from bayesieve.selection.search.outcome_terms import outcome_thresholds
from bayesieve.stats.projection import Projection
from bayesieve.stats.spread import beside_heap, spread_scores

READINGS = 4  # of each output: the spread, the lower tail, the upper tail, and the size beside a heap
MOST_TERMS, SCANS = 40, 2  # ceilings on the time
FEWEST_SPARE = 30  # degrees of freedom in a part of the rows, below which it is not read


class SpreadModel(NamedTuple):
    terms: list[Term]  # only their columns are tested for the spread
    has_heap: bool

    @classmethod
    def of(cls, batches: Batches, terms: list[Term]) -> "SpreadModel | None":
        """From what the outcome's `terms` leave. The mean of a class, count or time is all of its model."""
        problem, basis = batches.problem(0), batches.basis(0)
        if not problem.likelihood.quadratic:
            return None
        projection, residuals = batches.residuals(0, basis, terms)
        constant, everyone = basis.projection([]), np.ones(problem.rows, bool)
        scores = readings(problem, residuals / projection.scale, constant, everyone)
        found = forward_select(spread_search(basis, ~problem.marks, scores), constant, scores, [])[1]
        return cls(found, bool(scores[READINGS - 1 :: READINGS].any()))


def spread_search(basis: Basis, allowed: Mask, scores: Floats) -> Search:
    thresholds = outcome_thresholds(basis, max(int(scores.any(axis=1).sum()), 1))
    return Search(basis, allowed, thresholds, MOST_TERMS, SCANS, weighted=True)


def readings(problem: Problem, residuals: Floats, projection: Projection, rows: Mask) -> Floats:
    """What a projection leaves of `READINGS` functions of each output, in some rows; zero in the others.

    Each is a function of the outcome and of the columns that the residuals were fitted on. So under the null
    it says nothing of any other column.
    """
    scores, typical = [], problem.typical_rows
    for residual, target in zip(residuals, problem.target, strict=True):
        beside, sizes = beside_heap(target, typical) & rows, np.zeros((1, problem.rows))
        if beside.any():
            sizes[:, beside] = normal_scores(target[None, beside])
        scores += [
            _left(projection, rows, spread_scores(residual, typical)),
            _left(projection, beside, sizes),
        ]
    return np.concatenate(scores)


def _left(projection: Projection, rows: Mask, values: Floats) -> Floats:
    if not rows.any() or (projection := projection.among(rows)).spare < FEWEST_SPARE:
        return np.zeros_like(values)
    left = projection.residual(values * projection.scale)
    return left * (np.mean(left**2, axis=1, keepdims=True) > 1e-10)  # less is rounding error
