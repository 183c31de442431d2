"""What all the columns' tests share."""

from dataclasses import dataclass, replace

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, Basis, Term
from bayesieve.selection.search.forward import Search, Thresholds, forward_select
from bayesieve.stats.projection import Projection


@dataclass(frozen=True)
class OutcomeModel:
    problem: Problem
    basis: Basis
    ensemble: Ensemble
    held_out: Floats  # (outputs, rows)
    terms: list[Term]  # basis terms that predict the target
    loadings: Floats  # (factors, features)
    factors: Floats  # (factors, rows)

    def factors_without(self, features: Indices) -> Floats:
        return self.factors - self.loadings[:, features] @ self.problem.values[features]

    def on(self, rows: Mask) -> "OutcomeModel":
        """The same, for some of the rows."""
        if rows.all():
            return self
        return replace(
            self,
            problem=self.problem.on(rows),
            basis=self.basis.on(rows),
            ensemble=replace(self.ensemble, fold=self.ensemble.fold[rows]),
            held_out=self.held_out[:, rows],
            factors=self.factors[:, rows],
        )


def adjust(problem: Problem, span: Projection, outputs: Floats) -> tuple[Projection, Floats]:
    """Weight the span as the likelihood asks at this fit, add the fit, and return its scaled residual."""
    residual, information = problem.likelihood.score(outputs, problem.target)
    # The floor keeps a confident mistake from outweighing all other rows.
    scale = np.sqrt(0.8 * (information + 1e-12) / (information.mean() + 1e-12) + 0.2)
    return span.reweighted(scale).extended(outputs), residual / scale


def span_of(basis: Basis, terms: list[Term]) -> Projection:
    return Projection.of_constant(np.ones(basis.rows)).extended(basis.evaluate(terms))


def outcome_terms(problem: Problem, basis: Basis, rows: Mask | None = None) -> tuple[Projection, list[Term]]:
    """The kept columns' lines, and every term that predicts the response on these rows."""
    weights = np.ones(problem.rows) if rows is None else rows.astype(float)
    kept: list[Term] = [(LINE, feature) for feature in problem.features_of(problem.kept).tolist()]
    span = Projection.of_constant(weights).extended(basis.evaluate(kept))
    span, terms = forward_select(
        outcome_search(basis, len(problem.response)), span, problem.response * weights, kept
    )
    return span, kept + terms


def outcome_search(basis: Basis, outputs: int) -> Search:
    """A search of the whole basis that goes on until no signal is left."""
    everything = np.ones(basis.features, bool)
    thresholds = outcome_thresholds(basis.searched, outputs)
    return Search(basis, everything, thresholds, 300, scans=8, product_targets=outputs, all_pairs=True)


def outcome_thresholds(features: int, outputs: int) -> Thresholds:
    """Strict, since a term chosen by chance makes the residual look smaller than it is."""
    return Thresholds.admitting(2.0 / outputs, 0.2 / outputs, 0.1 / outputs, features)
