"""Products of three to five features, of which no one or two need show anything in the mean.

Its factors do move the spread, unless they have two values, and that says where to look first.
"""

from itertools import chain, combinations

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.search.basis import LINE, SOFT, Basis, Term
from bayesieve.selection.search.forward import Thresholds
from bayesieve.selection.search.scan import spread_evidence, tame_lines, unit_residuals
from bayesieve.stats.projection import squared_norms
from bayesieve.stats.reductions import largest, thinning

# Multiplications for triples, a fifth of a second, and rows that are kept whatever they cost: enough for all
# triples of 150 features.
WORK, FEWEST_ROWS = 4e9, 3000
MOST_FEATURES = 1000  # leaves the work for an anchor or two
RAREST = 4  # standard deviations out: a product with a rarer value rests on a handful of rows
KNOWN = 5  # having a term already counts as this chi-square for the spread
LEADERS, SPREADING = 10, 6  # features whose 462 products of four and five are tried; the chi-square of each
ROUGH_SHARE, SHORTLIST = 0.8, 8  # of its threshold, that a rough score must reach; products passed on

Found = list[tuple[float, Indices]]  # chi-squares, each with its factors' places


def long_products(
    basis: Basis, residuals: Floats, allowed: Mask, known: list[int], thresholds: Thresholds
) -> list[Term]:
    """Those whose rough scores come near their thresholds. The `known` features have terms already."""
    evidence = spread_evidence(basis, residuals)
    evidence[known] += KNOWN
    usable = allowed & (basis.curved | (np.abs(basis.lines).max(axis=1) < RAREST))
    order = largest((1 + evidence) * usable, MOST_FEATURES)[0]
    if len(order) < 3:
        return []
    work = WORK / len(residuals)
    rows = np.arange(basis.rows)[thinning(basis.rows, max(FEWEST_ROWS, int(3 * work / len(order) ** 3)))]
    lines, leaders = tame_lines(basis, order, rows), np.count_nonzero(evidence[order[:LEADERS]] > SPREADING)
    anchors = np.searchsorted(np.cumsum(np.arange(len(order) - 1, 1, -1.0) ** 2) * len(rows), work)
    bar, found = ROUGH_SHARE * thresholds.of_product(3), Found()
    for residual in unit_residuals(basis, residuals[:, rows].astype(np.float32), rows):
        found += chain(*(_triples(lines, anchor, residual, bar) for anchor in range(anchors)))
        found += _longer(lines[:leaders], residual, bar)
    found.sort(key=lambda each: thresholds.of_product(len(each[1])) - each[0])
    return [
        tuple(part for feature in np.sort(order[places]).tolist() for part in (shape, feature))
        for _, places in found[:SHORTLIST]
        for shape in (LINE, SOFT)
    ]


def _triples(lines: Floats, anchor: int, residual: Floats, bar: float) -> Found:
    """One feature with every pair of later ones. So a triple is found if any of its three is an anchor."""
    later = lines[anchor + 1 :]
    chi_squares = ((later * (lines[anchor] * residual)) @ later.T) ** 2
    np.fill_diagonal(chi_squares, 0)
    if chi_squares.max() <= bar:
        return []
    pairs = np.transpose(largest(np.triu(chi_squares), SHORTLIST, bar))
    return [(chi_squares[j, k], anchor + np.array([0, j + 1, k + 1])) for j, k in pairs]


def _longer(lines: Floats, residual: Floats, bar: float) -> Found:
    found = Found()
    for factors in range(4, min(len(lines), 5) + 1):
        places = np.array(list(combinations(range(len(lines)), factors)))
        products = lines[places].prod(axis=1)
        chi_squares = (products @ residual) ** 2 / np.maximum(squared_norms(products) / len(residual), 1e-6)
        found += [(chi_squares[k], places[k]) for k in largest(chi_squares, SHORTLIST, bar)[0]]
    return found
