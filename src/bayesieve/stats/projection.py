"""Least squares by orthonormal bases. Vectors are rows: arrays are (vectors, table rows)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from bayesieve.arrays import Floats, Indices

# A vector that keeps less than this share of its squared length is taken to lie in the span.
COLLINEAR = 1e-6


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
    """The span of some regressors, each multiplied by `scale` as in weighted least squares."""

    orthonormal: Floats  # (directions, rows)
    scale: Floats

    @classmethod
    def of_constant(cls, scale: Floats) -> "Projection":
        return cls(scale[None] / np.linalg.norm(scale), scale)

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
        return Projection.of_constant(scale).extended(self.orthonormal[1:] / self.scale)

    def leverage(self) -> Floats:
        return np.einsum("ij,ij->j", self.orthonormal, self.orthonormal)
