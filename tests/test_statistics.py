"""The arithmetic under the test, against SciPy and against simulation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter

from bayesieve.selection.search.basis import LINE, PRODUCTS, SOFT, SQUARE, Basis, Step, features_in
from bayesieve.selection.search.forward import Search, Thresholds, forward_select
from bayesieve.selection.search.scan import scan_products, scan_singles
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.multiplicity import adaptive_q_values, fisher, learned_weights, q_values, simes
from bayesieve.stats.projection import Projection
from bayesieve.stats.scores import Residual, ScoreSums
from bayesieve.stats.serial import block_length, follows_on, is_serial
from bayesieve.stats.tails import heavy_tailed_score, normal_score

p_lists = st.lists(st.floats(0, 1), min_size=1, max_size=30).map(np.array)
seeds = st.integers(0, 2**32 - 1)


@given(p_lists)
def test_q_values_are_benjamini_hochberg(p):
    np.testing.assert_allclose(q_values(p), stats.false_discovery_control(p), atol=1e-12)
    np.testing.assert_array_equal(q_values(np.r_[np.nan, p]), np.r_[np.nan, q_values(p)])


@given(p_lists)
def test_simes_is_the_smallest_q_value(p):
    assert simes(p) == pytest.approx(stats.false_discovery_control(p).min())


def test_weighted_simes_is_uniform_and_fisher_is_scipys():
    p = np.random.default_rng(0).random((50_000, 3))
    assert stats.kstest(simes(p, np.array([0.7, 0.2, 0.1])), "uniform").statistic < 0.008
    assert fisher(list(p[0])) == pytest.approx(stats.combine_pvalues(p[0]).pvalue)


def test_weights_are_learned_from_the_other_columns():
    p = np.full((11, 2), 0.5)
    p[:10, 0], p[10, 1] = 1e-6, 1e-9
    weights = learned_weights(p, np.full(2, 0.5), 100)
    assert weights[10, 0] > 0.9
    assert weights[10, 1] < weights[0, 1]


@pytest.mark.parametrize(("a", "b"), [(8, 0), (5, 2), (20, -9)])
@pytest.mark.parametrize("z", [-4, -2.5, 2, 3, 6])
def test_saddlepoint_matches_the_exact_tail(a, b, z):
    law = stats.norminvgauss(a, b)
    mean, variance, skewness, kurtosis = law.stats("mvsk")
    value = mean + z * np.sqrt(variance)
    exact = stats.norm.isf(law.sf(value)) if z > 0 else stats.norm.ppf(law.cdf(value))
    assert heavy_tailed_score(*map(np.atleast_1d, (z, skewness, kurtosis)))[0] == pytest.approx(
        exact, abs=0.03
    )


@pytest.mark.parametrize("carriers", [3, 20, 300])
def test_scores_hold_their_level_on_skewed_noise(carriers):
    rng, projection = np.random.default_rng(carriers), Projection.of(np.zeros((0, 600)))
    scores = []
    for _ in range(40):
        contrasts = projection.residual((rng.random((300, 600)).argsort(axis=1) < carriers).astype(float))
        residual = Residual.of(
            projection.residual(rng.lognormal(size=(1, 600)))[0], projection, np.zeros(600), None
        )
        scores += list(residual.sums(contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)).scores())
    rejected = np.mean(np.array(scores) > stats.norm.isf(0.005))
    assert rejected < 0.012
    assert carriers < 300 or rejected > 0.003


def test_cluster_scores_are_a_t_test_of_cluster_sums():
    rng, clusters = np.random.default_rng(0), Clusters(np.arange(400) // 10)
    projection = Projection.of(np.zeros((0, 400)))
    contrast = np.tile([1.0, -1.0], 200)[None] / 20
    values = projection.residual(
        contrast * 20 * rng.normal(0.4, 1, 40)[clusters.labels] + 0.1 * rng.normal(size=400)
    )[0]
    expected = stats.ttest_1samp((contrast * values).reshape(40, 10).sum(axis=1), 0).pvalue
    score = Residual.of(values, projection, np.zeros(400), clusters).sums(contrast).scores()[0]
    assert 2 * stats.norm.sf(score) == pytest.approx(expected, rel=1e-6)


def test_blocks_need_dependence_on_both_sides():
    white = np.random.default_rng(0).standard_normal((2, 6000))
    slow = lfilter([0.6], [1, -0.8], white)
    assert follows_on(slow[:1])
    assert is_serial(slow[:1], slow[1:], has_keys=False)
    assert block_length(slow[:1]) >= 30
    assert not is_serial(slow[:1], white[1:], has_keys=False)
    assert not follows_on(white[:1])


def test_beside_a_sort_key_only_dependence_that_fades_is_serial():
    white = np.random.default_rng(0).standard_normal((2, 6000))
    assert is_serial(lfilter([0.6], [1, -0.8], white[:1]), white[1:], has_keys=True)
    misfit = white[:1] + np.sin(np.arange(6000) / 200)
    assert follows_on(misfit)
    assert not is_serial(misfit, white[1:], has_keys=True)


@pytest.mark.parametrize(("true", "correlation"), [(0, 0), (5, 0), (5, 0.5), (8, 0)])
def test_adaptive_q_values_hold_the_rate_and_find_no_less(true, correlation):
    rng, shares, gained = np.random.default_rng(true), [], 0
    for _ in range(4000):
        z = np.sqrt(correlation) * rng.normal() + np.sqrt(1 - correlation) * rng.normal(size=10)
        p = 2 * stats.norm.sf(np.abs(z + 3 * (np.arange(10) < true)))
        q = adaptive_q_values(p)
        assert (p <= q).all()
        assert (q <= q_values(p) + 1e-12).all()
        shares.append(np.sum(q[true:] <= 0.1) / max(np.sum(q <= 0.1), 1))
        gained += np.sum(q[:true] <= 0.1) - np.sum(q_values(p)[:true] <= 0.1)
    assert np.mean(shares) < 0.1 + 2 * stats.sem(shares)
    assert gained >= 100 * true


@pytest.mark.parametrize("freedom", [5, 30, 1000])
def test_normal_scores_have_students_tails(freedom):
    t = np.array([0.5, 2, 4, 8])
    np.testing.assert_allclose(normal_score(t, freedom), stats.norm.isf(stats.t.sf(t, freedom)), rtol=0.015)


def linear_sums(x, y, others, frequency=None, weights=None):
    scale = None if weights is None else np.sqrt(weights)
    projection = Projection.of(others, scale, frequency)
    residual = projection.residual(y[None] * projection.scale)[0]
    return Residual.of(residual, projection, 0 * y, None, weights).sums(projection.directions(x[None])[0])


def test_a_frequency_scores_as_that_many_rows():
    rng = np.random.default_rng(0)
    (x, y, *others), counts = rng.lognormal(size=(4, 50)), rng.integers(1, 9, 50)
    counted = linear_sums(x, y + 0.2 * x, np.array(others), counts.astype(float))
    repeated = linear_sums(*(np.repeat(part, counts, axis=-1) for part in (x, y + 0.2 * x, others)))
    for ours, theirs in zip(counted, repeated, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-12)


def test_weighted_scores_have_the_design_based_sandwich():
    rng = np.random.default_rng(0)
    (x, y, z), weights = rng.normal(size=(3, 500)), rng.lognormal(0, 0.7, 500)
    design = np.c_[x, z, np.ones(500)]
    bread = np.linalg.inv(design.T * weights @ design)
    slopes = bread @ (design.T * weights) @ y
    leverage = weights * np.sum(design @ bread * design, axis=1)
    parts = (design @ bread)[:, 0] * weights * (y - design @ slopes) / np.sqrt(1 - leverage)
    sums = linear_sums(x, y, z[None], weights=weights)
    assert sums.total / np.sqrt(sums.scatter) == pytest.approx(slopes[0] / np.linalg.norm(parts))


def test_imputations_are_pooled_by_rubins_rules():
    rng = np.random.default_rng(0)
    (x, noise), others = rng.normal(size=(2, 5000)), np.zeros((0, 5000))
    draws = [linear_sums(x, 0.08 * x + noise + rng.normal(size=5000), others) for _ in range(6)]
    totals, within = (
        np.ravel([d.total for d in draws]),
        np.mean([max(d.scatter, d.cumulants[0]) for d in draws]),
    )
    added = (1 + 1 / 6) * totals.var(ddof=1)
    expected = stats.t.sf(totals.mean() / np.sqrt(within + added), 5 * (1 + within / added) ** 2)
    assert ScoreSums.over_imputations(draws).scores() == pytest.approx(stats.norm.isf(expected), rel=0.01)


def test_absorbed_units_are_a_regressor_each():
    rng = np.random.default_rng(0)
    labels, vectors, scale = np.arange(60) % 13, rng.normal(size=(5, 60)), rng.uniform(0.5, 2, 60)
    absorbed = Projection.of(vectors[:3], scale, absorbed=Clusters(labels))
    explicit = Projection.of(np.vstack([np.eye(13)[:, labels], vectors[:3]]), scale)
    np.testing.assert_allclose(absorbed.residual(vectors[3:]), explicit.residual(vectors[3:]), atol=1e-8)
    np.testing.assert_allclose(absorbed.leverage(), explicit.leverage())
    assert absorbed.spare == explicit.spare


def test_forward_selection_finds_a_cut_and_a_cut_within_it():
    x = 5 + 3 * np.random.default_rng(0).standard_normal((6, 1000))
    basis, y = Basis.of(x), (x[1] > 6.5) + 1.0 * (x[1] > 6.5) * (x[4] > 3)
    search = Search(basis, np.ones(6, bool), Thresholds(25, 25, 35), 20, scans=6)
    projection, terms = forward_select(search, basis.projection([]), y[None], [])
    assert projection.residual(y[None]).var() < 0.02 * y.var()
    assert terms[0] == (Step(pytest.approx(6.5, abs=0.05)), 1)


@given(seeds, st.integers(1, 12))
def test_projection_residuals_are_weighted_least_squares(seed, count):
    rng = np.random.default_rng(seed)
    x, y, scale = rng.normal(size=(count, 40)), rng.normal(size=40), rng.uniform(0.3, 2, 40)
    projection = (
        Projection.of(np.zeros((0, 40)))
        .extended(np.vstack([x, x[:1] - 2 * x[-1:], np.zeros(40)]))
        .reweighted(scale)
    )
    design = (np.vstack([np.ones(40), x]) * scale).T
    assert projection.spare == 39 - count
    np.testing.assert_allclose(
        projection.residual(y[None])[0], y - design @ np.linalg.lstsq(design, y)[0], atol=1e-7
    )


def test_scans_agree_with_the_terms_that_they_stand_for():
    rng = np.random.default_rng(0)
    values = np.vstack([rng.integers(2, size=200), rng.normal(size=(3, 200))]).astype(np.float32)
    basis, residual = Basis.of(values), rng.normal(size=200)
    assert list(basis.curved) == [False, True, True, True]
    single = basis.evaluate([(SQUARE, 2)])[0] @ residual / np.linalg.norm(residual)
    assert scan_singles(basis, residual[None])[SQUARE, 2, 0] == pytest.approx(single, abs=1e-4)
    scores = scan_products(basis, residual[None], np.array([3]))[0]
    for kind, (own, other) in enumerate(PRODUCTS):
        product, partner = basis.evaluate([(own, 1, other, 3), (other, 3)])
        assert scores[kind, 1, 0] == pytest.approx(
            product @ residual / np.linalg.norm(partner * residual), abs=1e-4
        )


def test_a_focused_basis_scores_its_features_alike_and_no_others():
    rng = np.random.default_rng(0)
    values = rng.integers([[2], [9], [2], [50], [7]], size=(5, 200)).astype(np.float32)
    whole, residual, near = Basis.of(values), rng.normal(size=200), np.array([1, 2, 4])
    ranks = np.cos((stats.rankdata(values[1]) - 0.5) * np.pi / 200)
    np.testing.assert_allclose(whole.take(SOFT, 1), stats.zscore(ranks), atol=1e-5)
    for scan in (
        lambda d: scan_singles(d, residual[None]),
        lambda d: scan_products(d, residual[None], np.array([3])),
    ):
        expected = scan(whole) * np.isin(np.arange(5), near)[:, None]
        np.testing.assert_allclose(scan(whole.focused(near)), expected, atol=1e-5)


def test_forward_selection_finds_a_product_with_no_main_effect_and_skips_what_is_forbidden():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((200, 600), dtype=np.float32)
    y = (x[5] - x[7] ** 2 + x[50] * x[150] + 0.5 * rng.standard_normal(600))[None]
    search = Search(Basis.of(x), np.ones(200, bool), Thresholds(25, 25, 35), 20, scans=4, all_pairs=True)
    start = Projection.of(np.zeros((0, 600)))
    projection, found = forward_select(search, start, y, [])
    assert {(LINE, 5), (SQUARE, 7), (LINE, 50, LINE, 150)} <= set(found)
    assert set(features_in(found)) == {5, 7, 50, 150}
    assert projection.residual(y).std() < 0.55
    assert set(forward_select(replace(search, allowed=np.arange(200) != 50), start, y, [])[1]) == {
        (LINE, 5),
        (SQUARE, 7),
    }
