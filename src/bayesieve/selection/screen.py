"""A quick test of every column at once, against the one residual that all pruned columns share."""

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Floats
from bayesieve.selection.background import Background
from bayesieve.selection.pursuit import PARTNERS, features_in
from bayesieve.selection.span import Span, squared_norms
from bayesieve.selection.terms import LINE, PRODUCTS, SHAPES, Dictionary

PRECISION_WIDTH = 500  # features past which the screen does without their precision matrix


def screen(background: Background) -> Floats:
    """A rough p-value for each column."""
    problem, dictionary = background.problem, background.dictionary
    span = Span.of_constant(np.ones(problem.rows)).extended(dictionary.evaluate(background.terms))
    span, residuals = background.adjust(span, background.held_out)
    residuals = span.residual(residuals) * span.scale
    correction = span.spare / problem.rows
    singles = (dictionary.single_scores(residuals) ** 2).max(axis=2) * correction

    # A feature that resembles the span's has less room to correlate with the residual.
    inside = squared_norms(dictionary.lines @ (span.basis * span.scale).T.astype(np.float32))
    singles[LINE] /= np.clip(1 - inside / problem.rows, 0.05, 1)
    singles[LINE] = np.maximum(singles[LINE], _partial_scores(dictionary, residuals) * correction)
    p_values = np.minimum(
        2 * chdtrc(1, singles[LINE]), 3 * (SHAPES - 1) * chdtrc(1, _deflated(singles[1:]).max(axis=0))
    )
    partners = np.array(features_in(background.terms)[: 2 * PARTNERS], int)
    for residual in residuals if len(partners) else ():
        products = _deflated(dictionary.product_scores(residual, partners) ** 2 * correction).max(axis=(0, 2))
        p_values = np.minimum(p_values, 6 * len(PRODUCTS) * len(partners) * chdtrc(1, products))

    smallest = np.ones(problem.columns)
    np.minimum.at(smallest, problem.column, p_values)
    tests = np.maximum(np.bincount(problem.column, minlength=problem.columns), 1) * len(residuals)
    return np.minimum(smallest * tests, 1)


def _deflated(chi_squares: Floats) -> Floats:
    """Divide out what inflates all features' scores alike (along axis 1), such as a factor's curvature."""
    if chi_squares.shape[1] < 40:
        return chi_squares
    return chi_squares / np.maximum(np.median(chi_squares, axis=1, keepdims=True), 1)


def _partial_scores(dictionary: Dictionary, residuals: Floats) -> Floats:
    """Chi-square of each line given all the others, which finds neighbours whose effects cancel."""
    lines = dictionary.lines
    if dictionary.features > min(dictionary.rows / 2, PRECISION_WIDTH):
        return np.zeros(dictionary.features)
    precision = np.linalg.inv(lines @ lines.T + 1e-3 * dictionary.rows * np.eye(len(lines)))
    slopes = precision @ (lines @ residuals.T.astype(np.float32))
    return (slopes**2 / np.diag(precision)[:, None] / (residuals.var(axis=1) + 1e-300)).max(axis=1)
