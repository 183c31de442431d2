"""Combine a test's components into one p-value, by a weighted Simes rule."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import Floats, Mask
from bayesieve.selection.problem import Problem
from bayesieve.selection.testing.component import PValues
from bayesieve.selection.testing.conditional import ConditionalTest
from bayesieve.stats.multiplicity import learned_weights, simes

ESTABLISHED = 0.25  # null columns that pass for established partners by chance, for each of two components
# Of the weight on partners, the share for all features alike. With all of it there, weak products with a
# strong column among 200 lose 0.18 of power.
STRANGERS_SHARE = 0.3
SMALL_TABLE = 300  # rows; with more, curves and products can be found as well, and the priors even out


@dataclass(frozen=True)
class Combiner:
    problem: Problem
    established: Mask  # (features,): of columns that matter on their own

    @classmethod
    def of(cls, problem: Problem, tests: Iterable[ConditionalTest]) -> "Combiner":
        # A partner earns extra weight only by a linear or smooth effect: a pair must not vouch for itself.
        bar = ESTABLISHED / problem.columns
        alone = [t.columns[0] for t in tests if min(p.values[0] for p in t.statistics.p_values[:2]) < bar]
        return cls(problem, np.isin(problem.column, alone))

    def together(self, tests: Collection[ConditionalTest]) -> Floats:
        """Two p-values for each test: of any effect, and of one on the mean.

        Each has weights learned from the other tests.
        """
        if not tests:
            return np.zeros((2, 0))
        components = np.array([[self._over_partners(t, p) for p in t.statistics.p_values] for t in tests])
        kinds = next(iter(tests)).statistics.p_values
        prior, of_mean = np.array([p.prior for p in kinds]), np.array([p.of_mean for p in kinds])
        evened = prior ** min(SMALL_TABLE / self.problem.telling_rows, 1)
        prior = evened * prior.sum() / evened.sum()
        weights = learned_weights(components, prior, self.problem.columns)
        ignored = ~of_mean & ~of_mean[components.argmin(axis=1), None]
        return simes(np.array([components, np.where(ignored, 1, components)]), weights)

    def alone(self, test: ConditionalTest) -> Floats:
        return self.together([test])[:, 0]

    def _over_partners(self, test: ConditionalTest, p: PValues) -> float:
        if p.partners is None or len(p.partners) == 0:
            return float(p.values.min(initial=1))
        favoured = self.established & ~np.isin(self.problem.column, test.columns)
        favoured[[] if p.favoured is None else p.favoured] = True
        weights = np.full(len(p.partners), 1 / self.problem.all_features)
        if favoured.any():
            share = (1 - STRANGERS_SHARE) * favoured[p.partners] / favoured.sum()
            weights = STRANGERS_SHARE * weights + share
        return float(simes(p.values, weights))
