"""The best k columns together: start wide, and drop those that the retrained networks miss least."""

from dataclasses import replace

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.pruning import trace_of
from bayesieve.errors import SieveError
from bayesieve.selection.nuisance.ensemble import Ensemble, assign_folds
from bayesieve.selection.nuisance.training import WIDTHS, TrainingTask, train_members
from bayesieve.selection.problem import Plan, Problem
from bayesieve.selection.results import TestResults
from bayesieve.selection.search.basis import Term, features_in
from bayesieve.selection.search.batches import Batches
from bayesieve.selection.search.scan import scan_singles
from bayesieve.stats.reductions import distinct, thinning

SURPLUS, SHRINK = 2.5, 0.88  # times the budget to start from, and the share that a round keeps: eight rounds
LENIENCE = 4  # divides the KL in those rounds: the budget prunes, and the prior only keeps weights in check
SCORED_ROWS = 2500  # enough to rank the columns


def best_columns(
    batches: Batches, terms: list[Term], budget: int, plan: Plan
) -> tuple[list[int], TestResults, Ensemble]:
    """The columns, their importance, and an ensemble that reads no others. Kept columns are extra."""
    problem, basis = batches.problem(0), batches.basis(0)
    if len(problem.kept) == problem.columns:
        raise SieveError("Every column is kept, so a budget has nothing to choose from.")
    rng, recipe = plan.rng, plan.recipe(problem.observations, len(problem.response))
    fold = assign_folds(problem, basis.clusters, plan.members, rng)
    scores = scan_singles(basis, problem.response - problem.response.mean(axis=1, keepdims=True)) ** 2
    ranked = [*features_in(terms), *np.argsort(-scores.max(axis=(0, 2)), kind="stable")]
    columns = distinct(problem.column[ranked])
    columns = columns[~np.isin(columns, problem.kept)][: max(int(SURPLUS * budget), WIDTHS[0])]
    lenient = replace(recipe, kl=recipe.kl.divided(LENIENCE))
    rounds = 1 + max(np.log(budget / len(columns)) / np.log(SHRINK), 0)
    for done in range(len(columns)):
        last = len(columns) <= budget
        features = problem.features_of(np.r_[problem.kept, columns].astype(int))
        tasks = [TrainingTask(features, fold != index, problem.target) for index in range(fold.max() + 1)]
        settings = recipe if last else replace(lenient, steps=recipe.steps // 2)
        members, frames = train_members(problem, tasks, settings, rng)
        trace = trace_of(frames, features, recipe.architecture.prior) if last else None
        ensemble = Ensemble(members, fold, trace)
        plan.progress("Narrowing", min((done + 1) / rounds, 1))
        saved = _loss_saved(problem, ensemble, columns)
        if last:
            break
        columns = columns[np.argsort(-saved, kind="stable")[: max(int(SHRINK * len(columns)), budget)]]
    results = TestResults.of(np.full(problem.columns, np.nan))
    results.importance[columns] = saved
    return columns.tolist(), results, ensemble


def _loss_saved(problem: Problem, ensemble: Ensemble, columns: Indices) -> Floats:
    """Held-out loss when a column is replaced by its linear prediction from the others."""
    rows = np.arange(problem.rows) % thinning(problem.rows, SCORED_ROWS).step == 0
    features = problem.features_of(np.r_[problem.kept, columns].astype(int))
    problem, ensemble = problem.on(rows), replace(ensemble, fold=ensemble.fold[rows])
    values = problem.values[features].astype(float)
    centred = values - values.mean(axis=1, keepdims=True)
    precision = np.linalg.inv(centred @ centred.T + 1e-4 * problem.rows * np.eye(len(features)))
    full, saved = ensemble.held_out(problem), []
    for column in columns:
        own = np.flatnonzero(problem.column[features] == column)
        expected = values[own] - np.linalg.solve(precision[np.ix_(own, own)], precision[own] @ centred)
        reduced = ensemble.averaged_over(problem, full, features[own], expected[:, None])
        saved.append(problem.loss_saved(reduced, full))
    return np.array(saved)
