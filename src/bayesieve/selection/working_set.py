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
from bayesieve.selection.background import outcome_search
from bayesieve.selection.ensemble import Ensemble, Problem
from bayesieve.selection.pursuit import features_in, pursue
from bayesieve.selection.span import Span
from bayesieve.selection.terms import Dictionary

WIDTHS = (16, 32, 64, 128, 256)  # few, so that few shapes are ever compiled
ALL_FIT = 32  # up to this many features, every member sees them all


class Lesson(NamedTuple):
    """What one network is to learn."""

    features: Indices
    rows: Mask
    target: Floats  # (outputs, all rows)


def fit_ensemble(
    problem: Problem,
    dictionary: Dictionary,
    fold: Indices,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> Ensemble:
    training = [fold != index for index in range(fold.max() + 1)]
    lessons = [Lesson(admit(dictionary, problem.target, rows), rows, problem.target) for rows in training]
    return Ensemble(train_members(problem.values, lessons, problem.likelihood, recipe, rng, report), fold)


def admit(dictionary: Dictionary, target: Floats, rows: Mask) -> Indices:
    """The features whose terms predict the target on these rows. The set grows until no signal is left."""
    if dictionary.features <= ALL_FIT:
        return np.arange(dictionary.features)
    search = outcome_search(dictionary, len(target))
    _, terms = pursue(search, Span.of_constant(rows.astype(float)), target * rows, [])
    return np.array(features_in(terms)[: WIDTHS[-1]], int)


def train_members(
    values: Floats,
    lessons: list[Lesson],
    likelihood: Likelihood,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Callable[[float], None] = lambda share: None,
) -> list[Member]:
    """Train one network for each lesson, side by side, and prune them."""
    width = next(width for width in WIDTHS if width >= max(len(lesson.features) for lesson in lessons))
    data, starts, slots = [], [], []
    for features, rows, target in lessons:
        inputs = np.zeros((rows.sum(), width), np.float32)
        inputs[:, : len(features)] = values[features][:, rows].T
        data.append(TrainingRows(inputs, np.ascontiguousarray(target[:, rows].T, np.float32), len(inputs)))
        bias = likelihood.link(target[:, rows].mean(axis=1, keepdims=True))[:, 0]
        starts.append(start_member(recipe, width, bias, rng))
        slots.append(np.pad(features, (0, width - len(features)), constant_values=-1))
    posteriors = train(starts, data, likelihood, recipe, rng, report)
    return [prune(*pair, recipe.architecture) for pair in zip(posteriors, slots, strict=True)]
