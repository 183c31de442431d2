"""Predict a column from the others, so that only what is its own gets tested."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import EVEN, LINE, SHAPES, SOFT, Term, shapes_of, term_features
from bayesieve.selection.search.forward import Search, Thresholds, features_in, forward_select
from bayesieve.stats.projection import Projection, squared_norms

MOST_BENT = 8
COMMON = 30  # rows that a two-valued feature needs on each side before curves of its prediction are fitted


class ColumnNetwork(NamedTuple):
    """A network that predicts a column that depends on others in no simple way."""

    inputs: Indices  # features, the most closely related first
    network: PrunedNetwork


@dataclass(frozen=True)
class ColumnModel:
    tested: Indices  # features
    hidden: Indices  # the features that are not conditioned on: `tested` first, then the rest of their set
    others: Mask  # (features,): those that are
    span: Projection  # everything that is adjusted for
    terms: list[Term]  # the basis terms in the span, those that matter most first
    expected: Floats  # (hidden, rows)
    noise: Floats  # (hidden, rows)
    curves: Floats  # (shapes × bent, rows): the tested features' further shapes
    bent: int  # how many of them have curves

    @property
    def unexplained(self) -> float:
        """The share of the tested features' variance that is their own."""
        noise = self.noise[: len(self.tested)]
        total = (noise + self.expected[: len(noise)]).var(axis=1).sum()
        return float(noise.var(axis=1).sum() / max(total, 1e-300))


def model_column(
    outcome_model: OutcomeModel,
    tested: Indices,
    columns: list[int],
    tangle: ColumnNetwork | None = None,
    sparse: bool = False,
    known: list[Term] | None = None,
) -> ColumnModel:
    """Regress features on the terms, outside `columns`, that predict either them or the target.

    If the target is taken to be `sparse`, only its own terms are used. Given `known` terms, none are sought.
    """
    problem, basis = outcome_model.problem, outcome_model.basis
    hidden = np.r_[tested, np.setdiff1d(problem.features_of(columns), tested)]
    others = np.ones(basis.features, bool)
    if sparse:
        others = np.isin(np.arange(basis.features), features_in(outcome_model.terms))
    others[hidden] = False
    terms = [term for term in outcome_model.terms if others[list(term_features(term))].all()]
    terms = terms if known is None else known
    regressors = [basis.evaluate(terms), outcome_model.factors_without(hidden)]
    triples: tuple[Term, ...] = ()
    if tangle is not None:
        regressors.append(tangle.network(problem.values[tangle.network.features]))
        trios = combinations(sorted(tangle.inputs[:7].tolist()), 3)
        triples = tuple((shape, a, shape, b, shape, c) for a, b, c in trios for shape in (LINE, SOFT))
    span = Projection.of_constant(np.ones(problem.rows)).extended(np.concatenate(regressors))

    # A term chosen by chance costs one row of information and no validity, so more rows allow more of them.
    # Past a few thousand rows, a term too weak for a strict search biases too little to repay its time.
    allowance = min(problem.rows / 400, 40_000 / problem.rows) / len(tested)
    thresholds = Thresholds.admitting(allowance, allowance / 4, allowance / 16, basis.searched)
    search = Search(
        basis, others, thresholds, min(problem.rows // 5, 150), 3 * (known is None), extra=triples
    )
    values = problem.values[hidden].astype(float)
    span, predictors = forward_select(search, span, values[: len(tested)], terms)
    noise = span.residual(values)
    expected = values - noise

    # A column of many features, such as a group or a curve, gets the simpler shapes of its leading ones.
    bent = np.flatnonzero(basis.curved[tested])[:MOST_BENT]
    shapes = SHAPES if len(bent) <= 1 else EVEN + 1
    curves = basis.take(np.arange(LINE + 1, shapes)[:, None], tested[bent]).reshape(-1, problem.rows)
    # If x = m + u, then any curve of x is a curve of m in expectation.
    linked = (
        bent
        if len(bent)
        else np.flatnonzero([_has_curved_odds(outcome_model, tested[0], predictors + terms)])
    )
    linked = linked[squared_norms(noise[linked]) < 0.9 * problem.rows * values[linked].var(axis=1)]
    if len(linked):
        span = span.extended(shapes_of(expected[linked])[:shapes].reshape(-1, problem.rows))
    terms = predictors[:4] + terms + predictors[4:]
    return ColumnModel(tested, hidden, others, span, terms, expected, noise, curves, len(bent))


def _has_curved_odds(outcome_model: OutcomeModel, feature: int, terms: list[Term]) -> bool:
    """Whether a 0/1 feature needs curves of its prediction. Among its like, they only single out carriers."""
    curved = outcome_model.basis.curved
    above = np.count_nonzero(outcome_model.basis.lines[feature] > 0)
    common = min(above, outcome_model.problem.rows - above) >= COMMON
    return bool(common and curved[features_in(terms[:3])].any())


def column_strengths(outcome_model: OutcomeModel, terms: list[Term], targets: Floats) -> dict[int, float]:
    """For each column in `terms`, the chi-square above chance that the targets lose without it."""
    if not terms:
        return {}
    regressors = outcome_model.basis.evaluate(terms)
    regressors -= regressors.mean(axis=1, keepdims=True)
    targets = targets - targets.mean(axis=1, keepdims=True)
    rows = targets.shape[1]
    inverse = np.linalg.inv(regressors @ regressors.T + 1e-7 * rows * np.eye(len(terms)))
    slopes = inverse @ (regressors @ targets.T)
    noise = np.mean((targets - slopes.T @ regressors) ** 2) + 1e-9
    members: dict[int, list[int]] = {}
    for index, term in enumerate(terms):
        for column in set(outcome_model.problem.column[list(term_features(term))].tolist()):
            members.setdefault(column, []).append(index)
    return {
        column: max(
            np.sum(slopes[own] * np.linalg.solve(inverse[np.ix_(own, own)], slopes[own])) / noise
            - slopes[own].size,
            0.0,
        )
        for column, own in members.items()
    }
