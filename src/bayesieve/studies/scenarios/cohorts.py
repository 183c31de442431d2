"""Scenarios from clinical studies: cut-offs, hazards that cross, few rows and few events."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from bayesieve.studies.replicate import Replicate, Scenario, replicate
from bayesieve.studies.scenarios.draws import between, censored, columns, effects, happens, some_of


def cut_offs(rng: Generator, n: int | None = None) -> Replicate:
    """The outcome jumps at cut-offs. Null columns record them, with noise or with some wrong entries."""
    n = n or between(rng, 500, 3000)
    x = columns(rng, n, (20, 40))
    truth = some_of(rng, len(x), 3, 5)
    above = x[truth] > rng.uniform(-1, 1, (len(truth), 1))
    noisy = above + rng.uniform(0.2, 0.6, (len(truth), 1)) * rng.standard_normal(above.shape)
    flipped = above ^ (rng.random(above.shape) < rng.uniform(0.05, 0.2, (len(truth), 1)))
    y = rng.uniform(1, 3, len(truth)) @ above + rng.standard_normal(n)
    return replicate(np.vstack([x, noisy, flipped]), y, truth)


def separated(rng: Generator, n: int | None = None) -> Replicate:
    """A class that follows exactly from one column, from a sum of two, or from two cut-offs."""
    x = columns(rng, n or between(rng, 200, 1500), (10, 40))
    truth, kind, cuts = rng.choice(len(x), 2, replace=False), rng.integers(3), rng.uniform(-0.7, 0.7, 2)
    first, second = x[truth] - cuts[:, None]
    y = (first > 0, first + rng.uniform(0.5, 1) * second > 0, (first > 0) & (second > 0))[kind]
    return replicate(x, y, truth[: 1 + (kind > 0)])


def crossing_hazards(rng: Generator, n: int | None = None) -> Replicate:
    """An arm and a measurement whose effects change sign over time. Two null columns move the censoring."""
    n = n or between(rng, 400, 1200)
    x = columns(rng, n, (15, 30))
    arm, marker, plain, *censoring = rng.choice(len(x), 5, replace=False)
    x[arm] = x[arm] > 0
    shape = np.exp(rng.uniform(0.8, 1.5) * (x[arm] - 0.3) + rng.uniform(0.25, 0.45) * x[marker])
    time = (rng.exponential(size=n) / np.exp(rng.uniform(0.3, 0.6) * x[plain])) ** (1 / shape)
    until = rng.exponential(rng.uniform(2, 5) * np.exp(rng.uniform(0.3, 0.8, 2) @ x[censoring]))
    return replace(replicate(x, time, [arm, marker, plain]), y=censored(time, until), outcome="survival")


def tied_times(rng: Generator, n: int | None = None) -> Replicate:
    """Events are seen only at a few visits. A null column moves the censoring."""
    n = n or between(rng, 400, 1200)
    x = columns(rng, n, (15, 30))
    *truth, censoring = some_of(rng, len(x), 4, 6)
    time = np.ceil(rng.exponential(rng.uniform(1, 4) / np.exp(effects(rng, x[truth], (0.25, 0.6), 0.3))))
    until = np.minimum(np.ceil(rng.exponential(8 * np.exp(0.7 * x[censoring]))), between(rng, 3, 8))
    return replace(replicate(x, time, truth), y=censored(time, until), outcome="survival")


def few_rows(rng: Generator, n: int | None = None) -> Replicate:
    """About 50 rows and 10 columns, with linear effects."""
    n = n or between(rng, 40, 60)
    x = columns(rng, n, (8, 12))
    truth = some_of(rng, len(x), 3, 5)
    return replicate(x, effects(rng, x[truth], (0.4, 0.8)) + rng.standard_normal(n), truth)


def small_cohort(rng: Generator, n: int | None = None) -> Replicate:
    """About 140 deaths in 350 patients. Half the columns are skewed; a block is unmeasured in a fifth."""
    n = n or between(rng, 300, 400)
    x = columns(rng, n, (14, 18), (0.3, 0.6))
    x[::2] = np.exp(rng.uniform(0.4, 0.9, (len(x[::2]), 1)) * x[::2])
    x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    truth = some_of(rng, len(x), 4, 6)
    time = rng.exponential(np.exp(-effects(rng, x[truth], (0.25, 0.55))))
    until = rng.uniform(0.3, 1.7, n)
    until *= np.quantile(time / until, rng.uniform(0.35, 0.45))
    x[np.ix_(some_of(rng, len(x), 4, 7), rng.random(n) < 0.2)] = np.nan
    return replace(replicate(x, time, truth), y=censored(time, until), outcome="survival")


def rare_class(rng: Generator, n: int | None = None) -> Replicate:
    """A class of about 2% in about 3,000 rows, with linear odds."""
    x = columns(rng, n or between(rng, 2500, 3500), (15, 30))
    truth = some_of(rng, len(x), 4, 6)
    return replicate(x, happens(rng, effects(rng, x[truth], (0.3, 0.7)), rng.uniform(0.015, 0.025)), truth)


def sorted_rows(rng: Generator, n: int | None = None) -> Replicate:
    """Independent patients in order of age, which has a strong, ragged effect and moves other columns."""
    n = n or between(rng, 600, 2000)
    x, age = columns(rng, n, (15, 30)), np.sort(rng.standard_normal(n))
    x += rng.uniform(0, 0.7, (len(x), 1)) * age
    truth = some_of(rng, len(x), 4, 6)
    ragged = np.sin(rng.uniform(3, 7) * age) + np.exp(age)
    y = ragged + effects(rng, x[truth], (3 / np.sqrt(n), 6 / np.sqrt(n))) + rng.standard_normal(n)
    return replicate(np.vstack([x, age]), y, [*truth, len(x)])


def rising_exposure(rng: Generator, n: int | None = None) -> Replicate:
    """A series of counts in a growing population. The columns and the noise follow their own past."""
    n, memory = n or between(rng, 1000, 2500), rng.uniform(0.7, 0.9)
    shocks = np.vstack([columns(rng, n + 50, (15, 30)), rng.standard_normal(n + 50)])
    series = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[:, 50:]
    truth, exposure = some_of(rng, len(series) - 1, 3, 5), np.linspace(10, rng.uniform(15, 40), n)
    counts = rng.poisson(exposure * np.exp(effects(rng, series[truth], (0.1, 0.2)) + 0.4 * series[-1]))
    return replace(replicate(series[:-1], counts, truth), outcome="count", exposure=exposure)


_KINDS = (cut_offs, separated, crossing_hazards, tied_times, few_rows, small_cohort, rare_class)
COHORTS: dict[str, Scenario] = {
    kind.__name__.replace("_", "-"): kind for kind in (*_KINDS, sorted_rows, rising_exposure)
}
