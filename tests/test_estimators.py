import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from bayesieve import SieveClassifier, SieveError, SieveRegressor
from bayesieve.studies import simulate

COLUMNS = "variable selected q_value p_value inclusion importance set effect effect_low effect_high".split()


@pytest.fixture(scope="module")
def data():
    drawn = simulate("friedman", 0, rows=2500)
    X = drawn.X.iloc[:, :12]
    return X[:500], drawn.y[:500], X[500:], drawn.y[500:]


@pytest.fixture(scope="module")
def sieve(data):
    return SieveRegressor(random_state=0).fit(*data[:2])


def test_results(sieve):
    results = sieve.results_
    assert list(results.columns) == [*COLUMNS, "gap_q_value", "acts_on"]
    assert results["gap_q_value"].isna().all()
    assert results["selected"][:5].all()
    assert results["selected"][5:].sum() <= 1
    assert (results["set"] == results["variable"]).all()
    assert results["importance"][:5].min() > 10 * results["importance"][5:].max()
    # y rises by 10 for each unit of x4, whose quartiles are half a unit apart.
    assert results.loc[3, "effect"] == pytest.approx(5, abs=0.5)
    assert results.loc[3, "effect_low"] < results.loc[3, "effect"] < results.loc[3, "effect_high"]
    assert set(sieve.interactions_.iloc[0][["first", "second"]]) == {"x1", "x2"}
    assert sieve.interactions_["strength"][1] < sieve.interactions_["strength"][0] / 10


def test_predictions_and_intervals(sieve, data):
    *_, X, y = data
    assert np.std(sieve.predict(X) - y) < 1.15
    low, high = sieve.predict_interval(X, 0.9).T
    assert 0.86 < np.mean((low < y) & (y < high)) < 0.94
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(sieve)).predict(X), sieve.predict(X))


def test_other_levels_and_rules_need_no_refit(sieve):
    before = sieve.results_
    assert sieve.select(fdr=0.999)["selected"].sum() > before["selected"].sum()
    for rule in ("gate", "round-off"):
        assert sieve.select(rule=rule)["selected"][:5].all()
        assert not sieve.select(rule=rule)["selected"].all()
    pd.testing.assert_frame_equal(sieve.results_, before)


def test_without_input_gates_the_gate_rule_is_refused(data):
    sieve = SieveRegressor(gates="neurons", rule="round-off", random_state=0).fit(*data[:2])
    assert sieve.get_support()[:5].all()
    with pytest.raises(SieveError, match="needs gates on the inputs"):
        sieve.select(rule="gate")


@pytest.mark.parametrize("scenario", ["mixed", "uneven"])
def test_units_change_nothing(scenario):
    drawn, rng = simulate(scenario, 3), np.random.default_rng(0)
    scales = rng.choice([-1, 1], drawn.X.shape[1]) * 10.0 ** rng.integers(-6, 7, drawn.X.shape[1])
    first = SieveRegressor(random_state=0).fit(drawn.X, drawn.y).results_
    second = SieveRegressor(random_state=0).fit((drawn.X + 37) * scales, 1e3 - drawn.y * 1e-4).results_
    assert first["selected"].any()
    assert first["selected"].equals(second["selected"])
    np.testing.assert_allclose(np.log(first["q_value"]), np.log(second["q_value"]), rtol=0.05, atol=0.05)


@pytest.mark.parametrize(
    "convert", [pd.DataFrame.to_numpy, pl.from_pandas, sparse.csr_array, lambda X: X.astype(str)]
)
def test_every_container_gives_the_same_answer(sieve, data, convert):
    other = SieveRegressor(random_state=0).fit(convert(data[0]), data[1].to_numpy())
    np.testing.assert_allclose(other.results_["p_value"], sieve.results_["p_value"])
    np.testing.assert_allclose(other.predict(convert(data[2])), sieve.predict(data[2]))
    assert other.transform(convert(data[2])).shape == (2000, sieve.get_support().sum())


def test_in_a_pipeline(data):
    pipeline = (
        make_pipeline(SieveRegressor(random_state=0), Ridge()).set_output(transform="pandas").fit(*data[:2])
    )
    assert list(pipeline[-1].feature_names_in_[:5]) == ["x1", "x2", "x3", "x4", "x5"]


def test_selecting_nothing_and_constant_columns_are_normal(data):
    X = data[0].assign(flat=3.0, void=np.nan)
    sieve = SieveRegressor(0.01, random_state=0).fit(X, np.random.default_rng(1).standard_normal(500))
    assert sieve.transform(X).shape == (500, 0)
    assert sieve.notes_ == ['Set aside (constant): "flat".', 'Set aside (empty): "void".']
    assert np.abs(sieve.predict(X)).max() < 0.5


def test_classes_by_name(data):
    X, y, new, new_y = data
    cuts = [-np.inf, *y.quantile([1 / 3, 2 / 3]), np.inf]
    labels, new_labels = (
        pd.cut(part, cuts, labels=["low", "middle", "high"]).astype(str) for part in (y, new_y)
    )
    sieve = SieveClassifier(random_state=0).fit(X, labels)
    assert list(sieve.classes_) == ["high", "low", "middle"]
    assert sieve.get_support()[:5].all()
    assert sieve.score(new, new_labels) > 0.78
    np.testing.assert_allclose(sieve.predict_proba(new).sum(axis=1), 1)
    assert sieve.results_["effect"].isna().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X, y * 0), "constant"),
        (lambda X, y: (X[:6], y[:6]), "Too few rows"),
        (lambda X, y: (X.replace(X.iloc[7, 2], np.inf), y), '"x3" is infinite in row 8'),
        (lambda X, y: (X, y.replace(y[3], np.inf)), "infinite in row 4"),
        (lambda X, y: (X, y.mask(y > 20)), "empty"),
        (lambda X, y: (X, y[:100]), "500 rows and y has 100"),
        (lambda X, y: (X * 0, y), "No column is left"),
        (lambda X, y: (sparse.csr_array((2_000_000, 150_000)), y), "GB of memory"),
    ],
)
def test_bad_input_names_its_cause(data, change, message):
    sieve = SieveRegressor()
    with pytest.raises(SieveError, match=message):
        sieve.fit(*change(*data[:2]))
    with pytest.raises(NotFittedError):
        sieve.predict(data[0])


@pytest.mark.parametrize(
    "setting", [{"fdr": 10}, {"prior": "flat"}, {"hidden": 5}, {"members": 1}, {"budget": 0}]
)
def test_bad_settings_name_the_argument(data, setting):
    with pytest.raises(SieveError, match=f"^{next(iter(setting))}="):
        SieveRegressor(**setting).fit(*data[:2])
