"""Pooled null p-values must be no smaller than uniform ones, on fits that also have the benchmarks' power.

A few replicates cannot bound a false discovery rate; `make calibrate` does that.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesieve import SieveRegressor
from bayesieve.selection import procedure
from bayesieve.selection.nuisance import neighbourhoods
from bayesieve.selection.testing.conditional import conditional_test
from bayesieve.stats.scores import ScoreSums
from bayesieve.studies import Answer, run_study, simulate
from bayesieve.studies.methods import SieveMethod, selected_sets

LEVELS = (0.1, 0.05, 0.01, 0.001)
FALSE_ALARM = 1e-3  # the chance that uniform p-values fail at one level

# Scenario: (replicates, the least power). Bars sit below the full study's figures by their noise.
KINDS = {
    "independent": {"linear": (2, 0.9), "friedman": (3, 0.97), "products-wide": (2, 0.9), "null": (15, None)},
    "correlated": {"waves": (3, 0.9), "mixed": (5, 0.74), "weak-linear": (4, 0.62), "liang": (2, 0.8)},
    "proxies": {"proxies": (4, 0.9), "index-proxies": (4, 0.5), "near-duplicates-curved": (3, 0.7)},
    "uneven": {
        "uneven": (3, 0.9),
        "rare-carriers": (2, 0.9),
        "neighbours-gaps": (4, 0.9),
        "categories": (2, 0.85),
    },
    "classes": {"friedman-binary": (3, 0.8), "five-binary": (3, 0.85), "null-rare": (15, None)},
    "outcomes": {"counts-curved": (3, 0.7), "survival-curved": (3, 0.7), "targets-curved": (3, 0.6)},
    "structure": {"clustered-linear": (3, 0.6), "time-series-linear": (3, 0.5), "curves-curved": (3, 0.6)},
    "cohorts": {
        "cut-offs": (2, 0.85),
        "separated": (4, 0.95),
        "crossing-hazards": (2, 0.8),
        "few-rows": (20, 0.65),
    },
    "gaps": {
        "gaps-by-outcome": (3, 0.85),
        "many-gaps": (2, 0.85),
        "proxies-gaps": (3, 0.85),
        "has-none": (3, 0.8),
    },
    "designs": {
        "survey-weights": (4, 0.8),
        "many-sites": (3, 0.8),
        "stacked-imputations": (3, 0.7),
        "visits": (3, 0.7),
    },
}
SCENARIOS = {name: plan for kind in KINDS.values() for name, plan in kind.items()}


def too_small(p_values):
    """The levels below which there are more p-values than uniform ones would put there."""
    p_values = np.asarray(p_values)
    return [a for a in LEVELS if stats.binom.sf(np.sum(p_values <= a) - 1, len(p_values), a) < FALSE_ALARM]


def with_null_p_values(data, seed, levels):
    results = SieveMethod().fit(data, seed).results_
    null = results[~results["set"].isin(results["set"].iloc[list(data.truth)])].drop_duplicates("set")
    return [Answer(selected_sets(results), 0.1, measures={"null": null["p_value"].tolist()})]


@cache
def study(name):
    return run_study(name, [with_null_p_values], SCENARIOS[name][0], seed=7, jobs=1)


def pooled(names):
    return np.concatenate([p_values for name in names for p_values in study(name)["null"]])


@pytest.mark.parametrize("name", [name for name, (_, bar) in SCENARIOS.items() if bar])
def test_power(name):
    assert study(name)["power"].mean() >= SCENARIOS[name][1]


@pytest.mark.parametrize("kind", KINDS)
def test_null_p_values_of_each_kind_of_table(kind):
    assert len(pooled(KINDS[kind])) > 200
    assert too_small(pooled(KINDS[kind])) == []
    assert {name: too_small(pooled([name])) for name in KINDS[kind]} == {name: [] for name in KINDS[kind]}


def test_null_p_values_and_false_discoveries_over_all_scenarios():
    assert too_small(pooled(SCENARIOS)) == []
    rates = {name: study(name)["FDR"] for name in SCENARIOS}
    assert sum(rates.pop(name).sum() for name in ("null", "null-rare")) <= 5  # of 30 select anything
    assert pd.concat(rates).mean() <= 0.1


def test_null_p_values_of_columns_that_copy_true_effects():
    """Among many idle columns, the few that are confounded would not show."""
    p_values = []
    for name, copies, seeds in (("proxies", slice(4, 8), 12), ("spread-proxies", slice(2, 22), 3)):
        for seed in range(seeds):
            data = simulate(name, seed, 500)
            sieve = SieveRegressor(steps=300, random_state=seed).fit(data.X.iloc[:, : copies.stop], data.y)
            p_values += sieve.results_["p_value"][copies].tolist()
    assert too_small(p_values) == []


@pytest.fixture(scope="module")
def null_statistics():
    """Of every null column, also those that the screen would stop, in tables with one curved effect."""
    found = []

    def every_null_column(results, model, imputations, combiner, singles, rng):
        found.extend(conditional_test(model, [j], rng).statistics for j in range(1, model.problem.columns))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(procedure, "_add_sets", every_null_column)
        for seed in range(17):
            data = simulate("null", seed, 400)
            SieveRegressor(steps=100, random_state=0).fit(data.X.iloc[:, :31], data.y + np.abs(data.X["x1"]))
    return found


def by_component(statistics):
    """Linear, smooth, monotone, the first partner's and learned p-values, (5, columns)."""
    return np.transpose([[p.values[0] for c in s.components for p in c.p_values(0.0)] for s in statistics])


def test_each_component_is_valid_and_the_linear_one_is_uniform(null_statistics):
    p_values = by_component(null_statistics)
    assert list(map(too_small, p_values)) == [[]] * 5
    assert stats.kstest(p_values[0], "uniform").pvalue > FALSE_ALARM


def test_the_check_fails_if_the_scores_have_twice_their_variance(null_statistics, monkeypatch):
    scores = ScoreSums.scores
    monkeypatch.setattr(ScoreSums, "scores", lambda sums, bias=0.0: np.sqrt(2) * scores(sums, bias))
    assert all(map(too_small, by_component(null_statistics)[:4]))


def test_neighbourhoods_still_find_the_confounders(monkeypatch):
    for name, value in {"WIDE": 0, "LARGE": 0, "NEIGHBOURS": 8}.items():
        monkeypatch.setattr(neighbourhoods, name, value)
    for seed in range(2):
        data = simulate("proxies", seed)
        p_values = SieveRegressor(random_state=0).fit(data.X, data.y).results_["p_value"]
        assert p_values[:4].max() < 0.005 < p_values[4:8].min()  # the true columns, and their proxies
