"""Sites and subjects, rows in order, hazards that change, and answers that are empty."""

import numpy as np
import pandas as pd
import pytest

from bayesieve import SieveCounts, SieveRegressor, SieveSurvival, load, report
from bayesieve.studies import simulate

QUICK = {"random_state": 0, "steps": 300}


def selected(sieve):
    return set(sieve.results_.query("selected")["set"])


@pytest.fixture
def visits():
    """Sex and dose matter. Ten traits of the subject do not, nor a marker of the subject's level."""
    rng, subject = np.random.default_rng(0), np.arange(1200) // 8
    level, (dose, marker, noise) = rng.standard_normal(150)[subject], rng.standard_normal((3, 1200))
    known = np.c_[np.ones(150), np.arange(150) % 2, level[::8], rng.standard_normal((150, 10))]
    X = pd.DataFrame(np.linalg.qr(known)[0][subject, 3:]).add_prefix("trait")
    X = X.assign(sex=subject % 2, dose=dose, marker=level + marker)
    return X, 1.2 * X["sex"] + 0.3 * dose + level + 0.6 * noise, subject


@pytest.mark.parametrize(("name", "spelled"), [("id", int), ("Patient No", "P{}".format), ("code", int)])
def test_subjects_are_allowed_for_and_their_own_columns_are_not_absorbed(visits, name, spelled):
    X, y, subject = visits
    X[name] = list(map(spelled, np.random.default_rng(1).permutation(150)[subject] + 100))
    sieve = SieveRegressor(0.02, **QUICK).fit(
        X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)
    )
    assert selected(sieve) == {"sex", "dose"}
    assert f'Rows that share "{name}" (150 units)' in sieve.notes_[-1]


def test_it_can_be_turned_off_and_declared_clusters_stay(visits):
    X, y, subject = visits
    X["id"] = subject
    sieve = SieveRegressor(0.02, units=False, blocks=0, **QUICK).fit(X, y)
    assert any("trait" in name for name in selected(sieve))
    assert sieve.notes_ == ['Set aside (an identifier): "id".']
    sieve = SieveRegressor(0.02, **QUICK).fit(X, y, cluster=subject // 3)
    assert selected(sieve) == {"sex", "dose"}
    assert sieve._fitted().results.plots.clusters == 50


def test_clusters_combine_several_columns(cli, visits, tmp_path):
    X, y, subject = visits
    X.assign(stratum=subject // 2, psu=subject % 2, y=y).to_csv(file := tmp_path / "survey.csv", index=False)
    cli(
        "select", file, "--target", "y", "--cluster", "stratum", "--cluster", "psu", "--out", tmp_path / "out"
    )
    sieve = load(tmp_path / "out" / "model.sieve")
    assert sieve._fitted().results.plots.clusters == 150
    assert 'Set aside (the clusters): "stratum", "psu".' in sieve.notes_


def test_a_few_numbered_sites_are_a_category_and_no_clusters(cli, tmp_path):
    (data := simulate("eight-sites", 0)).as_table().to_csv(file := tmp_path / "sites.csv", index=False)
    cli("select", file, "--target", "y", "--fdr", 0.01, "--out", tmp_path / "out")
    sieve = load(tmp_path / "out" / "model.sieve")
    assert selected(sieve) == set(data.X.columns[list(data.truth)])
    assert sieve._fitted().results.plots.clusters == 0
    printed = cli("predict", tmp_path / "out" / "model.sieve", file)[1].split()[1:]
    np.testing.assert_allclose(np.array(printed, float), sieve.predict(data.X))
    assert np.std(sieve.predict(data.X) - data.y) < 1.1


def test_the_arm_of_a_cluster_trial_is_found_on_its_own():
    data = simulate("cluster-trial", 1)
    assert {"x1", "clinic"} <= selected(SieveRegressor(**QUICK).fit(data.X, data.y))


def test_copies_without_numbers_and_raters_across_patients():
    data = simulate("stacked-imputations", 0)
    sieve = SieveRegressor(**QUICK).fit(data.X.drop(columns=[".id", ".imp"]), data.y)
    assert sieve._fitted().results.plots.clusters == pytest.approx(len(data.y) / 5, rel=0.02)
    rng = np.random.default_rng(0)
    patient, rater = rng.integers(100, size=1500), rng.integers(40, size=1500)
    X = pd.DataFrame(np.hstack([rng.normal(size=(100, 5))[patient], rng.normal(size=(40, 5))[rater]]))
    y = rng.normal(size=100)[patient] + rng.normal(size=40)[rater] + rng.normal(size=1500)
    X = X.add_prefix("x").assign(patient=patient, rater_id=rater)
    assert selected(SieveRegressor(0.02, **QUICK).fit(X, y)) == {"rater_id"}


def test_ages_and_idle_categories_are_no_units():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(20, 90, 3000), "town": rng.integers(60, size=3000).astype(str)})
    X["town"] = "town " + X["town"]
    assert SieveRegressor(**QUICK).fit(X, np.sin(X["age"] / 12) + rng.standard_normal(3000)).notes_ == []


@pytest.mark.parametrize("seed", range(2))
def test_blocks_follow_time_and_not_a_sorting(seed):
    rows, series = simulate("sorted-rows", seed), simulate("rising-exposure", seed)
    assert not any("block" in note for note in SieveRegressor(**QUICK).fit(rows.X, rows.y).notes_)
    assert "each block of" in SieveCounts(**QUICK).fit(series.X, series.y, exposure=series.exposure).notes_[0]


def test_survival_curves_cross():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arm": np.arange(1000) % 2, "noise": rng.standard_normal(1000)})
    time, until = (
        np.where(X["arm"], 1.25 * rng.weibull(4, 1000), rng.weibull(0.8, 1000)),
        rng.uniform(1, 4, 1000),
    )
    sieve = SieveSurvival(0.01, random_state=0).fit(X, np.c_[time <= until, np.minimum(time, until)])
    assert selected(sieve) == {"arm"}
    times = np.array([0.5, 1, 1.8])
    np.testing.assert_allclose(
        sieve.predict_survival(X[:2], times), np.exp([-(times**0.8), -((times / 1.25) ** 4)]), atol=0.08
    )


def test_an_empty_answer_says_what_came_closest_and_why(cli, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((200, 8))).add_prefix("x")
    y = X["x3"] + rng.standard_normal(200)
    X.assign(x3=X["x3"].mask(np.arange(200) >= 60), y=y).to_csv(file := tmp_path / "few.csv", index=False)
    out = cli("select", file, "--target", "y", "--fdr", 1e-6, "--out", tmp_path / "out")[1]
    first = out.partition("These came closest:")[2].splitlines()[2]
    assert first.startswith("x3")
    assert first.endswith("would pass alone, but is one of 8 columns; gaps leave 30% of the rows")
    assert "gaps leave 30%" in (tmp_path / "out" / "report.html").read_text()
    report.write_report(load(tmp_path / "out" / "model.sieve").set_params(fdr=0.5), tmp_path / "again.html")
    assert "came closest" not in (tmp_path / "again.html").read_text()


def test_sites_are_found_when_null_columns_take_up_their_whole_effect():
    rng = np.random.default_rng(0)
    site, x = rng.integers(400, size=2400), rng.standard_normal((13, 2400))
    level = rng.standard_normal(400)[site]
    X = pd.DataFrame((x[1:] + 1.5 * level).T).add_prefix("x").assign(site=[f"site {k}" for k in site])
    assert selected(SieveRegressor(0.01, **QUICK).fit(X, 0.6 * level + x[0])) == {"site"}
