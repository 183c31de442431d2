"""The learned component: a projected covariance measure, along what the held-out networks gain."""

from typing import Self

import numpy as np
from scipy.special import ndtr

from bayesieve.selection.testing.component import Component, NullFit, PValues
from bayesieve.stats.projection import in_place

PRIOR = 0.1  # what the networks find, the other components mostly find too


class Learned(Component):
    @classmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        sums = []
        for residual, gain in zip(null.residuals, null.gains, strict=False):
            is_gain = null.directions.any() and np.abs(gain).max() > 1e-9
            sums.append(residual.sums(in_place(*null.projection.directions(gain[None] * is_gain), 1)))
        return cls(sums, np.zeros(0, int), null.shares)

    def p_values(self, bias: float) -> list[PValues]:
        """One-sided. Each pair of folds meets twice, once in each role, which can double the variance."""
        by_output = [np.where(s.total > 0, ndtr(-s.scores(bias) / np.sqrt(2)), 1.0) for s in self.sums]
        return [PValues(self.over_outputs(by_output), PRIOR)]
