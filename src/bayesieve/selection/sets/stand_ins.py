"""Columns that the data cannot tell apart are tested as one set: at least one of them matters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesieve.selection.nuisance.column import column_strengths, model_column
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.sets.credible import credible_set
from bayesieve.selection.testing.combining import Combiner
from bayesieve.selection.testing.conditional import ConditionalTest, look_again, try_columns
from bayesieve.selection.testing.statistics import score_statistics

CROWDED = 0.25  # a column with less of its variance to itself may have stand-ins
ALONE = 0.5  # a set stops growing once its first column has this much
GROWTH = 1.6  # a set is tested again when that share has grown by this factor
LARGEST = 50
SPARSE_PENALTY = 10  # rivals come after every other set has had its chance
# Every column gets its chance at a small set before any may form a large one, which could swallow it.
SIZES = (range(2, 11), range(11, LARGEST + 1))


def find_set(
    outcome_model: OutcomeModel,
    combiner: Combiner,
    single: ConditionalTest,
    sizes: range,
    taken: set[int],
    bar: float,
    rng: np.random.Generator,
) -> tuple[ConditionalTest, float] | None:
    """The smallest set around a column, clear of `taken`, whose p-value is below `bar`, with that p-value."""
    if single.unexplained >= CROWDED or single.columns[0] in taken:
        return None
    exhausted = False
    for attempt, (columns, unexplained) in enumerate(_growing_sets(outcome_model, single, taken, sizes[-1])):
        exhausted = len(columns) == LARGEST and unexplained < ALONE
        if len(columns) not in sizes:
            continue
        # The column had its chance alone, and so had each smaller set, though with much the same statistic.
        penalty = 2 + attempt / 2
        trial = try_columns(outcome_model, columns, rng)
        if combiner.alone(trial) * penalty <= bar:
            trial = look_again(outcome_model, [trial], rng)[0]
            if (p_value := combiner.alone(trial) * penalty) <= bar:
                return trial, p_value

    columns = credible_set(outcome_model, single.columns[0]) if exhausted else []
    if not 0 < len(columns) <= LARGEST or taken.intersection(columns):
        return None
    readings = score_statistics(
        outcome_model, model_column(outcome_model, single.tested, columns, sparse=True), rng
    )
    trial = replace(single, columns=columns, readings=readings, sparse=True)
    p_value = combiner.alone(trial) * SPARSE_PENALTY
    return (trial, p_value) if p_value <= bar else None


def _growing_sets(
    outcome_model: OutcomeModel, single: ConditionalTest, taken: set[int], most: int
) -> Iterator[tuple[list[int], float]]:
    """Hide, one after another, the column that does most to predict this one."""
    outcome_model = outcome_model.on(single.rows)
    columns, last_tested = single.columns, max(single.unexplained, 1e-4)
    values = outcome_model.problem.values[single.tested].astype(float)
    while True:
        model = model_column(outcome_model, single.tested, columns)
        strengths = column_strengths(outcome_model, model.terms, values)
        free = {column: strength for column, strength in strengths.items() if column not in taken}
        # What is mostly the shadow of a column already found gains nothing from a larger set.
        shadow = not free or 3 * max(free.values()) <= max(strengths.values())
        last = shadow or model.unexplained > ALONE or len(columns) == most
        if len(columns) == most or (
            len(columns) > 1 and model.unexplained > (1.1 if last else GROWTH) * last_tested
        ):
            last_tested = model.unexplained
            yield columns, model.unexplained
        if last:
            return
        columns = [*columns, max(free, key=free.__getitem__)]
