"""Terms too weak to show in the first batch of rows: one step of forward selection on all batches."""

from functools import reduce
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.nuisance.outcome import outcome_search, span_of
from bayesieve.selection.search import forward as pursuit
from bayesieve.selection.search.basis import Term
from bayesieve.selection.search.batches import Batches
from bayesieve.stats.scores import pooled

ROUNDS = 3
MOST_TERMS = 100  # for a round


def with_weak_terms(batches: Batches, terms: list[Term]) -> list[Term]:
    outputs = len(batches.problem(0).response)
    bars = outcome_search(batches.basis(0), outputs).thresholds
    for _ in range(ROUNDS if batches.count > 1 else 0):
        known = pursuit.features_in(terms)
        partners = np.array(known[: 2 * pursuit.PARTNERS], int)
        sums = reduce(pooled, (_scores(batches, index, terms, partners) for index in range(batches.count)))
        singles, products, pairs = (scores**2 / batches.count for scores in sums)
        shortlist = pursuit.best_singles(singles.max(axis=2), bars)
        shortlist += pursuit.best_products(products.max(axis=0), partners, bars) + pursuit.best_pairs(
            pairs, bars
        )
        shortlist = [term for term in dict.fromkeys(shortlist) if term not in terms]
        if not shortlist:
            break
        gram, heights = reduce(
            pooled, (_products(batches, i, terms, shortlist) for i in range(batches.count))
        )
        picks, _ = pursuit.choose(gram, heights / batches.count, MOST_TERMS)
        terms = terms + [shortlist[pick] for pick in picks]
        # A few new features are what chance gives.
        if len(pursuit.features_in(terms)) - len(known) < pursuit.PARTNERS:
            break
    return terms


def _scores(batches: Batches, index: int, terms: list[Term], partners: Indices) -> list[Floats]:
    basis = batches.basis(index)
    residuals = span_of(basis, terms).residual(batches.problem(index).response)
    products = np.array([basis.product_scores(residual, partners) for residual in residuals])
    all_pairs = pursuit.scans_all_pairs(basis)
    pairs = pursuit.pair_scores(basis, residuals[0]) if all_pairs else np.zeros((0, 0))
    return [basis.single_scores(residuals), products, pairs]


def _products(batches: Batches, index: int, terms: list[Term], shortlist: list[Term]) -> list[Any]:
    basis = batches.basis(index, terms + shortlist)
    span, regressors = span_of(basis, terms), basis.evaluate(shortlist)
    residuals = span.residual(batches.problem(index).response)
    bars = pursuit.bars_of(outcome_search(basis, len(residuals)), shortlist, regressors, residuals)
    return [pursuit.CrossProducts.of(span, regressors, residuals), bars]
