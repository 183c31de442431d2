"""From the sums that a column's test has gathered, over one batch of rows or many, to p-values."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.search.basis import SHAPES, Term
from bayesieve.stats.multiplicity import fisher, simes
from bayesieve.stats.scores import ScoreSums, pooled

SMOOTH_SIZES = np.array([2, 5, SHAPES])  # the smooth component tests this many leading shapes together
SMOOTH_WEIGHTS = np.array([0.25, 0.55, 0.2])
LEADING_LINES = np.array([2, 5, 12])  # of a curve or a category, tested beside all its lines together
LINE_WEIGHTS = np.array([0.15, 0.3, 0.25, 0.3])
PAIR_WEIGHTS = np.array([0.6, 0.25, 0.15])

TRUSTED_ROWS = 4000  # up to here the bias that is doubted stays within the noise


@dataclass(frozen=True)
class Evidence:
    """P-values of one column's components, and the loss that it saves."""

    linear: float
    smooth: float
    learned: float
    pairwise: Floats  # one for each of `partners`
    partners: Indices  # features
    importance: float

    @property
    def smallest(self) -> float:
        return float(min(self.linear, self.smooth, self.learned, 5 * self.pairwise.min(initial=1)))


class Tally(NamedTuple):
    """Each list has an entry for each output."""

    main: list[ScoreSums]  # the column's lines, then its curves
    pairs: list[ScoreSums]  # its products with each partner, in three shapes
    learned: list[ScoreSums]  # what the held-out networks gain from it
    shared: list[ScoreSums]  # the leading directions of its set
    whitened: list[ScoreSums]  # as `main`, for uncorrelated mixtures of several outputs
    saved: float  # log likelihood
    rows: int


@dataclass(frozen=True)
class Readings:
    tally: Tally
    lines: int
    bent: int  # lines that have curves
    partners: Indices
    terms: list[Term]  # that were adjusted for
    doubt: float = 0.0  # a partial correlation that may be the error of the column's model

    def __add__(self, other: "Readings") -> "Readings":
        return replace(self, tally=pooled(self.tally, other.tally))

    def evidence(self) -> Evidence:
        tally, by_output = self.tally, []
        importance = tally.saved / tally.rows
        if not tally.main[0].weight.any():
            return Evidence(1.0, 1.0, 1.0, np.ones(0), self.partners[:0], importance)
        for main, pairs, learned, shared in zip(*tally[:4], strict=True):
            linear, smooth = self._main_p(main)
            if len(shared.total):
                linear = simes(np.r_[linear, shared.joint_p(shared.scores(self._bias))[[0, -1]]])
            # One-sided. Each pair of folds meets twice, once in each role, which can double the variance.
            gain = ndtr(-learned.scores(self._bias)[0] / np.sqrt(2)) if learned.total[0] > 0 else 1.0
            by_shape = chdtrc(1, pairs.scores(self._bias) ** 2).reshape(len(PAIR_WEIGHTS), -1)
            by_output.append(np.r_[linear, smooth, gain, simes(by_shape.T, PAIR_WEIGHTS)])
        p = simes(np.transpose(by_output))
        if spread := [self._main_p(sums)[0] for sums in tally.whitened if sums.weight.any()]:
            p[0] = simes(np.array([p[0], fisher(spread)]))
        return Evidence(p[0], p[1], p[2], p[3:], self.partners, importance)

    @property
    def _bias(self) -> float:
        return self.doubt * max(self.tally.rows**0.5 - TRUSTED_ROWS**0.5, 0.0)

    def _main_p(self, sums: ScoreSums) -> Floats:
        """The linear and smooth p-values."""
        kept = np.flatnonzero(sums.weight)
        lines, *ends = np.searchsorted(kept, self.lines + self.bent * np.r_[0, SMOOTH_SIZES - 1])
        sums = sums.some(kept)
        scores = sums.scores(self._bias)
        joint = np.r_[1.0, sums.joint_p(scores)]
        linear = simes(joint[np.r_[np.minimum(LEADING_LINES, lines), lines]], LINE_WEIGHTS)
        smooth = simes(joint[ends], SMOOTH_WEIGHTS)
        if lines > 1:  # one level of many, or one feature of a group, may carry the whole effect
            smooth = simes(np.array([smooth, simes(chdtrc(1, scores**2))]))
        return np.array([linear, smooth])
