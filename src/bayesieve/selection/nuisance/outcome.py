"""The fitted model of the outcome, which all the columns' tests share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.nuisance.base import NuisanceModel
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term, features_in
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.scan import PARTNERS
from bayesieve.selection.search.screen import Screen
from bayesieve.stats.projection import Projection
from bayesieve.stats.reductions import largest

WEIGHT_FLOOR = 0.2  # of the mean, or a confident mistake outweighs all rows: 0.14 of `mixed-binary`'s power
USED = 0.3  # the share of members that must read a feature for it to count as used: two of five


@dataclass(frozen=True)
class FactorScores(NuisanceModel):
    loadings: Floats  # (factors, features)
    values: Floats  # (factors, rows)

    def regressors(self, problem: Problem, hidden: Indices) -> Floats:
        return self.values - self.loadings[:, hidden] @ problem.values[hidden]


@dataclass(frozen=True)
class OutcomeModel:
    """On one batch of rows."""

    problem: Problem
    basis: Basis
    ensemble: Ensemble
    held_out: Floats  # (outputs, rows)
    terms: list[Term]  # those that predict the target
    factors: FactorScores

    @classmethod
    def of(
        cls, batches: Batches, index: int, ensemble: Ensemble, terms: list[Term], needed: list[Term] | None
    ) -> Self:
        """Given the `needed` terms, the basis may lack other features' curves."""
        problem, rows, whole = batches.problem(index), batches.rows(index), batches.whole
        ensemble = replace(ensemble, fold=ensemble.fold[rows])
        loadings = batches.factors.loadings_of(batches.features, len(whole.column))
        factors = FactorScores(loadings, batches.factors.values(whole, rows))
        basis = batches.basis(index, needed)
        return cls(problem, basis, ensemble, ensemble.held_out(problem), terms, factors)

    def on(self, rows: Mask) -> "OutcomeModel":
        """The same, for some of the rows."""
        if rows.all():
            return self
        problem, basis, held_out = self.problem.on(rows), self.basis.on(rows), self.held_out[:, rows]
        ensemble = replace(self.ensemble, fold=self.ensemble.fold[rows])
        factors = replace(self.factors, values=self.factors.values[:, rows])
        return OutcomeModel(problem, basis, ensemble, held_out, self.terms, factors)

    def used_by_networks(self, most: int) -> Indices:
        """Features, the most often read first."""
        return largest(self.ensemble.usage(self.basis.features), most, USED)[0]

    def adjusted(self, projection: Projection, outputs: Floats) -> tuple[Projection, Floats]:
        """A projection weighted as the likelihood asks at these outputs, with them in it; and their score."""
        residual, information = self.problem.likelihood.score(outputs, self.problem.target)
        weights = (1 - WEIGHT_FLOOR) * (information + 1e-12) / (information.mean() + 1e-12) + WEIGHT_FLOOR
        scale = np.sqrt(weights)
        return projection.reweighted(scale).extended(outputs), residual / scale

    def screen(self, batches: int) -> Screen:
        projection, residuals = self.adjusted(self.basis.projection(self.terms), self.held_out)
        partners = np.array(features_in(self.terms)[: 2 * PARTNERS], int)
        return Screen.of(self.basis, projection, projection.residual(residuals), partners, batches)
