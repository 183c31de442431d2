"""A quick, conservative p-value for every column, from a scan against the residual that they all share."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, PRODUCTS, SHAPES, Basis
from bayesieve.selection.search.scan import Scan
from bayesieve.stats.projection import Projection, squared_norms

LEAST_ROOM = 0.05  # of a line outside the model; less would magnify the scan's rounding
PRECISION_WIDTH = 500  # features past which their precision matrix costs more than the scan
RIDGE = 1e-3  # of a line's variance, so that duplicates leave that matrix invertible in float32
FEWEST_TO_DEFLATE = 40  # features, so that their median score is a null one's


class Screen(NamedTuple):
    """A scan's arrays over the square root of the number of batches, so that they add up to z-scores."""

    singles: Floats
    products: Floats
    partial: Floats  # (features, outputs): of each line given all the others

    @classmethod
    def of(cls, basis: Basis, model: Projection, residuals: Floats, partners: Indices, batches: int) -> Self:
        """`residuals` are what the model leaves, and carry its scale."""
        residuals = residuals * model.scale
        singles, products = Scan.of(basis, residuals, partners)
        # A feature that resembles the model's has less room to correlate with the residual.
        inside = squared_norms(basis.lines @ (model.orthonormal * model.scale).T.astype(np.float32))
        singles[LINE] /= np.sqrt(np.clip(1 - inside / model.observations, LEAST_ROOM, 1))[:, None]
        share = np.float32(np.sqrt(model.spare / model.observations / batches))
        return cls(singles * share, products * share, _partial_scores(basis, residuals).T * share)

    def p_values(self, problem: Problem, among: Mask | slice = slice(None)) -> Floats:
        """One for each column, from these of its features; 1 if the problem has none."""
        singles, partners = (self.singles**2).max(axis=2).astype(float), self.products.shape[-1]
        lines = np.maximum(singles[LINE], (self.partial**2).max(axis=1))
        curves = _deflated(singles[LINE + 1 :].T).max(axis=1)
        p_values = np.minimum(chdtrc(1, lines), (SHAPES - 1) * chdtrc(1, curves))
        for scores in self.products if partners else ():
            products = _deflated(scores.swapaxes(0, 1) ** 2).max(axis=(1, 2)).astype(float)
            p_values = np.minimum(p_values, len(PRODUCTS) * partners * chdtrc(1, products))
        smallest = np.ones(problem.columns)
        np.minimum.at(smallest, problem.column[among], p_values[among])
        tests = np.maximum(np.bincount(problem.column[among], minlength=problem.columns), 1) * len(
            self.products
        )
        return np.minimum(3 * tests * smallest, 1)  # Bonferroni, in thirds for lines, curves and products


def _deflated(chi_squares: Floats) -> Floats:
    """Divide out what inflates all features' scores alike (axis 0), as genomic control does."""
    if len(chi_squares) < FEWEST_TO_DEFLATE:
        return chi_squares
    return chi_squares / np.maximum(np.median(chi_squares, axis=0), 1)


def _partial_scores(basis: Basis, residuals: Floats) -> Floats:
    """These find neighbours whose effects cancel."""
    lines = basis.lines
    if basis.searched > min(basis.rows / 2, PRECISION_WIDTH) or basis.frequency is not None:
        return np.zeros((len(residuals), basis.features))
    precision = np.linalg.inv(lines @ lines.T + RIDGE * basis.rows * np.eye(len(lines)))
    slopes = residuals.astype(np.float32) @ lines.T @ precision
    return slopes / np.sqrt(np.diag(precision) * (residuals.var(axis=1, keepdims=True) + 1e-300))
