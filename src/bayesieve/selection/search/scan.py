"""A quick test of every column at once, against the one residual that all pruned columns share."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.nuisance.outcome import OutcomeModel, adjust, span_of
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, PRODUCTS, SHAPES, Basis
from bayesieve.selection.search.forward import PARTNERS, features_in
from bayesieve.stats.projection import Projection, squared_norms
from bayesieve.stats.scores import pooled

PRECISION_WIDTH = 500  # features past which the screen does without their precision matrix


class Scan(NamedTuple):
    """Rough z-scores, each over the square root of the number of batches, so that they add up."""

    singles: Floats  # (shapes, features, outputs)
    products: Floats  # (outputs, features, products, partners)
    partial: Floats  # (outputs, features): of each line given all the others

    @classmethod
    def of(cls, basis: Basis, span: Projection, residuals: Floats, partners: Indices, batches: int) -> "Scan":
        """`residuals` are orthogonal to the span, and carry its scale."""
        residuals, rows = residuals * span.scale, basis.rows
        singles = basis.single_scores(residuals)
        # A feature that resembles the span's has less room to correlate with the residual.
        inside = squared_norms(basis.lines @ (span.orthonormal * span.scale).T.astype(np.float32))
        singles[LINE] /= np.sqrt(np.clip(1 - inside / rows, 0.05, 1))[:, None]
        products = np.array([basis.product_scores(r, partners).swapaxes(0, 1) for r in residuals])
        share = np.float32(np.sqrt(span.spare / rows / batches))
        return cls(singles * share, products * share, _partial_scores(basis, residuals) * share)

    def p_values(self, problem: Problem) -> Floats:
        """One for each column; 1 for those that the problem has no features of."""
        singles, partners = (self.singles**2).max(axis=2).astype(float), self.products.shape[-1]
        lines = np.maximum(singles[LINE], (self.partial**2).max(axis=0))
        curves = _deflated(singles[LINE + 1 :].T).max(axis=1)
        p_values = np.minimum(2 * chdtrc(1, lines), 3 * (SHAPES - 1) * chdtrc(1, curves))
        for scores in self.products if partners else ():
            products = _deflated(scores**2).max(axis=(1, 2)).astype(float)
            p_values = np.minimum(p_values, 6 * len(PRODUCTS) * partners * chdtrc(1, products))
        smallest = np.ones(problem.columns)
        np.minimum.at(smallest, problem.column, p_values)
        tests = np.maximum(np.bincount(problem.column, minlength=problem.columns), 1) * len(self.partial)
        return np.minimum(smallest * tests, 1)


def screen(outcome_models: Iterable[OutcomeModel], count: int) -> Scan:
    """The scan of `count` batches, given the terms and the held-out networks."""

    def scan(outcome_model: OutcomeModel) -> Scan:
        basis, terms = outcome_model.basis, outcome_model.terms
        span, residuals = adjust(outcome_model.problem, span_of(basis, terms), outcome_model.held_out)
        partners = np.array(features_in(terms)[: 2 * PARTNERS], int)
        return Scan.of(basis, span, span.residual(residuals), partners, count)

    return reduce(pooled, map(scan, outcome_models))


def _deflated(chi_squares: Floats) -> Floats:
    """Divide out what inflates all features' scores alike (along axis 0), such as a factor's curvature."""
    if len(chi_squares) < 40:
        return chi_squares
    return chi_squares / np.maximum(np.median(chi_squares, axis=0), 1)


def _partial_scores(basis: Basis, residuals: Floats) -> Floats:
    """These find neighbours whose effects cancel."""
    lines = basis.lines
    if basis.searched > min(basis.rows / 2, PRECISION_WIDTH):
        return np.zeros((len(residuals), basis.features))
    precision = np.linalg.inv(lines @ lines.T + 1e-3 * basis.rows * np.eye(len(lines)))
    slopes = residuals.astype(np.float32) @ lines.T @ precision
    return slopes / np.sqrt(np.diag(precision) * (residuals.var(axis=1, keepdims=True) + 1e-300))
