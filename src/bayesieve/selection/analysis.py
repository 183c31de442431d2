"""The whole selection on an encoded table."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.families.base import CrossFit, Outcome
from bayesieve.selection.budget import best_columns
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.nuisance.training import fit_ensemble
from bayesieve.selection.problem import Plan
from bayesieve.selection.procedure import run_tests
from bayesieve.selection.results import TestResults
from bayesieve.selection.search.basis import Term
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import forward_select
from bayesieve.selection.search.outcome_terms import outcome_search, outcome_terms, with_weak_terms
from bayesieve.selection.search.wide import screen_features
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.serial import block_length, is_serial, is_sorted


class Selection(NamedTuple):
    batches: Batches
    outcome_model: OutcomeModel  # on the first batch
    tests: TestResults
    bought: list[int]  # the columns within the budget, if there is one
    block: int  # the rows to a block of neighbours in time, if they were found to need them

    @property
    def ensemble(self) -> Ensemble:
        """With its features numbered as the whole table has them."""
        ensemble, features = self.outcome_model.ensemble, self.batches.features
        return ensemble if features is None else ensemble.renumbered(features)

    def cross_fit(self, outcome: Outcome) -> CrossFit:
        model, batches = self.outcome_model, self.batches
        values = (batches.problem(index).values for index in range(batches.count))
        members = ([network(x[network.features]) for network in model.ensemble.networks] for x in values)
        return CrossFit(outcome, model.problem.target, model.held_out, members, batches.whole.target)


def select(batches: Batches, plan: Plan, order: Indices | None = None) -> Selection:
    """Given the rows' places in time, `order`, they go into blocks if their residuals are dependent."""
    plan.progress("Searching", 0.0)
    batches, left_out = screen_features(batches)
    terms = outcome_terms(batches)
    block = 0 if order is None else _block_length(batches, terms, np.argsort(order))
    if block and order is not None:
        batches = replace(batches, clusters=Clusters.of_blocks(len(order), block).on(order))
        terms = outcome_terms(batches)
    terms = with_weak_terms(batches, terms)

    if plan.budget is not None:
        bought, tests, ensemble = best_columns(batches, terms, plan.budget, plan)
        return Selection(batches, OutcomeModel.of(batches, 0, ensemble, terms, None), tests, bought, block)

    ensemble = fit_ensemble(batches, terms, plan)

    def later(needed: list[Term] | None) -> Iterator[OutcomeModel]:
        return (OutcomeModel.of(batches, index, ensemble, terms, needed) for index in range(1, batches.count))

    first = OutcomeModel.of(batches, 0, ensemble, terms, None)
    tests = run_tests(first, later, batches.count, left_out, plan.rng, partial(plan.progress, "Testing"))
    return Selection(batches, first, tests, [], block)


def unexplained(batches: Batches) -> Floats:
    """The spread that terms leave of each of the first batch's targets."""
    batches, _ = screen_features(batches)
    basis, targets = batches.basis(0), batches.problem(0).target
    projection, _ = forward_select(outcome_search(basis, 1), basis.projection([]), targets, [])
    return projection.residual(targets).std(axis=1)


def _block_length(batches: Batches, terms: list[Term], in_time: Indices) -> int:
    residuals = (batches.residuals(i, batches.basis(i, terms), terms)[1] for i in range(batches.count))
    first, values = next(residuals), batches.problem(0).values
    if first.var() <= 1e-10 or not is_serial(first, batches.basis(0).lines):
        return 0
    # Rows in order of their outcome, or of all their columns, follow one another for no reason of time.
    mostly_repeats = (values[:, 1:] == values[:, :-1]).all(axis=0).mean() > 0.5
    if mostly_repeats or any(map(is_sorted, batches.whole.target[:, in_time])):
        return 0
    return block_length(np.hstack([first, *residuals])[:, in_time])
