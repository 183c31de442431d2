"""A batch with empty cells as several completed ones, and what a test does where those cannot be trusted.

Where a true column is missing, its neighbours stand in for it and look true themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.nuisance.base import NuisanceModel
from bayesieve.selection.nuisance.column import ColumnModel, TermFit
from bayesieve.selection.nuisance.imputation import Chain, Donors
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, SOFT, Term
from bayesieve.selection.search.outcome_terms import terms_among
from bayesieve.stats.projection import squared_norms

# Imputations: one for each three percent of a column that is empty, since few leave Rubin's variance few
# degrees of freedom. A large table has power to spare, and gets fewer.
FEWEST_DRAWS, MOST_DRAWS, SHARE_PER_DRAW, DRAW_CELLS = 5, 10, 0.03, 10_000_000
# A sweep keeps about 1.5 times the empty share of the chain's past. It runs until so little is left: before
# the first imputation, and between two.
MEMORY, MOST_MEMORY, BURNT_IN, THINNED = 1.5, 0.7, 0.02, 0.35
CACHED_CELLS = 2_000_000  # of all imputations together: their bases are kept up to 64 MB
# Standard errors of bias, which raise a level of 0.05 to 0.053 and to 0.06: from one mark, of which there may
# be many, and from a column's gaps.
TOLERATED_BIAS, DOUBTED_BIAS = 0.15, 0.3
FEWEST_ROWS, SMALLEST_SHARE = 30, 0.15  # rows, and of the target's variation: with less a test finds nothing
MOST_STRENGTH = 4  # chi-square for each row, or R² = 0.8: the formula runs away as R² nears 1
SUSPECT, DISTRUSTED = 2.0, 2.5  # z-scores that earn a second test, which is cheap, and the loss of rows


@dataclass(frozen=True)
class Imputations:
    """The outcome's model on each imputation of a batch; just the one model if it has no gaps."""

    model: OutcomeModel
    donors: list[Donors]

    @classmethod
    def of(cls, model: OutcomeModel, rng: Generator, weak: list[Term] | None = None) -> "Imputations":
        """Given the `weak` terms that one batch cannot find, the others are sought again without gaps."""
        problem = model.problem
        share = np.mean([gap.empty.mean() for gap in problem.gaps if len(gap.features)] or [0.0])
        # The many observations of a row with a frequency would all get one value, and hardly any test pass.
        if share == 0 or problem.weights.frequency is not None:
            return cls(model, [])
        burn_in, thinned = np.ceil(np.log([BURNT_IN, THINNED]) / np.log(min(MEMORY * share, MOST_MEMORY)))
        count = max(
            min(int(share / SHARE_PER_DRAW), MOST_DRAWS, DRAW_CELLS // problem.values.size), FEWEST_DRAWS
        )
        units = model.sites.groupings[0].units if model.sites else model.basis.clusters
        chain, terms = Chain(problem, model.basis, units, rng), model.terms
        chain.run(terms, int(burn_in - thinned) or 1)
        if weak is not None:
            terms = list(
                dict.fromkeys(terms_among(problem, chain.basis, problem.adjusters, seen=terms)[0] + weak)
            )
        known = list(dict.fromkeys(terms + model.terms))
        return cls(replace(model, terms=terms), [chain.run(known, int(thinned)) for _ in range(count)])

    @cached_property
    def first(self) -> OutcomeModel:
        return self.model.completed(self.donors[0]) if self.donors else self.model

    def rest(self) -> Iterator[OutcomeModel]:
        small = len(self.donors) * self.model.problem.values.size <= CACHED_CELLS
        return iter(self._rest) if small else map(self.model.completed, self.donors[1:])

    @cached_property
    def _rest(self) -> list[OutcomeModel]:
        return list(map(self.model.completed, self.donors[1:]))


@dataclass(frozen=True)
class GapMarks(NuisanceModel):
    """Whether some columns' cells are empty."""

    marks: Indices

    def regressors(self, problem: Problem, hidden: Indices) -> Floats:
        return problem.values[np.setdiff1d(self.marks, hidden)].astype(float)


def telling_marks(outcome_model: OutcomeModel, model: ColumnModel) -> Indices:
    """Marks that go with the target, and with the modelled column beyond that.

    Such a mark may be a cause of both, which must be adjusted for, or an effect of both, which must not.
    """
    problem, projection = outcome_model.problem, model.projection
    if len(marks := np.setdiff1d(np.flatnonzero(problem.marks), model.hidden)) == 0:
        return marks
    on_target, _ = projection.directions(problem.response)
    on_column, _ = projection.extended(problem.response).directions(
        problem.values[model.tested].astype(float)
    )
    left = projection.residual(outcome_model.basis.lines[marks] * projection.scale)
    left *= np.sqrt(projection.spare / (squared_norms(left) + 1e-6))[:, None]
    target, column = (squared_norms(left @ part.T) for part in (on_target, on_column))
    column -= len(on_column) - 1
    telling = (np.minimum(target, column) > SUSPECT**2) & (
        target * column > TOLERATED_BIAS**2 * projection.spare
    )
    return marks[telling]


def confounding_gaps(outcome_model: OutcomeModel, model: ColumnModel) -> dict[int, tuple[float, float]]:
    """The gaps of columns that predict both the modelled one and the target, by their place in the problem.

    With each comes the bias that it would cause, in standard errors, and the share that imputation leaves.
    """
    problem, biases = outcome_model.problem, {}
    frequency, count = problem.weights.frequency, problem.observations
    if not problem.gaps:
        return {}
    # Without the column's own terms, its neighbours would seem to predict the target in its place.
    own = [(LINE, j) for j in model.tested.tolist()] + [(SOFT, model.tested[0])]
    fits = [
        TermFit(outcome_model, model.terms, problem.values[model.tested]),
        TermFit(outcome_model, model.terms + own, problem.response),
    ]
    for index, (column, _, _, empty) in enumerate(problem.gaps):
        if column in fits[0].members and 0 < (share := np.average(empty, weights=frequency)) < 1:
            on_column, on_target = (fit.strengths[column] for fit in fits)
            # Imputed values repeat a chance effect, and so make it look stronger.
            on_target = max(on_target - (DISTRUSTED / (1 - share)) ** 2, 0)
            # The omitted-variable formula, for the rows in which the column is omitted.
            bias = share * np.sqrt(min(on_column, MOST_STRENGTH * count) * on_target / count)
            if bias > DOUBTED_BIAS:
                biases[index] = bias, _share_lost(fits[0], column, empty) if frequency is None else 1.0
    return biases


def distrusted_gaps(problem: Problem, confounding: dict[int, tuple[float, float]]) -> tuple[int, ...]:
    """Those whose rows are to be left out, since imputation leaves a bias there."""
    biases = {index: bias * left for index, (bias, left) in confounding.items()}
    rows, distrusted = np.ones(problem.rows, bool), list[int]()
    for index in sorted(biases, key=biases.__getitem__, reverse=True):
        remaining = rows & ~problem.gaps[index].empty
        if biases[index] > DOUBTED_BIAS and remaining.sum() >= FEWEST_ROWS:
            variation = problem.response[:, remaining].var(axis=1).sum() * remaining.mean()
            if variation >= SMALLEST_SHARE * problem.response.var(axis=1).sum():
                rows, distrusted = remaining, [*distrusted, index]
    return tuple(distrusted)


def _share_lost(fit: TermFit, column: int, empty: Mask) -> float:
    """Of a column's slope, where it is imputed and not real; 0 if that may be chance."""
    contribution = fit.contribution(column)
    squares = np.sum(contribution**2, axis=0)
    contrast = empty - np.average(empty, weights=squares + 1e-300)
    parts = contrast * np.sum(contribution * fit.residuals, axis=0)
    if -parts.sum() <= DISTRUSTED * np.linalg.norm(parts):
        return 0.0
    return min(float(-parts.sum() / (contrast**2 @ squares)), 1.0)
