"""The one scan of a basis: rough z-scores of its terms against residuals, in a few matrix products."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.search.basis import EVEN, LINE, PRODUCTS, SKEWED, SOFT, SQUARE, Basis
from bayesieve.stats.projection import squared_norms
from bayesieve.stats.reductions import quantiles, thinning

PARTNERS = 12  # features whose products with all others are scanned; a compromise with the scan's time
ALL_PAIRS_WIDTH = 5000  # features past which only those are: all pairs' scores would pass 100 MB
ALL_PAIRS_WORK, ALL_PAIRS_ROWS = 2e9, 1000  # multiplications for all pairs, unless that leaves fewer rows
STEP_WINDOWS = 8  # to a feature's range: about the finest detail of the cosines
STEP_ROWS = 5  # on each side of a cut; fewer are outliers
FARTHEST = 3  # standard deviations, where a line is cut off before it is multiplied by others
WINSORISED = 0.01  # of the squared residuals: the largest would decide every score, and cannot all be spared


class Scan(NamedTuple):
    """The features lie along each array's last axis but one. Scans of several batches add up."""

    singles: Floats  # (shapes, features, residuals)
    products: Floats  # (residuals, kinds of product, features, partners)

    @classmethod
    def of(cls, basis: Basis, residuals: Floats, partners: Indices) -> "Scan":
        return cls(scan_singles(basis, residuals), scan_products(basis, residuals, partners))


def scan_singles(basis: Basis, residuals: Floats) -> Floats:
    scanned = basis.focus[1] if basis.focus else basis
    return _unfocused(
        basis, (scanned.vectors @ unit_residuals(basis, residuals.astype(np.float32)).T)[scanned.index]
    )


def scan_products(basis: Basis, residuals: Floats, partners: Indices) -> Floats:
    scanned = basis.focus[1] if basis.focus else basis
    scores = np.zeros((len(residuals), len(PRODUCTS), scanned.features, len(partners)), np.float32)
    for residual, own_scores in zip(residuals.astype(np.float32), scores, strict=True):
        probes = {
            shape: unit_residuals(basis, basis.take(shape, partners) * residual)
            for shape in (LINE, SOFT, EVEN)
        }
        for (own, other), out in zip(PRODUCTS, own_scores, strict=True):
            out[slice(None) if own == LINE else scanned.curved] = scanned.all_of(own) @ probes[other].T
    scores = _unfocused(basis, scores)
    scores[..., partners, np.arange(len(partners))] = 0
    return scores


def scan_pairs(basis: Basis, residuals: Floats) -> Iterator[Floats]:
    """For each residual, all products of two bounded lines, (features, features); none if too wide."""
    for residual in residuals if basis.searched <= ALL_PAIRS_WIDTH else ():
        rows = np.flatnonzero(residual)
        rows = rows[thinning(len(rows), max(ALL_PAIRS_ROWS, int(ALL_PAIRS_WORK / basis.features**2)))]
        bounded = np.where(basis.curved, basis.index[SOFT], basis.index[LINE])
        soft = np.array([basis.vectors[vector].take(rows) for vector in bounded])
        yield np.triu(
            (soft * unit_residuals(basis, residual[None, rows].astype(np.float32), rows)) @ soft.T, 1
        )


def tame_lines(basis: Basis, features: Indices, rows: Indices) -> Floats:
    """Each feature's line without its outliers; if it is skewed, its rank's cosine."""
    lines = np.empty((len(features), len(rows)), np.float32)
    for line, feature in zip(lines, features.tolist(), strict=True):
        own, soft = basis.factor(LINE, feature), basis.factor(SOFT, feature)
        is_skewed = basis.curved[feature] and abs(own @ soft) < SKEWED * basis.rows
        line[:] = (soft if is_skewed else own).take(rows)
    return np.clip(lines, -FARTHEST, FARTHEST, out=lines)


def spread_evidence(basis: Basis, residuals: Floats) -> Floats:
    """For each feature, the best chi-square of its line, square or bowl on the residuals' squares."""
    scores = scan_singles(basis, residual_squares(basis, residuals)[None])[[LINE, SQUARE, EVEN], :, 0]
    return (scores**2).max(axis=0)


def residual_squares(basis: Basis, residuals: Floats) -> Floats:
    """Winsorised and centred. Like residuals, each is a sum over a row's observations, or zero for no row."""
    rows, squares = residuals.any(axis=0), np.zeros(basis.rows)
    if rows.any():
        counts = np.ones(np.count_nonzero(rows)) if basis.frequency is None else basis.frequency[rows]
        own = np.sum((residuals[:, rows] / counts) ** 2, axis=0)
        own = np.minimum(own, quantiles(own, np.array([1 - WINSORISED])))
        squares[rows] = (own - np.average(own, weights=counts)) * counts
    return squares


def _unfocused(basis: Basis, scores: Floats) -> Floats:
    """From the features in focus to all of them."""
    if basis.focus is None:
        return scores
    spread = np.zeros((*scores.shape[:-2], basis.features, scores.shape[-1]), np.float32)
    spread[..., basis.focus[0], :] = scores
    return spread


def scan_steps(basis: Basis, residuals: Floats, features: Indices) -> tuple[Floats, Floats]:
    """For each residual and feature, the chi-square and the cut of the sharpest jump.

    That compares a window of rows below the cut with one above it, which a smooth trend hardly moves.
    """
    rows, (orders, cuts) = (
        basis.rows,
        map(np.array, zip(*map(basis.in_order, features.tolist()), strict=True)),
    )
    window, places = max(rows // STEP_WINDOWS, 2), np.arange(1, rows)
    sums = np.zeros((len(residuals), len(features), rows + 2 * window - 1), np.float32)
    np.cumsum(
        unit_residuals(basis, residuals.astype(np.float32))[:, orders],
        axis=2,
        out=sums[..., window:][..., :rows],
    )
    sums[..., window + rows :] = sums[..., window + rows - 1, None]
    below, above = (np.minimum(side, window).astype(np.float32) for side in (places, rows - places))
    at = sums[..., window:-window]
    jumps = (sums[..., 2 * window :] - at) / above - (at - sums[..., : -2 * window]) / below
    usable = ~np.isnan(cuts) & (np.minimum(below, above) >= STEP_ROWS)
    chi_squares = jumps**2 * (usable * (rows / (1 / below + 1 / above)))
    best = chi_squares.argmax(axis=2)
    return chi_squares.max(axis=2), cuts[np.arange(len(features)), best]


def unit_residuals(basis: Basis, vectors: Floats, rows: Indices | slice = slice(None)) -> Floats:
    """Residuals that are sums over each row's observations, scaled so that their total has variance 1."""
    each = vectors if basis.frequency is None else vectors / np.sqrt(basis.frequency[rows], dtype=np.float32)
    return vectors / np.maximum(np.sqrt(squared_norms(each)), 1e-20)[:, None]
