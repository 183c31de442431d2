"""Categories, dates, gaps, outliers, identifiers, copies and columns that give the target away."""

import numpy as np
import pandas as pd
import pytest

from bayesieve import SieveClassifier, SieveError, SieveRegressor
from bayesieve.encoding.kinds import fit_coder
from bayesieve.fitting.copies import multiplicities
from bayesieve.studies import simulate

ROWS = 600


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "patient_id": rng.permutation(ROWS) + 5000,
            "remark": [f"note {i}" for i in range(ROWS)],
            "site": rng.choice(
                ["north", "south", "east", "west", "moon"], ROWS, p=[0.3, 0.3, 0.2, 0.197, 0.003]
            ),
            "colour": pd.Categorical(rng.choice(["red", "green", "blue", None], ROWS)),
            "smoker": pd.array(rng.choice([True, False, None], ROWS, p=[0.45, 0.45, 0.1]), "boolean"),
            "visit": pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(1500, size=ROWS), "D"),
            "dose": rng.standard_normal(ROWS),
            "answered": np.where(rng.random(ROWS) < 0.3, np.nan, rng.standard_normal(ROWS)),
            "noise": rng.lognormal(0, 2, ROWS),
        }
    )
    y = (
        (X["site"] == "south")
        + X["smoker"].fillna(False)
        + np.cos(X["visit"].dt.day_of_year / 58)
        + X["dose"]
    )
    y = (y + X["answered"].isna() + rng.standard_normal(ROWS)).astype(float)
    X.loc[5, "dose"] = 1e9
    return X, y


@pytest.fixture(scope="module")
def sieve(table):
    return SieveRegressor(0.05, random_state=0).fit(*table)


def test_each_kind_is_selected_under_its_own_name(sieve):
    assert list(sieve.get_feature_names_out()) == ["site", "smoker", "visit", "dose"]
    assert list(sieve.results_.query("gap_q_value < 0.05")["variable"]) == ["smoker", "answered"]
    assert sieve.notes_ == [
        'Set aside (an identifier): "patient_id".',
        'Set aside (an identifier or free text): "remark".',
    ]
    assert sieve.results_.set_index("variable")["effect"]["smoker"] == pytest.approx(1, abs=0.3)


def test_prediction_takes_unseen_levels_other_spellings_and_new_gaps(sieve, table):
    X = table[0][:4]
    usual = sieve.predict(X)
    respelled = X.assign(site=X["site"].str.upper() + " ", visit=X["visit"].dt.strftime("%d %b %Y"))
    np.testing.assert_allclose(sieve.predict(respelled), usual)
    strange = sieve.predict(X.assign(site="mars", dose=np.nan, visit=pd.NaT, answered=1e12))
    assert np.abs(strange).max() < 8
    with pytest.raises(SieveError, match='"dose" should hold numbers'):
        sieve.predict(X.assign(dose="high"))


def test_an_undeclared_missing_code_does_not_hide_an_effect():
    x = np.random.default_rng(0).standard_normal((500, 4))
    y, x[:5, 0] = 0.4 * x[:, 0] + x[:, 3], -999
    assert SieveRegressor(random_state=0).fit(x[:, :3], y).results_["p_value"][0] < 1e-6


def test_a_skewed_target_is_warped_and_predicted_in_its_own_units():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1500, 4))
    sieve = SieveRegressor(random_state=0).fit(x, np.exp(x[:, 0] + 0.7 * rng.standard_normal(1500)))
    assert "log scale" in sieve.notes_[0]
    assert np.median(sieve.predict(x) / np.exp(x[:, 0] + 0.7**2 / 2)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("n", np.arange(1, 51), False),
        ("CASEID", np.arange(50)[::-1] * 7, False),
        ("year", np.arange(1970, 2020), True),
        ("acid", np.arange(50)[::-1] * 7, True),
    ],
)
def test_only_row_numbers_and_named_identifiers_are_set_aside(name, values, kept):
    assert isinstance(fit_coder(pd.Series(values, name=name), named=True), str) != kept
    assert not isinstance(fit_coder(pd.Series(values, name=name), named=False), str)


def kept_rows(table):
    return np.count_nonzero(multiplicities([column for _, column in table.items()]))


def test_copies_count_once_and_coincidences_count_all():
    binary, smooth = simulate("five-binary", 0).as_table(), simulate("null", 0).as_table()
    assert kept_rows(binary) == 2000
    assert kept_rows(binary.assign(twin=binary["x1"], both=binary["x2"] * binary["x3"])) == 2000
    assert kept_rows(pd.concat([binary] * 2)) == 2000
    assert kept_rows(pd.concat([smooth, smooth[:77]])) == 500
    assert kept_rows(pd.concat([smooth] * 2).assign(id=np.arange(1000))) == 1000


def test_a_doubled_table_gives_the_same_results(sieve, table):
    twice = SieveRegressor(0.05, random_state=0).fit(*(pd.concat([part] * 2) for part in table))
    pd.testing.assert_frame_equal(twice.results_, sieve.results_)
    assert twice.notes_[0] == "600 rows are copies of others. They count for prediction, but not as evidence."


@pytest.mark.parametrize("copies", [np.r_[300, [1] * 299], np.r_[[6] * 100, [1] * 200]], ids=["one", "many"])
def test_the_predictor_matches_a_table_with_copies_and_the_tests_count_them_once(copies):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((300, 8))
    y = 2 * x[:, 0] + rng.standard_normal(300) + np.where(copies > 1, 6, 0)
    x[:, 1] += 4 * (copies > 100)
    X, y = np.repeat(x, copies, axis=0), np.repeat(y, copies)
    sieve = SieveRegressor(0.01, random_state=0).fit(X, y)
    assert sieve.predict(X).mean() == pytest.approx(y.mean(), abs=0.3)
    assert sieve.get_support()[0]
    assert not sieve.get_support()[2:].any()


def test_a_common_row_of_a_long_table_stays_in_a_few_places():
    cells = pd.Series(np.r_[np.random.default_rng(0).standard_normal(25_000), np.zeros(9000)])
    counts = multiplicities([cells, 2 * cells, cells**2])
    assert counts[25_000:][counts[25_000:] > 0].tolist() == [3000] * 3
    assert counts.sum() == 34_000


def test_columns_that_give_the_target_away_are_pointed_out():
    X = pd.DataFrame(np.random.default_rng(0).lognormal(size=(300, 5)), columns=[*"abcde"])
    summed = SieveRegressor(random_state=0).fit(X, X["a"] + X["c"])
    assert 'exactly from "a" and "c"' in summed.notes_[-1]
    assert list(summed.get_feature_names_out()) == ["a", "c"]
    assert 'exactly from "b",' in SieveRegressor(random_state=0).fit(X, np.log(X["b"])).notes_[-1]
    label = np.where(X["d"] > 1, "ill", "well")
    assert (
        'exactly from "drug",'
        in SieveClassifier(random_state=0).fit(X[[*"abc"]].assign(drug=label), label).notes_[-1]
    )
