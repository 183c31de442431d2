"""Narrow a very wide table to the features that may matter, and their neighbours.

Every threshold and the multiplicity still count all of the table's features and columns.
"""

from dataclasses import replace
from functools import reduce

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.nuisance.outcome import outcome_terms, span_of
from bayesieve.selection.results import SECOND_LOOK_LEVEL
from bayesieve.selection.search.basis import Basis, Term
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import ALL_PAIRS_WIDTH, PARTNERS, features_in
from bayesieve.selection.search.scan import Scan
from bayesieve.stats.multiplicity import q_values
from bayesieve.stats.projection import Projection
from bayesieve.stats.scores import pooled

ROUNDS = 5
ADMITTED = 300  # features that each round lets in
LEADERS = 60  # columns whose neighbours are let in too
NEIGHBOURS = 10
BLOCK_CELLS = 2**21


def screen_features(batches: Batches) -> tuple[Batches, Floats]:
    """The narrowed table, and a rough p-value for each column that is left out; 1 for the others."""
    whole = batches.whole
    if len(whole.column) <= ALL_PAIRS_WIDTH:
        return batches, np.ones(whole.columns)
    pool, terms, known = np.union1d(whole.features_of(whole.kept), [0]), list[Term](), set[int]()
    batches, sizes = batches.narrowed(pool), np.bincount(whole.column)
    for done in range(ROUNDS):
        p_values = reduce(pooled, (_scan(batches, index, terms) for index in range(batches.count))).p_values(
            whole
        )
        ranked = np.argsort(p_values, kind="stable")
        best = ranked[: np.searchsorted(sizes[ranked].cumsum(), ADMITTED) + 1]
        pool = np.union1d(pool, whole.features_of(best))
        batches = batches.narrowed(pool)
        terms = outcome_terms(batches.problem(0), batches.basis(0))[1]
        found = pool[features_in(terms)].tolist()
        # A further round has something new to see if it would scan products with other partners.
        if done and known.issuperset(found[:PARTNERS]):
            break
        known.update(found[:PARTNERS])
    leaders = np.array(list(dict.fromkeys([*found, *whole.features_of(ranked[: LEADERS // 2])]))[:LEADERS])
    pool = whole.features_of(whole.column[np.union1d(pool, _neighbours(batches, leaders))])
    # Only a careful test may select a column.
    p_values[q_values(p_values) <= SECOND_LOOK_LEVEL] = 1
    p_values[whole.column[pool]] = 1
    return batches.narrowed(pool), p_values


def _blocks(batches: Batches, rows: slice) -> list[Indices]:
    count = len(batches.whole.column)
    return np.array_split(np.arange(count), count * (rows.stop - rows.start) // BLOCK_CELLS + 1)


def _scan(batches: Batches, index: int, terms: list[Term]) -> Scan:
    """Every feature of the table against what the terms leave, a block of features at a time."""
    problem, rows = batches.problem(index), batches.rows(index)
    span = span_of(batches.basis(index, terms), terms)
    residuals, partners = span.residual(problem.response), problem.values[features_in(terms)[:PARTNERS]]
    scans = []
    for block in _blocks(batches, rows):
        basis = Basis.of(np.concatenate([partners, batches.whole.values[block, rows]]))
        basis = replace(basis, left_out=problem.all_features - basis.features)
        scan = Scan.of(basis, span, residuals, np.arange(len(partners)), batches.count)
        scans.append([part[:, len(partners) :] for part in scan])
    return Scan(*(np.concatenate(parts, axis=1) for parts in zip(*scans, strict=True)))


def _neighbours(batches: Batches, leaders: Indices) -> Indices:
    """The features most correlated with each leader, once the shared factors are taken out."""
    whole, rows = batches.whole, batches.rows(0)
    span = Projection.of_constant(np.ones(rows.stop)).extended(batches.factors.values(whole, rows))
    own, scores = span.residual(whole.values[leaders, rows]).astype(np.float32), []
    for block in _blocks(batches, rows):
        values = whole.values[block, rows]
        scores.append(np.abs(own @ values.T) / (values.std(axis=1) + 1e-9))
    return np.argpartition(-np.concatenate(scores, axis=1), NEIGHBOURS)[:, : NEIGHBOURS + 1].ravel()
