"""What a component of the test provides, and what it is given."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.nuisance.column import ColumnModel
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.stats.multiplicity import simes
from bayesieve.stats.projection import Projection
from bayesieve.stats.scores import Residual, ScoreSums


@dataclass(frozen=True)
class NullFit:
    """One batch, with the tested column averaged out of the networks and the rest projected out."""

    outcome_model: OutcomeModel
    column: ColumnModel
    projection: Projection  # on everything that is adjusted for
    fitted: Floats  # (outputs, rows): the networks' outputs without the column
    gains: Floats  # (outputs, rows): what the column adds to them
    residuals: list[Residual]  # for each output
    directions: Floats  # what is left of the column's lines, then of its curves; zeros if it has no test

    def sums(self, contrasts: Floats, jointly: bool = False) -> list[ScoreSums]:
        """For each output. A contrast is orthogonal to the projection, and has length 1 or is zero."""
        contrasts = contrasts if self.directions.any() else 0 * contrasts
        return [residual.sums(contrasts, jointly) for residual in self.residuals]


class PValues(NamedTuple):
    """One p-value, or one for each of some partner features."""

    values: Floats
    partners: Indices | None = None


@dataclass(frozen=True)
class Component(ABC):
    """Looks for one kind of effect."""

    sums: list[Any]  # all that it keeps of the rows; those of several batches add up
    partners: Indices  # further features that it reads

    @classmethod
    @abstractmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        """A later batch keeps to the choices of the `first`."""

    @abstractmethod
    def p_values(self, bias: float) -> list[PValues]:
        """With each z-score lowered by `bias`."""


def over_outputs(p_values: list[Any]) -> Floats:
    """A column matters if it does for any output."""
    return simes(np.transpose(p_values))
