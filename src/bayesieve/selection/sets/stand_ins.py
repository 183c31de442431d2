"""Grow a set around a column that has stand-ins, until its test given the rest succeeds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import chdtri

from bayesieve.arrays import Floats
from bayesieve.selection.nuisance.column import ColumnModel, TermFit, model_column
from bayesieve.selection.nuisance.gaps import Imputations
from bayesieve.selection.nuisance.neighbourhoods import with_neighbourhoods
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.sets.credible import credible_set
from bayesieve.selection.testing.combining import Combiner
from bayesieve.selection.testing.conditional import ConditionalTest, conditional_test, with_column_networks
from bayesieve.selection.testing.pooling import with_imputations
from bayesieve.selection.testing.statistics import score_statistics

CROWDED = 0.25  # a column with less of its variance to itself has lost half its z-score to stand-ins
ALONE = 0.5  # with more, a column gains less from a set than the set must pay
FURTHER = 0.75  # a set stops growing at that share and this much of the one it began with: little is left
NEAR_MISS = 0.05  # a p-value that a set could bring down to a usual bar
GROWTH = 1.6  # of that share between two tests, so that attempts are few and differ
LEAST_SHARE = 1e-4  # that growth is counted from, since an exact copy leaves only rounding error
DIFFUSE = 0.04  # of that share: if hiding any one column adds less, no small set can help
SHADOW = 3  # times stronger than any free predictor: a column already found, so a larger set gains nothing
LARGEST = 50  # a larger set is of no use to its reader
# A set's p-value pays for the column's own test and each smaller set's; half, as they have much in common.
FIRST_PENALTY, FURTHER_PENALTY = 2, 0.5
SPARSE_PENALTY = 10  # a credible set comes after all those attempts
# Every column gets its chance at a small set before any may form a large one, which could swallow it.
SIZES = (range(2, 11), range(11, LARGEST + 1))


def set_starters(
    outcome_model: OutcomeModel, singles: Iterable[ConditionalTest], bar: float
) -> list[tuple[range, ConditionalTest]]:
    """The sizes of set to try around each column, in order.

    One that is not crowded gets only a small set, and only if it nearly passes alone, or would
    pass `bar` if it had no stand-ins.
    """
    singles = [single for single in singles if single.unexplained < ALONE]
    strengths = TermFit(outcome_model, outcome_model.terms, outcome_model.problem.response).strengths
    least = float(chdtri(1, min(bar / FIRST_PENALTY, 1))) - 1

    def is_hopeful(single: ConditionalTest) -> bool:
        return strengths.get(single.columns[0], 0) > least or single.statistics.smallest < NEAR_MISS

    return [
        (sizes, single)
        for sizes, single in product(SIZES, singles)
        if single.unexplained < CROWDED or (sizes is SIZES[0] and is_hopeful(single))
    ]


def find_set(
    imputations: Imputations,
    combiner: Combiner,
    single: ConditionalTest,
    sizes: range,
    taken: set[int],
    bar: float,
    rng: np.random.Generator,
) -> tuple[ConditionalTest, Floats] | None:
    """The smallest set around a column, clear of `taken`, whose p-value is below `bar`, with its p-values."""
    if single.columns[0] in taken:
        return None
    outcome_model, exhausted = imputations.first, False
    if single.unexplained >= CROWDED:  # a small set stays among the column's nearest features
        (outcome_model,) = with_neighbourhoods(outcome_model, np.array(single.columns))
    for attempt, (columns, model) in enumerate(_growing_sets(outcome_model, single, taken, sizes[-1])):
        exhausted = len(columns) == LARGEST and model.unexplained < ALONE
        if len(columns) not in sizes:
            continue
        penalty = FIRST_PENALTY + FURTHER_PENALTY * attempt
        test = conditional_test(outcome_model, columns, rng, model=None if single.distrusted else model)
        if combiner.alone(test)[0] * penalty <= bar:
            test = with_imputations(with_column_networks(outcome_model, {0: test}, rng), imputations, rng)[0]
            if (p_values := combiner.alone(test) * penalty)[0] <= bar:
                return test, p_values

    columns = credible_set(outcome_model, single.columns[0]) if exhausted else []
    if not 0 < len(columns) <= LARGEST or taken.intersection(columns):
        return None
    view = outcome_model.on(single.rows(outcome_model.problem))
    statistics = score_statistics(view, model_column(view, single.tested, columns, sparse=True), rng)
    test = replace(
        single, columns=columns, statistics=statistics, learners=(), sparse=True, imputes=True, doubts=None
    )
    test = with_imputations({0: test}, imputations, rng)[0]
    p_values = combiner.alone(test) * SPARSE_PENALTY
    return (test, p_values) if p_values[0] <= bar else None


def _growing_sets(
    outcome_model: OutcomeModel, single: ConditionalTest, taken: set[int], most: int
) -> Iterator[tuple[list[int], ColumnModel]]:
    """Hide, one after another, the column that does most to predict this one."""
    outcome_model = outcome_model.on(single.rows(outcome_model.problem))
    columns, last_tested = single.columns, max(single.unexplained, LEAST_SHARE)
    values = outcome_model.problem.values[single.tested].astype(float)
    enough, count = ALONE + FURTHER * single.unexplained, outcome_model.problem.observations
    while True:
        known = single.statistics.terms if len(columns) == 1 else None
        model = model_column(outcome_model, single.tested, columns, known=known)
        strengths = TermFit(outcome_model, model.terms, values).strengths
        free = {column: strength for column, strength in strengths.items() if column not in taken}
        shadow = not free or SHADOW * max(free.values()) <= max(strengths.values())
        diffuse = single.unexplained >= CROWDED and max(free.values(), default=0) < DIFFUSE * count
        last = shadow or diffuse or model.unexplained > enough or len(columns) == most
        grown = model.unexplained > (1 if last else GROWTH) * last_tested
        if len(columns) == most or (len(columns) > 1 and grown):
            last_tested = model.unexplained
            yield columns, model
        if last:
            return
        columns = [*columns, max(free, key=free.__getitem__)]
