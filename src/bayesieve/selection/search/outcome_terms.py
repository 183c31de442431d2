"""Forward selection of the terms that predict the outcome: the first half of double selection."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesieve.arrays import Indices, Mask
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, Basis, Term, features_in
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import Search, Thresholds, candidates, forward_select, shortlist
from bayesieve.selection.search.scan import PARTNERS, Scan, scan_pairs
from bayesieve.stats.sweep import sweep

# Lines, curves and products that enter by chance. Few, since each makes the residual look smaller than it is.
BY_CHANCE = np.array([2.0, 0.2, 0.1])
MOST_TERMS, SCANS = 300, 8  # ceilings on the time; a search ends sooner, when a scan finds nothing strong
POOLED_TERMS, POOLED_SCANS = 100, 3  # the same for all the batches of a long table


def outcome_thresholds(basis: Basis, outputs: int) -> Thresholds:
    return Thresholds.admitting(BY_CHANCE / outputs, basis.searched)


def outcome_search(basis: Basis, outputs: int) -> Search:
    everything, thresholds = np.ones(basis.features, bool), outcome_thresholds(basis, outputs)
    return Search(basis, everything, thresholds, MOST_TERMS, SCANS, product_targets=outputs, all_pairs=True)


def outcome_terms(batches: Batches, rows: Mask | None = None) -> list[Term]:
    """The kept columns' lines, and every term that predicts the response on these rows of the first batch."""
    problem = batches.problem(0)
    return terms_among(problem, batches.basis(0), np.ones(len(problem.column), bool), rows)


def terms_among(problem: Problem, basis: Basis, allowed: Mask, rows: Mask | None = None) -> list[Term]:
    weights = np.ones(problem.rows) if rows is None else rows.astype(float)
    kept: list[Term] = [(LINE, j) for j in problem.features_of(problem.kept).tolist() if allowed[j]]
    search = replace(outcome_search(basis, len(problem.response)), allowed=allowed)
    start = basis.projection(kept, weights)
    return kept + forward_select(search, start, problem.response * start.scale, kept)[1]


def with_weak_terms(batches: Batches, terms: list[Term]) -> list[Term]:
    """Add those too weak to show in the first batch, by forward selection on sums over all batches."""
    outputs, root = len(batches.problem(0).response), np.float32(np.sqrt(batches.count))

    def scanned(partners: Indices, index: int) -> list[Any]:
        projection, residuals = batches.residuals(index, basis := batches.basis(index), terms)
        residuals = residuals * projection.scale
        scores = *Scan.of(basis, residuals, partners), *scan_pairs(basis, residuals[:1])
        return [part / root for part in scores]

    def crossed(new: list[Term], index: int) -> list[Any]:
        projection, residuals = batches.residuals(index, basis := batches.basis(index, terms + new), terms)
        return [*candidates(outcome_search(basis, outputs), projection, new, basis.evaluate(new), residuals)]

    for _ in range(POOLED_SCANS if batches.count > 1 else 0):
        known = features_in(terms)
        partners = np.array(known[: 2 * PARTNERS], int)
        singles, products, *pairs = batches.pooled(partial(scanned, partners))
        search = outcome_search(batches.basis(0), outputs)
        if not (new := shortlist(search, Scan(singles, products), partners, pairs, terms)):
            break
        sums, bars = batches.pooled(partial(crossed, new))
        terms = terms + [new[pick] for pick in sweep(sums, bars / batches.count, POOLED_TERMS)[0]]
        if len(features_in(terms)) - len(known) < PARTNERS:  # a few new features are what chance gives
            break
    return terms
