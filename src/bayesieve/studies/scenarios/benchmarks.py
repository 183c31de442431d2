"""Simulated tables whose true columns are known."""

from functools import partial

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats
from bayesieve.studies.replicate import Replicate, Scenario, replicate


def autoregressive(rng: Generator, p: int, n: int, rho: float) -> Floats:
    x = rng.standard_normal((p, n))
    for j in range(1, p):
        x[j] = rho * x[j - 1] + np.sqrt(1 - rho**2) * x[j]
    return x


def equicorrelated(rng: Generator, p: int, n: int) -> Floats:
    return (rng.standard_normal(n) + rng.standard_normal((p, n))) / np.sqrt(2)


def linear(rng: Generator, n: int = 10_000) -> Replicate:
    x = np.array(
        [
            rng.normal(round(rng.uniform(0, 10)), round(rng.uniform(1, 5)), n)
            if rng.random() < 0.5
            else rng.binomial(int(rng.uniform(1, 10)), rng.uniform(0.1, 1), n)
            for _ in range(30)
        ],
        dtype=float,
    )
    truth = rng.choice(30, 10, replace=False)
    intercept, *slopes = rng.normal(2, 10, 11).round(2)
    return replicate(x, intercept + np.array(slopes) @ x[truth] + rng.normal(0, 2, n), truth)


def friedman(rng: Generator, n: int = 500) -> Replicate:
    x = rng.random((100, n))
    mean = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return replicate(x, mean + rng.standard_normal(n), range(5))


def waves(rng: Generator, n: int = 1000) -> Replicate:
    x = equicorrelated(rng, 100, n)
    mean = -np.cos(np.pi * x[0] / 1.5) + np.cos(np.pi * x[1]) + np.sin(np.pi * x[1] / 1.2)
    mean += np.abs(x[2]) ** 0.75 - x[3] ** 2 / 4
    return replicate(x, mean + rng.standard_normal(n), range(4))


def products(rng: Generator, n: int = 1000, p: int = 50) -> Replicate:
    x = rng.standard_normal((p, n))
    return replicate(x, x[0] * x[1] + x[2] * x[3] + x[4] * x[5] + rng.standard_normal(n), range(6))


def mixed(rng: Generator, n: int = 1000) -> Replicate:
    x = autoregressive(rng, 100, n, 0.7)
    truth = rng.choice(100, 12, replace=False)
    a = x[truth]
    mean = 0.3 * a[0] - 0.3 * a[1] + 0.25 * a[2] ** 2 - 0.5 * np.abs(a[3]) + 0.4 * np.sin(2 * a[4])
    mean += 0.45 * np.cos(2 * a[5]) + 0.6 * (a[6] > 0) + 0.5 * np.maximum(a[7], 0)
    mean += 0.35 * a[8] * a[9] + 0.6 * np.tanh(a[10]) * (a[11] > 0)
    return replicate(x, mean + rng.standard_normal(n), truth)


def weak_linear(rng: Generator, n: int = 1000) -> Replicate:
    x = autoregressive(rng, 100, n, 0.5)
    truth = rng.choice(100, 20, replace=False)
    slopes = rng.choice([-4.5, 4.5], 20) / np.sqrt(1000)  # the same effects at any sample size
    return replicate(x, slopes @ x[truth] + rng.standard_normal(n), truth)


def liang(rng: Generator, n: int = 500, p: int = 500) -> Replicate:
    x = equicorrelated(rng, p, n)
    mean = 10 * x[1] / (1 + x[0] ** 2) + 5 * np.sin(x[2] * x[3]) + 2 * x[4]
    return replicate(x, mean + rng.standard_normal(n), range(5))


def null(rng: Generator, n: int = 500) -> Replicate:
    return replicate(autoregressive(rng, 50, n, 0.5), rng.standard_t(5, n), [])


def proxies(rng: Generator, n: int = 1000, spread: float = 0.5) -> Replicate:
    x = rng.standard_normal((50, n))
    x[4:8] = spread * x[4:8] + [np.cos(2 * x[0]), x[1] ** 2, x[1] * x[2], np.maximum(x[3], 0)]
    mean = np.cos(2 * x[0]) + x[1] ** 2 / 2 + x[1] * x[2] + np.abs(x[3])
    return replicate(x, mean + rng.standard_normal(n), range(4))


def uneven(rng: Generator, n: int = 1000) -> Replicate:
    x = autoregressive(rng, 50, n, 0.5)
    rare = x[4::5] > 2
    x[2::3] = np.exp(x[2::3])
    x[4::5] = rare
    noise = rng.standard_t(3, n) * np.exp(x[0] / 2)
    return replicate(x, x[0] + x[1] ** 2 + x[6] * x[7] + noise, [0, 1, 6, 7])


def thresholded(scenario: Scenario, share: float, rng: Generator, **size: int) -> Replicate:
    """The same scenario with a yes/no outcome: whether y is among its largest `share`."""
    data = scenario(rng, **size)
    return Replicate(data.X, data.y > data.y.quantile(1 - share), data.truth)


BENCHMARKS: dict[str, Scenario] = {
    "linear": linear,
    "friedman": friedman,
    "waves": waves,
    "products": products,
    "products-wide": partial(products, p=500),
    "mixed": mixed,
    "weak-linear": weak_linear,
    "liang": liang,
    "liang-large": partial(liang, n=10_000, p=2000),
    "tall": partial(friedman, n=100_000),
    "null": null,
    "proxies": proxies,
    "uneven": uneven,
    "friedman-binary": partial(thresholded, friedman, 0.5),
    "mixed-binary": partial(thresholded, mixed, 0.5),
    "mixed-rare": partial(thresholded, mixed, 0.05),
    "null-binary": partial(thresholded, null, 0.5),
    "null-rare": partial(thresholded, null, 0.05),
}
