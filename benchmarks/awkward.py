"""Kinds of table that no default was set on, each drawn to break the error rate in a way of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesieve.studies.replicate import replicate
from bayesieve.studies.scenarios.draws import censored, columns, effects, happens


def crossed_raters(rng, n=1500):
    """Each of 150 patients is scored by some of 50 raters. Null columns describe the one or the other."""
    patient, rater, x = rng.integers(150, size=n), rng.integers(50, size=n), columns(rng, n, (18, 18))
    x[6:12], x[12:] = rng.standard_normal((6, 150))[:, patient], rng.standard_normal((6, 50))[:, rater]
    y = effects(rng, x[:3], (0.15, 0.3)) + rng.normal(0, 0.7, 150)[patient] + rng.normal(0, 0.5, 50)[rater]
    data = replicate(x, y + rng.standard_normal(n), [0, 1, 2, 19])
    return replace(data, X=data.X.assign(patient=patient + 100, rater=[f"rater {k}" for k in rater]))


def twins(rng, n=800):
    """Pairs in random order, under a code whose name says nothing, who share most of everything."""
    pair = rng.permutation(n) // 2
    x = 0.9 * columns(rng, n // 2, (20, 20))[:, pair] + 0.4 * rng.standard_normal((20, n))
    y = effects(rng, x[:3], (0.3, 0.5)) + rng.standard_normal(n // 2)[pair] + 0.5 * rng.standard_normal(n)
    data = replicate(x, y, range(3))
    return replace(data, X=data.X.assign(code=pair + 5000))


def unnumbered_copies(rng, n=300):
    """Three stacked imputations with no column that says whose a row is."""
    x = columns(rng, n, (20, 20), (0, 0))
    y = effects(rng, x[:3], (0.3, 0.6)) + rng.standard_normal(n)
    gaps = np.tile(rng.random(x.shape) < 0.15, 3)
    return replicate(np.where(gaps, rng.standard_normal(gaps.shape), np.tile(x, 3)), np.tile(y, 3), range(3))


def repeated_rows(rng, n=300):
    """A third of the rows come several times, and one of all zeros as often as all the others."""
    x = columns(rng, n, (20, 20), (0, 0))
    y = effects(rng, x[:3], (0.3, 0.6)) + rng.standard_normal(n) + 3
    times = np.where(rng.random(n) < 1 / 3, rng.integers(2, 7, n), 1)
    x[:, 0], y[0], times[0] = 0, 0, times.sum()
    return replicate(np.repeat(x, times, axis=1), np.repeat(y, times), range(3))


def graded_gaps(rng, n=1200):
    """Grades as text, missing more often in the healthy. Null numbers go with the true grades."""
    hidden = columns(rng, n, (6, 6))
    grades = np.digitize(hidden, [-0.6, 0.3, 1])
    y = happens(rng, 0.8 * grades[0] - 0.7 * grades[1] + 1.2 * (grades[2] == 1), 0.4)
    x = np.vstack([grades + rng.standard_normal(grades.shape), rng.standard_normal((6, n))])
    data = replicate(x, y, [12, 13, 14])
    text = {f"grade{k}": pd.Series(np.array([*"WXYZ"])[grade]) for k, grade in enumerate(grades)}
    text = {name: cells.mask(happens(rng, -1.5 * y, 0.3)) for name, cells in text.items()}
    return replace(data, X=data.X.assign(**text))


def case_cohort(rng, n=8000):
    """All who die and a tenth of the rest, with weights. Null columns move the censoring."""
    x = columns(rng, n, (16, 16))
    time = rng.exponential(25 * np.exp(-effects(rng, x[:3], (0.25, 0.5))))
    y = censored(time, rng.exponential(np.exp(0.6 * x[8] - 0.6 * x[12])))
    rows = y["event"].to_numpy() | (rng.random(n) < 0.1)
    y = y[rows].reset_index(drop=True)
    data = replicate(x[:, rows], time[rows], range(3))
    return replace(data, y=y, outcome="survival", weight=np.where(y["event"], 1, 10.0))


def wild_weights(rng, n=1000):
    """A yes/no outcome, with weights so uneven that a few dozen rows carry most of them."""
    x = columns(rng, n, (20, 20))
    y = happens(rng, effects(rng, x[:3], (0.8, 1.2)), 0.2)
    return replace(replicate(x, y, range(3)), weight=rng.lognormal(0, 1.6, n))


def neighbourhood_effects(rng, n=1500):
    """Houses in random order, whose price and null columns vary smoothly over a map of two true columns."""
    place = rng.uniform(-1, 1, (2, n))
    phases = rng.normal(0, 4, (13, 20, 2)) @ place + rng.uniform(0, 2 * np.pi, (13, 20, 1))
    fields = np.cos(phases).sum(axis=1) / np.sqrt(10)
    x = np.vstack([place, rng.standard_normal((2, n)), fields[1:] + 0.7 * rng.standard_normal((12, n))])
    return replicate(x, 0.7 * fields[0] + effects(rng, x[2:4], (0.2, 0.4)) + rng.standard_normal(n), range(4))


def detection_limits(rng, n=1000):
    """Assays recorded as half their limit below it, and an outcome that is zero for most rows."""
    x = np.exp(columns(rng, n, (20, 20), (0.5, 0.7)))
    x = np.where(x < 0.8, 0.4, x)
    cost = happens(rng, effects(rng, np.log(x[[2, 9, 15]]), (0.6, 1)), 0.25) * rng.lognormal(5, 1.3, n)
    return replicate(x, cost, [2, 9, 15])


_KINDS = (crossed_raters, twins, unnumbered_copies, repeated_rows, graded_gaps, case_cohort, wild_weights)
AWKWARD = {
    kind.__name__.replace("_", " "): kind for kind in (*_KINDS, neighbourhood_effects, detection_limits)
}
