"""A p-value for every column: screen them all, test the promising ones, and group stand-ins."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import chain

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats, Mask
from bayesieve.network.training import Report
from bayesieve.selection.nuisance.gaps import Imputations
from bayesieve.selection.nuisance.neighbourhoods import with_neighbourhoods
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.results import PROMISING_LEVEL, TestResults
from bayesieve.selection.search.basis import Term, features_in
from bayesieve.selection.sets.stand_ins import find_set, set_starters
from bayesieve.selection.testing.combining import Combiner
from bayesieve.selection.testing.conditional import conditional_test, testable, with_column_networks
from bayesieve.selection.testing.pooling import Tests, run_jobs, with_batch, with_imputations
from bayesieve.stats.multiplicity import q_values
from bayesieve.stats.reductions import distinct, pooled

SET_LEVEL = 0.1  # sets are formed, once, as finely as this false discovery rate, the default, allows
SCREEN_LEVEL, NULLS_TESTED = 0.1, 10  # in one batch such a p-value earns a test, for so many null columns
TESTING_SHARE = 0.7  # of the progress bar; the rest is for sets

# Each batch after the first, with all curves or with those that some terms need.
Later = Callable[[list[Term] | None], Iterator[Imputations]]


def run_tests(
    recorded: OutcomeModel,
    imputations: Imputations,
    later: Later,
    count: int,
    left_out: Floats,
    rng: Generator,
    report: Report,
) -> TestResults:
    """There are `count` batches. `left_out` has p-values for the columns that they lack.

    The test of a column's values is kept under its number, and that of its gaps under the complement.
    """
    first, problem = imputations.first, recorded.problem
    screen = reduce(pooled, (batch.first.screen(count) for batch in chain([imputations], later(None))))
    p_values = np.minimum(screen.p_values(problem, ~problem.marks), left_out)
    gap_p_values = screen.p_values(problem, problem.marks)
    gap_p_values[np.setdiff1d(np.arange(problem.columns), problem.column[problem.marks])] = np.nan
    p_values[list(problem.untested)] = gap_p_values[list(problem.untested)] = np.nan

    spreading = features_in(first.spread.terms if first.spread else [])
    features = distinct(features_in(first.terms), first.used_by_networks(first.basis.features), spreading)
    used = distinct(problem.column[features]).tolist()
    used = [column for column in used if column not in problem.untested and testable(problem, column)]
    promising = np.flatnonzero(_promising(p_values, count))
    p_values[promising] = 1  # only its conditional test may select a column
    columns = distinct(used, [column for column in promising.tolist() if testable(problem, column)])
    for column, p_value in first.sites.p_values.items() if first.sites else ():
        p_values[column] = np.nan if column in problem.untested else p_value
    gaps = np.flatnonzero(_promising(gap_p_values, count))

    keys = np.r_[columns, ~gaps].tolist()
    views = zip(with_neighbourhoods(first, np.r_[columns, gaps]), keys, strict=True)
    jobs = (
        partial(conditional_test, v, [max(k, ~k)], more_to_come=count > 1, of_gaps=k < 0) for v, k in views
    )
    tests = run_jobs(jobs, keys, problem.rows, rng, lambda done: report(TESTING_SHARE * done / count))
    own = [tests[column] for column in columns]
    p_values[columns] = Combiner.of(problem, own).together(own)[0]
    hopeful = q_values(p_values) <= PROMISING_LEVEL
    leading = {c: tests[c] for c in columns.tolist() if hopeful[c] or (count > 1 and tests[c].is_open)}
    tests = with_imputations(tests | with_column_networks(first, leading, rng), imputations, rng, count > 1)

    batches = later(first.terms + [term for test in tests.values() for term in test.needs])
    for done in range(2, count + 1):
        if waiting := {key: test for key, test in tests.items() if test.is_open}:
            tests |= with_batch(waiting, next(batches), rng)
            report(TESTING_SHARE * done / count)

    own, results = [tests[column] for column in columns], TestResults.of(p_values, gap_p_values)
    combiner = Combiner.of(problem, own)
    if first.sites and first.sites.of_spread:
        results.mean_p_values[list(first.sites.p_values)] = 1
    results.p_values[columns], results.mean_p_values[columns] = combiner.together(own)
    results.gap_p_values[gaps] = [tests[key].statistics.p_values[0].values[0] for key in keys if key < 0]
    for key in reversed(keys):
        results.importance[max(key, ~key)] = tests[key].importance(recorded, rng)
    results.unexplained[columns] = [test.unexplained for test in own]
    results.rows_used[columns] = [test.rows(problem).mean() for test in own]
    _add_sets(results, recorded, imputations, combiner, {column: tests[column] for column in used}, rng)
    return results


def _promising(p_values: Floats, batches: int) -> Mask:
    level = min(SCREEN_LEVEL, NULLS_TESTED / len(p_values)) if batches == 1 else 0
    return (q_values(p_values) <= PROMISING_LEVEL) | (p_values <= level)


def _add_sets(
    results: TestResults,
    recorded: OutcomeModel,
    imputations: Imputations,
    combiner: Combiner,
    singles: Tests,
    rng: Generator,
) -> None:
    problem = recorded.problem
    taken = {*np.flatnonzero(results.q_values <= SET_LEVEL).tolist(), *problem.untested}

    def bar() -> float:
        """Benjamini and Hochberg's, if one set and one more were found."""
        discoveries = len(set(results.leader[list(taken)])) - len(problem.untested)
        return SET_LEVEL * (discoveries + 2) / max(problem.columns - len(problem.untested), 1)

    for sizes, single in set_starters(imputations.first, singles.values(), bar()):
        if found := find_set(imputations, combiner, single, sizes, taken, bar(), rng):
            test, p_values = found
            results.p_values[test.columns], results.mean_p_values[test.columns] = np.minimum(p_values, 1)
            results.leader[test.columns] = test.columns[0]
            results.importance[test.columns] = test.importance(recorded, rng)
            taken.update(test.columns)
            if test.sparse:
                results.sparse.append(test.columns[0])
