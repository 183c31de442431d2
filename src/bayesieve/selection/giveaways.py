"""Find the few columns that determine the target, and so hide every other."""

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.network.likelihoods import Bernoulli
from bayesieve.selection.background import Background, span_of
from bayesieve.selection.column_model import column_strengths
from bayesieve.selection.span import Span
from bayesieve.selection.terms import SOFT, shapes_of

EXACT = 1e-5  # the share of the target's variance that is left
MOST_COLUMNS = 5
FEWEST_ROWS = 50


def giveaways(background: Background) -> list[int]:
    """Columns from which the target follows without error, if there are only a few."""
    problem = background.problem
    if problem.rows < FEWEST_ROWS:
        return []
    if isinstance(problem.likelihood, Bernoulli):
        mistaken = np.abs(problem.target - problem.likelihood.mean(background.held_out)).max(axis=0) > 0.5
        exact = mistaken.mean() < 0.001
    else:
        # A column in the same order as the target is the target on another scale, such as its logarithm.
        order = background.dictionary.single_scores(shapes_of(problem.target[:1])[SOFT])[
            SOFT, :, 0
        ] / np.sqrt(problem.rows)
        if np.abs(order).max() > 1 - EXACT:
            return [int(problem.column[np.abs(order).argmax()])]
        span = span_of(background.dictionary, background.terms)
        exact = _share_left(span, problem.target[:1]) < EXACT
    if not exact:
        return []
    strengths = column_strengths(background, background.terms, problem.response)
    columns = [column for column, value in strengths.items() if value > 1e-3 * max(strengths.values())]
    return sorted(columns) if len(columns) <= MOST_COLUMNS else []


def _share_left(span: Span, target: Floats) -> float:
    return float(span.residual(target).var() / target.var())
