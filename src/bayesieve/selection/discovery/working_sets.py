"""The features that each member starts with, chosen on its own rows."""

import numpy as np
from scipy.special import chdtri

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.discovery.directions import Direction
from bayesieve.selection.nuisance.training import WIDTHS
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term, features_in
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.outcome_terms import terms_among
from bayesieve.selection.search.scan import residual_squares, spread_evidence
from bayesieve.stats.reductions import distinct, largest

# A member sees all of so many features, since its gates can sort them out. Of k times as many it sees at
# least one k-th of that number, so that no width is a cliff.
ALL_FIT = 32
SPREADING, BY_CHANCE = 8, 0.1  # features that may join for moving the spread, and how many do by chance
CURVED_OUTPUTS = 3  # that are searched for a direction, each at the cost of a scan of all pairs
CONFIRMED = 2.0  # the z-score on held-out rows that directions need; gates seldom close on what chance fitted


def working_sets(batches: Batches, terms: list[Term], fold: Indices) -> list[Indices]:
    """The features of a member's own terms, then those that its residuals point to."""
    problem, basis, members = batches.problem(0), batches.basis(0), range(fold.max() + 1)
    if basis.searched <= ALL_FIT:
        return [np.arange(basis.features) for _ in members]
    projection, shared = batches.residuals(0, basis, terms)
    shared, fold, everything = shared * projection.scale, fold[: problem.rows], np.ones(basis.features, bool)
    if batches.count == 1:
        fits = [terms_among(problem, basis, everything, fold != member, terms) for member in members]
    else:  # with this many rows, a term that chance let in cannot flatter the held-out ones
        fits = [(terms, shared * (fold != member)) for member in members]
    sets, own = [distinct(features_in(its)) for its, _ in fits], np.array([left for _, left in fits])

    searches = [(own[:, output], shared[output]) for output in range(min(len(shared), CURVED_OUTPUTS))]
    if not problem.likelihood.discrete:
        squares = np.array([residual_squares(basis, residuals) for residuals in (*own, shared)])
        searches.append((squares[:-1], squares[-1]))
    for residuals, held_out in searches:
        sets = list(map(distinct, sets, _along_directions(basis, residuals, held_out, fold)))
    return [with_groups(problem, _filled(basis, *pair)) for pair in zip(sets, own, strict=True)]


def with_groups(problem: Problem, features: Indices) -> Indices:
    """With the rest of their groups, as far as a network has room."""
    companions = problem.features_of(np.intersect1d(problem.column[features], problem.tied))
    return distinct(features, companions)[: WIDTHS[-1]]


def _along_directions(basis: Basis, residuals: Floats, held_out: Floats, fold: Indices) -> list[Indices]:
    """The features of each member's direction, unless the directions together fail on the held-out rows.

    Those rows only decide whether all members go without, and never choose among features.
    """
    directions, parts = [Direction.of(basis, residual) for residual in residuals], np.zeros(basis.rows)
    for member, direction in enumerate(directions):
        if len(direction.features) and len(rows := np.flatnonzero(fold == member)):
            parts[rows] = direction.curve(basis, rows) * held_out[rows]
    holds = parts.sum() > CONFIRMED * np.linalg.norm(parts)
    return [direction.features[: None if holds else 0] for direction in directions]


def _filled(basis: Basis, features: Indices, residuals: Floats) -> Indices:
    """An effect that no term has caught is still in the residuals, whose spread it moves."""
    evidence = spread_evidence(basis, residuals)
    bar = float(chdtri(1, BY_CHANCE / basis.searched))
    features = distinct(features, largest(evidence, SPREADING, bar)[0])
    least = ALL_FIT**2 // basis.searched
    return distinct(features, largest(evidence, least)[0])[: max(len(features), least)]
