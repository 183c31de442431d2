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


class Scan(NamedTuple):
    """The features lie along each array's last axis but one. Scans of several batches add up."""

    singles: Floats  # (shapes, features, residuals)
    products: Floats  # (residuals, kinds of product, features, partners)

    @classmethod
    def of(cls, basis: Basis, residuals: Floats, partners: Indices) -> "Scan":
        return cls(scan_singles(basis, residuals), scan_products(basis, residuals, partners))


def scan_singles(basis: Basis, residuals: Floats) -> Floats:
    scanned = basis.focus[1] if basis.focus else basis
    return _spread(basis, (scanned.vectors @ _unit(residuals.astype(np.float32)).T)[scanned.index])


def scan_products(basis: Basis, residuals: Floats, partners: Indices) -> Floats:
    scanned = basis.focus[1] if basis.focus else basis
    scores = np.zeros((len(residuals), len(PRODUCTS), scanned.features, len(partners)), np.float32)
    for residual, own_scores in zip(residuals.astype(np.float32), scores, strict=True):
        probes = {shape: _unit(basis.take(shape, partners) * residual) for shape in (LINE, SOFT, EVEN)}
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
        yield np.triu((soft * _unit(residual[None, rows].astype(np.float32))) @ soft.T, 1)


def _spread(basis: Basis, scores: Floats) -> Floats:
    """From the features in focus to all of them."""
    if basis.focus is None:
        return scores
    spread = np.zeros((*scores.shape[:-2], basis.features, scores.shape[-1]), np.float32)
    spread[..., basis.focus[0], :] = scores
    return spread


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.sqrt(squared_norms(vectors)), 1e-20)[:, None]
