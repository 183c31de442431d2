"""Least squares by orthonormal bases."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.stats.clusters import Clusters

COLLINEAR = 1e-6  # a vector with less of its squared length left lies in the span, as far as float32 can say


def squared_norms(vectors: Floats) -> Floats:
    return np.einsum("ij,ij->i", vectors, vectors)


def orthonormalise(vectors: Floats, reference: Floats) -> tuple[Floats, Indices]:
    """Gram-Schmidt in order, and which vectors it kept.

    `reference` holds the squared length against which each vector's remainder counts as nothing.
    """
    scale = 1 / np.sqrt(np.maximum(reference, 1e-300))
    gram = (vectors @ vectors.T) * scale * scale[:, None]
    # The jitter lets the factorisation pass over dependent vectors, which it leaves with tiny pivots.
    factor = dpotrf(gram + 1e-11 * np.eye(len(gram)), lower=True)[0]
    kept = np.flatnonzero(np.diag(factor) ** 2 > COLLINEAR)
    if len(kept) == 0:
        return vectors[:0], kept
    if len(kept) < len(gram):
        factor, vectors = dpotrf(gram[np.ix_(kept, kept)], lower=True)[0], vectors[kept]
    return (dtrtri(factor, lower=True)[0] * scale[kept]) @ vectors, kept


@dataclass(frozen=True)
class Projection:
    """The projection on some regressors, each multiplied by `scale` as in weighted least squares."""

    orthonormal: Floats  # (directions, rows); the first is the constant, or zeros if units are absorbed
    scale: Floats  # has the root of the frequency in it
    frequency: Floats | None = None  # the observations that each row stands for
    absorbed: Clusters | None = None  # units that each have a constant of their own: fixed effects

    @classmethod
    def of(
        cls,
        regressors: Floats,
        scale: Floats | None = None,
        frequency: Floats | None = None,
        absorbed: Clusters | None = None,
    ) -> "Projection":
        """On a constant and these regressors, of which there may be none."""
        scale = np.ones(regressors.shape[1]) if scale is None else scale
        scale = scale if frequency is None else scale * np.sqrt(frequency)
        constant = scale[None] / np.linalg.norm(scale) * (absorbed is None)
        return cls(constant, scale, frequency, absorbed).extended(regressors)

    @cached_property
    def present(self) -> int:
        """The observations, apart from those that a scale of zero leaves out."""
        return int(
            np.count_nonzero(self.scale) if self.frequency is None else self.frequency @ (self.scale > 0)
        )

    @property
    def observations(self) -> int:
        """Less those that the absorbed units use up."""
        return self.present - (0 if self.absorbed is None else len(self.absorbed.sizes) - 1)

    @property
    def spare(self) -> int:
        """Residual degrees of freedom."""
        return self.observations - len(self.orthonormal)

    def within(self, vectors: Floats) -> Floats:
        """What the absorbed units leave of vectors that already carry the scale."""
        if self.absorbed is None:
            return vectors
        means = self.absorbed.sums(vectors * self._unit_constants)
        return vectors - means[:, self.absorbed.labels] * self._unit_constants

    def residual(self, vectors: Floats) -> Floats:
        """What is left of vectors that already carry the scale."""
        inside = (vectors @ self.orthonormal.T) @ self.orthonormal
        return np.subtract(self.within(vectors), inside, out=inside)

    def leaves(self, vectors: Floats) -> Floats:
        """The same for vectors without the scale, and on their own."""
        return self.residual(vectors * self.scale) / self.scale

    def directions(self, regressors: Floats) -> tuple[Floats, Indices]:
        """Orthonormal directions that the regressors add, in order, and which regressors gave one."""
        scaled = regressors * self.scale
        return orthonormalise(self.residual(scaled), squared_norms(scaled))

    def extended(self, regressors: Floats) -> "Projection":
        if len(regressors) == 0:
            return self
        return replace(self, orthonormal=np.concatenate([self.orthonormal, self.directions(regressors)[0]]))

    def reweighted(self, scale: Floats) -> "Projection":
        if self.frequency is None and np.array_equal(scale, self.scale):
            return self
        return Projection.of(self.orthonormal[1:] / self.scale, scale, self.frequency, self.absorbed)

    def among(self, rows: Mask) -> "Projection":
        """The same fit on some rows. The others keep their places, with a scale of zero."""
        root = 1 if self.frequency is None else np.sqrt(self.frequency)
        return self if rows.all() else self.reweighted(self.scale / root * rows)

    def leverage(self) -> Floats:
        """Of one observation in each row."""
        leverage = np.einsum("ij,ij->j", self.orthonormal, self.orthonormal)
        leverage += 0 if self.absorbed is None else self._unit_constants**2
        return leverage if self.frequency is None else leverage / self.frequency

    @cached_property
    def _unit_constants(self) -> Floats:
        """Each unit's constant, of length 1, all in one vector."""
        assert self.absorbed is not None
        lengths = np.sqrt(np.bincount(self.absorbed.labels, self.scale**2) + 1e-300)
        return self.scale / lengths[self.absorbed.labels]


def in_place(directions: Floats, kept: Indices, count: int) -> Floats:
    """Orthonormal directions, with zeros for those of the `count` vectors that gave none."""
    placed = np.zeros((count, directions.shape[1]))
    placed[kept] = directions
    return placed
