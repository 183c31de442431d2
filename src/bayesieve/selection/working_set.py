"""Train each member on a small set of features, chosen from its own training rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.pruning import Member, prune
from bayesieve.network.likelihoods import Likelihood
from bayesieve.network.model import start_member
from bayesieve.network.recipe import Recipe
from bayesieve.network.training import TrainingRows, train
from bayesieve.selection.background import outcome_terms
from bayesieve.selection.ensemble import Ensemble
from bayesieve.selection.problem import Problem
from bayesieve.selection.pursuit import features_in
from bayesieve.selection.terms import Dictionary

WIDTHS = (16, 32, 64, 128, 256)  # few, so that few shapes are ever compiled
ALL_FIT = 32  # up to this many features, every member sees them all

Report = Callable[[float], None]  # called with the share of the work that is done


class Lesson(NamedTuple):
    """What one network is to learn."""

    features: Indices
    rows: Mask
    target: Floats  # on all rows
    design_effect: float = 1.0  # rows that are worth one independent row


def fit_ensemble(
    problem: Problem,
    dictionary: Dictionary,
    fold: Indices,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Report,
) -> Ensemble:
    training = [fold != index for index in range(fold.max() + 1)]
    lessons = [Lesson(admit(problem, dictionary, rows), rows, problem.target) for rows in training]
    return Ensemble(train_members(problem, lessons, problem.likelihood, recipe, rng, report), fold)


def admit(problem: Problem, dictionary: Dictionary, rows: Mask) -> Indices:
    """The features whose terms predict the target on these rows. The set grows until no signal is left."""
    if dictionary.features <= ALL_FIT:
        return np.arange(dictionary.features)
    found = features_in(outcome_terms(problem, dictionary, rows)[1])
    companions = problem.features_of(np.intersect1d(problem.column[found], problem.tied))
    return np.array(list(dict.fromkeys([*found, *companions]))[: WIDTHS[-1]], int)


def train_members(
    problem: Problem,
    lessons: list[Lesson],
    likelihood: Likelihood,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Report = lambda share: None,
) -> list[Member]:
    """Train one network for each lesson, side by side, and prune them."""
    widest = max(len(lesson.features) for lesson in lessons)
    width = next((width for width in WIDTHS if width >= widest), widest)
    data, starts, slots = [], [], []
    for features, rows, target, design_effect in lessons:
        inputs = np.zeros((rows.sum(), width), np.float32)
        inputs[:, : len(features)] = problem.values[features].compress(rows, axis=1).T
        outcomes = np.ascontiguousarray(target[:, rows].T, np.float32)
        data.append(
            TrainingRows(
                inputs, outcomes, len(inputs) / design_effect, _shared_gates(problem, features, width)
            )
        )
        starts.append(start_member(recipe, width, likelihood.start(target[:, rows]), rng))
        slots.append(np.pad(features, (0, width - len(features)), constant_values=-1))
    posteriors = train(starts, data, likelihood, recipe, rng, report)
    return [prune(*pair, recipe.architecture) for pair in zip(posteriors, slots, strict=True)]


def _shared_gates(problem: Problem, features: Indices, width: int) -> Indices | None:
    """For each slot, the slot whose gate it uses: the first of its group."""
    if not problem.tied:
        return None
    gate = np.arange(width, dtype=np.int32)
    for column in problem.tied:
        together = np.flatnonzero(problem.column[features] == column)
        gate[together] = together[:1]
    return gate
