"""Sparse principal Hessian directions (Li 1992): weighted sums of features along which a residual curves.

No one product of two features need stand out. An odd curve has none, but it bends the residual's square.
"""

from typing import NamedTuple, Self

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.search.basis import EVEN, Basis
from bayesieve.selection.search.scan import scan_singles, tame_lines, unit_residuals
from bayesieve.stats.reductions import largest, thinning

WORK, MOST_ROWS = 3e8, 6000  # multiplications for all pairs, as of 300 features in 3,000 rows; and its rows
SUPPORT = 14  # features in a direction; the networks ask for any further ones
STARTS, ITERATIONS = 12, 10  # of the power method, for each sign: more change nothing on `composition`
NOISE = 2  # an entry of the matrix is a z-score, and one below this is taken for chance


class Direction(NamedTuple):
    features: Indices
    weights: Floats
    sign: float  # of the curve

    @classmethod
    def of(cls, basis: Basis, residual: Floats) -> Self:
        """Rows whose residual is zero take no part. In a wide table, nor do the flattest features."""
        rows = np.flatnonzero(residual)
        rows = rows[thinning(len(rows), MOST_ROWS)]
        bowls = scan_singles(basis, residual[None])[EVEN, :, 0]
        features = largest(1 + bowls**2, int(np.sqrt(WORK / max(len(rows), 1))))[0]
        lines = tame_lines(basis, features, rows)
        hessian = (lines * unit_residuals(basis, residual[None, rows].astype(np.float32), rows)) @ lines.T
        np.fill_diagonal(hessian, np.sqrt(2) * bowls[features])
        weights, curvature = sparse_eigenvector(hessian)
        return cls(features[weights != 0], weights[weights != 0], np.sign(curvature))

    def curve(self, basis: Basis, rows: Indices) -> Floats:
        squares = (self.weights @ tame_lines(basis, self.features, rows)) ** 2
        return self.sign * (squares - squares.mean())


def sparse_eigenvector(matrix: Floats) -> tuple[Floats, float]:
    """With the eigenvalue that is largest in size, by truncated power iteration (Yuan and Zhang 2013)."""
    count = min(SUPPORT, len(matrix) - 1)
    starts = largest(np.maximum(matrix**2 - NOISE**2, 1e-9).sum(axis=1), STARTS)[0]
    signs = np.repeat([[1], [-1]], len(starts), axis=0).astype(np.float32)
    vectors: Floats = np.tile(np.eye(len(matrix), dtype=np.float32)[starts], (2, 1))
    for _ in range(ITERATIONS):
        pulls = signs * (vectors @ matrix) + NOISE * vectors  # the shift keeps the two signs apart
        sizes = np.abs(pulls)
        vectors = pulls * (sizes > np.partition(sizes, -count - 1, axis=1)[:, [-count - 1]])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-20
    values = np.sum(vectors @ matrix * vectors, axis=1)
    best = np.abs(values).argmax()
    return vectors[best], float(values[best])
