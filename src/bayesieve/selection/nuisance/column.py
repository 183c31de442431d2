"""The model of a column given the others: the second half of double selection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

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
    terms_within,
)
from bayesieve.selection.search.forward import Search, Thresholds, forward_select
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import Projection, squared_norms

MOST_BENT = 8  # features of a group or curve that get curves: each adds degrees of freedom to the test
# A term that enters by chance costs a row and no validity, so a line may for every 400 rows, with fewer
# curves and products. Past 4,000 rows that number falls: so weak a term biases too little to repay its time.
ROWS_PER_LINE, TIME_ALLOWANCE, CHANCE_SHARES = 400, 40_000, np.array([1, 1 / 4, 1 / 16])
FEWEST_LINES = 1.5  # by chance, however few the rows: there a weak neighbour that is left out biases most
ROWS_PER_TERM, MOST_TERMS, SCANS = 5, 150, 3  # ceilings that leave the residual its degrees of freedom
PREDICTABLE = 0.9  # a feature with less of its variance left has curves that its prediction predicts too
LINK_LEVEL = 0.001  # that a curve of that prediction is adjusted for in vain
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
    clusters: Clusters | None  # that count as one observation each in its test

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
    others = problem.adjusters.copy()
    if sparse:
        others &= np.isin(np.arange(basis.features), features_in(outcome_model.terms))
    others[hidden] = False
    terms = terms_within(outcome_model.terms, others) if known is None else known
    absorbed, clusters = (
        outcome_model.sites.for_column(basis.lines[tested]) if outcome_model.sites else (None, None)
    )
    learnt = [learner.regressors(problem, hidden) for learner in (outcome_model.factors, *learners)]
    projection = Projection.of(
        np.concatenate([basis.evaluate(terms), *learnt]), None, basis.frequency, absorbed
    )

    count = projection.observations
    allowance = min(count / ROWS_PER_LINE, TIME_ALLOWANCE / problem.rows) / len(tested)
    chances = np.maximum(allowance * CHANCE_SHARES, [FEWEST_LINES / len(tested), 0, 0])
    thresholds = Thresholds.admitting(chances, basis.searched)
    extra = tuple(term for learner in learners for term in learner.candidates())
    limit = min(count // ROWS_PER_TERM, MOST_TERMS)
    search = Search(basis, others, thresholds, limit, SCANS * (known is None), extra=extra)
    values = problem.values[hidden].astype(float)
    projection, predictors = forward_select(
        search, projection, values[: len(tested)] * projection.scale, terms
    )
    noise = projection.leaves(values)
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
        links = projection.directions(shapes_of(expected[linked])[:shapes].reshape(-1, problem.rows))[0]
        own = projection.directions(np.concatenate([values[linked], curves]))[0]
        # In a small table each costs a share of the rows, so it must predict more of the curves than chance.
        links = links[squared_norms(links @ own.T) * projection.spare > chdtri(max(len(own), 1), LINK_LEVEL)]
        projection = replace(projection, orthonormal=np.concatenate([projection.orthonormal, links]))
    terms = predictors[:LEADING] + terms + predictors[LEADING:]
    return ColumnModel(
        tested,
        hidden,
        others,
        projection,
        terms,
        expected,
        noise,
        curves,
        len(bent),
        clusters or basis.clusters,
    )


def _has_curved_odds(basis: Basis, feature: int, terms: list[Term]) -> bool:
    """Whether a 0/1 feature needs curves of its prediction. Among its like, they only single out carriers."""
    above = np.count_nonzero(basis.lines[feature] > 0)
    common = min(above, basis.rows - above) >= COMMON
    return bool(common and basis.curved[features_in(terms[:DECIDING])].any())


class TermFit:
    """Least squares of some targets on the terms, read column by column."""

    def __init__(self, outcome_model: OutcomeModel, terms: list[Term], targets: Floats) -> None:
        constant = outcome_model.basis.projection([])
        self.regressors = constant.residual(outcome_model.basis.evaluate(terms) * constant.scale)
        targets, self.count = constant.residual(targets * constant.scale), constant.observations
        gram = self.regressors @ self.regressors.T
        self.inverse = np.linalg.inv(gram + 1e-7 * self.count * np.eye(len(terms)))
        self.slopes = self.inverse @ (self.regressors @ targets.T)
        self.residuals = targets - self.slopes.T @ self.regressors
        self.members: dict[int, list[int]] = {}
        for index, term in enumerate(terms):
            for column in set(outcome_model.problem.column[list(term_features(term))].tolist()):
                self.members.setdefault(column, []).append(index)

    @cached_property
    def strengths(self) -> dict[int, float]:
        """For each column in the terms, the chi-square above chance that the targets lose without it."""
        noise = squared_norms(self.residuals).mean() / self.count + 1e-9
        walds = {column: np.sum(self.slopes[own] * self._freed(own)) for column, own in self.members.items()}
        return {c: max(wald / noise - self.slopes[self.members[c]].size, 0.0) for c, wald in walds.items()}

    def contribution(self, column: int) -> Floats:
        """What a column's terms add to the fit of each target, beyond the others'."""
        own = self.members[column]
        return (self.inverse[:, own] @ self._freed(own)).T @ self.regressors

    def _freed(self, own: list[int]) -> Floats:
        return np.linalg.solve(self.inverse[np.ix_(own, own)], self.slopes[own])
