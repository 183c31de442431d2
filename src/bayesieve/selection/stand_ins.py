"""Columns that the data cannot tell apart are tested as one set: at least one of them matters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesieve.selection.background import Background
from bayesieve.selection.column_model import column_strengths, model_column
from bayesieve.selection.column_test import examine
from bayesieve.selection.combining import Combiner
from bayesieve.selection.span import Span, squared_norms
from bayesieve.selection.terms import LINE, term_features
from bayesieve.selection.trials import Trial, look_again, try_columns

CROWDED = 0.25  # a column with less of its variance to itself may have stand-ins
ALONE = 0.5  # a set stops growing once its first column has this much
GROWTH = 1.6  # a set is tested again when that share has grown by this factor
RIVAL = 12.0  # a column whose term falls below this chi-square beside another cannot be told from it
SPARSE_PENALTY = 10
# Every column gets its chance at a small set before any may form a large one, which could swallow it.
SIZES = (range(2, 11), range(11, 51))


def find_set(
    background: Background,
    combiner: Combiner,
    single: Trial,
    sizes: range,
    taken: set[int],
    bar: float,
    rng: np.random.Generator,
) -> tuple[Trial, float] | None:
    """The smallest set around a column, clear of `taken`, whose p-value is below `bar`, with that p-value."""
    if single.unexplained >= CROWDED or single.columns[0] in taken:
        return None
    columns, unexplained = single.columns, single.unexplained
    for attempt, (columns, unexplained) in enumerate(_growing_sets(background, single, taken, sizes[-1])):
        if len(columns) not in sizes:
            continue
        # The column had its chance alone, and so had each smaller set, though with much the same statistic.
        penalty = 2 + attempt / 2
        trial = try_columns(background, columns, rng)
        if combiner.alone(trial) * penalty <= bar:
            trial = look_again(background, [trial], rng)[0]
            if (p_value := combiner.alone(trial) * penalty) <= bar:
                return trial, p_value
    if sizes is SIZES[-1] and unexplained < ALONE and len(columns) == sizes[-1]:
        return _rival_set(background, combiner, single, taken, bar, rng)
    return None


def _rival_set(
    background: Background,
    combiner: Combiner,
    single: Trial,
    taken: set[int],
    bar: float,
    rng: np.random.Generator,
) -> tuple[Trial, float] | None:
    """The columns that could take this one's place among the target's terms.

    This is for columns, such as genotypes, that the rest predict even with the largest set hidden. No test
    given all the rest has power there, so this one rests on the target having few causes, as fine-mapping does.
    """
    problem, dictionary, leader = background.problem, background.dictionary, single.columns[0]
    own = [term for term in background.terms if leader in problem.column[list(term_features(term))]]
    rest = [term for term in background.terms if term not in own]
    span = Span.of_constant(np.ones(problem.rows)).extended(dictionary.evaluate(rest))
    residual, direction = span.residual(problem.response), span.directions(dictionary.evaluate(own[:1]))[0]
    if len(direction) == 0 or len(term_features(own[0])) > 1:
        return None
    # The chi-square that the leader's term keeps once the same shape of another feature is adjusted for.
    shape = np.where(dictionary.curved, own[0][0], LINE)
    others = span.residual(dictionary.take(shape, np.arange(dictionary.features)))
    others /= np.sqrt(squared_norms(others) + 1e-9)[:, None]
    alike, explained = others @ direction.T, direction @ residual.T
    noise = (squared_norms(residual) - explained**2) / span.spare
    kept = ((explained - alike * (others @ residual.T)) ** 2 / noise).max(axis=1) / (
        1 + 1e-6 - alike[:, 0] ** 2
    )
    columns = list(dict.fromkeys([leader, *problem.column[kept < RIVAL].tolist()]))
    if len(columns) > SIZES[-1][-1] or taken.intersection(columns):
        return None
    evidence = examine(background, model_column(background, single.tested, columns, sparse=True), rng)
    trial = replace(single, columns=columns, evidence=evidence)
    p_value = combiner.alone(trial) * SPARSE_PENALTY
    return (trial, p_value) if p_value <= bar else None


def _growing_sets(
    background: Background, single: Trial, taken: set[int], most: int
) -> Iterator[tuple[list[int], float]]:
    """Hide, one after another, the column that does most to predict this one."""
    background = background.on(single.rows)
    columns, last_tested = single.columns, max(single.unexplained, 1e-4)
    values = background.problem.values[single.tested].astype(float)
    while True:
        model = model_column(background, single.tested, columns)
        strengths = column_strengths(background, model.terms, values)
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
