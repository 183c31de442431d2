"""Run many columns' tests, and pool each over the imputations and batches."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from operator import call
from typing import Any

import numpy as np
from numpy.random import Generator

from bayesieve.network.training import Report, quiet
from bayesieve.selection.nuisance.gaps import Imputations
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.testing.conditional import ConditionalTest, with_doubts
from bayesieve.selection.testing.statistics import ScoreStatistics
from bayesieve.threads import MOST_THREADS, each

THREADED_ROWS = 900  # from here NumPy's part in a test outweighs Python's
AT_ONCE = MOST_THREADS  # tests between two reports of progress
UNPROMISING = 0.3  # a test with no p-value below this in the first imputation is not worth the others
FEWEST_DRAWS, STEADY = 3, 0.04  # so few that add so little to a variance still leave it 1,000 degrees

Tests = dict[int, ConditionalTest]


def run_jobs(
    jobs: Iterator[Callable[..., Any]], keys: list[int], rows: int, rng: Generator, report: Report = quiet
) -> dict[int, Any]:
    """Each job has its own generator, so that the number of threads changes nothing."""
    generators, results = map(np.random.default_rng, rng.integers(2**63, size=len(keys))), []
    while some := list(islice(jobs, AT_ONCE)):
        results += each(call, some, islice(generators, len(some)), threaded=rows >= THREADED_ROWS)
        report(len(results) / len(keys))
    return dict(zip(keys, results, strict=True))


def with_imputations(tests: Tests, imputations: Imputations, rng: Generator, everyone: bool = False) -> Tests:
    """These tests have seen the first imputation."""
    if not (problem := imputations.model.problem).gaps:
        return tests
    chosen = {key: test for key, test in tests.items() if everyone or test.statistics.smallest < UNPROMISING}
    pooled = _pooled(
        chosen, {key: [test.statistics] for key, test in chosen.items()}, imputations.rest(), rng
    )
    jobs = (
        partial(with_doubts, replace(tests[k], statistics=s), imputations.model) for k, s in pooled.items()
    )
    return tests | run_jobs(jobs, list(pooled), problem.rows, rng)


def with_batch(tests: Tests, imputations: Imputations, rng: Generator) -> Tests:
    imputing, recorded = ({key: t for key, t in tests.items() if t.imputes == kind} for kind in (True, False))
    pooled = _pooled(imputing, {}, chain([imputations.first], imputations.rest()), rng)
    pooled |= _pooled(recorded, {}, iter([imputations.model]), rng)
    return {key: replace(tests[key], statistics=tests[key].statistics + more) for key, more in pooled.items()}


def _pooled(
    tests: Tests, known: dict[int, list[ScoreStatistics]], models: Iterator[OutcomeModel], rng: Generator
) -> dict[int, ScoreStatistics]:
    """By Rubin's rules. A test that the imputations hardly move does not wait for them all."""

    def is_steady(some: list[ScoreStatistics]) -> bool:
        return len(some) >= FEWEST_DRAWS and ScoreStatistics.over_imputations(some).imputed_share < STEADY

    draws = {key: known.get(key, []) for key in tests}
    while (waiting := [key for key in tests if not is_steady(draws[key])]) and (model := next(models, None)):
        jobs = (partial(tests[key].repeated, model) for key in waiting)
        for key, statistics in run_jobs(jobs, waiting, model.problem.rows, rng).items():
            draws[key] += [statistics] if statistics else []
    return {key: ScoreStatistics.over_imputations(some) for key, some in draws.items() if some}
