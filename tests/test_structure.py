"""Stand-ins, groups, kept columns, curves, budgets, clusters and the further outcomes."""

import numpy as np
import pandas as pd
import pytest

from bayesieve import SieveCounts, SieveError, SieveRegressor, SieveSurvival
from bayesieve.encoding.curve import grid_of
from bayesieve.families.survival import concordance
from bayesieve.studies import simulate


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.standard_normal((500, 8)), columns=[*"abcdefgh"])


def selected(sieve):
    results = sieve.results_
    return set(results["set"][results["selected"]])


def test_duplicates_and_sums_are_reported_as_sets(X, rng):
    X = X.assign(twin=2 * X["a"] + 1, total=X["c"] + X["d"])
    y = X["a"] + X["b"] + X["total"] + rng.standard_normal(500)
    sieve = SieveRegressor(0.05, random_state=0).fit(X, y)
    sets = selected(sieve)
    assert {"a | twin", "b"} <= sets
    assert any("total" in name.split(" | ") and name != "total" for name in sets)
    assert sieve.results_.set_index("variable").loc[["a", "twin"], "selected"].all()


def test_a_category_and_its_code_are_one_set(X, rng):
    code = rng.integers(15, size=500)
    X = X.assign(code=code, label=[f"level {value}" for value in code])
    y = rng.standard_normal(15)[code] + rng.standard_normal(500)
    assert selected(SieveRegressor(0.01, random_state=0).fit(X, y)) == {"code | label"}


def test_a_group_pools_effects_and_a_kept_column_is_not_tested(X, rng):
    y = 0.13 * X[[*"abc"]].sum(axis=1) + X["h"] + rng.standard_normal(500)
    sieve = SieveRegressor(
        0.01, groups={"diet": ["[ab]", 2], "noise": ["d", "e"]}, keep="G", random_state=0
    ).fit(X, y)
    assert selected(sieve) == {"diet", "g", "h"}
    results = sieve.results_.set_index("variable")
    assert results.loc[[*"abc"], ["p_value", "inclusion"]].nunique().tolist() == [1, 1]
    assert np.isnan(results.loc["g", "q_value"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"groups": {"one": "z*"}}, 'no column "z\\*"'),
        ({"groups": {"one": "a"}, "keep": "a"}, "more than one"),
        ({"groups": {"h": "a"}}, "name of another column"),
        ({"curves": {"short": ["a", "b"]}}, "needs 4"),
        ({"groups": ["a", "b"]}, "must map names"),
    ],
)
def test_bad_declarations(X, settings, message):
    with pytest.raises(SieveError, match=message):
        SieveRegressor(**settings).fit(X, X["a"])


def test_a_curve_is_selected_whole_and_its_stretch_is_found(rng):
    walks = rng.standard_normal((2, 600, 40)).cumsum(axis=2)
    y = 0.5 * (walks[0, :, 20:24].mean(axis=1)) + rng.standard_normal(600)
    X = pd.DataFrame(np.hstack(walks), columns=[f"{c}{t}" for c in "uv" for t in range(40)])
    X = X.mask(rng.random(X.shape) < 0.02).sample(frac=1, axis=1, random_state=0)
    sieve = SieveRegressor(0.05, curves={"u": "u*", "v": "v*"}, random_state=0).fit(X, y)
    assert selected(sieve) == {"u"}
    assert sieve.get_support().sum() == 40
    stretches = sieve.stretches_.query("selected")
    assert ["u", "u20", "u23"] in stretches[["curve", "first", "last"]].to_numpy().tolist()
    assert len(stretches) <= 3
    assert np.std(sieve.predict(X) - y) < 1.1


@pytest.mark.parametrize(
    ("names", "grid"),
    [
        (["nm850", "nm852.5", "nm900"], [850, 852.5, 900]),
        (["day-1", "day-2"], [1, 2]),
        (["t_-2", "t_0", "t_3"], [-2, 0, 3]),
        (["jan1", "jan2", "feb1"], [0, 1, 2]),
    ],
)
def test_grid_from_names(names, grid):
    assert list(grid_of(names)) == grid


def test_a_budget_skips_redundant_columns_and_needs_no_others(X, rng):
    X["echo"] = X["a"] + 0.1 * rng.standard_normal(500)
    y = 2 * X["a"] + X["b"] * X["c"] + 0.2 * X["d"] + 0.5 * rng.standard_normal(500)
    sieve = SieveRegressor(budget=3, random_state=0).fit(X, y)
    assert list(sieve.get_feature_names_out()) == ["a", "b", "c"]
    np.testing.assert_array_equal(sieve.predict(X.assign(d=np.nan, echo=0)), sieve.predict(X))


def test_clusters_count_once(rng):
    subject = np.repeat(np.arange(40), 25)[rng.permutation(1000)]
    X = (
        pd.DataFrame(rng.standard_normal((40, 10))[subject])
        .add_prefix("x")
        .assign(dose=rng.standard_normal(1000))
    )
    y = rng.standard_normal(40)[subject] + 0.3 * X["dose"] + 0.5 * rng.standard_normal(1000)
    assert selected(SieveRegressor(random_state=0).fit(X.assign(who=subject), y, cluster="who")) == {"dose"}
    assert selected(SieveRegressor(random_state=0).fit(X, y)) == {"dose"}  # told by what their rows share
    assert selected(SieveRegressor(units=False, random_state=0).fit(X, y)) > {"dose"}  # false ones


def test_blocks_are_announced_but_not_for_a_sorted_table():
    series, plain = simulate("time-series-linear", 0), simulate("friedman", 0)
    assert "each block of" in SieveRegressor(random_state=0).fit(series.X.iloc[:, :10], series.y).notes_[0]
    order = plain.y.argsort()
    assert SieveRegressor(random_state=0).fit(plain.X.iloc[order, [0, 3, 7]], plain.y[order]).notes_ == []


def test_counts_follow_their_exposure(X, rng):
    exposure = 1000 * np.exp(X["b"])
    rate = 0.004 * np.exp(0.5 * X["a"])
    sieve = SieveCounts(0.05, random_state=0).fit(X, rng.poisson(rate * exposure), exposure=exposure)
    assert selected(sieve) == {"a"}
    assert np.abs(np.log(sieve.predict(X, exposure) / (rate * exposure))).mean() < 0.06
    with pytest.raises(SieveError, match="no count"):
        SieveCounts().fit(X, X["a"])


def test_survival_recovers_the_hazard_and_the_baseline(X, rng):
    time, censored = rng.exponential(np.exp(-X["a"])), rng.exponential(3, 500)
    y = np.rec.fromarrays([time < censored, np.minimum(time, censored)], names="status,days")
    sieve = SieveSurvival(0.02, random_state=0).fit(X, y)
    assert selected(sieve) == {"a"}
    assert np.polyfit(X["a"], sieve.predict(X), 1)[0] == pytest.approx(1, abs=0.15)
    chances = sieve.predict_survival(X, [0, 1])
    assert np.abs(chances - np.exp(-np.outer(np.exp(X["a"]), [0, 1]))).mean() < 0.03
    assert sieve.score(X, y) > 0.68
    with pytest.raises(SieveError, match="must be 1 or true"):
        SieveSurvival().fit(X, np.c_[time, time < censored])


def test_concordance_by_hand():
    # Known orders: 0 before 1, 2 and 3; 2 before 3 (censored at the same time). One tie, one miss.
    event, time, risk = np.array([[1, 0, 1, 0], [1, 2, 3, 3], [5, 5, 1, 2]])
    assert concordance(event, time, risk) == 2.5 / 4


def test_several_targets(X, rng):
    y = np.c_[X["a"], np.exp(X["b"])] + 0.3 * rng.standard_normal((500, 2))
    sieve = SieveRegressor(0.05, random_state=0).fit(X, y)
    assert selected(sieve) == {"a", "b"}
    assert sieve.predict_interval(X).shape == (500, 2, 2)
    assert sieve.score(X, y) > 0.85
