"""Train the ensemble in rounds: gates drop features, and those that the networks want come in."""

from functools import partial

import numpy as np

from bayesieve.arrays import Indices
from bayesieve.compression.pruning import trace_of
from bayesieve.selection.discovery.wanted import wanted_features
from bayesieve.selection.discovery.working_sets import with_groups, working_sets
from bayesieve.selection.nuisance.ensemble import Ensemble, assign_folds
from bayesieve.selection.nuisance.training import WIDTHS, TrainingTask, train_members
from bayesieve.selection.problem import Plan
from bayesieve.selection.search.basis import Term
from bayesieve.selection.search.batches import Batches
from bayesieve.stats.reductions import distinct

FURTHER_ROUNDS = 2  # each takes as long as the first, and a third seldom has anything to add
TRAINING_CELLS = 2**22  # of a table in batches; the steps of a fit would not get through more


def fit_ensemble(batches: Batches, terms: list[Term], plan: Plan) -> Ensemble:
    """A member's fold has no part in choosing its features, so a test on that fold can confirm them."""
    fold = assign_folds(batches.whole, batches.clusters, plan.members, plan.rng)
    problem, basis = batches.problem(0), batches.basis(0)
    seen = working_sets(batches, terms, fold)
    ensemble = trained(batches, seen, fold, plan)
    for _ in range(FURTHER_ROUNDS):
        wanted = [
            wanted_features(problem, basis, network, fold[: problem.rows] != member, seen[member])
            for member, network in enumerate(ensemble.networks)
        ]
        if np.mean([len(features) > 0 for features in wanted]) < 0.5:
            break
        kept = [
            distinct(network.features, new) for network, new in zip(ensemble.networks, wanted, strict=True)
        ]
        seen = list(map(distinct, seen, wanted))
        ensemble = trained(batches, [with_groups(problem, features) for features in kept], fold, plan)
    return ensemble


def trained(batches: Batches, sets: list[Indices], fold: Indices, plan: Plan) -> Ensemble:
    recipe = plan.recipe(batches.whole.observations, len(batches.whole.response))
    problem, feature = batches.problem(0), np.arange(batches.basis(0).features)
    if batches.count > 1:
        feature = np.unique(np.concatenate([[0], *sets]))
        problem = batches.of_features(
            slice(max(problem.rows, TRAINING_CELLS // max(len(feature), WIDTHS[0]))), feature
        )
        sets = [np.searchsorted(feature, features) for features in sets]
    own = [(fold[: problem.rows] != member) | problem.weights.common for member in range(len(sets))]
    tasks = [TrainingTask(features, rows, problem.target) for features, rows in zip(sets, own, strict=True)]
    members, frames = train_members(problem, tasks, recipe, plan.rng, partial(plan.progress, "Training"))
    return Ensemble(members, fold, trace_of(frames, sets[0], recipe.architecture.prior)).renumbered(feature)
