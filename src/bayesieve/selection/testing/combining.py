"""Combine a trial's components into one p-value."""

from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import Floats, Mask
from bayesieve.selection.problem import Problem
from bayesieve.selection.testing.conditional import ConditionalTest
from bayesieve.stats.multiplicity import learned_weights, simes

PRIOR_WEIGHTS = np.array([0.35, 0.35, 0.22, 0.08])  # linear, smooth, pairwise, learned
STRANGERS_SHARE = 0.3  # of the pairwise component's weight, spread over all features alike


@dataclass(frozen=True)
class Combiner:
    problem: Problem
    established: Mask  # (features,): of columns that matter on their own

    @classmethod
    def of(cls, problem: Problem, trials: list[ConditionalTest]) -> "Combiner":
        # A partner earns extra weight only by an effect of its own: a pair must not vouch for itself.
        bar = 0.25 / problem.columns
        alone = [t.columns[0] for t in trials if min(t.evidence.linear, t.evidence.smooth) < bar]
        return cls(problem, np.isin(problem.column, alone))

    def together(self, trials: list[ConditionalTest]) -> Floats:
        """P-values, each with weights learned from the other trials."""
        components = np.reshape([self._components(trial) for trial in trials], (-1, len(PRIOR_WEIGHTS)))
        combined = simes(components, learned_weights(components, PRIOR_WEIGHTS, self.problem.columns))
        return np.array([trial.with_gaps(p) for trial, p in zip(trials, combined, strict=True)])

    def alone(self, trial: ConditionalTest) -> float:
        return float(self.together([trial])[0])

    def _components(self, trial: ConditionalTest) -> Floats:
        evidence = trial.evidence
        favoured = self.established & ~np.isin(self.problem.column, trial.columns)
        weights = np.full(len(evidence.partners), 1 / self.problem.all_features)
        if favoured.any():
            weights = (
                STRANGERS_SHARE * weights
                + (1 - STRANGERS_SHARE) * favoured[evidence.partners] / favoured.sum()
            )
        pairwise = simes(evidence.pairwise, weights) if len(weights) else 1.0
        return np.array([evidence.linear, evidence.smooth, pairwise, evidence.learned])
