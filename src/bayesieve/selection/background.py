"""What all the columns' tests share."""

from dataclasses import dataclass, replace

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.ensemble import Ensemble
from bayesieve.selection.problem import Problem
from bayesieve.selection.pursuit import Search, Thresholds, pursue
from bayesieve.selection.span import Span
from bayesieve.selection.terms import LINE, Dictionary, Term


@dataclass(frozen=True)
class Background:
    problem: Problem
    dictionary: Dictionary
    ensemble: Ensemble
    held_out: Floats  # (outputs, rows)
    terms: list[Term]  # dictionary terms that predict the target
    loadings: Floats  # (factors, features)
    factors: Floats  # (factors, rows)

    def factors_without(self, features: Indices) -> Floats:
        return self.factors - self.loadings[:, features] @ self.problem.values[features]

    def on(self, rows: Mask) -> "Background":
        """The same, for some of the rows."""
        if rows.all():
            return self
        return replace(
            self,
            problem=self.problem.on(rows),
            dictionary=self.dictionary.on(rows),
            ensemble=replace(self.ensemble, fold=self.ensemble.fold[rows]),
            held_out=self.held_out[:, rows],
            factors=self.factors[:, rows],
        )


def adjust(problem: Problem, span: Span, outputs: Floats) -> tuple[Span, Floats]:
    """Weight the span as the likelihood asks at this fit, add the fit, and return its scaled residual."""
    residual, information = problem.likelihood.score(outputs, problem.target)
    # The floor keeps a confident mistake from outweighing all other rows.
    scale = np.sqrt(0.8 * (information + 1e-12) / (information.mean() + 1e-12) + 0.2)
    return span.reweighted(scale).extended(outputs), residual / scale


def span_of(dictionary: Dictionary, terms: list[Term]) -> Span:
    return Span.of_constant(np.ones(dictionary.rows)).extended(dictionary.evaluate(terms))


def outcome_terms(
    problem: Problem, dictionary: Dictionary, rows: Mask | None = None
) -> tuple[Span, list[Term]]:
    """The kept columns' lines, and every term that predicts the response on these rows."""
    weights = np.ones(problem.rows) if rows is None else rows.astype(float)
    kept: list[Term] = [(LINE, feature) for feature in problem.features_of(problem.kept).tolist()]
    span = Span.of_constant(weights).extended(dictionary.evaluate(kept))
    span, terms = pursue(
        outcome_search(dictionary, len(problem.response)), span, problem.response * weights, kept
    )
    return span, kept + terms


def outcome_search(dictionary: Dictionary, outputs: int) -> Search:
    """A search of the whole dictionary that goes on until no signal is left."""
    everything = np.ones(dictionary.features, bool)
    thresholds = outcome_thresholds(dictionary.searched, outputs)
    return Search(dictionary, everything, thresholds, 300, scans=8, product_targets=outputs, all_pairs=True)


def outcome_thresholds(features: int, outputs: int) -> Thresholds:
    """Strict, since a term chosen by chance makes the residual look smaller than it is."""
    return Thresholds.admitting(2.0 / outputs, 0.2 / outputs, 0.1 / outputs, features)
