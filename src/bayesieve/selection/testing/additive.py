"""The linear and smooth components: the generalised covariance measure of a column's lines and curves."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Floats
from bayesieve.selection.search.basis import SHAPES
from bayesieve.selection.testing.component import Component, NullFit, PValues, over_outputs
from bayesieve.stats.multiplicity import fisher, simes
from bayesieve.stats.projection import in_place, orthonormalise, squared_norms
from bayesieve.stats.scores import Residual, ScoreSums

SMOOTH_SIZES = np.array([2, 5, SHAPES])  # leading shapes that are tested together: a bowl, a wave, and all
SMOOTH_WEIGHTS = np.array([0.25, 0.55, 0.2])  # tuned; equal ones lose about 0.004 of power
LEADING_LINES = np.array([2, 5, 12])  # of a curve or a category, tested beside all its lines together
SET_DIRECTIONS = 4  # principal directions of a set; the first is tested alone too


@dataclass(frozen=True)
class Additive(Component):
    """`sums` has three lists: for the column; for its set; for uncorrelated mixtures of several outputs."""

    lines: int
    bent: int  # lines that have curves

    @classmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        values, mixed = np.array([residual.values for residual in null.residuals]), []
        if len(values) > 1:  # an effect may be spread thinly over all the outputs
            for part in in_place(*orthonormalise(values, squared_norms(values)), len(values)):
                fitted = part @ values.T @ null.fitted
                residual = Residual.of(part, null.projection, fitted, null.outcome_model.basis.clusters)
                mixed.append(residual.sums(null.directions * part.any(), jointly=True))
        contrasts = _set_contrasts(null)
        shared = [residual.sums(contrasts, jointly=True) for residual in null.residuals]
        sums = [null.sums(null.directions, jointly=True), shared, mixed]
        return cls(sums, np.zeros(0, int), len(null.column.tested), null.column.bent)

    def p_values(self, bias: float) -> list[PValues]:
        own, shared, mixed = self.sums
        if not own[0].weight.any():
            return [PValues(np.ones(1))] * 2
        by_output = [self._linear_and_smooth(sums, bias) for sums in own]
        for p, sums in zip(by_output, shared, strict=True):
            if len(sums.total):
                p[0] = simes(np.r_[p[0], sums.joint_p(sums.scores(bias))[[0, -1]]])
        p = over_outputs(by_output)
        if spread := [self._linear_and_smooth(sums, bias)[0] for sums in mixed if sums.weight.any()]:
            p[0] = simes(np.array([p[0], fisher(spread)]))
        return [PValues(p[:1]), PValues(p[1:])]

    def _linear_and_smooth(self, sums: ScoreSums, bias: float) -> Floats:
        kept = np.flatnonzero(sums.weight)
        lines, *ends = np.searchsorted(kept, self.lines + self.bent * np.r_[0, SMOOTH_SIZES - 1])
        sums = sums.some(kept)
        scores = sums.scores(bias)
        joint = np.r_[1.0, sums.joint_p(scores)]
        linear = simes(joint[np.r_[np.minimum(LEADING_LINES, lines), lines]])
        smooth = simes(joint[ends], SMOOTH_WEIGHTS)
        if lines > 1:  # one level of many, or one feature of a group, may carry the whole effect
            smooth = simes(np.array([smooth, simes(chdtrc(1, scores**2))]))
        return np.array([linear, smooth])


def _set_contrasts(null: NullFit) -> Floats:
    """The directions in which a set of stand-ins varies most, given the columns outside it."""
    problem, hidden, projection = null.outcome_model.problem, null.column.hidden, null.projection
    if len(set(problem.column[hidden])) == 1:
        return np.zeros((0, problem.rows))
    own = projection.residual(null.outcome_model.basis.lines[hidden] * projection.scale)
    leading = np.linalg.eigh(own @ own.T)[1][:, ::-1][:, :SET_DIRECTIONS].T @ own
    return orthonormalise(leading, np.full(len(leading), float(problem.rows)))[0]
