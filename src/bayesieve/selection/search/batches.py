"""A table in batches of rows, and perhaps narrowed, so that the memory for terms does not grow with it.

Most tables are one batch. The rows of a longer one have been shuffled, so each batch is a random sample.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayesieve.arrays import Indices
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term
from bayesieve.selection.search.factors import Factors
from bayesieve.selection.search.forward import ALL_PAIRS_WIDTH, features_in
from bayesieve.stats.clusters import Clusters

MOST_ROWS = 33_000  # in a table of one batch
BATCH_ROWS = 20_000  # in a batch of a longer one
MOST_CELLS = 25_000_000
NARROW_WIDTH = 2000  # about the features that are left of a table wider than ALL_PAIRS_WIDTH
CACHED_CELLS = 10_000_000  # up to here every basis is kept between passes; past it, only the first
RUN = 16  # rows that stay together in the shuffle, so that dependence between neighbours still shows


def batch_count(rows: int, features: int) -> int:
    width = features if features <= ALL_PAIRS_WIDTH else NARROW_WIDTH
    return -(-rows // min(MOST_ROWS if rows <= MOST_ROWS else BATCH_ROWS, MOST_CELLS // width))


def shuffled_order(rows: int, rng: np.random.Generator) -> Indices:
    order = (rng.permutation(-(-rows // RUN))[:, None] * RUN + np.arange(RUN)).ravel()
    return order[order < rows]


@dataclass(frozen=True)
class Batches:
    whole: Problem
    clusters: Clusters | None = None
    features: Indices | None = None  # those that a wide table is narrowed to, sorted
    _bases: dict[int, Basis] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return batch_count(self.whole.rows, len(self.whole.column))

    def rows(self, index: int) -> slice:
        return slice(*(self.whole.rows * edge // self.count for edge in (index, index + 1)))

    def narrowed(self, features: Indices) -> "Batches":
        return Batches(self.whole, self.clusters, features)

    def problem(self, index: int) -> Problem:
        return self._first if index == 0 else self.whole.part(self.rows(index), self.features)

    def of_features(self, rows: slice, features: Indices) -> Problem:
        """Some rows of some of the features that the batches have."""
        return self.whole.part(rows, features if self.features is None else self.features[features])

    def basis(self, index: int, terms: list[Term] | None = None) -> Basis:
        """Every batch gives curves to the same features; to save time, only to those of `terms` if given."""
        basis = self._bases.get(index)
        if basis is None:
            problem, curved = self.problem(index), self.basis(0).curved if index else None
            keep = index == 0 or self.whole.rows * len(problem.column) <= CACHED_CELLS
            if curved is not None and terms is not None and not keep:
                curved = curved & np.isin(np.arange(len(curved)), features_in(terms))
            basis = replace(Basis.of(problem.values, curved), left_out=problem.left_out[0])
            if keep:
                self._bases[index] = basis
        if self.clusters is None or self.count == 1:
            return replace(basis, clusters=self.clusters)
        return replace(basis, clusters=self._binned.on(self.rows(index)))

    def outcome_model(
        self, index: int, ensemble: Ensemble, terms: list[Term], needed: list[Term] | None = None
    ) -> OutcomeModel:
        problem, rows = self.problem(index), self.rows(index)
        ensemble = replace(ensemble, fold=ensemble.fold[rows])
        loadings = self.factors.loadings_of(self.features, len(self.whole.column))
        factors = self.factors.values(self.whole, rows)
        return OutcomeModel(
            problem,
            self.basis(index, needed),
            ensemble,
            ensemble.held_out(problem),
            terms,
            loadings,
            factors,
        )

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
