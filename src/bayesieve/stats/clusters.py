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
