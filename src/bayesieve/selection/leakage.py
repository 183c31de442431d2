"""Find the few columns that determine the target, and so hide every other."""

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.families.classes import Bernoulli
from bayesieve.selection.nuisance.column import column_strengths
from bayesieve.selection.nuisance.outcome import OutcomeModel, span_of
from bayesieve.selection.search.basis import SOFT, shapes_of
from bayesieve.stats.projection import Projection

EXACT = 1e-5  # the share of the target's variance that is left
MOST_COLUMNS = 5
FEWEST_ROWS = 50


def leaking_columns(outcome_model: OutcomeModel) -> list[int]:
    """Columns from which the target follows without error, if there are only a few."""
    problem = outcome_model.problem
    if problem.rows < FEWEST_ROWS:
        return []
    if isinstance(problem.likelihood, Bernoulli):
        mistaken = np.abs(problem.target - problem.likelihood.mean(outcome_model.held_out)).max(axis=0) > 0.5
        exact = mistaken.mean() < 0.001
    else:
        # A column in the same order as the target is the target on another scale, such as its logarithm.
        order = outcome_model.basis.single_scores(shapes_of(problem.target[:1])[SOFT])[SOFT, :, 0] / np.sqrt(
            problem.rows
        )
        if np.abs(order).max() > 1 - EXACT:
            return [int(problem.column[np.abs(order).argmax()])]
        span = span_of(outcome_model.basis, outcome_model.terms)
        exact = _share_left(span, problem.target[:1]) < EXACT
    if not exact:
        return []
    strengths = column_strengths(outcome_model, outcome_model.terms, problem.response)
    columns = [column for column, value in strengths.items() if value > 1e-3 * max(strengths.values())]
    return sorted(columns) if len(columns) <= MOST_COLUMNS else []


def _share_left(span: Projection, target: Floats) -> float:
    return float(span.residual(target).var() / target.var())
