"""Terms too weak to show in the first batch of rows: one step of forward selection on all batches."""

from functools import reduce
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection import pursuit
from bayesieve.selection.background import outcome_search, span_of
from bayesieve.selection.batches import Batches
from bayesieve.selection.tails import pooled
from bayesieve.selection.terms import Term

ROUNDS = 3
MOST_TERMS = 100  # for a round


def with_weak_terms(batches: Batches, terms: list[Term]) -> list[Term]:
    outputs = len(batches.problem(0).response)
    bars = outcome_search(batches.dictionary(0), outputs).thresholds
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
    dictionary = batches.dictionary(index)
    residuals = span_of(dictionary, terms).residual(batches.problem(index).response)
    products = np.array([dictionary.product_scores(residual, partners) for residual in residuals])
    all_pairs = pursuit.scans_all_pairs(dictionary)
    pairs = pursuit.pair_scores(dictionary, residuals[0]) if all_pairs else np.zeros((0, 0))
    return [dictionary.single_scores(residuals), products, pairs]


def _products(batches: Batches, index: int, terms: list[Term], shortlist: list[Term]) -> list[Any]:
    dictionary = batches.dictionary(index, terms + shortlist)
    span, regressors = span_of(dictionary, terms), dictionary.evaluate(shortlist)
    residuals = span.residual(batches.problem(index).response)
    bars = pursuit.bars_of(outcome_search(dictionary, len(residuals)), shortlist, regressors, residuals)
    return [pursuit.Products.of(span, regressors, residuals), bars]
