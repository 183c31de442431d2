"""Scenarios beyond one numeric outcome on independent rows. Each has linear or curved effects."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

from bayesieve.arrays import Floats
from bayesieve.studies.replicate import Replicate, Scenario, replicate
from bayesieve.studies.scenarios.benchmarks import autoregressive

TRUTH = [2, 9, 16, 23, 30, 37]  # far enough apart to be nearly independent


def _effects(x: Floats, curved: bool) -> Floats:
    """Six effects of about unit variance, (6, rows)."""
    a = x[TRUTH]
    if not curved:
        return a * np.array([1, -1, 1, -1, 1, -1])[:, None]
    product = np.tanh(a[4]) * np.tanh(a[5]) * 1.8
    return np.array(
        [a[0], 1.7 * np.abs(a[1]) - 1.35, 1.4 * np.cos(2 * a[2]), 1.4 * np.sin(2 * a[3]), product, product]
    )


def counts(curved: bool, rng: Generator, n: int = 800) -> Replicate:
    """Overdispersed, with an exposure that a null column predicts."""
    x = autoregressive(rng, 40, n, 0.5)
    exposure = np.exp(0.4 * x[5] + 0.3 * rng.standard_normal(n))
    mean = 2 * exposure * np.exp((0.25 if curved else 0.17) * _effects(x, curved).sum(axis=0))
    data = replicate(x, rng.poisson(mean * rng.gamma(2, 0.5, n)), TRUTH)
    return replace(data, outcome="count", exposure=exposure)


def survival(curved: bool, rng: Generator, n: int = 800) -> Replicate:
    """Weibull times with ties; a null column drives the censoring."""
    x = autoregressive(rng, 40, n, 0.5)
    hazard = np.exp((0.3 if curved else 0.22) * _effects(x, curved).sum(axis=0))
    time, censored = (rng.exponential(size=n) / hazard) ** (1 / 1.5), rng.exponential(2 * np.exp(0.5 * x[5]))
    y = pd.DataFrame({"event": time <= censored, "time": np.ceil(30 * np.minimum(time, censored))})
    return replace(replicate(x, time, TRUTH), y=y, outcome="survival")


def targets(curved: bool, rng: Generator, n: int = 600) -> Replicate:
    """Three targets with correlated noise. Half the effects touch one target, and half touch all."""
    x = autoregressive(rng, 40, n, 0.5)
    loadings = np.array([[1, 0, 0, 0.6, 0.6, 0.6], [0, 1, 0, -0.6, 0.6, 0.6], [0, 0, 1, 0.6, -0.6, 0.6]])
    noise = np.sqrt(0.7) * rng.standard_normal((3, n)) + np.sqrt(0.3) * rng.standard_normal(n)
    y = (0.3 if curved else 0.22) * loadings @ _effects(x, curved) + noise
    return replace(replicate(x, y[0], TRUTH), y=pd.DataFrame(y.T, columns=["y1", "y2", "y3"]))


def clustered(curved: bool, rng: Generator, n: int = 1000) -> Replicate:
    """Subjects of ten rows with an intercept each. Every other column is constant within a subject."""
    subject = np.arange(n) // 10
    x = autoregressive(rng, 40, n, 0.5)
    x[1::2] = autoregressive(rng, 20, subject[-1] + 1, 0.3)[:, subject]
    sizes = np.where(np.array(TRUTH) % 2, 0.4, 0.17) * (1.3 if curved else 1)
    y = (
        sizes @ _effects(x, curved)
        + 0.7 * rng.standard_normal(subject[-1] + 1)[subject]
        + rng.standard_normal(n)
    )
    return replace(replicate(x, y, TRUTH), cluster=subject)


def time_series(curved: bool, rng: Generator, n: int = 2000) -> Replicate:
    """Columns and noise that each follow their own past, with correlation 0.8."""
    shocks = np.vstack([autoregressive(rng, 40, n + 50, 0.5), rng.standard_normal(n + 50)])
    *x, noise = lfilter([0.6], [1, -0.8], shocks)[:, 50:]
    return replicate(np.array(x), 0.22 * _effects(np.array(x), curved).sum(axis=0) + noise, TRUTH)


def near_duplicates(curved: bool, rng: Generator, n: int = 1000) -> Replicate:
    """AR(0.95) columns."""
    x = autoregressive(rng, 40, n, 0.95)
    return replicate(x, 0.4 * _effects(x, curved).sum(axis=0) + rng.standard_normal(n), TRUTH)


def curves(curved: bool, rng: Generator, n: int = 400) -> Replicate:
    """Six curves on an uneven grid with gaps, two of them true, beside ten ordinary columns, one true."""
    grid = np.linspace(0, 1, 30) ** 1.3
    modes = np.cos(np.pi * np.arange(8)[:, None] * grid) / (1 + np.arange(8))[:, None]
    paths = autoregressive(rng, 6, 8 * n, 0.4).reshape(6, n, 8) @ modes
    ordinary = rng.standard_normal((n, 10))
    first = paths[0][:, 10:16].mean(axis=1)
    second = paths[3][:, :5].mean(axis=1) - paths[3][:, -5:].mean(axis=1)
    effects = 0.4 * first**2 + 0.7 * np.abs(second) if curved else 0.25 * first + 0.25 * second
    y = effects + 0.25 * ordinary[:, 0] + rng.standard_normal(n)
    seen = paths + 0.05 * rng.standard_normal(paths.shape)
    seen[rng.random(paths.shape) < 0.03] = np.nan
    names = [f"x{j + 1}" for j in range(10)] + [f"{c}_{1000 * t:.0f}" for c in "abcdef" for t in grid]
    table = pd.DataFrame(np.hstack([ordinary, *seen]), columns=names)
    declared = {c: list(range(10 + 30 * k, 40 + 30 * k)) for k, c in enumerate("abcdef")}
    return Replicate(table, pd.Series(y, name="y"), (0, *declared["a"], *declared["d"]), curves=declared)


_KINDS = (counts, survival, targets, clustered, time_series, near_duplicates, curves)
OUTCOMES: dict[str, Scenario] = {
    f"{kind.__name__.replace('_', '-')}-{shape}": partial(kind, shape == "curved")
    for kind in _KINDS
    for shape in ("linear", "curved")
}
