"""The whole selection on an encoded table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.budget import best_columns
from bayesieve.selection.design import Design, find_design, with_testing_weights
from bayesieve.selection.discovery.rounds import fit_ensemble
from bayesieve.selection.nuisance.gaps import Imputations
from bayesieve.selection.nuisance.imputation import Donors
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.nuisance.sites import Candidate
from bayesieve.selection.problem import Plan
from bayesieve.selection.procedure import run_tests
from bayesieve.selection.results import TestResults
from bayesieve.selection.search.basis import Term, terms_within
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.forward import forward_select
from bayesieve.selection.search.outcome_terms import outcome_search, outcome_terms, with_weak_terms
from bayesieve.selection.search.spread import SpreadModel
from bayesieve.selection.search.wide import screen_features


class Selection(NamedTuple):
    batches: Batches
    outcome_model: OutcomeModel  # on the first batch, as it was recorded
    tests: TestResults
    bought: list[int]  # the columns within the budget, if there is one
    design: Design
    imputations: int = 0


def select(
    batches: Batches, plan: Plan, order: Indices | None = None, candidates: Sequence[Candidate] = ()
) -> Selection:
    """`order` has the rows' places in time, if blocks are to be sought; `candidates` may name sites."""
    plan.progress("Searching", 0.0)
    batches, left_out = screen_features(batches)
    terms, declared = outcome_terms(batches), batches.clusters
    spread = SpreadModel.of(batches, terms) if plan.budget is None else None
    batches, design = find_design(with_testing_weights(batches), terms, spread, order, list(candidates))
    strong = terms if batches.clusters is declared else outcome_terms(batches, terms)
    terms = with_weak_terms(batches, strong)

    if plan.budget is not None:
        bought, tests, ensemble = best_columns(batches, terms, plan.budget, plan)
        model = OutcomeModel.of(batches, 0, ensemble, terms, None)
        return Selection(batches, model, tests, bought, design)

    ensemble = fit_ensemble(batches, terms, plan)
    recorded = OutcomeModel.of(batches, 0, ensemble, terms, None)
    sites, weak = design.sites, terms_within(terms[len(strong) :], recorded.problem.adjusters)
    first = Imputations.of(recorded.for_tests(sites and sites.on(batches.rows(0)), spread), plan.rng, weak)
    first = replace(first, model=first.model.with_terms_within_sites(first.first)) if sites else first
    donors: dict[int, list[Donors]] = {}

    def later(needed: list[Term] | None) -> Iterator[Imputations]:
        for index in range(1, batches.count):
            model = OutcomeModel.of(batches, index, ensemble, first.model.terms, needed)
            model = model.for_tests(sites and sites.on(batches.rows(index)), spread)
            if index not in donors:
                donors[index] = Imputations.of(model, plan.rng).donors
            yield Imputations(model, donors[index])
            del model  # or two batches' bases would be held at once

    report = partial(plan.progress, "Testing")
    tests = run_tests(recorded, first, later, batches.count, left_out, plan.rng, report)
    screened_out = np.setdiff1d(batches.whole.column[batches.whole.marks], recorded.problem.column)
    tests.gap_p_values[screened_out] = 1
    return Selection(batches, recorded, tests, [], design, len(first.donors))


def unexplained(batches: Batches) -> Floats:
    """The spread that terms leave of each of the first batch's targets."""
    batches, _ = screen_features(batches)
    basis, start = batches.basis(0), batches.basis(0).projection([])
    targets = batches.problem(0).target * start.scale
    return forward_select(outcome_search(basis, 1), start, targets, [])[0].residual(targets).std(axis=1)
