"""A small seeded version of the benchmarks: power and false discoveries together."""

import pytest

from bayesieve import SieveRegressor
from bayesieve.selection.nuisance import neighbourhoods
from bayesieve.studies import run_study, simulate

# Scenario: (replicates, the least power). Bars sit below the full study's figures by their noise.
SCENARIOS = {
    "linear": (2, 0.9),
    "friedman": (3, 0.97),
    "waves": (3, 0.9),
    "products-wide": (2, 0.9),
    "mixed": (5, 0.74),
    "weak-linear": (4, 0.62),
    "liang": (2, 0.8),
    "proxies": (4, 0.9),
    "uneven": (3, 0.9),
    "index-proxies": (4, 0.5),
    "rare-carriers": (2, 0.9),
    "friedman-binary": (3, 0.8),
    "neighbours-gaps": (4, 0.9),
    "categories": (2, 0.85),
    "five-binary": (3, 0.85),
    "counts-curved": (3, 0.7),
    "survival-curved": (3, 0.7),
    "targets-curved": (3, 0.6),
    "clustered-linear": (3, 0.6),
    "time-series-linear": (3, 0.5),
    "near-duplicates-curved": (3, 0.7),
    "curves-curved": (3, 0.6),
}


@pytest.fixture(scope="module")
def study():
    return {name: run_study(name, "sieve", count, seed=7, jobs=1) for name, (count, _) in SCENARIOS.items()}


@pytest.mark.parametrize("name", SCENARIOS)
def test_power_without_a_flood_of_errors(study, name):
    assert study[name]["power"].mean() >= SCENARIOS[name][1]
    assert study[name]["FDR"].mean() <= 0.25


def test_false_discovery_rate_over_all_scenarios(study):
    rates = [rate for table in study.values() for rate in table["FDR"]]
    assert sum(rates) / len(rates) <= 0.1


def test_neighbourhoods_still_find_the_confounders(monkeypatch):
    for name, value in {"WIDE": 0, "LARGE": 0, "NEIGHBOURS": 8}.items():
        monkeypatch.setattr(neighbourhoods, name, value)
    for seed in range(2):
        data = simulate("proxies", seed)
        p_values = SieveRegressor(random_state=0).fit(data.X, data.y).results_["p_value"]
        assert p_values[:4].max() < 0.005 < p_values[4:8].min()  # the true columns, and their proxies


def test_null_outcomes_seldom_select_anything():
    table = run_study(["null", "null-rare"], "sieve", 15, seed=7, jobs=1)
    assert (table["FP"] > 0).sum() <= 5
