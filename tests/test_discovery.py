"""Effects that no curve or pair shows are found, and so are those on the spread; their copies are not."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesieve import SieveClassifier, SieveRegressor, load, report
from bayesieve.selection.discovery.directions import SUPPORT, sparse_eigenvector
from bayesieve.selection.search.basis import Basis, term_features
from bayesieve.selection.search.long_products import long_products
from bayesieve.selection.search.outcome_terms import outcome_thresholds
from bayesieve.stats.projection import Projection
from bayesieve.stats.spread import beside_heap, spread_scores
from bayesieve.studies import simulate
from bayesieve.studies.methods import selected_sets


def found(sieve):
    return set(np.flatnonzero(sieve.get_support()).tolist())


@pytest.mark.parametrize("width", [32, 33, 200])
def test_a_product_of_three_is_found_and_predicted(width):
    rng = np.random.default_rng(width)
    x = rng.standard_normal((3000, width))
    mean = x[:, 3] * x[:, 11] * x[:, 30]
    sieve = SieveRegressor(0.01, random_state=0).fit(x[:2000], (mean + rng.standard_normal(3000))[:2000])
    assert found(sieve) == {3, 11, 30}
    assert set(sieve.results_.query("selected")["acts_on"]) == {"mean"}
    assert np.std(sieve.predict(x[2000:]) - mean[2000:]) < 0.4


def test_the_parity_of_three_decides_a_class():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(1500, 100))
    y = (x[:, [5, 50, 95]].sum(axis=1) + (rng.random(1500) < 0.25)) % 2
    assert found(SieveClassifier(0.01, random_state=0).fit(x, y)) == {5, 50, 95}


def test_the_scan_of_triples_picks_what_trying_them_all_does():
    rng = np.random.default_rng(1)
    x = rng.choice(np.float32([-1, 1]), (14, 600))
    residual = 0.3 * x[2] * x[7] * x[13] + rng.standard_normal(600)
    best = max(combinations(range(14), 3), key=lambda trio: abs(x[list(trio)].prod(axis=0) @ residual))
    basis = Basis.of(x)
    terms = long_products(basis, residual[None], np.ones(14, bool), [], outcome_thresholds(basis, 1))
    assert term_features(terms[0]) == best == (2, 7, 13)


def test_networks_find_a_curve_of_a_sum():
    rng = np.random.default_rng(2)
    x = rng.standard_normal((2000, 150))
    y = 1.3 * np.cos(1.5 * x[:, :10].sum(axis=1) / np.sqrt(10)) + rng.standard_normal(2000)
    sieve = SieveRegressor(0.01, random_state=0).fit(x, y)
    assert found(sieve) == set(range(10))
    assert (sieve.results_["inclusion"][:10] > 0.5).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_sparse_eigenvector_is_the_exact_one_on_its_support(sign):
    rng = np.random.default_rng(3)
    noise, planted = rng.standard_normal((80, 80)), np.r_[rng.choice([-1, 1], 10), np.zeros(70)]
    matrix = ((noise + noise.T) / np.sqrt(2) + sign * 3 * np.outer(planted, planted)).astype(np.float32)
    vector, value = sparse_eigenvector(matrix)
    support = np.flatnonzero(vector)
    assert set(support) >= set(range(10))
    assert len(support) <= SUPPORT
    assert value == pytest.approx(
        max(np.linalg.eigvalsh(matrix[np.ix_(support, support)]), key=abs), rel=0.01
    )


@pytest.fixture(scope="module")
def uneven():
    rng = np.random.default_rng(4)
    X = pd.DataFrame(rng.standard_normal((1500, 20))).add_prefix("x")
    X["copy"] = X["x1"] + 0.5 * rng.standard_normal(1500)
    y = X["x0"] + np.exp(X["x1"] / 2) * rng.standard_t(3, 1500) / 2
    return X, y.rename("y"), SieveRegressor(0.02, random_state=0).fit(X, y)


def test_results_say_which_column_moves_only_the_spread(uneven, tmp_path, cli):
    X, y, sieve = uneven
    chosen = sieve.results_.query("selected or acts_on != ''")
    assert dict(zip(chosen["variable"], chosen["acts_on"], strict=True)) == {"x0": "mean", "x1": "spread"}
    sieve.save(tmp_path / "model.sieve")
    pd.testing.assert_frame_equal(load(tmp_path / "model.sieve").results_, sieve.results_)
    report.write_report(sieve, tmp_path / "report.html")
    assert "<b>Spread.</b>" in (tmp_path / "report.html").read_text()
    X.assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    assert 'marked "spread"' in cli("select", tmp_path / "table.csv", "--target", "y", "--format", "table")[1]


def test_intervals_follow_a_column_that_moves_only_the_spread(uneven):
    X, _, sieve = uneven
    narrow, wide = (np.diff(sieve.predict_interval(X.assign(x1=value))).mean() for value in (-1, 1))
    assert wide / narrow == pytest.approx(np.e, rel=0.25)


def test_a_column_that_thickens_one_tail_is_found():
    rng = np.random.default_rng(5)
    x = rng.standard_normal((3000, 15))
    noise = np.where(x[:, 0] > 0, rng.exponential(size=3000) - 1, rng.standard_normal(3000))
    results = SieveRegressor(0.01, random_state=0).fit(x, noise).results_
    assert results["acts_on"].tolist() == ["spread"] + [""] * 14


def test_the_size_of_a_cost_counts_as_its_mean():
    rng = np.random.default_rng(6)
    x = rng.standard_normal((1500, 30))
    y = (rng.random(1500) < 0.25) * np.exp(6 + 0.35 * x[:, 0] + rng.standard_normal(1500))
    sieve = SieveRegressor(0.01, random_state=0).fit(x, y)
    assert sieve.results_["acts_on"].tolist() == ["mean"] + [""] * 29
    assert sieve.predict(np.eye(1, 30)) > sieve.predict(-np.eye(1, 30))


@pytest.mark.parametrize("name", ["spread-copies", "spread-gaps", "shared-spread"])
def test_null_p_values_beside_an_uneven_spread(name):
    null = []
    for seed in range(4):
        data = simulate(name, seed, 1000)
        results = SieveRegressor(steps=300, random_state=0).fit(data.X, data.y).results_
        null += results["p_value"][~results["set"].isin(results["set"][list(data.truth)])].tolist()
    assert stats.binomtest(int(np.sum(np.array(null) < 0.01)), len(null), 0.01, "greater").pvalue > 0.01


def test_neighbours_that_hold_a_column_back_form_a_small_set_with_it():
    rng = np.random.default_rng(7)
    x = rng.standard_normal((1000, 60))
    x[:, 1] = 0.85 * x[:, 0] + np.sqrt(1 - 0.85**2) * x[:, 1]
    noise = Projection.of(x[:, :2].T).residual(rng.standard_normal((1, 1000)))[0]
    sieve = SieveRegressor(random_state=0).fit(x, 0.15 * x[:, 0] + noise)
    assert [0, 1] in selected_sets(sieve.results_)


def test_spread_scores_ignore_the_unit_and_tame_the_tails():
    residual = np.random.default_rng(8).standard_cauchy(5000)
    scores = spread_scores(residual)
    np.testing.assert_allclose(spread_scores(1e6 * residual + 3), scores, atol=1e-6)
    assert scores.max() < 2 * np.log(np.abs(residual).max()) < 25
    np.testing.assert_allclose(scores[1:].mean(axis=1), 0.1, atol=1e-3)


def test_a_heap_is_at_either_end_or_nowhere():
    values = np.r_[np.zeros(30), np.arange(1.0, 71)]
    assert beside_heap(values).tolist() == beside_heap(-values).tolist() == (values > 0).tolist()
    assert not beside_heap(values[25:]).any()


def test_a_projection_among_some_rows_is_their_own_weighted_fit():
    rng = np.random.default_rng(9)
    x, y, rows = rng.standard_normal((3, 50)), rng.standard_normal((1, 50)), rng.random(50) < 0.6
    scale, frequency = rng.uniform(0.5, 2, 50), rng.integers(1, 4, 50).astype(float)
    among = Projection.of(x, scale, frequency).among(rows)
    roots, design = (scale * np.sqrt(frequency))[rows], np.c_[np.ones(50), x.T][rows]
    expected = y[0, rows] - design @ np.linalg.lstsq(design * roots[:, None], y[0, rows] * roots)[0]
    np.testing.assert_allclose(among.residual(y * among.scale)[0, rows], expected * roots, atol=1e-7)
    assert among.spare == frequency[rows].sum() - 4
