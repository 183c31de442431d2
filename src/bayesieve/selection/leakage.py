"""Target leakage: the few columns that determine the target, and so hide every other."""

import numpy as np

from bayesieve.selection.nuisance.column import TermFit
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import SOFT, shapes_of

EXACT = 1e-5  # the share of the target's variance that is left: float32's rounding, with room
MISTAKES = 0.001  # the share of held-out rows in the wrong class
NEGLIGIBLE = 1e-3  # of the strongest column's chi-square
MOST_COLUMNS, FEWEST_ROWS = 5, 50  # more columns, or fewer rows, can fit a target with no leak


def leaking_columns(model: OutcomeModel) -> list[int]:
    problem, target = model.problem, model.problem.target
    if problem.rows < FEWEST_ROWS:
        return []
    if problem.likelihood.discrete:
        exact = np.mean(np.abs(target - problem.likelihood.mean(model.held_out)).max(axis=0) > 0.5) < MISTAKES
    else:
        # A column in the same order as the target is the target on another scale, such as its logarithm.
        alike = np.abs(model.basis.vectors @ shapes_of(target[:1])[SOFT, 0])[model.basis.index[SOFT]]
        if alike.max() / problem.rows > 1 - EXACT:
            return [int(problem.column[alike.argmax()])]
        exact = model.basis.projection(model.terms).leaves(target[:1]).var() < EXACT * target[0].var()
    strengths = TermFit(model, model.terms, problem.response).strengths if exact else {}
    columns = [column for column, value in strengths.items() if value > NEGLIGIBLE * max(strengths.values())]
    return sorted(columns) if len(columns) <= MOST_COLUMNS else []
