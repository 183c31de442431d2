"""The one scan of a basis: rough z-scores of its terms against residuals, in a few matrix products."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.search.basis import EVEN, LINE, PRODUCTS, SOFT, Basis
from bayesieve.stats.projection import squared_norms
from bayesieve.stats.reductions import thinning

PARTNERS = 12  # features whose products with all others are scanned; a compromise with the scan's time
ALL_PAIRS_WIDTH = 5000  # features past which only those are: all pairs' scores would pass 100 MB
ALL_PAIRS_WORK, ALL_PAIRS_ROWS = 2e9, 1000  # multiplications for all pairs, unless that leaves fewer rows
STEP_WINDOWS = 8  # to a feature's range: about the finest detail of the cosines
STEP_ROWS = 5  # on each side of a cut; fewer are outliers


class Scan(NamedTuple):
    """The features lie along each array's last axis but one. Scans of several batches add up."""

    singles: Floats  # (shapes, features, residuals)
    products: Floats  # (residuals, kinds of product, features, partners)

    @classmethod
    def of(cls, basis: Basis, residuals: Floats, partners: Indices) -> "Scan":
        return cls(scan_singles(basis, residuals), scan_products(basis, residuals, partners))


def scan_singles(basis: Basis, residuals: Floats) -> Floats:
    scanned = basis.focus[1] if basis.focus else basis
    return _spread(basis, (scanned.vectors @ _unit(basis, residuals.astype(np.float32)).T)[scanned.index])


def scan_products(basis: Basis, residuals: Floats, partners: Indices) -> Floats:
    scanned = basis.focus[1] if basis.focus else basis
    scores = np.zeros((len(residuals), len(PRODUCTS), scanned.features, len(partners)), np.float32)
    for residual, own_scores in zip(residuals.astype(np.float32), scores, strict=True):
        probes = {shape: _unit(basis, basis.take(shape, partners) * residual) for shape in (LINE, SOFT, EVEN)}
        for (own, other), out in zip(PRODUCTS, own_scores, strict=True):
            out[slice(None) if own == LINE else scanned.curved] = scanned.all_of(own) @ probes[other].T
    scores = _spread(basis, scores)
    scores[..., partners, np.arange(len(partners))] = 0
    return scores


def scan_pairs(basis: Basis, residuals: Floats) -> Iterator[Floats]:
    """For each residual, all products of two bounded lines, (features, features); none if too wide."""
    for residual in residuals if basis.searched <= ALL_PAIRS_WIDTH else ():
        rows = np.flatnonzero(residual)
        rows = rows[thinning(len(rows), max(ALL_PAIRS_ROWS, int(ALL_PAIRS_WORK / basis.features**2)))]
        bounded = np.where(basis.curved, basis.index[SOFT], basis.index[LINE])
        soft = np.array([basis.vectors[vector].take(rows) for vector in bounded])
        yield np.triu((soft * _unit(basis, residual[None, rows].astype(np.float32), rows)) @ soft.T, 1)


def _spread(basis: Basis, scores: Floats) -> Floats:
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
        _unit(basis, residuals.astype(np.float32))[:, orders], axis=2, out=sums[..., window:][..., :rows]
    )
    sums[..., window + rows :] = sums[..., window + rows - 1, None]
    below, above = (np.minimum(side, window).astype(np.float32) for side in (places, rows - places))
    at = sums[..., window:-window]
    jumps = (sums[..., 2 * window :] - at) / above - (at - sums[..., : -2 * window]) / below
    usable = ~np.isnan(cuts) & (np.minimum(below, above) >= STEP_ROWS)
    chi_squares = jumps**2 * (usable * (rows / (1 / below + 1 / above)))
    best = chi_squares.argmax(axis=2)
    return chi_squares.max(axis=2), cuts[np.arange(len(features)), best]


def _unit(basis: Basis, vectors: Floats, rows: Indices | slice = slice(None)) -> Floats:
    """Residuals that are sums over each row's observations, scaled so that their total has variance 1."""
    each = vectors if basis.frequency is None else vectors / np.sqrt(basis.frequency[rows], dtype=np.float32)
    return vectors / np.maximum(np.sqrt(squared_norms(each)), 1e-20)[:, None]
