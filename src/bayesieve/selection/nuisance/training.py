"""Train each member on a small set of features, chosen from its own training rows."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.pruning import prune, trace_of
from bayesieve.network.model import Posterior, start_member
from bayesieve.network.pruned import Member
from bayesieve.network.recipe import Recipe
from bayesieve.network.training import Report, TrainingRows, quiet, train
from bayesieve.selection.nuisance.ensemble import Ensemble, assign_folds
from bayesieve.selection.problem import Plan, Problem
from bayesieve.selection.search.basis import Term, features_in
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.outcome_terms import outcome_terms
from bayesieve.stats.reductions import distinct

WIDTHS = (16, 32, 64, 128, 256)  # few, so that few shapes are ever compiled
ALL_FIT = 32  # up to this many features, every member sees them all: its gates can sort out so many
TRAINING_CELLS = 2**22  # of a table in batches; the steps of a fit would not get through more


class TrainingTask(NamedTuple):
    """What one network is to learn."""

    features: Indices
    rows: Mask
    target: Floats  # on all rows
    design_effect: float = 1.0  # rows that are worth one independent row


def fit_ensemble(batches: Batches, terms: list[Term], plan: Plan) -> Ensemble:
    recipe = plan.recipe(batches.whole.observations, len(batches.whole.response))
    fold = assign_folds(batches.whole, batches.clusters, plan.members, plan.rng)
    problem, basis = batches.problem(0), batches.basis(0)
    members, feature = range(fold.max() + 1), np.arange(basis.features)
    if batches.count == 1:
        fits = basis.searched <= ALL_FIT
        sets = [admit(problem, [] if fits else outcome_terms(batches, fold != m)) for m in members]
    else:
        # With this many rows, a feature that chance let in cannot flatter the held-out ones.
        found = admit(problem, terms)
        feature = np.union1d(found, [0])
        rows = max(problem.rows, TRAINING_CELLS // max(len(found), WIDTHS[0]))
        problem = batches.of_features(slice(rows), feature)
        sets = [np.searchsorted(feature, found)] * len(members)
    common = problem.weights.common
    tasks = [TrainingTask(sets[m], (fold[: problem.rows] != m) | common, problem.target) for m in members]
    trained, frames = train_members(problem, tasks, recipe, plan.rng, partial(plan.progress, "Training"))
    return Ensemble(trained, fold, trace_of(frames, sets[0], recipe.architecture.prior)).renumbered(feature)


def admit(problem: Problem, terms: list[Term]) -> Indices:
    """The terms' features, with the rest of their groups; all features if they are few."""
    if problem.all_features <= ALL_FIT:
        return np.arange(problem.all_features)
    found = features_in(terms)
    companions = problem.features_of(np.intersect1d(problem.column[found], problem.tied))
    return distinct(found, companions)[: WIDTHS[-1]]


def train_members(
    problem: Problem, tasks: list[TrainingTask], recipe: Recipe, rng: Generator, report: Report = quiet
) -> tuple[list[Member], dict[int, Posterior]]:
    """Train one network for each task, side by side, and prune them. The frames are the first one's."""
    widest = max(len(task.features) for task in tasks)
    width = next((width for width in WIDTHS if width >= widest), widest)
    data, starts, slots = [], [], []
    for features, rows, target, design_effect in tasks:
        inputs = np.zeros((rows.sum(), width), np.float32)
        inputs[:, : len(features)] = problem.values[features].compress(rows, axis=1).T
        outcomes = np.ascontiguousarray(target[:, rows].T, np.float32)
        gates = _shared_gates(problem, features, width)
        weights = problem.weights.on(rows)
        evidence = weights.evidence(len(inputs)) / design_effect
        if weights.copies is not None:  # so that the usual row still counts once
            evidence *= weights.copies.mean()
        data.append(TrainingRows(inputs, outcomes, evidence, gates, weights.population))
        starts.append(start_member(recipe, width, problem.likelihood.start(target[:, rows]), rng))
        slots.append(np.pad(features, (0, width - len(features)), constant_values=-1))
    posteriors, frames = train(starts, data, problem.likelihood, recipe, rng, report)
    return [prune(*pair, recipe.architecture) for pair in zip(posteriors, slots, strict=True)], frames


def _shared_gates(problem: Problem, features: Indices, width: int) -> Indices | None:
    """For each slot, the slot whose gate it uses: the first of its group."""
    if not problem.tied:
        return None
    gate = np.arange(width, dtype=np.int32)
    for column in problem.tied:
        together = np.flatnonzero(problem.column[features] == column)
        gate[together] = together[:1]
    return gate
