"""Choose the rows on which a column can be tested when cells are missing.

Where a true column is missing, its neighbours stand in for it and look true themselves.
"""

import numpy as np

from bayesieve.arrays import Mask
from bayesieve.selection.nuisance.column import ColumnModel, column_strengths
from bayesieve.selection.nuisance.outcome import OutcomeModel

TOLERATED_BIAS = 0.15  # standard errors, which raise a level of 0.05 to 0.053; `neighbours-gaps` needs it
FEWEST_ROWS, SMALLEST_SHARE = 30, 0.15  # that are left for a test; with fewer it would find nothing
MOST_STRENGTH = 4  # chi-square for each row, or R² = 0.8: the formula runs away as R² nears 1


def complete_rows(outcome_model: OutcomeModel, model: ColumnModel) -> Mask:
    """Rows with no gap in the columns that predict both the modelled column and the target."""
    problem = outcome_model.problem
    rows = np.ones(problem.rows, bool)
    if not problem.missing:
        return rows
    on_column = column_strengths(outcome_model, model.terms, problem.values[model.tested].astype(float))
    on_target = column_strengths(outcome_model, model.terms, problem.response)
    biases = {}
    for column in on_column.keys() & problem.missing.keys():
        share = problem.missing[column].mean()
        # The omitted-variable formula, for the share of rows in which the column is omitted.
        strength = min(on_column[column], MOST_STRENGTH * problem.rows) * on_target[column]
        biases[column] = share / max(1 - share, 1e-9) * np.sqrt(strength / problem.rows)
    for column in sorted(biases, key=biases.__getitem__, reverse=True):
        remaining = rows & ~problem.missing[column]
        enough = remaining.sum() >= max(FEWEST_ROWS, SMALLEST_SHARE * len(rows))
        if biases[column] > TOLERATED_BIAS and enough:
            rows = remaining
    return rows
