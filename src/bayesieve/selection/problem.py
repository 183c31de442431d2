"""An encoded table as selection sees it, and the plan for its fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.encoding.encoder import Gap
from bayesieve.families.base import Likelihood
from bayesieve.network.recipe import Recipe
from bayesieve.stats.weights import Weights


@dataclass(frozen=True)
class Problem:
    """A declared group or a curve is one column here."""

    values: Floats  # (features, rows); of a table on disk, something that only `part` can read
    column: Indices  # (features,): the column that each feature comes from
    target: Floats  # as the likelihood takes it
    likelihood: Likelihood
    gaps: tuple[Gap, ...] = ()  # empty cells that stand for a value which was not recorded
    kept: tuple[int, ...] = ()  # columns that are always adjusted for
    tied: tuple[int, ...] = ()  # columns whose features share one gate
    untested: tuple[int, ...] = ()  # the kept columns, and any others that need no p-value
    left_out: tuple[int, int] = (0, 0)  # the features, and the highest columns, that only the table has
    weights: Weights = Weights()  # noqa: RUF009 (it is immutable)
    unadjusted: tuple[int, ...] = ()  # columns that are allowed for in another way than by their features
    fold: Indices | None = None  # (rows,): if the observations of each were dealt to folds beforehand

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @property
    def observations(self) -> int:
        return self.rows if self.weights.frequency is None else int(self.weights.frequency.sum())

    @cached_property
    def columns(self) -> int:
        """In the whole table, each a hypothesis."""
        return int(self.column.max()) + 1 + self.left_out[1]

    @property
    def all_features(self) -> int:
        return len(self.column) + self.left_out[0]

    @cached_property
    def response(self) -> Floats:
        return self.likelihood.response(self.target)

    @cached_property
    def telling_rows(self) -> float:
        """The rows of a normal outcome that these are worth: for a rare class, three for each case."""
        response = self.response[:, self.weights.without_copies.typical_rows(self.rows)]
        squares = (response - response.mean(axis=1, keepdims=True)) ** 2
        kurtosis = np.mean(squares**2) / (np.mean(squares) ** 2 + 1e-300)
        return self.weights.evidence(self.rows) * 3 / max(float(kurtosis), 3)

    def features_of(self, columns: list[int] | tuple[int, ...] | Indices) -> Indices:
        return np.flatnonzero(np.isin(self.column, columns))

    @cached_property
    def marks(self) -> Mask:
        """(features,): those that only say which cells are empty."""
        return np.isin(np.arange(len(self.column)), [mark for gap in self.gaps for mark in gap.marks])

    @cached_property
    def adjusters(self) -> Mask:
        """(features,): those that a test may be conditioned on. A mark may be an effect of the outcome."""
        return ~self.marks & ~np.isin(self.column, self.unadjusted)

    @cached_property
    def typical_rows(self) -> Indices | slice:
        return self.weights.typical_rows(self.rows)

    def filled(self, column: int) -> Mask:
        """The rows in which a column has a value; for a group, any."""
        gaps = [gap for gap in self.gaps if gap.column == column]
        if sum(len(gap.features) + len(gap.marks) for gap in gaps) < np.count_nonzero(self.column == column):
            return np.ones(self.rows, bool)
        return ~np.logical_and.reduce([gap.empty for gap in gaps])

    def on(self, rows: Mask) -> "Problem":
        return replace(self._without_values(rows), values=self.values.compress(rows, axis=1))

    def part(self, rows: slice, features: Indices | None = None) -> "Problem":
        """A run of rows, of all features or of these, which are sorted. Columns keep their numbers."""
        values = np.ascontiguousarray(self.values[slice(None) if features is None else features, rows])
        problem = replace(self._without_values(rows), values=values)
        if features is None:
            return problem
        column, place = self.column[features], np.full(len(self.column), -1)
        place[features] = np.arange(len(features))
        gaps = (gap._replace(features=place[gap.features], marks=place[gap.marks]) for gap in problem.gaps)
        whole = tuple(gap for gap in gaps if min(*gap.features, *gap.marks, 0) == 0)
        left_out = self.all_features - len(features), self.columns - int(column.max(initial=0)) - 1
        return replace(problem, column=column, gaps=whole, left_out=left_out)

    def _without_values(self, rows: Mask | slice) -> "Problem":
        gaps = tuple(gap._replace(empty=gap.empty[rows]) for gap in self.gaps)
        target = np.ascontiguousarray(self.target[:, rows])
        fold = None if self.fold is None else self.fold[rows]
        return replace(self, target=target, gaps=gaps, weights=self.weights.on(rows), fold=fold)

    def loss(self, outputs: Floats) -> float:
        """Negative log likelihood per row of the population."""
        return self.likelihood.mean_loss(outputs[:, self.typical_rows], self.target[:, self.typical_rows])

    def loss_saved(self, reduced: Floats, full: Floats) -> float:
        """Log likelihood per row that one set of outputs gains over another."""
        return self.loss(reduced) - self.loss(full)


Progress = Callable[[str, float], None]  # the stage, and the share of it that is done


class Plan(NamedTuple):
    recipe: Callable[[int, int], Recipe]  # for so many rows and outputs
    members: int
    budget: int | None
    rng: np.random.Generator
    progress: Progress
