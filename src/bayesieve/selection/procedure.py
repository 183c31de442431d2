"""A p-value for every column: screen them all, test the promising ones, and group stand-ins."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import chain, islice, product
from operator import call, methodcaller
from typing import Any

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats
from bayesieve.network.training import Report, quiet
from bayesieve.selection.nuisance.neighbourhoods import with_neighbourhoods
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.problem import Problem
from bayesieve.selection.results import PROMISING_LEVEL, TestResults
from bayesieve.selection.search.basis import Term, features_in
from bayesieve.selection.sets.stand_ins import SIZES, find_set
from bayesieve.selection.testing.combining import Combiner
from bayesieve.selection.testing.conditional import ConditionalTest, conditional_test, with_column_networks
from bayesieve.stats.multiplicity import q_values
from bayesieve.stats.reductions import distinct, pooled
from bayesieve.threads import MOST_THREADS, each

SET_LEVEL = 0.1  # sets are formed, once, as finely as this false discovery rate, the default, allows
SCREEN_LEVEL, NULLS_TESTED = 0.1, 10  # in one batch such a p-value earns a test, for so many null columns
THREADED_ROWS = 2500  # from here NumPy's part in a test outweighs Python's
AT_ONCE = MOST_THREADS  # tests between two reports of progress
TESTING_SHARE = 0.7  # of the progress bar; the rest is for sets

# The outcome's model on each batch after the first, with all curves or with those that some terms need.
Later = Callable[[list[Term] | None], Iterator[OutcomeModel]]
Tests = dict[int, ConditionalTest]  # by column


def run_tests(
    first: OutcomeModel, later: Later, count: int, left_out: Floats, rng: Generator, report: Report
) -> TestResults:
    """There are `count` batches. `left_out` has p-values for the columns that they lack."""
    problem = first.problem
    screen = reduce(pooled, map(methodcaller("screen", count), chain([first], later(None))))
    p_values = np.minimum(screen.p_values(problem), left_out)
    p_values[list(problem.untested)] = np.nan
    features = distinct(features_in(first.terms), first.used_by_networks(first.basis.features))
    used = [c for c in distinct(problem.column[features]).tolist() if c not in problem.untested]
    promising = q_values(p_values) <= PROMISING_LEVEL
    if count == 1:
        promising |= p_values <= min(SCREEN_LEVEL, NULLS_TESTED / problem.columns)
    inside = np.isin(np.arange(problem.columns), problem.column)
    p_values[promising & ~inside] = 1  # only its conditional test may select a column
    columns = distinct(used, np.flatnonzero(promising & inside))

    views = zip(with_neighbourhoods(first, columns), columns.tolist(), strict=True)
    jobs = (partial(conditional_test, view, [column], more_to_come=count > 1) for view, column in views)
    tests = _run(jobs, columns.tolist(), problem, rng, lambda done: report(TESTING_SHARE * done / count))
    p_values[columns] = Combiner.of(problem, tests.values()).together(tests.values())
    promising = q_values(p_values) <= PROMISING_LEVEL
    leading = {c: test for c, test in tests.items() if promising[c] or (count > 1 and test.is_open)}
    tests |= with_column_networks(first, leading, rng)

    batches = later(first.terms + [term for test in tests.values() for term in test.needs])
    for done in range(2, count + 1):
        if waiting := [column for column, test in tests.items() if test.is_open]:
            model = next(batches)
            tests |= _run((partial(tests[c].with_batch, model) for c in waiting), waiting, model.problem, rng)
            del model  # or two batches' bases would be held at once
            report(TESTING_SHARE * done / count)

    combiner, results = Combiner.of(problem, tests.values()), TestResults.of(p_values)
    results.p_values[columns] = combiner.together(tests.values())
    results.importance[columns] = [test.importance for test in tests.values()]
    _add_sets(results, first, combiner, {column: tests[column] for column in used}, rng)
    return results


def _run(
    jobs: Iterator[Callable[..., Any]], keys: list[int], on: Problem, rng: Generator, report: Report = quiet
) -> Tests:
    """Each column has its own generator, so that the number of threads changes nothing."""
    generators, tests = map(np.random.default_rng, rng.integers(2**63, size=len(keys))), []
    while some := list(islice(jobs, AT_ONCE)):
        tests += each(call, some, islice(generators, len(some)), threaded=on.rows >= THREADED_ROWS)
        report(len(tests) / len(keys))
    return dict(zip(keys, tests, strict=True))


def _add_sets(
    results: TestResults, model: OutcomeModel, combiner: Combiner, singles: Tests, rng: Generator
) -> None:
    problem = model.problem
    taken = {*np.flatnonzero(results.q_values <= SET_LEVEL).tolist(), *problem.untested}
    for sizes, single in product(SIZES, singles.values()):
        discoveries = len(set(results.leader[list(taken)])) - len(problem.untested)
        # Benjamini and Hochberg's bar, if this set and one more were found.
        bar = SET_LEVEL * (discoveries + 2) / (problem.columns - len(problem.untested))
        if found := find_set(model, combiner, single, sizes, taken, bar, rng):
            test, p_value = found
            results.p_values[test.columns], results.leader[test.columns] = p_value, test.columns[0]
            results.importance[test.columns] = test.importance
            taken.update(test.columns)
            if test.sparse:
                results.sparse.append(test.columns[0])
