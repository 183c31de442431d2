"""A table in batches of rows, and perhaps screened, so that the memory for terms does not grow with it.

Most tables are one batch. The rows of a longer one have been shuffled, so each batch is a random sample.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term, features_in
from bayesieve.selection.search.factors import Factors
from bayesieve.selection.search.scan import ALL_PAIRS_WIDTH
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import Projection
from bayesieve.stats.reductions import pooled

# Rows in a table of one batch, and in a batch of a longer one. With the cells, they bound the basis's memory.
MOST_ROWS, BATCH_ROWS, MOST_CELLS = 33_000, 20_000, 25_000_000
SCREENED_WIDTH = 2000  # about the features that are left of a table wider than ALL_PAIRS_WIDTH
CACHED_CELLS = 10_000_000  # up to here, 320 MB, every basis is kept between passes; past it, the first
RUN = 16  # rows that stay together in the shuffle, so that dependence between neighbours still shows


def batch_count(rows: int, features: int) -> int:
    width = features if features <= ALL_PAIRS_WIDTH else SCREENED_WIDTH
    return -(-rows // min(MOST_ROWS if rows <= MOST_ROWS else BATCH_ROWS, MOST_CELLS // width))


def batch_order(rows: int, features: int, rng: np.random.Generator) -> Indices:
    """The rows as the batches have them."""
    if batch_count(rows, features) == 1:
        return np.arange(rows)
    order = (rng.permutation(-(-rows // RUN))[:, None] * RUN + np.arange(RUN)).ravel()
    return order[order < rows]


@dataclass(frozen=True)
class Batches:
    whole: Problem
    clusters: Clusters | None = None
    features: Indices | None = None  # those that a wide table is screened down to, sorted
    _bases: dict[int, Basis] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return batch_count(self.whole.rows, len(self.whole.column))

    @property
    def numbers(self) -> Indices:
        """Each feature's in the whole table."""
        return np.arange(len(self.whole.column)) if self.features is None else self.features

    def rows(self, index: int) -> slice:
        return slice(*(self.whole.rows * edge // self.count for edge in (index, index + 1)))

    def screened(self, features: Indices) -> "Batches":
        return Batches(self.whole, self.clusters, features)

    def problem(self, index: int) -> Problem:
        return self._first if index == 0 else self.whole.part(self.rows(index), self.features)

    def pooled(self, work: Callable[[int], Any]) -> Any:
        """The sum of what `work` gathers from each batch."""
        return reduce(pooled, map(work, range(self.count)))

    def residuals(self, index: int, basis: Basis, terms: list[Term]) -> tuple[Projection, Floats]:
        """What some terms leave of a batch's response."""
        projection = basis.projection(terms)
        return projection, projection.residual(self.problem(index).response * projection.scale)

    def of_features(self, rows: slice, features: Indices) -> Problem:
        """Some rows of some of the features that the batches have."""
        return self.whole.part(rows, self.numbers[features])

    def basis(self, index: int, terms: list[Term] | None = None) -> Basis:
        """Every batch gives curves to the same features; to save time, only to those of `terms` if given."""
        basis = self._bases.get(index)
        if basis is None:
            problem, curved = self.problem(index), self.basis(0).curved if index else None
            keep = index == 0 or self.whole.rows * len(problem.column) <= CACHED_CELLS
            if curved is not None and terms is not None and not keep:
                curved = curved & np.isin(np.arange(len(curved)), features_in(terms))
            basis = replace(Basis.of(problem.values, curved), left_out=problem.left_out[0])
            basis = replace(basis, frequency=problem.weights.frequency)
            if keep:
                self._bases[index] = basis
        if self.clusters is None or self.count == 1:
            return replace(basis, clusters=self.clusters)
        return replace(basis, clusters=self._binned.on(self.rows(index)))

    @cached_property
    def factors(self) -> Factors:
        return Factors.of(self.whole, self.rows(0))

    @cached_property
    def _first(self) -> Problem:
        return self.whole.part(self.rows(0), self.features)

    @cached_property
    def _binned(self) -> Clusters:
        assert self.clusters is not None
        return self.clusters.binned()
