"""Iterated sure independence screening (Fan and Lv 2008) of a very wide table.

Every threshold and the multiplicity still count all of the table's features and columns.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.results import PROMISING_LEVEL
from bayesieve.selection.search.basis import Basis, Term, features_in
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.outcome_terms import outcome_terms
from bayesieve.selection.search.scan import ALL_PAIRS_WIDTH, PARTNERS, spread_evidence
from bayesieve.selection.search.screen import Screen
from bayesieve.stats.multiplicity import q_values
from bayesieve.stats.projection import Projection
from bayesieve.stats.reductions import distinct, largest

# Five rounds let in 300 features each, and 60 leaders 10 neighbours each: together about SCREENED_WIDTH.
ROUNDS, ADMITTED, LEADERS, NEIGHBOURS = 5, 300, 60, 10
SPREADING = 30  # more in each round, for moving the spread, as the factors of a product do
BLOCK_CELLS = 2**21  # scanned at a time: a basis of 64 MB


def screen_features(batches: Batches) -> tuple[Batches, Floats]:
    """What may matter of the table, and a rough p-value for each column that is left out; 1 for others."""
    whole = batches.whole
    if len(whole.column) <= ALL_PAIRS_WIDTH:
        return batches, np.ones(whole.columns)
    pool, terms, known = np.union1d(whole.features_of(whole.kept), [0]), list[Term](), set[int]()
    batches, sizes = batches.screened(pool), np.bincount(whole.column)
    for done in range(ROUNDS):
        screen, spreads = batches.pooled(partial(_screen, batches, terms))
        p_values, spreading = screen.p_values(whole), largest(spreads, SPREADING)[0]
        ranked = np.argsort(p_values, kind="stable")
        best = ranked[: np.searchsorted(sizes[ranked].cumsum(), ADMITTED) + 1]
        pool = np.union1d(pool, whole.features_of(np.r_[best, whole.column[spreading]]))
        batches = batches.screened(pool)
        terms = outcome_terms(batches, seen=[])
        found = pool[features_in(terms)].tolist()
        # A further round has something new to see if it would scan products with other partners.
        if done and known.issuperset(found[:PARTNERS]):
            break
        known.update(found[:PARTNERS])
    leaders = distinct(found, whole.features_of(ranked[: LEADERS // 2]))[:LEADERS]
    pool = whole.features_of(whole.column[np.union1d(pool, _neighbours(batches, leaders))])
    # Only its conditional test may select a column.
    p_values[q_values(p_values) <= PROMISING_LEVEL] = 1
    p_values[whole.column[pool]] = 1
    return batches.screened(pool), p_values


def _blocks(batches: Batches, rows: slice) -> list[Indices]:
    count = len(batches.whole.column)
    return np.array_split(np.arange(count), count * (rows.stop - rows.start) // BLOCK_CELLS + 1)


def _screen(batches: Batches, terms: list[Term], index: int) -> list[Any]:
    """Every feature of the table against what the terms leave, and against its squares, in blocks."""
    problem, rows = batches.problem(index), batches.rows(index)
    projection, residuals = batches.residuals(index, batches.basis(index, terms), terms)
    partners, screens, spreads = problem.values[features_in(terms)[:PARTNERS]], [], []
    for block in _blocks(batches, rows):
        basis = Basis.of(np.concatenate([partners, batches.whole.values[block, rows]]))
        basis = replace(basis, left_out=problem.all_features - basis.features, frequency=projection.frequency)
        screen = Screen.of(basis, projection, residuals, np.arange(len(partners)), batches.count)
        screens.append([part[..., len(partners) :, :] for part in screen])
        spreads.append(spread_evidence(basis, residuals * projection.scale)[len(partners) :])
    screen = Screen(*(np.concatenate(parts, axis=-2) for parts in zip(*screens, strict=True)))
    return [screen, np.concatenate(spreads)]


def _neighbours(batches: Batches, leaders: Indices) -> Indices:
    """The features most correlated with each leader, once the shared factors are taken out."""
    whole, rows = batches.whole, batches.rows(0)
    factors = Projection.of(batches.factors.values(whole, rows))
    own, scores = factors.residual(whole.values[leaders, rows]).astype(np.float32), []
    for block in _blocks(batches, rows):
        values = whole.values[block, rows]
        scores.append(np.abs(own @ values.T) / (values.std(axis=1) + 1e-9))
    return np.argpartition(-np.concatenate(scores, axis=1), NEIGHBOURS)[:, : NEIGHBOURS + 1].ravel()
