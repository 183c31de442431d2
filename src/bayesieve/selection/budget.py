"""The best k columns together: start wide, and drop those that the retrained networks miss least."""

from dataclasses import replace

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.pruning import trace_of
from bayesieve.network.recipe import KLWeights, Recipe
from bayesieve.network.training import Report
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.nuisance.training import WIDTHS, TrainingTask, train_members
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term
from bayesieve.selection.search.forward import features_in

SURPLUS = 2.5  # times the budget, to start from
SHRINK = 0.88  # the share of the columns that each round keeps
SCORED_ROWS = 2500


def best_columns(
    problem: Problem,
    basis: Basis,
    terms: list[Term],
    fold: Indices,
    budget: int,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Report,
) -> tuple[Indices, Floats, Ensemble]:
    """The columns, the loss that each saves, and an ensemble that reads no others. Kept columns are extra."""
    scores = basis.single_scores(problem.response - problem.response.mean(axis=1, keepdims=True)) ** 2
    ranked = [*features_in(terms), *np.argsort(-scores.max(axis=(0, 2)), kind="stable")]
    columns = np.array(
        [c for c in dict.fromkeys(problem.column[ranked].tolist()) if c not in problem.kept], int
    )
    columns = columns[: max(int(SURPLUS * budget), WIDTHS[0])]
    # The budget does the pruning; the prior is left to keep the weights in check.
    lenient = replace(recipe, kl=KLWeights(*(weight / 4 for weight in recipe.kl)))
    rounds = 1 + max(np.log(budget / len(columns)) / np.log(SHRINK), 0)
    for done in range(len(columns)):
        last = len(columns) <= budget
        features = problem.features_of(np.r_[problem.kept, columns].astype(int))
        tasks = [TrainingTask(features, fold != index, problem.target) for index in range(fold.max() + 1)]
        settings = recipe if last else replace(lenient, steps=recipe.steps // 2)
        members, frames = train_members(problem, tasks, problem.likelihood, settings, rng)
        ensemble = Ensemble(
            members, fold, trace_of(frames, features, recipe.architecture.prior) if last else None
        )
        report(min((done + 1) / rounds, 1))
        saved = _loss_saved(problem, ensemble, columns)
        if last:
            break
        columns = columns[np.argsort(-saved, kind="stable")[: max(int(SHRINK * len(columns)), budget)]]
    return columns, saved, ensemble


def _loss_saved(problem: Problem, ensemble: Ensemble, columns: Indices) -> Floats:
    """Held-out loss when a column is replaced by its linear prediction from the others."""
    rows = np.arange(problem.rows) % -(-problem.rows // SCORED_ROWS) == 0
    features = problem.features_of(np.r_[problem.kept, columns].astype(int))
    problem, ensemble = problem.on(rows), replace(ensemble, fold=ensemble.fold[rows])
    values = problem.values[features].astype(float)
    centred = values - values.mean(axis=1, keepdims=True)
    precision = np.linalg.inv(centred @ centred.T + 1e-4 * problem.rows * np.eye(len(features)))
    full, saved = ensemble.held_out(problem), []
    for column in columns:
        own = np.flatnonzero(problem.column[features] == column)
        expected = values[own] - np.linalg.solve(precision[np.ix_(own, own)], precision[own] @ centred)
        saved.append(
            problem.loss_saved(ensemble.averaged_over(problem, full, features[own], expected[None]), full)
        )
    return np.array(saved)
