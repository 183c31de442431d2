"""Long tables in batches, wide ones narrowed, and tables on disk; all with the limits made small."""

import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

from bayesieve import SieveRegressor, open_parquet
from bayesieve.encoding import encoder
from bayesieve.encoding.spool import Spool
from bayesieve.io.formats import parquet
from bayesieve.network import training
from bayesieve.network.sharing import side_by_side
from bayesieve.selection.search import batches
from bayesieve.stats.projection import Projection
from bayesieve.stats.reductions import pooled
from bayesieve.stats.scores import Residual
from bayesieve.studies import run_study, simulate
from bayesieve.studies.methods import SieveMethod, selected_sets
from bayesieve.studies.scoring import Answer, score
from bayesieve.threads import each


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "MOST_ROWS", 1000)
    monkeypatch.setattr(batches, "BATCH_ROWS", 1000)
    monkeypatch.setattr(batches, "CACHED_CELLS", 0)


def test_sums_over_batches_give_the_score_of_a_regression_with_an_intercept_for_each():
    rng, projection = np.random.default_rng(0), Projection.of(np.zeros((0, 3000)))
    x = rng.normal(size=(3, 1, 3000))
    y = 0.03 * x + rng.normal(size=x.shape) + np.arange(3)[:, None, None]
    first, second, third = (
        Residual.of(projection.residual(b)[0], projection, np.zeros(3000), None).sums(
            projection.directions(a)[0], jointly=True
        )
        for a, b in zip(x, y, strict=True)
    )
    line = stats.linregress(*((part - part.mean(axis=2, keepdims=True)).ravel() for part in (x, y)))
    total = pooled(pooled(first, second), third)
    assert total.scores()[0] == pytest.approx(line.slope / line.stderr, rel=0.03)


def test_effects_too_weak_for_one_batch_are_found_in_all_even_if_sorted_by_the_target(small_batches):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 16_000))
    y = x[0] + 0.055 * (x[1] + x[2] ** 2 / 1.3 + x[0] * x[3] + 1.2 * x[4] * x[5]) + rng.normal(size=16_000)
    order = np.argsort(y)
    sieve = SieveRegressor(0.05, random_state=0).fit(x.T[order], y[order])
    assert set(range(6)) <= set(np.flatnonzero(sieve.get_support()))
    assert (sieve.results_["p_value"][6:] < 0.01).sum() <= 2
    assert sieve.notes_ == []


@pytest.mark.parametrize(
    "name",
    ["categories", "neighbours-gaps", "clustered-linear", "time-series-linear", "survival-linear", "proxies"],
)
def test_structures_hold_across_batches(small_batches, name):
    data = simulate(name, 0, 3000)
    sieve = SieveMethod().fit(data, 0)
    counts = score(Answer(selected_sets(sieve.select(0.02)), 0.02), data)
    assert counts["power"] > 0.8
    assert counts["FP"] == 0
    assert any("block" in note for note in sieve.notes_) == name.startswith("time")


def test_a_proxy_of_an_effect_that_no_model_quite_fits_is_not_selected_in_a_long_table():
    data = simulate("index-proxies", 0, 40_000)
    p_values = SieveRegressor(random_state=0).fit(data.X.iloc[:, :9], data.y).results_["p_value"]
    assert p_values[6:8].min() > 0.01 > 1e-6 > p_values[:6].max()


def test_a_very_wide_table_is_narrowed_and_still_counts_every_column():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((7000, 500), dtype=np.float32)
    x[6001] = 0.8 * x[6000] + 0.6 * x[6001]
    y = 2 * x[6000] + x[17] ** 2 + 1.5 * x[6000] * x[6999] + 0.5 * rng.normal(size=500)
    sieve = SieveRegressor(random_state=0).fit(x.T, y)
    results = sieve.results_
    assert list(np.flatnonzero(results["selected"])) == [17, 6000, 6999]
    np.testing.assert_allclose(results["q_value"], stats.false_discovery_control(results["p_value"]))
    assert (results["p_value"] < 0.01).mean() < 0.015
    assert "promising partner" in sieve.notes_[0]
    assert sieve.score(x.T, y) > 0.9
    assert results["effect"][6000] == pytest.approx(2 * 1.35, rel=0.2)


def test_parquet_and_a_memory_map_give_what_memory_does(small_batches, monkeypatch, tmp_path, cli):
    spools = []
    monkeypatch.setattr(encoder, "SMALLEST_SPOOL", 0)
    monkeypatch.setattr(encoder, "Spool", lambda shape: spools.append(Spool(shape)) or spools[-1])
    monkeypatch.setattr(parquet, "LARGE_CELLS", 0)
    data = simulate("friedman", 0, 2500)
    X = data.X.iloc[:, :25].assign(
        site=np.where(data.y > 20, "high", "any"), code=data.X["x30"].map("{:.2f}".format)
    )
    X.loc[::7, "x5"] = np.nan
    X.assign(y=data.y).to_parquet(tmp_path / "t.parquet", row_group_size=700)
    expected = SieveRegressor(random_state=0).fit(X, data.y)
    assert spools == []

    on_disk = open_parquet(tmp_path / "t.parquet", drop=["Y"])
    sieve = SieveRegressor(random_state=0).fit(on_disk, data.y)
    pd.testing.assert_frame_equal(sieve.results_, expected.results_)
    np.testing.assert_array_equal(sieve.predict(on_disk), expected.predict(X))
    _, out, err = cli(
        "select", tmp_path / "t.parquet", "--target", "y", "--format", "csv", "--out", tmp_path / "o"
    )
    assert "a few columns at a time" in err
    np.testing.assert_allclose(pd.read_csv(io.StringIO(out))["p_value"], expected.results_["p_value"])
    printed = pd.read_csv(
        io.StringIO(cli("predict", tmp_path / "o" / "model.sieve", tmp_path / "t.parquet")[1])
    )
    np.testing.assert_allclose(printed["prediction"], expected.predict(X))

    np.save(tmp_path / "x.npy", X.iloc[:, :25].to_numpy())
    mapped, held = (
        SieveRegressor(random_state=0).fit(np.load(tmp_path / "x.npy", mode), data.y) for mode in ("r", None)
    )
    pd.testing.assert_frame_equal(mapped.results_, held.results_)
    assert len(spools) == 3


def test_replicates_that_train_together_find_what_they_find_alone(monkeypatch):
    study = partial(run_study, ["friedman"], ["sieve:steps=100"], 3, jobs=1)
    alone, sizes, run_jobs = study(), [], training.run_jobs
    monkeypatch.setattr(training, "on_accelerator", lambda: True)
    monkeypatch.setattr("bayesieve.studies.runner.MOST_TOGETHER", 4)
    monkeypatch.setattr(
        "bayesieve.network.sharing.run_jobs",
        lambda jobs, places: sizes.append(len(jobs)) or run_jobs(jobs, places=places),
    )
    pd.testing.assert_frame_equal(study().drop(columns="seconds"), alone.drop(columns="seconds"))
    assert max(sizes) > 1


@threadpool_limits.wrap(2)
def test_threads_change_no_result():
    data, sieve = simulate("proxies", 0, 2600), SieveRegressor(steps=200, random_state=0)
    together = sieve.fit(data.X.iloc[:, :6], data.y).results_
    with threadpool_limits(1):
        alone = sieve.fit(data.X.iloc[:, :6], data.y).results_
    pd.testing.assert_frame_equal(together, alone, atol=1e-3, rtol=1e-3)


@threadpool_limits.wrap(2)
def test_threads_keep_the_order_and_pass_on_an_error():
    assert each(pow, range(50), [2] * 50, threaded=True) == [k * k for k in range(50)]
    with pytest.raises(ZeroDivisionError):
        each(divmod, [1] * 50, range(-25, 25), threaded=True)


def test_a_failure_in_shared_training_reaches_the_caller(monkeypatch):
    def fail(jobs, places):
        raise MemoryError

    monkeypatch.setattr("bayesieve.network.sharing.run_jobs", fail)
    data = simulate("null", 0)
    with pytest.raises(MemoryError):
        side_by_side([lambda: SieveRegressor().fit(data.X, data.y), lambda: None] * 2, 4)
