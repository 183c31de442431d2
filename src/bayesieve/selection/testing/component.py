"""What a component of the test provides, and what it is given."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.nuisance.column import ColumnModel
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis
from bayesieve.stats.multiplicity import simes
from bayesieve.stats.projection import Projection, in_place
from bayesieve.stats.scores import Residual, ScoreSums

FEWEST_SPARE = 3  # degrees of freedom, without which a variance has no estimate


@dataclass(frozen=True)
class NullFit:
    """One batch, with the tested column averaged out of the networks and the rest projected out."""

    outcome_model: OutcomeModel
    column: ColumnModel
    projection: Projection  # on everything that is adjusted for
    fitted: Floats  # (outputs, rows): the networks' outputs without the column
    gains: Floats  # (outputs, rows): what the column adds to them
    residuals: list[Residual]  # for each output, then for any further scores
    directions: Floats  # what is left of the column's lines, then of its curves; zeros if it has no test

    @property
    def shares(self) -> Floats | None:
        shares = self.outcome_model.problem.likelihood.shares
        return None if shares is None else np.array(shares)

    def sums(self, contrasts: Floats, jointly: bool = False) -> list[ScoreSums]:
        """For each output. A contrast is orthogonal to the projection, and has length 1 or is zero."""
        contrasts = contrasts if self.directions.any() else 0 * contrasts
        return [residual.sums(contrasts, jointly) for residual in self.residuals[: len(self.gains)]]


def own_directions(basis: Basis, model: ColumnModel, projection: Projection) -> Floats:
    """What a projection leaves of a column's lines, then of its curves."""
    shapes = np.concatenate([basis.lines[model.tested], model.curves])
    return in_place(*projection.directions(shapes), len(shapes)) * (projection.spare >= FEWEST_SPARE)


def residual_of(
    problem: Problem,
    model: ColumnModel,
    on: Projection,
    values: Floats,
    fit: Floats,
    known: Floats | None = None,
) -> Residual:
    """`known` has the cumulants of one observation's score, if the likelihood fixes them."""
    weights, discrete = problem.weights.testing, problem.likelihood.discrete
    return replace(
        Residual.of(values, on, fit, model.clusters, weights, known, discrete), searched=problem.all_features
    )


class PValues(NamedTuple):
    """One p-value, or one for each of some partner features."""

    values: Floats
    prior: float  # its weight, until the other columns tell more, as if of so many columns
    partners: Indices | None = None
    favoured: Indices | None = None  # partners that get the weight of an established column
    of_mean: bool = True  # whether a small one shows that the column moves the mean


@dataclass(frozen=True)
class Component(ABC):
    """Looks for one kind of effect."""

    sums: list[Any]  # all that it keeps of the rows; those of several batches add up
    partners: Indices  # further features that it reads
    shares: Floats | None  # each output's weight, unless they are equal

    @classmethod
    @abstractmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        """A later batch keeps to the choices of the `first`."""

    @abstractmethod
    def p_values(self, bias: float) -> list[PValues]:
        """With each z-score lowered by `bias`."""

    def over_outputs(self, p_values: list[Any]) -> Floats:
        """A column matters if it does for any output."""
        return simes(np.transpose(p_values), self.shares)
