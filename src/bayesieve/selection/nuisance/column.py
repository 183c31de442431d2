"""The model of a column given the others: the second half of double selection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.nuisance.base import NuisanceModel
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import (
    EVEN,
    LINE,
    SHAPES,
    Basis,
    Term,
    features_in,
    shapes_of,
    term_features,
)
from bayesieve.selection.search.forward import Search, Thresholds, forward_select
from bayesieve.stats.projection import Projection, squared_norms

MOST_BENT = 8  # features of a group or curve that get curves: each adds degrees of freedom to the test
# A term that enters by chance costs a row and no validity, so a line may for every 400 rows, with fewer
# curves and products. Past 4,000 rows that number falls: so weak a term biases too little to repay its time.
ROWS_PER_LINE, TIME_ALLOWANCE, CHANCE_SHARES = 400, 40_000, np.array([1, 1 / 4, 1 / 16])
ROWS_PER_TERM, MOST_TERMS, SCANS = 5, 150, 3  # ceilings that leave the residual its degrees of freedom
PREDICTABLE = 0.9  # a feature with less of its variance left has curves that its prediction predicts too
LEADING, DECIDING = 4, 3  # of its predictors: that go before the outcome's terms; that say if odds curve
COMMON = 30  # rows that a 0/1 feature needs on each side before curves of its prediction are fitted


@dataclass(frozen=True)
class ColumnModel:
    tested: Indices  # features
    hidden: Indices  # the features that are not conditioned on: `tested` first, then the rest of their set
    others: Mask  # (features,): those that are
    projection: Projection  # on everything that is adjusted for
    terms: list[Term]  # the basis terms among that, those that matter most first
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
    learners: Sequence[NuisanceModel] = (),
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
    learnt = [learner.regressors(problem, hidden) for learner in (outcome_model.factors, *learners)]
    projection = Projection.of(np.concatenate([basis.evaluate(terms), *learnt]))

    allowance = min(problem.rows / ROWS_PER_LINE, TIME_ALLOWANCE / problem.rows) / len(tested)
    thresholds = Thresholds.admitting(allowance * CHANCE_SHARES, basis.searched)
    extra = tuple(term for learner in learners for term in learner.candidates())
    limit = min(problem.rows // ROWS_PER_TERM, MOST_TERMS)
    search = Search(basis, others, thresholds, limit, SCANS * (known is None), extra=extra)
    values = problem.values[hidden].astype(float)
    projection, predictors = forward_select(search, projection, values[: len(tested)], terms)
    noise = projection.residual(values)
    expected = values - noise

    # A column of many features, such as a group or a curve, gets the simpler shapes of its leading ones.
    bent = np.flatnonzero(basis.curved[tested])[:MOST_BENT]
    shapes = SHAPES if len(bent) <= 1 else EVEN + 1
    curves = basis.take(np.arange(LINE + 1, shapes)[:, None], tested[bent]).reshape(-1, problem.rows)
    # If x = m + u, then any curve of x is a curve of m in expectation.
    odds = len(bent) == 0 and _has_curved_odds(basis, tested[0], predictors + terms)
    linked = np.zeros(1, int) if odds else bent
    linked = linked[squared_norms(noise[linked]) < PREDICTABLE * problem.rows * values[linked].var(axis=1)]
    if len(linked):
        projection = projection.extended(shapes_of(expected[linked])[:shapes].reshape(-1, problem.rows))
    terms = predictors[:LEADING] + terms + predictors[LEADING:]
    return ColumnModel(tested, hidden, others, projection, terms, expected, noise, curves, len(bent))


def _has_curved_odds(basis: Basis, feature: int, terms: list[Term]) -> bool:
    """Whether a 0/1 feature needs curves of its prediction. Among its like, they only single out carriers."""
    above = np.count_nonzero(basis.lines[feature] > 0)
    common = min(above, basis.rows - above) >= COMMON
    return bool(common and basis.curved[features_in(terms[:DECIDING])].any())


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

    def strength(own: list[int]) -> float:
        wald = np.sum(slopes[own] * np.linalg.solve(inverse[np.ix_(own, own)], slopes[own]))
        return max(wald / noise - slopes[own].size, 0.0)

    return {column: strength(own) for column, own in members.items()}
