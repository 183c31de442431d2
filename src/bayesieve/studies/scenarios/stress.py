"""Scenarios designed to break the error rate, each by attacking one assumption of the test."""

from functools import partial

import numpy as np
from numpy.random import Generator

from bayesieve.studies.replicate import Replicate, Scenario, replicate
from bayesieve.studies.scenarios.benchmarks import autoregressive, proxies


def small(rng: Generator, n: int = 100) -> Replicate:
    """Too few rows for large-sample tails."""
    x = autoregressive(rng, 50, n, 0.5)
    mean = x[0] - x[9] + 0.7 * x[19] ** 2 + np.sin(2 * x[29])
    return replicate(x, mean + rng.standard_t(5, n), [0, 9, 19, 29])


def spread_proxies(rng: Generator, n: int = 1000) -> Replicate:
    """Null columns whose spread, like the noise's, grows with the true columns."""
    x = rng.standard_normal((50, n))
    x[2:12] *= np.exp(0.7 * x[0])
    x[12:22] *= 0.2 + np.abs(x[1])
    noise = rng.standard_normal(n) * np.exp(0.5 * x[0]) * (0.3 + np.abs(x[1]))
    return replicate(x, x[0] + x[1] ** 2 + noise, [0, 1])


def index_proxies(rng: Generator, n: int = 1000) -> Replicate:
    """Null columns that copy effects which no sum of curves and pairs can express."""
    x = rng.standard_normal((30, n))
    effects = np.array([np.sin(x[0] + x[1] + x[2]), np.tanh(2 * x[3] * x[4] * x[5])])
    x[6:8] = effects + 0.5 * x[6:8]
    return replicate(x, effects.sum(axis=0) + 0.7 * rng.standard_normal(n), range(6))


def dense_factor(rng: Generator, n: int = 400) -> Replicate:
    """Many effects too weak to model, all pulling along the factors that every column shares."""
    x = rng.uniform(0.3, 1, (300, 3)) @ rng.standard_normal((3, n)) + rng.standard_normal((300, n))
    slopes = np.r_[np.full(5, 0.35), np.full(55, 0.06)]
    return replicate(x, slopes @ x[:60] + rng.standard_normal(n), range(60))


def rare_carriers(rng: Generator, n: int = 800) -> Replicate:
    """Rare 0/1 columns whose carriers gather where skewed noise is largest."""
    load = rng.standard_normal(n)
    rates = np.geomspace(0.004, 0.05, 99)[::-1, None] * np.exp(load - 0.5)
    x = np.vstack([load, rng.random((99, n)) < rates])
    noise = (rng.exponential(size=n) - 1) * np.exp(load / 2)
    return replicate(x, load + 2 * x[1:6].sum(axis=0) + noise, range(6))


def manifold(rng: Generator, n: int = 1000) -> Replicate:
    """Every column is a different wave over the same two hidden variables."""
    phases = rng.normal(size=(40, 2)) @ rng.standard_normal((2, n)) + rng.uniform(0, 2 * np.pi, (40, 1))
    x = 1.4 * np.sin(phases) + 0.4 * rng.standard_normal((40, n))
    return replicate(x, x[0] + x[1] ** 2 + x[2] * x[3] + rng.standard_normal(n), range(4))


def outliers(rng: Generator, n: int = 500) -> Replicate:
    """Rows that are wild in all their columns at once, and noise with no variance."""
    x = autoregressive(rng, 50, n, 0.5) / np.sqrt(rng.chisquare(2.5, n) / 2.5)
    return replicate(x, x[0] + np.abs(x[10]) + 2 * np.tanh(x[20]) + rng.standard_t(2, n), [0, 10, 20])


STRESS: dict[str, Scenario] = {
    "small": small,
    "tight-proxies": partial(proxies, spread=0.15),
    "spread-proxies": spread_proxies,
    "index-proxies": index_proxies,
    "dense-factor": dense_factor,
    "rare-carriers": rare_carriers,
    "manifold": manifold,
    "outliers": outliers,
}
