"""Rows that belong together: one subject's, or a block of neighbours in time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from bayesieve.arrays import Floats, Indices, Mask

BINS = 1000  # unions of clusters that sums are kept for across batches; a t of 999 degrees is normal enough


@dataclass(frozen=True)
class Clusters:
    labels: Indices  # (rows,): 0, 1, … with none unused
    serial: bool = False  # blocks in time, whose dependence reaches across their edges
    bins: Indices | None = None  # (clusters,): in a batch, the bin that each one's sums go to

    @classmethod
    def of_blocks(cls, rows: int, length: int) -> "Clusters":
        return cls(np.arange(rows) * (rows // length) // rows, serial=True)

    @classmethod
    def crossing(cls, labels: Indices | list[Indices]) -> "Clusters":
        """Of the rows that agree in each of several labellings, (labellings, rows)."""
        return cls(np.unique(labels, axis=1, return_inverse=True)[1].ravel())

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.labels)

    @cached_property
    def _membership(self) -> sparse.csr_array:
        rows = len(self.labels)
        return sparse.csr_array((np.ones(rows), (self.labels, np.arange(rows))))

    def sums(self, vectors: Floats) -> Floats:
        """(vectors, clusters) from (vectors, rows)."""
        return (self._membership @ vectors.T).T

    def design_effect(self, vector: Floats) -> float:
        """How many rows of this vector are worth one independent row."""
        centred = (vector - vector.mean())[None]
        return max(float(np.sum(self.sums(centred) ** 2) / (np.sum(centred**2) + 1e-300)), 1.0)

    @cached_property
    def firsts(self) -> Indices:
        """Each cluster's first row."""
        return np.unique(self.labels, return_index=True)[1]

    @property
    def effective_count(self) -> float:
        """The clusters of one size that these are worth."""
        return float(len(self.labels) ** 2 / np.sum(self.sizes.astype(float) ** 2))

    def holds(self, finer: "Clusters") -> bool:
        """Whether each of the finer clusters lies within one of these, which are fewer."""
        nested = np.array_equal(self.labels[finer.firsts][finer.labels], self.labels)
        return nested and len(self.sizes) < len(finer.sizes)

    def nests_with(self, other: "Clusters") -> bool:
        return self.holds(other) or np.array_equal(other.labels[self.firsts][self.labels], other.labels)

    def of_others(self, vectors: Floats) -> Floats:
        """For each row, the mean of its cluster's other rows, less that of all; 0 if it is alone."""
        centred = vectors - vectors.mean(axis=1, keepdims=True)
        return (self.sums(centred)[:, self.labels] - centred) / np.maximum(self.sizes - 1, 1)[self.labels]

    def share_within(self, vectors: Floats) -> Floats:
        """Each vector's share of its variation that is left without the clusters' means."""
        centred = vectors - vectors.mean(axis=1, keepdims=True, dtype=float)
        between = (self.sums(centred) ** 2 / self.sizes).sum(axis=1) / ((centred**2).sum(axis=1) + 1e-300)
        return 1 - between

    def dependence(self, residuals: Floats) -> tuple[Floats, Floats]:
        """For each residual, a z-score for the products of rows in one cluster, and their correlation."""
        squares = residuals**2
        products = (self.sums(residuals) ** 2).sum(axis=1) - squares.sum(axis=1)
        variance = 2 * np.maximum((self.sums(squares) ** 2).sum(axis=1) - (squares**2).sum(axis=1), 0)
        pairs = np.sum(self.sizes * (self.sizes - 1.0))
        return products / np.sqrt(variance + 1e-30), products / (pairs * squares.mean(axis=1) + 1e-30)

    def on(self, rows: Mask | Indices | slice) -> "Clusters":
        present, labels = np.unique(self.labels[rows], return_inverse=True)
        return Clusters(labels, self.serial, None if self.bins is None else self.bins[present])

    def binned(self) -> "Clusters":
        return replace(self, bins=np.arange(len(self.sizes)) % BINS)

    def in_bins(self, values: Floats) -> Floats:
        """Sums by bin of (vectors, clusters); unchanged in a table of one batch."""
        if self.bins is None:
            return values
        return np.reshape([np.bincount(self.bins, row, BINS) for row in values], (len(values), BINS))
