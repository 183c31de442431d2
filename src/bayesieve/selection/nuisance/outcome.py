"""The fitted model of the outcome, which all the columns' tests share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.families.base import Score
from bayesieve.selection.nuisance.base import NuisanceModel
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.nuisance.imputation import Donors, completed_basis, completed_problem
from bayesieve.selection.nuisance.sites import Sites
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term, features_in, terms_within
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import forward_select
from bayesieve.selection.search.outcome_terms import outcome_search
from bayesieve.selection.search.scan import PARTNERS
from bayesieve.selection.search.screen import Screen
from bayesieve.selection.search.spread import SpreadModel
from bayesieve.stats.projection import Projection, squared_norms
from bayesieve.stats.reductions import largest
from bayesieve.stats.weights import product

WEIGHT_FLOOR = 0.2  # of the mean, or a confident mistake outweighs all rows: 0.14 of `mixed-binary`'s power
NEWTON_STEPS, OVERSHOOT = 2, 0.2  # what is left after them, and of such an overshoot, least squares removes
LONGEST_STEP = 3  # on the scale of the link: a row with an extreme value is not sent to certainty at once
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
    sites: Sites | None = None
    spread: SpreadModel | None = None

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
        sites = self.sites and self.sites.on(rows)
        return OutcomeModel(problem, basis, ensemble, held_out, self.terms, factors, sites, self.spread)

    def for_tests(self, sites: Sites | None, spread: SpreadModel | None) -> "OutcomeModel":
        """Without the features that no test may be conditioned on. The networks see every cell as filled."""
        problem = self.problem
        if len(barred := np.flatnonzero(~problem.adjusters)) == 0:
            return replace(self, sites=sites, spread=spread)
        levels = np.zeros(len(problem.column))
        for gap in problem.gaps:
            levels[gap.marks] = problem.values[gap.marks, gap.empty.argmin()]
        ensemble = self.ensemble.holding(barred, levels[barred])
        factors = FactorScores(
            self.factors.loadings * problem.adjusters, self.factors.regressors(problem, barred)
        )
        terms, held_out = terms_within(self.terms, problem.adjusters), ensemble.held_out(problem)
        return OutcomeModel(problem, self.basis, ensemble, held_out, terms, factors, sites, spread)

    def completed(self, donors: Donors) -> "OutcomeModel":
        problem = completed_problem(self.problem, donors)
        basis = completed_basis(self.basis, problem.gaps, donors)
        loadings, scores = self.factors.loadings, self.factors.values
        factors = FactorScores(loadings, scores + loadings @ problem.values - loadings @ self.problem.values)
        held_out = self.ensemble.held_out(problem)
        return replace(self, problem=problem, basis=basis, held_out=held_out, factors=factors)

    def with_terms_within_sites(self, completed: "OutcomeModel") -> "OutcomeModel":
        """Add those that the differences between sites were hiding."""
        assert self.sites is not None
        basis, problem = completed.basis, completed.problem
        start = Projection.of(
            basis.evaluate(self.terms), None, basis.frequency, self.sites.groupings[0].units
        )
        search = replace(outcome_search(basis, len(problem.response)), allowed=problem.adjusters)
        return replace(
            self, terms=self.terms + forward_select(search, start, problem.response, self.terms)[1]
        )

    def used_by_networks(self, most: int) -> Indices:
        """Features, the most often read first."""
        return largest(self.ensemble.usage(self.basis.features), most, USED)[0]

    def adjusted(self, projection: Projection, outputs: Floats) -> tuple[Projection, Floats, Score]:
        """Refit the likelihood on a projection's regressors and on these outputs, starting from them.

        Returns the projection with the weights of that fit, the new outputs, and their score.
        """
        score = self._score(outputs)
        projection = self._weighted(projection, score.information).extended(outputs)
        if not self.problem.likelihood.quadratic:
            for _ in range(NEWTON_STEPS):
                outputs, score = self._newton_step(projection, outputs, score)
            projection = self._weighted(projection, score.information)
        return projection, outputs, score

    def _score(self, outputs: Floats) -> Score:
        """The residual is summed over each row's observations, with their weights."""
        problem = self.problem
        mass = product(problem.weights.frequency, problem.weights.testing)
        score = problem.likelihood.score(outputs, problem.target, mass)
        return score._replace(residual=product(score.residual, mass))

    def _weighted(self, projection: Projection, information: Floats) -> Projection:
        weights = (1 - WEIGHT_FLOOR) * (information + 1e-12) / (information.mean() + 1e-12) + WEIGHT_FLOOR
        testing = self.problem.weights.testing
        return projection.reweighted(np.sqrt(weights if testing is None else weights * testing))

    def _newton_step(self, on: Projection, outputs: Floats, score: Score) -> tuple[Floats, Score]:
        """It is cut short where the score changes sign. Absorbed units have too few rows to take part."""
        residual = score.residual[: len(outputs)]
        slopes = residual / on.scale @ on.orthonormal.T
        if self.problem.likelihood.shares:
            # Outputs after the first are mostly nothing, and James and Stein's rule keeps their noise out.
            noise = len(on.orthonormal) * squared_norms(residual[1:] / on.scale) / on.observations
            slopes[1:] *= np.maximum(1 - noise / (squared_norms(slopes[1:]) + 1e-300), 0)[:, None]
        step = slopes @ on.orthonormal / on.scale
        step = np.clip(step / (score.information.mean() + 1e-12), -LONGEST_STEP, LONGEST_STEP)
        reached = self._score(outputs + step)
        before, after = np.sum(step * residual), np.sum(step * reached.residual[: len(step)])
        if after < -OVERSHOOT * before < 0:
            step *= before / (before - after)
            reached = self._score(outputs + step)
        return outputs + step, reached

    def screen(self, batches: int) -> Screen:
        projection, _, score = self.adjusted(self.basis.projection(self.terms), self.held_out)
        residuals = score.residual[: len(self.held_out)] / projection.scale
        partners = np.array(features_in(self.terms)[: 2 * PARTNERS], int)
        return Screen.of(self.basis, projection, projection.residual(residuals), partners, batches)
