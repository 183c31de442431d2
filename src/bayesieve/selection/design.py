"""What the rows' design asks of the tests: weights to keep, sites to absorb, and clusters or blocks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.nuisance.sites import Candidate, Sites, coarsest, find_units, sites_of
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Term, shapes_of
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import forward_select
from bayesieve.selection.search.outcome_terms import outcome_search
from bayesieve.selection.search.spread import SpreadModel
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.serial import block_length, follows_on, is_serial, is_sorted
from bayesieve.stats.spread import spread_scores

EVEN = 1e-3  # weights whose logarithms vary less are all alike, but for rounding

Batch = Callable[[int], Problem]  # by its number, with the response that may be dependent


class Design(NamedTuple):
    """What was found out about the rows."""

    block: int = 0  # the rows to a block of neighbours in time
    units: Sequence[Candidate] = ()
    clustered: bool = False  # by the coarsest of those
    sites: Sites | None = None


def with_testing_weights(batches: Batches) -> Batches:
    """Divide out of the sampling weights what the columns alone explain, and what the outcome alone does.

    Neither factor changes which columns are null (Pfeffermann and Sverchkov 1999), and each costs power. A
    time or count depends on censoring or exposure too, so its factor stays.
    """
    whole, problem, basis = batches.whole, batches.problem(0), batches.basis(0)
    if whole.weights.sampling is None:
        return batches
    logs = np.log(whole.weights.sampling)[None]
    outcome = shapes_of(whole.response).reshape(-1, whole.rows)[: 0 if whole.likelihood.given else None]
    complete = ~np.isin(problem.column, [gap.column for gap in problem.gaps])
    start = basis.projection([]).extended(outcome[:, : problem.rows])
    search = replace(outcome_search(basis, 1), allowed=complete)
    terms = forward_select(search, start, logs[:, : problem.rows] * start.scale, [])[1]

    def left(index: int) -> Floats:
        rows, projection = batches.rows(index), batches.basis(index, terms).projection(terms)
        return projection.extended(outcome[:, rows]).leaves(logs[:, rows])[0]

    logs = np.concatenate(list(map(left, range(batches.count))))
    testing = np.exp(logs) / np.exp(logs).mean() if logs.std() > EVEN else None
    return replace(batches, whole=replace(whole, weights=whole.weights._replace(testing=testing)))


def find_design(
    batches: Batches,
    terms: list[Term],
    spread: SpreadModel | None,
    order: Indices | None,
    candidates: list[Candidate],
) -> tuple[Batches, Design]:
    """Given the rows' places in time, `order`, they go into blocks if their residuals are dependent.

    Where those are not, their sizes may be: in a noisy laboratory, or a volatile month.
    """

    def sizes(index: int) -> Problem:
        residuals = batches.residuals(index, batches.basis(index, terms), terms)[1]
        return replace(
            batches.problem(index), target=np.array([spread_scores(each)[0] for each in residuals])
        )

    found, design = _design(batches, batches.problem, terms, order, candidates)
    if design.block or design.sites or not (spread and spread.terms):
        return found, design
    found, design = _design(batches, sizes, list(dict.fromkeys(terms + spread.terms)), order, candidates)
    return found, design._replace(sites=design.sites and replace(design.sites, of_spread=True))


def _design(
    batches: Batches, batch: Batch, terms: list[Term], order: Indices | None, candidates: list[Candidate]
) -> tuple[Batches, Design]:
    problem = batch(0)
    found = find_units(problem, batches.basis(0), terms, candidates)
    counted = coarsest(found[0]) if found else None
    block = 0 if order is None else _block_length(batches, batch, terms, order, counted)
    if block and order is not None:
        batches = replace(batches, clusters=Clusters.of_blocks(len(order), block).on(order))
    if not found:
        return batches, Design(block)
    sites = sites_of(problem, batches.basis(0), terms, found)
    clustered = counted is not None and batches.clusters is None
    if counted and clustered:
        # Bins give every grouping's sums one shape.
        batches = replace(batches, clusters=counted.units.binned() if len(found) > 1 else counted.units)
    batches = replace(batches, whole=replace(batches.whole, unadjusted=tuple(sites.p_values)))
    return batches, Design(block, [each for chain in found for each in chain], clustered, sites)


def _block_length(
    batches: Batches, batch: Batch, terms: list[Term], order: Indices, units: Candidate | None
) -> int:
    problem, basis, in_time = batches.problem(0), batches.basis(0), np.argsort(order)
    residuals = (
        batches.basis(i, terms).projection(terms).residual(batch(i).response) for i in range(batches.count)
    )
    if (first := next(residuals)).var() <= 1e-10 or not follows_on(first):
        return 0
    # Rows in order of their outcome, or of all their columns, follow one another for no reason of time.
    mostly_repeats = (problem.values[:, 1:] == problem.values[:, :-1]).all(axis=0).mean() > 0.5
    outcome = batches.whole.target[: len(batches.whole.target) - problem.likelihood.given]
    if mostly_repeats or any(map(is_sorted, outcome[:, in_time])):
        return 0
    series = np.hstack([first, *residuals])[:, in_time]
    if units is not None:
        runs = units.units.on(in_time)
        in_runs = np.count_nonzero(np.diff(runs.labels)) < len(runs.sizes)
        means = (runs.sums(series) / runs.sizes)[:, np.argsort(runs.firsts)]
        if not follows_on(means) if in_runs else units.is_identifier:
            return 0
    keys = np.array([is_sorted(line) for line in basis.lines[:, np.argsort(order[: problem.rows])]])
    trends = basis.take(np.arange(len(basis.index))[:, None], np.flatnonzero(keys)).reshape(-1, problem.rows)
    others = basis.projection([]).extended(trends).residual(basis.lines[~keys])
    return block_length(series) if is_serial(series, others, bool(keys.any())) else 0
