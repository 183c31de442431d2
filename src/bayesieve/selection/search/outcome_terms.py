"""Forward selection of the terms that predict the outcome: the first half of double selection."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, Basis, Term, features_in, is_long, terms_within
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import Search, Thresholds, candidates, forward_select, shortlist
from bayesieve.selection.search.long_products import long_products
from bayesieve.selection.search.scan import PARTNERS, Scan, scan_pairs
from bayesieve.stats.sweep import sweep

# Lines, curves and products that enter by chance. Few, since each makes the residual look smaller than it is.
BY_CHANCE = np.array([2.0, 0.2, 0.1])
MOST_TERMS, SCANS = 300, 8  # ceilings on the time; a search ends sooner, when a scan finds nothing strong
POOLED_TERMS, POOLED_SCANS = 100, 3  # the same for all the batches of a long table


def outcome_thresholds(basis: Basis, outputs: int) -> Thresholds:
    """A further factor multiplies the products by the number of features, which costs twice its log."""
    thresholds = Thresholds.admitting(BY_CHANCE / outputs, basis.searched)
    return thresholds._replace(factor=2 * np.log(basis.searched))


def outcome_search(basis: Basis, outputs: int) -> Search:
    everything, thresholds = np.ones(basis.features, bool), outcome_thresholds(basis, outputs)
    return Search(basis, everything, thresholds, MOST_TERMS, SCANS, product_targets=outputs, all_pairs=True)


def outcome_terms(batches: Batches, seen: list[Term] | None = None) -> list[Term]:
    """The kept columns' lines, and every term that predicts the response in the first batch."""
    problem = batches.problem(0)
    return terms_among(problem, batches.basis(0), np.ones(len(problem.column), bool), seen=seen)[0]


def terms_among(
    problem: Problem, basis: Basis, allowed: Mask, rows: Mask | None = None, seen: list[Term] | None = None
) -> tuple[list[Term], Floats]:
    """The terms and their residuals, which are sums over each row's observations, and zero outside `rows`.

    Long products take long to scan. Given the terms `seen` in an earlier search, only theirs are tried.
    """
    terms: list[Term] = [(LINE, j) for j in problem.features_of(problem.kept).tolist() if allowed[j]]
    projection = basis.projection(terms, np.ones(problem.rows) if rows is None else rows.astype(float))
    targets = problem.response * projection.scale
    extra = tuple(filter(is_long, terms_within(seen or [], allowed)))
    search = replace(outcome_search(basis, len(targets)), allowed=allowed, extra=extra)
    projection, found = forward_select(search, projection, targets, terms)
    terms, residuals = terms + found, projection.residual(targets) * projection.scale
    if seen is None and (
        long := long_products(basis, residuals, allowed, features_in(terms), search.thresholds)
    ):
        projection, found = forward_select(
            replace(search, all_pairs=False, extra=tuple(long)), projection, targets, terms
        )
        terms, residuals = terms + found, projection.residual(targets) * projection.scale
    return terms, residuals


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
