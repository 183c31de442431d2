"""Scenarios with the troubles of real tables: categories, gaps, copies and coinciding rows."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayesieve.studies.replicate import Replicate, Scenario, replicate
from bayesieve.studies.scenarios.benchmarks import autoregressive, mixed


def neighbours(rng: Generator, n: int = 1000) -> Replicate:
    """Strong effects whose correlated neighbours are ready to stand in for them."""
    x = autoregressive(rng, 30, n, 0.7)
    return replicate(x, x[3] - x[10] + 0.7 * x[17] ** 2 + x[24] + rng.standard_normal(n), [3, 10, 17, 24])


def categories(rng: Generator, n: int = 2000) -> Replicate:
    """Null categories of 2 to 200 uneven levels, half of them tied to a true column."""
    x = rng.standard_normal((3, n))
    group = rng.integers(12, size=n)
    table = {"x1": x[0], "x2": x[1], "x3": x[2], "group": pd.Categorical(group)}
    for levels in (2, 3, 5, 10, 20, 50, 100, 200):
        for name, tie in (("free", 0.0), ("tied", 1.0)):
            rank = pd.Series(tie * x[0] + rng.standard_normal(n)).rank(pct=True).to_numpy()
            table[f"{name}{levels}"] = pd.Categorical(np.ceil(rank**1.5 * levels))
    y = x[0] + 0.4 * x[1] ** 2 + 0.2 * x[2] + 0.4 * rng.standard_normal(12)[group] + rng.standard_normal(n)
    return Replicate(pd.DataFrame(table), pd.Series(y, name="y"), (0, 1, 2, 3))


def five_binary(rng: Generator, n: int = 2000) -> Replicate:
    """Only 64 different rows exist, so nearly every row coincides with another."""
    x = rng.integers(2, size=(5, n)).astype(float)
    return replicate(x, 0.5 * x[0] - 0.5 * x[1] + 0.8 * x[0] * x[2] + rng.logistic(size=n) > 0, [0, 1, 2])


def with_gaps(scenario: Scenario, share: float, rng: Generator, **size: int) -> Replicate:
    """The same scenario with a share of its cells emptied at random."""
    data = scenario(rng, **size)
    return replace(data, X=data.X.mask(rng.random(data.X.shape) < share))


def doubled(scenario: Scenario, rng: Generator, **size: int) -> Replicate:
    """The same scenario with every row present twice."""
    data = scenario(rng, **size)
    rows = rng.permutation(2 * len(data.y)) // 2
    return replace(data, X=data.X.iloc[rows], y=data.y.iloc[rows])


MESSY: dict[str, Scenario] = {
    "categories": categories,
    "five-binary": five_binary,
    "neighbours-gaps": partial(with_gaps, neighbours, 0.2),
    "mixed-gaps": partial(with_gaps, mixed, 0.2),
    "mixed-twice": partial(doubled, mixed),
}
