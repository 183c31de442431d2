"""Effects that no curve or product of two columns shows: on the mean, or on the spread alone."""

from functools import partial

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats
from bayesieve.studies.replicate import Replicate, Scenario, replicate
from bayesieve.studies.scenarios.benchmarks import autoregressive
from bayesieve.studies.scenarios.draws import between, columns, effects, happens, some_of


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / values.std()


def _weighted_sum(rng: Generator, x: Floats) -> Floats:
    return _standardised((rng.uniform(0.5, 1.5, len(x)) * rng.choice([-1, 1], len(x))) @ x)


def product_of(rng: Generator, n: int | None = None, factors: tuple[int, int] = (3, 3)) -> Replicate:
    """One product of several columns, beside up to two ordinary effects."""
    n, count = n or between(rng, 2000, 5000), between(rng, *factors)
    x = columns(rng, n, (60, 500), (0, 0.4))
    truth = some_of(rng, len(x), count, count + 2)
    mean = rng.uniform(0.4, 1.2) * x[truth[:count]].prod(axis=0) + effects(
        rng, x[truth[count:]], (0.2, 0.6), 0.5
    )
    return replicate(x, mean + rng.standard_normal(n), truth)


def parity(
    rng: Generator, n: int | None = None, factors: int = 3, widths: tuple[int, int] = (60, 150)
) -> Replicate:
    """Whether an odd number of some yes/no columns are yes decides a number, or the odds of a class."""
    n = n or between(rng, 1000, 3000)
    x = (rng.random((between(rng, *widths), n)) < 0.5).astype(float)
    truth = some_of(rng, len(x), factors, factors)
    mean = rng.uniform(0.3, 1) * (2 * (x[truth].sum(axis=0) % 2) - 1)
    return replicate(
        x, mean + rng.standard_normal(n) if rng.random() < 0.5 else happens(rng, 2 * mean, 0.5), truth
    )


def single_index(rng: Generator, n: int | None = None) -> Replicate:
    """A curve of a weighted sum of 8 to 15 columns, with its linear trend taken out."""
    n = n or between(rng, 1000, 3000)
    x = columns(rng, n, (200, 200), (0, 0.4))
    truth = some_of(rng, len(x), 8, 15)
    z, pitch = _weighted_sum(rng, x[truth]), rng.uniform(1, 2)
    curve = [z**2, np.abs(z), np.cos(pitch * z), np.exp(-pitch * z**2), np.sin(pitch * z)][rng.integers(5)]
    mean = rng.uniform(0.5, 1.2) * _standardised(curve - z * np.mean(curve * z))
    return replicate(x, mean + rng.standard_normal(n), truth)


def composition(rng: Generator, n: int | None = None) -> Replicate:
    """A function of two weighted sums, each of three to six columns."""
    n = n or between(rng, 1000, 3000)
    x = columns(rng, n, (60, 300), (0, 0.4))
    truth = some_of(rng, len(x), 6, 12)
    u, v = (_weighted_sum(rng, x[part]) for part in np.array_split(truth, 2))
    inner = [np.sin(2 * u * v), np.tanh(2 * u) * np.cos(2 * v), np.abs(np.abs(u) - np.abs(v)), u * (v**2 - 1)]
    mean = rng.uniform(0.7, 1.5) * _standardised(inner[rng.integers(len(inner))])
    return replicate(x, mean + rng.standard_normal(n), truth)


def spread_only(rng: Generator, n: int | None = None, copies: bool = False) -> Replicate:
    """Columns that move only the size of the noise. With `copies`, it is Student's t(3), and null columns
    are noisy records of each of them: of its value, its size, or whether it is high.
    """
    n, count = n or between(rng, 800, 3000), between(rng, 2, 4)
    x = columns(rng, n, (30, 150))
    places = some_of(rng, len(x), 4 * count + 1, 4 * count + 3)
    spreading, records, shifting = np.split(places, [count, 4 * count])
    own = x[spreading]
    if copies:
        exact = np.concatenate([own, 1.7 * np.abs(own), 2.0 * (own > rng.uniform(-1, 1))])
        x[records] = exact + rng.uniform(0.3, 1, (len(records), 1)) * rng.standard_normal(exact.shape)
    noise = rng.standard_t(3, n) if copies else rng.standard_normal(n)
    y = effects(rng, x[shifting], (0.3, 0.7), 0.5) + noise * np.exp(effects(rng, own, (0.15, 0.4), 0.3))
    return replicate(x, y, np.r_[spreading, shifting])


def costs(rng: Generator, n: int | None = None) -> Replicate:
    """Most costs are zero. Some columns decide whether there is one, and others only its size."""
    n = n or between(rng, 1000, 3000)
    x = columns(rng, n, (30, 150))
    truth = some_of(rng, len(x), 4, 7)
    any_cost = happens(rng, effects(rng, x[truth[:2]], (0.5, 1)), rng.uniform(0.15, 0.6))
    size = effects(rng, x[truth[2:]], (0.2, 0.5), 0.3) + rng.uniform(0.7, 1.3) * rng.standard_normal(n)
    return replicate(x, any_cost * np.exp(6 + size), truth)


def spread_gaps(rng: Generator, n: int | None = None) -> Replicate:
    """Correlated columns with gaps, at random or by a neighbour's value. Some move the mean or the spread."""
    n = n or between(rng, 800, 3000)
    x = columns(rng, n, (15, 40), (0.5, 0.8))
    truth = some_of(rng, len(x), 4, 6)
    scale = np.exp(effects(rng, x[truth[:2]], (0.3, 0.6)))
    y = effects(rng, x[truth[2:]], (0.5, 1.5), 0.5) + scale * rng.standard_normal(n)
    recorded = x.copy()
    for column in truth:
        driver = x[rng.choice(np.setdiff1d(np.arange(len(x)), truth))]
        recorded[column, happens(rng, rng.uniform(0, 1.5) * driver, rng.uniform(0.05, 0.3))] = np.nan
    return replicate(recorded, y, truth)


def shared_spread(rng: Generator, n: int | None = None) -> Replicate:
    """The noise is larger in some sites, or in some periods, and those move most null columns too."""
    n = n or between(rng, 1000, 3000)
    x = columns(rng, n, (20, 50))
    truth, site = some_of(rng, len(x), 3, 5), rng.integers(between(rng, 30, 200), size=n)
    if in_time := rng.random() < 0.5:
        shared = autoregressive(rng, n, len(x) + 1, rng.uniform(0.9, 0.99)).T
    else:
        shared = rng.standard_normal((len(x) + 1, site.max() + 1))[:, site]
    x += rng.uniform(0, 1.5, (len(x), 1)) * shared[1:]
    noise = np.exp(rng.uniform(0.3, 0.8) * shared[0]) * rng.standard_normal(n)
    data = replicate(x, effects(rng, x[truth], (0.2, 0.5)) + noise, truth)
    if in_time:
        return data
    return Replicate(data.X.assign(site=[f"lab {s}" for s in site]), data.y, (*data.truth, len(x)))


DISCOVERY: dict[str, Scenario] = {
    "triple-product": product_of,
    "long-product": partial(product_of, factors=(4, 5)),
    "parity": parity,
    "long-parity": partial(parity, factors=4, widths=(10, 40)),
    "single-index": single_index,
    "composition": composition,
    "spread-only": spread_only,
    "spread-copies": partial(spread_only, copies=True),
    "spread-gaps": spread_gaps,
    "shared-spread": shared_spread,
    "costs": costs,
}
