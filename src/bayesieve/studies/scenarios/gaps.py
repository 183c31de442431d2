"""Scenarios with empty cells. A column is null if it is so in the complete table."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from bayesieve.studies.replicate import Replicate, Scenario, replicate
from bayesieve.studies.scenarios.draws import between, columns, effects, happens, some_of


def gaps_by_outcome(rng: Generator, n: int | None = None) -> Replicate:
    """Half the null columns, and one true one, go missing more often when y is low."""
    n = n or between(rng, 500, 1500)
    x = columns(rng, n, (16, 30), (0, 0.6))
    truth = some_of(rng, len(x), 4, 6)
    y = effects(rng, x[truth], (0.25, 0.6), 0.3) + rng.standard_normal(n)
    nulls = rng.permutation(np.setdiff1d(np.arange(len(x)), truth))
    for column in (*nulls[::2], truth[0]):
        x[column, happens(rng, -rng.uniform(0.5, 2) * y / y.std(), rng.uniform(0.2, 0.5))] = np.nan
    return replicate(x, y, truth)


def gaps_by_both(rng: Generator, n: int | None = None) -> Replicate:
    """True columns are measured more often with the disease, and with high values of a null column."""
    n = n or between(rng, 1000, 2500)
    x = columns(rng, n, (16, 30), (0.3, 0.7))
    chosen = some_of(rng, len(x), 8, 10)
    truth, prompts = chosen[::2], chosen[1::2]
    y = happens(rng, effects(rng, x[truth], (0.5, 1), 0.3), rng.uniform(0.3, 0.5))
    for column, prompt in zip(truth, prompts, strict=False):
        x[column, happens(rng, -rng.uniform(1, 2) * y - x[prompt], rng.uniform(0.2, 0.4))] = np.nan
    return replicate(x, y, truth)


def many_gaps(rng: Generator, n: int | None = None) -> Replicate:
    """Closely correlated columns, with 30 to 50% of the cells missing completely at random."""
    n = n or between(rng, 800, 2000)
    x = columns(rng, n, (15, 30), (0.7, 0.85))
    truth = some_of(rng, len(x), 3, 5)
    y = effects(rng, x[truth], (0.6, 1), 0.3) + rng.standard_normal(n)
    return replicate(np.where(rng.random(x.shape) < rng.uniform(0.3, 0.5), np.nan, x), y, truth)


def proxies_gaps(rng: Generator, n: int | None = None) -> Replicate:
    """Null columns are curves of true ones that have gaps, which a linear imputation cannot follow."""
    n = n or between(rng, 800, 2000)
    x = columns(rng, n, (15, 25))
    truth = rng.choice(len(x), 4, replace=False)
    a = x[truth]
    shapes = np.array([a[0] ** 2, 2 * np.abs(a[1]), np.exp(a[2] / 1.5), 2 * (a[3] > 0)])
    y = rng.uniform(0.4, 0.8, 4) @ shapes + rng.standard_normal(n)
    x = np.vstack([x, shapes + rng.uniform(0.4, 0.8) * rng.standard_normal(a.shape)])
    return replicate(np.where(rng.random(x.shape) < rng.uniform(0.1, 0.3), np.nan, x), y, truth)


def has_none(declared: bool, rng: Generator, n: int | None = None) -> Replicate:
    """Three columns are empty where there is nothing to measure, which matters. Their values do not.

    Null columns go with having none. The three are true only if their gaps are `declared` to be a value.
    """
    n = n or between(rng, 600, 2000)
    x = columns(rng, n, (16, 30))
    chosen = some_of(rng, len(x), 9, 11)
    sizes, related, truth = chosen[:3], chosen[3:6], chosen[6:]
    none = np.array([happens(rng, rng.uniform(0.5, 1.5) * x[j], rng.uniform(0.2, 0.6)) for j in related])
    y = effects(rng, x[truth], (0.2, 0.5), 0.3) - rng.uniform(0.5, 1, 3) @ none + rng.standard_normal(n)
    x[sizes] = np.where(none, np.nan, x[sizes])
    if not declared:
        return replicate(x, y, truth)
    return replace(replicate(x, y, [*truth, *sizes]), gaps_as_value=sizes.tolist())


GAPS: dict[str, Scenario] = {
    "gaps-by-outcome": gaps_by_outcome,
    "gaps-by-both": gaps_by_both,
    "many-gaps": many_gaps,
    "proxies-gaps": proxies_gaps,
    "has-none": partial(has_none, False),
    "has-none-declared": partial(has_none, True),
}
