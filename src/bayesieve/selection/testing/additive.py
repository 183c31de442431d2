"""The linear, smooth and monotone components: generalised covariance measures of a column's shapes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Floats
from bayesieve.selection.search.basis import SHAPES, SKEWED, SOFT
from bayesieve.selection.testing.component import Component, NullFit, PValues, residual_of
from bayesieve.stats.multiplicity import fisher, simes
from bayesieve.stats.projection import in_place, orthonormalise, squared_norms
from bayesieve.stats.scores import ScoreSums

# Of the linear, smooth and monotone component, and of each minor score. Equal ones cost `few-rows` 0.01.
PRIORS, MINOR_PRIOR = np.array([0.75, 0.3, 0.25]), 0.1
SMOOTH_SIZES = np.array([2, 5, SHAPES])  # leading shapes that are tested together: a bowl, a wave, and all
SMOOTH_WEIGHTS = np.array([0.25, 0.55, 0.2])  # tuned; equal ones lose about 0.004 of power
LEADING_LINES = np.array([2, 5, 12])  # of a curve or a category, tested beside all its lines together
FIRST_LINE = np.array([0.8, 0.2])  # a number's own line, and all its lines together
SET_DIRECTIONS = 4  # principal directions of a set; the first is tested alone too


@dataclass(frozen=True)
class Additive(Component):
    """`sums` has four lists: for the column; its set; its rank; uncorrelated mixtures of several outputs."""

    lines: int
    bent: int  # lines that have curves
    is_number: bool  # so that any further line only holds its outliers or its cycles

    @classmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        component = cls.unmixed(null, first)
        return replace(component, sums=[*component.sums[:-1], _mixtures(null)])

    @classmethod
    def unmixed(cls, null: NullFit, first: Self | None) -> Self:
        basis, leading = null.outcome_model.basis, null.column.tested[0]
        is_number, rank = bool(basis.curved[leading]) and null.column.bent == 1, basis.take([SOFT], leading)
        if first is None:
            is_skewed = is_number and abs(np.corrcoef(rank[0], basis.lines[leading])[0, 1]) < SKEWED
        else:
            is_skewed = len(first.sums[2][0].total) > 0
        ranks = in_place(*null.projection.directions(rank), 1) if is_skewed else null.directions[:0]
        scored = [each * null.directions.any() for each in (null.directions, _set_contrasts(null), ranks)]
        sums = [[residual.sums(each, jointly=True) for residual in null.residuals] for each in scored]
        sizes = len(null.column.tested), null.column.bent
        return cls([*sums, []], np.zeros(0, int), null.shares, *sizes, is_number)

    def by_score(self, bias: float) -> Floats:
        """(scores, 3): the linear, smooth and monotone p-value."""
        own, shared, ranks, _ = self.sums
        by_score = np.array([self._linear_and_smooth(sums, bias)[[0, 1, 0]] for sums in own])
        for p, of_set, of_rank in zip(by_score, shared, ranks, strict=True):
            if of_set.weight.any():
                sums = of_set.some(np.flatnonzero(of_set.weight))
                p[0] = simes(np.r_[p[0], sums.joint_p(sums.scores(bias))[[0, -1]]])
            p[2] = chdtrc(1, of_rank.scores(bias)[0] ** 2) if of_rank.weight.any() else p[0]
        return by_score

    def p_values(self, bias: float) -> list[PValues]:
        """Linear, smooth and monotone; then one for each score after the first, if those are minor."""
        by_score, mixed = self.by_score(bias), self.sums[-1]
        p, minor = (simes(by_score.T), by_score[:0]) if self.shares is None else (by_score[0], by_score[1:])
        if spread := [self._linear_and_smooth(sums, bias)[0] for sums in mixed if sums.weight.any()]:
            p[[0, 2]] = simes(np.c_[p[[0, 2]], [fisher(spread)] * 2])
        further = [PValues(simes(each[None], PRIORS / PRIORS.sum()), MINOR_PRIOR) for each in minor]
        return [*map(PValues, p[:, None], PRIORS), *further]

    @property
    def imputed_share(self) -> float:
        """What imputation adds to the variance of the column's scores."""
        return max(float(sums.imputed[0].sum() / (sums.cumulants[0].sum() + 1e-300)) for sums in self.sums[0])

    def _linear_and_smooth(self, sums: ScoreSums, bias: float) -> Floats:
        if len(kept := np.flatnonzero(sums.weight)) == 0:
            return np.ones(2)
        lines, *ends = np.searchsorted(kept, self.lines + self.bent * np.r_[0, SMOOTH_SIZES - 1])
        sums = sums.some(kept)
        scores = sums.scores(bias)
        joint = np.r_[1.0, sums.joint_p(scores)]
        linear = simes(joint[np.r_[np.minimum(LEADING_LINES, lines), lines]])
        if self.is_number and lines > 1:
            linear = simes(np.r_[joint[1], linear], FIRST_LINE)
        smooth = simes(joint[ends], SMOOTH_WEIGHTS)
        if lines > 1:  # one level of many, or one feature of a group, may carry the whole effect
            smooth = simes(np.array([smooth, simes(chdtrc(1, scores**2))]))
        return np.array([linear, smooth])


def _mixtures(null: NullFit) -> list[ScoreSums]:
    """An effect may be spread thinly over all the outputs."""
    values, sums = np.array([residual.values for residual in null.residuals]), []
    if len(values) > 1 and null.shares is None:
        for part in in_place(*orthonormalise(values, squared_norms(values)), len(values)):
            fitted = part @ values.T @ null.fitted
            residual = residual_of(null.outcome_model.problem, null.column, null.projection, part, fitted)
            sums.append(residual.sums(null.directions * part.any(), jointly=True))
    return sums


def _set_contrasts(null: NullFit) -> Floats:
    """The directions in which a set of stand-ins varies most, given the columns outside it."""
    problem, hidden, projection = null.outcome_model.problem, null.column.hidden, null.projection
    if len(set(problem.column[hidden])) == 1:
        return np.zeros((0, problem.rows))
    own = projection.residual(
        null.outcome_model.basis.lines[hidden[~problem.marks[hidden]]] * projection.scale
    )
    axes = np.linalg.eigh(own @ own.T)[1][:, ::-1][:, :SET_DIRECTIONS].T
    leading = np.copysign(1, axes[:, :1]) * axes @ own  # the same signs in every imputation
    return in_place(*orthonormalise(leading, np.full(len(leading), float(problem.rows))), len(leading))
