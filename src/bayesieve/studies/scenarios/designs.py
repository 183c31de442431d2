"""Scenarios whose rows are not a simple random sample: weights, counted cells, sites and subjects."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from bayesieve.arrays import Floats, Indices
from bayesieve.studies.replicate import Replicate, Scenario, replicate
from bayesieve.studies.scenarios.draws import between, columns, effects, happens, some_of

POPULATION = 25  # times the sample, so that few rows are sure to be drawn


def survey_weights(rng: Generator, n: int | None = None) -> Replicate:
    """Who is sampled depends on some columns, on chance, and on y together with two null columns."""
    n = n or between(rng, 800, 2000)
    x = columns(rng, POPULATION * n, (15, 30))
    chosen = some_of(rng, len(x), 6, 8)
    informative, truth = chosen[:2], chosen[2:]
    y = effects(rng, x[truth], (0.12, 0.3)) + rng.standard_normal(x.shape[1])
    tilt = effects(rng, x[some_of(rng, len(x), 2, 3)], (0.2, 0.5)) + rng.uniform(0, 0.4) * y
    tilt += rng.uniform(0.2, 0.5, 2) @ np.tanh(x[informative] * y) + 0.4 * rng.standard_normal(len(y))
    chance = np.minimum(n * np.exp(tilt) / np.exp(tilt).sum(), 1)
    rows = rng.random(len(y)) < chance
    return replace(replicate(x[:, rows], y[rows], truth), weight=rng.uniform(1, 500) / chance[rows])


def class_weights(rng: Generator, n: int | None = None) -> Replicate:
    """Weights that balance a class of about 6%."""
    x = columns(rng, n or between(rng, 800, 2000), (15, 30))
    truth = some_of(rng, len(x), 4, 6)
    y = happens(rng, effects(rng, x[truth], (0.4, 0.8), 0.3), rng.uniform(0.04, 0.08))
    return replace(replicate(x, y, truth), weight=0.5 / np.where(y, y.mean(), 1 - y.mean()))


def counted_cells(rng: Generator, n: int | None = None) -> Replicate:
    """A contingency table of `n` people: one row for each combination of yes/no answers."""
    n = n or int(10 ** rng.uniform(3, 5))
    x = (columns(rng, n, (6, 8), (0.3, 0.6)) > rng.uniform(0, 0.7)).astype(float)
    truth = some_of(rng, len(x), 2, 3)
    y = rng.random(n) < expit(effects(rng, x[truth], (20 / np.sqrt(n), 40 / np.sqrt(n))) - 0.5)
    cells, frequency = np.unique(np.vstack([x, y]), axis=1, return_counts=True)
    return replace(replicate(cells[:-1], cells[-1] > 0, truth), frequency=frequency)


def many_sites(rng: Generator, n: int | None = None) -> Replicate:
    """A text column of hundreds of sites moves y and half of the columns."""
    n = n or between(rng, 2000, 4000)
    sites = max(int(n / rng.uniform(4, 10)), 1)
    site = rng.choice(sites, n, p=rng.dirichlet(np.full(sites, 4)))
    x, level = columns(rng, n, (15, 30)), rng.standard_normal(sites)
    moved = rng.random((len(x), 1)) < 0.5
    x += (moved * rng.uniform(0.3, 1.2, moved.shape) * (level + rng.normal(0, 0.7, (len(x), sites))))[:, site]
    truth = some_of(rng, len(x), 3, 6)
    y = effects(rng, x[truth], (0.06, 0.2)) + rng.uniform(0.5, 1.2) * level[site] + rng.standard_normal(n)
    return _with_column(replicate(x, y, truth), "site", [f"site {k}" for k in site], True)


def eight_sites(rng: Generator, n: int | None = None) -> Replicate:
    """A true `site_id` of eight numbered levels, which moves half of the columns."""
    n = n or between(rng, 400, 1500)
    x, site, level = columns(rng, n, (15, 30)), rng.integers(8, size=n), rng.permutation(8) / 3.5 - 1
    x[::2] += rng.uniform(0.5, 1.5, (len(x[::2]), 1)) * level[site]
    truth = some_of(rng, len(x), 3, 5)
    y = effects(rng, x[truth], (0.2, 0.4), 0.3) + rng.uniform(0.7, 1.5) * level[site] + rng.standard_normal(n)
    return _with_column(replicate(x, y, truth), "site_id", site + 1, True)


def visits(rng: Generator, n: int | None = None) -> Replicate:
    """Repeated visits, with the subject's number as a column. One true column is constant in a subject."""
    subject, x = _nested(rng, n or between(rng, 600, 1500), rng.uniform(3, 8))
    truth = [2 * rng.integers(len(x) // 2), *2 * some_of(rng, len(x) // 2, 2, 4) + 1]
    y = effects(rng, x[truth[:1]], (0.35, 0.6)) + effects(rng, x[truth[1:]], (0.15, 0.35), 0.3)
    y += rng.uniform(0.6, 1.2) * rng.standard_normal(subject.max() + 1)[subject]
    data = replicate(x, y + rng.standard_normal(len(y)), truth)
    return _with_column(data, rng.choice(["subject", "id", "patient_no"]), subject + 1001, False)


def cluster_trial(rng: Generator, n: int | None = None) -> Replicate:
    """Clinics are randomised to an arm. Half the columns describe the clinic, and half the patient."""
    n = n or between(rng, 1000, 2500)
    clinic, x = _nested(rng, n, max(n / between(rng, 40, 80), 1))
    x[0] = rng.permutation(clinic.max() + 1)[clinic] % 2
    truth = [0, *2 * some_of(rng, len(x) // 2, 2, 4) + 1]
    y = rng.uniform(0.5, 0.9) * x[0] + effects(rng, x[truth[1:]], (0.15, 0.3), 0.3)
    y += rng.uniform(0.25, 0.5) * rng.standard_normal(clinic.max() + 1)[clinic] + rng.standard_normal(n)
    return _with_column(replicate(x, y, truth), "clinic", [f"clinic {k}" for k in clinic], True)


def stacked_imputations(rng: Generator, n: int | None = None) -> Replicate:
    """Five completed copies of one table, numbered by `.imp`, with each person's number in `.id`."""
    people = n // 5 if n else between(rng, 150, 500)
    x = columns(rng, people, (15, 30), (0, 0))  # independent, or such crude imputations would leave no null
    truth = some_of(rng, len(x), 3, 5)
    y = effects(rng, x[truth], (0.3, 0.6), 0.3) + rng.standard_normal(people)
    gaps = np.tile(rng.random(x.shape) < rng.uniform(0.05, 0.2), 5)
    data = replicate(np.where(gaps, rng.standard_normal(gaps.shape), np.tile(x, 5)), np.tile(y, 5), truth)
    copy, person = np.divmod(np.arange(5 * people), people)
    return _with_column(_with_column(data, ".imp", copy + 1, False), ".id", person + 1, False)


def _nested(rng: Generator, n: int, size: float) -> tuple[Indices, Floats]:
    """Each row's unit, and columns: the even ones are constant in a unit, and the odd ones vary."""
    unit = pd.factorize(np.sort(rng.integers(max(int(n / size), 1), size=n)))[0]
    x = columns(rng, unit.max() + 1, (16, 30), (0, 0.3))[:, unit]
    shared = rng.uniform(0, 0.7, (len(x[1::2]), 1))
    x[1::2] = np.sqrt(shared) * x[1::2] + np.sqrt(1 - shared) * rng.standard_normal(x[1::2].shape)
    return unit, x


def _with_column(data: Replicate, name: str, cells: object, true: bool) -> Replicate:
    truth = (*data.truth, data.X.shape[1]) if true else data.truth
    return replace(data, X=data.X.assign(**{str(name): np.asarray(cells)}), truth=truth)


_KINDS = (survey_weights, class_weights, counted_cells, many_sites, eight_sites, visits, cluster_trial)
DESIGNS: dict[str, Scenario] = {
    kind.__name__.replace("_", "-"): kind for kind in (*_KINDS, stacked_imputations)
}
