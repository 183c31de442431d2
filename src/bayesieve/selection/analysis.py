"""The whole selection on an encoded table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.network.recipe import Recipe
from bayesieve.selection.nuisance.ensemble import assign_folds
from bayesieve.selection.nuisance.outcome import OutcomeModel, outcome_search, outcome_terms, span_of
from bayesieve.selection.nuisance.training import fit_ensemble
from bayesieve.selection.procedure import weigh_columns
from bayesieve.selection.results import TestResults
from bayesieve.selection.search.basis import Term
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import forward_select
from bayesieve.selection.search.outcome_terms import with_weak_terms
from bayesieve.selection.search.screening import screen_features
from bayesieve.stats.clusters import Clusters, block_length, is_serial

Progress = Callable[[str, float], None]  # the stage, and the share of it that is done


class Searched(NamedTuple):
    batches: Batches
    left_out: Floats  # p-values of the columns that narrowing left out
    terms: list[Term]  # those that predict the outcome
    block: int  # the rows to a block of neighbours in time, if they were found to need them


def search_outcome(batches: Batches, order: Indices | None) -> Searched:
    """Given the rows' places in time, `order`, they go into blocks if their residuals are dependent."""
    batches, left_out = screen_features(batches)
    terms = outcome_terms(batches.problem(0), batches.basis(0))[1]
    length = 0 if order is None else _block_length(batches, terms, np.argsort(order))
    if length and order is not None:
        batches = replace(batches, clusters=Clusters.of_blocks(len(order), length).on(order))
        terms = outcome_terms(batches.problem(0), batches.basis(0))[1]
    return Searched(batches, left_out, with_weak_terms(batches, terms), length)


def analyse(
    searched: Searched, recipe: Recipe, members: int, rng: np.random.Generator, progress: Progress
) -> tuple[OutcomeModel, TestResults]:
    """The outcome_model is the first batch's."""
    batches, left_out, terms, _ = searched
    fold = assign_folds(batches.whole.response, batches.clusters, members, rng)
    ensemble = fit_ensemble(batches, terms, fold, recipe, rng, lambda share: progress("Training", share))

    def later(needed: list[Term] | None) -> Iterator[OutcomeModel]:
        return (batches.outcome_model(index, ensemble, terms, needed) for index in range(1, batches.count))

    first = batches.outcome_model(0, ensemble, terms)
    return first, weigh_columns(first, later, batches.count, left_out, rng, lambda s: progress("Testing", s))


def unexplained(batches: Batches) -> Floats:
    """The spread that terms leave of each of the first batch's targets."""
    batches, _ = screen_features(batches)
    basis, targets = batches.basis(0), batches.problem(0).target
    span, _ = forward_select(outcome_search(basis, 1), span_of(basis, []), targets, [])
    return span.residual(targets).std(axis=1)


def _block_length(batches: Batches, terms: list[Term], in_time: Indices) -> int:
    def residuals(index: int) -> Floats:
        return span_of(batches.basis(index, terms), terms).residual(batches.problem(index).response)

    first = residuals(0)
    if first.var() <= 1e-10 or not is_serial(first, batches.basis(0).lines) or _is_sorted(batches, in_time):
        return 0
    return block_length(np.concatenate([first, *map(residuals, range(1, batches.count))], axis=1)[:, in_time])


def _is_sorted(batches: Batches, in_time: Indices) -> bool:
    """Rows in order of their outcome, or of all their columns, follow one another for no reason of time."""
    values = batches.problem(0).values
    repeats = (values[:, 1:] == values[:, :-1]).all(axis=0).mean()
    return bool(repeats > 0.5) or any(map(_turns_seldom, batches.whole.target[:, in_time]))


def _turns_seldom(values: Floats) -> bool:
    steps = np.sign(np.diff(values))
    steps = steps[steps != 0]
    return bool(len(steps) > 0 and np.count_nonzero(np.diff(steps)) <= 1)
