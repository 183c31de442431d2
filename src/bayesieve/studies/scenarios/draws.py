"""Parts of scenarios whose sizes, strengths and shapes are drawn anew for each replicate."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import expit

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.studies.scenarios.benchmarks import autoregressive


def between(rng: Generator, least: int, most: int) -> int:
    return int(rng.integers(least, most + 1))


def columns(rng: Generator, n: int, widths: tuple[int, int], rho: tuple[float, float] = (0, 0.5)) -> Floats:
    return autoregressive(rng, between(rng, *widths), n, rng.uniform(*rho))


def some_of(rng: Generator, count: Any, least: int, most: int) -> Indices:
    return rng.choice(count, between(rng, least, most), replace=False)


def effects(rng: Generator, x: Floats, sizes: tuple[float, float], curved: float = 0.0) -> Floats:
    """The sum of an effect for each row of `x`, of either sign. About the share `curved` are no lines."""
    shapes = np.array([x, (x**2 - 1) / np.sqrt(2), 1.7 * np.abs(x) - 1.35, 1.4 * np.sin(1.5 * x)])
    kinds = rng.integers(1, len(shapes), len(x)) * (rng.random(len(x)) < curved)
    slopes = rng.uniform(*sizes, len(x)) * rng.choice([-1, 1], len(x))
    return slopes @ shapes[kinds, np.arange(len(x))]


def happens(rng: Generator, log_odds: Floats, share: float) -> Mask:
    """Yes or no for each row, with the intercept that makes this share yes."""
    intercept = brentq(lambda shift: expit(log_odds + shift).mean() - share, -100, 100)
    return rng.random(len(log_odds)) < expit(log_odds + intercept)


def censored(time: Floats, until: Floats) -> pd.DataFrame:
    return pd.DataFrame({"event": time <= until, "time": np.minimum(time, until)})
