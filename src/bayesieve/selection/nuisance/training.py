"""Train networks side by side, each on a small set of features."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.pruning import prune
from bayesieve.network.model import Posterior, start_member
from bayesieve.network.pruned import Member
from bayesieve.network.recipe import Recipe
from bayesieve.network.training import Report, TrainingRows, quiet, train
from bayesieve.selection.problem import Problem

WIDTHS = (16, 32, 64, 128, 256)  # few, so that few shapes are ever compiled


class TrainingTask(NamedTuple):
    """What one network is to learn."""

    features: Indices
    rows: Mask
    target: Floats  # on all rows
    design_effect: float = 1.0  # rows that are worth one independent row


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
        evidence = weights.evidence(len(inputs)) * weights.worth_of_copies / design_effect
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
