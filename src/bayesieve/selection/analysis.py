"""The whole selection on an encoded table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.network.recipe import Recipe
from bayesieve.selection.background import Background, outcome_terms
from bayesieve.selection.clusters import Clusters, block_length
from bayesieve.selection.ensemble import assign_folds
from bayesieve.selection.evidence import Findings, weigh_columns
from bayesieve.selection.problem import Problem
from bayesieve.selection.terms import Dictionary, Term
from bayesieve.selection.working_set import fit_ensemble

Progress = Callable[[str, float], None]  # the stage, and the share of it that is done


def analyse(
    problem: Problem,
    dictionary: Dictionary,
    terms: list[Term],
    recipe: Recipe,
    members: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Background, Findings]:
    fold = assign_folds(problem.response, dictionary.clusters, members, rng)
    ensemble = fit_ensemble(problem, dictionary, fold, recipe, rng, lambda share: progress("Training", share))
    background = Background.of(problem, dictionary, ensemble, terms)
    return background, weigh_columns(background, rng, lambda share: progress("Testing", share))


def search_outcome(
    problem: Problem, dictionary: Dictionary, find_blocks: bool
) -> tuple[Dictionary, list[Term], int]:
    """The terms that predict the outcome. If their residual is serially dependent, rows go into blocks.

    Returns the dictionary with those blocks, the terms, and the rows to a block (0 for none).
    """
    span, terms = outcome_terms(problem, dictionary)
    if not find_blocks or _is_sorted(problem):
        return dictionary, terms, 0
    residuals = span.residual(problem.response)
    length = block_length(residuals, dictionary.lines) if residuals.var() > 1e-10 else 0
    if length == 0:
        return dictionary, terms, 0
    dictionary = replace(dictionary, clusters=Clusters.of_blocks(problem.rows, length))
    return dictionary, outcome_terms(problem, dictionary)[1], length


def _is_sorted(problem: Problem) -> bool:
    """Rows in order of their outcome, or of all their columns, follow one another for no reason of time."""
    repeats = (problem.values[:, 1:] == problem.values[:, :-1]).all(axis=0).mean()
    return bool(repeats > 0.5) or any(map(_turns_seldom, problem.target))


def _turns_seldom(values: Floats) -> bool:
    steps = np.sign(np.diff(values))
    steps = steps[steps != 0]
    return bool(len(steps) > 0 and np.count_nonzero(np.diff(steps)) <= 1)
