"""Least squares by orthonormal bases."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from bayesieve.arrays import Floats, Indices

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

    orthonormal: Floats  # (directions, rows)
    scale: Floats

    @classmethod
    def of(cls, regressors: Floats, scale: Floats | None = None) -> "Projection":
        """On a constant and these regressors, of which there may be none."""
        scale = np.ones(regressors.shape[1]) if scale is None else scale
        return cls(scale[None] / np.linalg.norm(scale), scale).extended(regressors)

    @property
    def spare(self) -> int:
        """Residual degrees of freedom."""
        return self.orthonormal.shape[1] - self.orthonormal.shape[0]

    def residual(self, vectors: Floats) -> Floats:
        """What is left of vectors that already carry the scale."""
        inside = (vectors @ self.orthonormal.T) @ self.orthonormal
        return np.subtract(vectors, inside, out=inside)

    def directions(self, regressors: Floats) -> tuple[Floats, Indices]:
        """Orthonormal directions that the regressors add, in order, and which regressors gave one."""
        scaled = regressors * self.scale
        return orthonormalise(self.residual(scaled), squared_norms(scaled))

    def extended(self, regressors: Floats) -> "Projection":
        if len(regressors) == 0:
            return self
        return Projection(np.concatenate([self.orthonormal, self.directions(regressors)[0]]), self.scale)

    def reweighted(self, scale: Floats) -> "Projection":
        if np.array_equal(scale, self.scale):
            return self
        return Projection.of(self.orthonormal[1:] / self.scale, scale)

    def leverage(self) -> Floats:
        return np.einsum("ij,ij->j", self.orthonormal, self.orthonormal)


def in_place(directions: Floats, kept: Indices, count: int) -> Floats:
    """Orthonormal directions, with zeros for those of the `count` vectors that gave none."""
    placed = np.zeros((count, directions.shape[1]))
    placed[kept] = directions
    return placed
