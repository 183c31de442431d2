"""An encoded table as selection sees it, and the plan for its fit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.families.base import Likelihood
from bayesieve.network.recipe import Recipe


@dataclass(frozen=True)
class Problem:
    """A declared group or a curve is one column here."""

    values: Floats  # (features, rows); of a table on disk, something that only `part` can read
    column: Indices  # (features,): the column that each feature comes from
    target: Floats  # as the likelihood takes it
    likelihood: Likelihood
    missing: dict[int, Mask] = field(default_factory=dict)  # the empty cells of each column that has some
    gap_features: dict[int, int] = field(default_factory=dict)  # a numeric column's mark of its empty cells
    kept: tuple[int, ...] = ()  # columns that are always adjusted for
    tied: tuple[int, ...] = ()  # columns whose features share one gate
    untested: tuple[int, ...] = ()  # the kept columns, and any others that need no p-value
    left_out: tuple[int, int] = (0, 0)  # the features, and the highest columns, that only the table has

    @property
    def rows(self) -> int:
        return self.values.shape[1]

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

    def features_of(self, columns: list[int] | tuple[int, ...] | Indices) -> Indices:
        return np.flatnonzero(np.isin(self.column, columns))

    def on(self, rows: Mask) -> "Problem":
        missing = {column: cells[rows] for column, cells in self.missing.items()}
        values, target = (part.compress(rows, axis=1) for part in (self.values, self.target))
        return replace(self, values=values, target=target, missing=missing)

    def part(self, rows: slice, features: Indices | None = None) -> "Problem":
        """A run of rows, of all features or of these, which are sorted. Columns keep their numbers."""
        values = np.ascontiguousarray(self.values[slice(None) if features is None else features, rows])
        missing = {column: cells[rows] for column, cells in self.missing.items()}
        problem = replace(self, values=values, target=self.target[:, rows], missing=missing)
        if features is None:
            return problem
        column, place = self.column[features], {old: new for new, old in enumerate(features.tolist())}
        gap_features = {key: place[old] for key, old in self.gap_features.items() if old in place}
        left_out = self.all_features - len(features), self.columns - int(column.max(initial=0)) - 1
        return replace(problem, column=column, gap_features=gap_features, left_out=left_out)

    def loss_saved(self, reduced: Floats, full: Floats) -> float:
        """Log likelihood per row that one set of outputs gains over another."""
        return self.likelihood.mean_loss(reduced, self.target) - self.likelihood.mean_loss(full, self.target)


Progress = Callable[[str, float], None]  # the stage, and the share of it that is done


class Plan(NamedTuple):
    recipe: Callable[[int, int], Recipe]  # for so many rows and outputs
    members: int
    budget: int | None
    rng: np.random.Generator
    progress: Progress
