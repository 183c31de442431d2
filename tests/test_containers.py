"""X, y and options as Python programs hold them."""

from decimal import Decimal
from importlib.metadata import version

import jax
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import bayesieve
from bayesieve import SieveCounts, SieveError, SieveRegressor, compress, load
from bayesieve.io.frames import as_table, with_parsed_columns
from bayesieve.io.table import as_floats

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.standard_normal((200, 4)), columns=[*"abcd"])
Y = 2 * X["a"] + RNG.standard_normal(200)
QUICK = {"steps": 100, "random_state": 0}


def fit(X, y, **options):
    return SieveRegressor(**QUICK).fit(X, y, **options)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        *(
            (pd.arrays.ArrowExtensionArray(pa.array(["1.5", None]).cast(kind)), 1.5)
            for kind in (pa.large_string(), pa.string_view(), pa.decimal128(9, 3), pa.float32())
        ),
        (pd.array(["1.5", None], "string"), 1.5),
        (pd.arrays.SparseArray([1.5, np.nan]), 1.5),
        ([Decimal("1.5"), None], 1.5),
        (pd.PeriodIndex(["1970-02", None], freq="M"), 31),
        (pd.arrays.ArrowExtensionArray(pa.array([31, None], pa.date32())), 31),
        (["36:00:00", None], 1.5),
        (np.array([3, -(2**31)], np.int32), 3),
    ],
)
def test_every_kind_of_column_becomes_its_values(column, expected):
    table = with_parsed_columns(as_table(pd.DataFrame({"x": column})), [])
    np.testing.assert_array_equal(as_floats(table.column(0)), [expected, np.nan])


def test_a_mask_is_gaps():
    mask = np.arange(800).reshape(200, 4) % 19 == 0
    masked = np.ma.array(np.where(mask, 50.0, X), mask=mask)
    gaps = masked.filled(np.nan)
    np.testing.assert_array_equal(fit(masked, Y).predict(masked), fit(gaps, Y).predict(gaps))
    with pytest.raises(SieveError, match="empty"):
        fit(X, masked[:, 0])
    for name in ("sample_weight", "cluster"):
        with pytest.raises(SieveError, match="empty"):
            fit(X, Y, **{name: np.ma.array(np.arange(200) // 2 + 1, mask=mask[:, 0])})


def test_the_same_index_in_another_order_is_refused():
    shuffled, sieve = Y.sample(frac=1, random_state=0), fit(X.set_index(X.index + 7), Y)
    for call in (
        lambda: fit(X, shuffled),
        lambda: fit(X, Y, sample_weight=shuffled.abs()),
        lambda: fit(X, Y, cluster=shuffled),
        lambda: sieve.score(X, shuffled),
        lambda: compress(X, shuffled),
    ):
        with pytest.raises(SieveError, match="index of X in another order"):
            call()
    assert sieve.score(X.loc[shuffled.index], shuffled) == pytest.approx(sieve.score(X, Y))


def test_numbers_as_names_are_names(tmp_path):
    numbered = X.set_axis([10, 20, 30, 40], axis=1)
    fit(numbered, Y).save(tmp_path / "m")
    for sieve in (fit(numbered, Y), load(tmp_path / "m")):
        np.testing.assert_array_equal(sieve.predict(numbered.iloc[:, ::-1]), sieve.predict(numbered))
        assert 10 in sieve.transform(numbered.iloc[:, ::-1])


def test_options_as_r_passes_them(tmp_path):
    floats = {"random_state": 1.0, "members": 3.0, "steps": 100.0, "hidden": 8.0, "keep": [1.0]}
    whole = {"random_state": 1, "members": 3, "steps": 100, "hidden": (8,), "keep": [1]}
    first, second = (SieveRegressor(**options).fit(X, Y) for options in (floats, whole))
    first.save(tmp_path / "m")
    pd.testing.assert_frame_equal(load(tmp_path / "m").fit(X, Y).results_, second.results_)
    with pytest.raises(SieveError, match=r"random_state=1\.5"):
        SieveRegressor(random_state=1.5).fit(X, Y)


def test_an_empty_selection_stops_only_a_pipeline_that_has_nothing_else():
    sieve, noise = SieveRegressor(1e-6, **QUICK), X[[*"bcd"]]
    with pytest.raises(SieveError, match="No column was selected"):
        make_pipeline(sieve, LinearRegression()).fit(noise, Y)
    assert make_pipeline(StandardScaler(), sieve).fit_transform(noise, Y).shape == (200, 0)
    beside = make_pipeline(make_union(sieve, StandardScaler()), LinearRegression()).fit(noise, Y)
    assert beside[-1].n_features_in_ == 3


def test_counts_are_scored_with_their_exposure():
    counts = RNG.poisson((years := RNG.uniform(10, 100, 200)) * np.exp(X["a"] / 2))
    sieve = SieveCounts(random_state=0).fit(X, counts, exposure=years)
    assert sieve.score(X, counts, exposure=years) > 0.8
    with pytest.raises(SieveError, match="exposure"):
        sieve.score(X, counts)


def test_double_precision_in_jax_changes_nothing():
    with jax.enable_x64(True):
        double = fit(X, Y).results_
        assert jax.numpy.ones(1).dtype == float
    pd.testing.assert_frame_equal(double, fit(X, Y).results_)


def test_the_version():
    assert bayesieve.__version__ == version("bayesieve")
