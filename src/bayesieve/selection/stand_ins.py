"""Columns that the data cannot tell apart are tested as one set: at least one of them matters."""

from collections.abc import Iterator

import numpy as np

from bayesieve.selection.background import Background
from bayesieve.selection.column_model import column_strengths, model_column
from bayesieve.selection.combining import Combiner
from bayesieve.selection.trials import Trial, look_again, try_columns

CROWDED = 0.25  # a column with less of its variance to itself may have stand-ins
ALONE = 0.5  # a set stops growing once its first column has this much
LARGEST_SET = 50
GROWTH = 1.6  # a set is tested again when that share has grown by this factor


def find_set(
    background: Background,
    combiner: Combiner,
    single: Trial,
    taken: set[int],
    bar: float,
    rng: np.random.Generator,
) -> tuple[Trial, float] | None:
    """The smallest set around a column, clear of `taken`, whose p-value is below `bar`, with that p-value."""
    if single.unexplained >= CROWDED:
        return None
    for attempt, columns in enumerate(_growing_sets(background, single, taken), start=1):
        # The column had its chance alone, and each earlier set had one too.
        penalty = attempt + 1
        trial = try_columns(background, columns, rng)
        if combiner.alone(trial) * penalty <= bar:
            trial = look_again(background, [trial], rng)[0]
            p_value = combiner.alone(trial) * penalty
            if p_value <= bar:
                return trial, p_value
    return None


def _growing_sets(background: Background, single: Trial, taken: set[int]) -> Iterator[list[int]]:
    """Hide, one after another, the column that does most to predict this one."""
    background = background.on(single.rows)
    columns, last_tested = single.columns, max(single.unexplained, 1e-4)
    values = background.problem.values[single.tested].astype(float)
    while True:
        model = model_column(background, single.tested, columns)
        if len(columns) > 1 and model.unexplained > GROWTH * last_tested:
            last_tested = model.unexplained
            yield columns
        strengths = column_strengths(background, model.terms, values)
        free = {column: strength for column, strength in strengths.items() if column not in taken}
        if not free or model.unexplained > ALONE or len(columns) == LARGEST_SET:
            return
        best = max(free, key=free.__getitem__)
        if 3 * free[best] <= max(strengths.values()):  # it is the shadow of a column already found
            return
        columns = [*columns, best]
