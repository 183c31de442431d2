"""An encoded table, as selection sees it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.network.likelihoods import Likelihood


@dataclass(frozen=True)
class Problem:
    """A declared group or a curve is one column here."""

    values: Floats  # (features, rows)
    column: Indices  # (features,): the column that each feature comes from
    target: Floats  # as the likelihood takes it
    likelihood: Likelihood
    missing: dict[int, Mask] = field(default_factory=dict)  # the empty cells of each column that has some
    gap_features: dict[int, int] = field(default_factory=dict)  # a numeric column's mark of its empty cells
    kept: tuple[int, ...] = ()  # columns that are always adjusted for
    tied: tuple[int, ...] = ()  # columns whose features share one gate
    untested: tuple[int, ...] = ()  # the kept columns, and any others that need no p-value

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def columns(self) -> int:
        return int(self.column.max()) + 1

    @cached_property
    def response(self) -> Floats:
        return self.likelihood.response(self.target)

    def features_of(self, columns: list[int] | tuple[int, ...] | Indices) -> Indices:
        return np.flatnonzero(np.isin(self.column, columns))

    def on(self, rows: Mask) -> "Problem":
        missing = {column: cells[rows] for column, cells in self.missing.items()}
        values, target = (part.compress(rows, axis=1) for part in (self.values, self.target))
        return replace(self, values=values, target=target, missing=missing)

    def loss_saved(self, reduced: Floats, full: Floats) -> float:
        """Log likelihood per row that one set of outputs gains over another."""
        return self.likelihood.mean_loss(reduced, self.target) - self.likelihood.mean_loss(full, self.target)
