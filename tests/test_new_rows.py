"""`predict` reads each column as the model recorded it, and leaves carried ones alone."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from bayesieve import SieveError, SieveRegressor, load, read_table

ROWS = 300
RNG = np.random.default_rng(0)
CODES = RNG.integers(3, size=(3, ROWS))
TABLE = pd.DataFrame(
    {
        "share": RNG.integers(10, 90, ROWS),
        "mass": RNG.integers(50, 99, ROWS),
        "crp": RNG.uniform(1, 9, ROWS).round(2),
        "born": pd.Timestamp("1950-01-13") + pd.to_timedelta(365 * RNG.integers(40, size=ROWS), "D"),
        "code": np.array(["001", "002", "010"])[CODES[0]],
        "region": np.array(["NA", "EU", "AS"])[CODES[1]],
        "site_id": CODES[2] + 1,
    }
)
Y = (
    TABLE["share"] / 20
    + TABLE["mass"] / 10
    + TABLE["crp"] / 2
    + TABLE["born"].dt.year / 8
    + CODES.sum(axis=0) * 2
)
Y += RNG.standard_normal(ROWS)
FILE = TABLE.assign(
    share=TABLE["share"].map("{}%".format),
    mass=TABLE["mass"].map("{} kg".format),
    crp=TABLE["crp"].astype(object).mask(TABLE["crp"] < 2, "<LOD"),
    site_id=TABLE["site_id"].map("{:02}".format),
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    FILE.to_csv(folder / "train.csv", index=False)
    X = read_table(folder / "train.csv", category=["code"], literal=["region"])
    sieve = SieveRegressor(steps=400, random_state=0).fit(X, Y)
    assert sieve.columns_used_ == list(TABLE)
    sieve.save(folder / "first.sieve")
    load(folder / "first.sieve").save(folder / "model.sieve")
    return folder / "model.sieve", sieve.predict(X)


@pytest.fixture
def predict(cli, model, tmp_path):
    def run(table, *options, **form):
        table.to_csv(tmp_path / "new.csv", index=False, **form)
        status, out, err = cli("predict", model[0], tmp_path / "new.csv", *options)
        if status:
            raise SieveError(err.splitlines()[-1])
        return out

    return run


def numbers(printed):
    return pd.read_csv(io.StringIO(printed))["prediction"]


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"code": TABLE["code"].astype(int), "site_id": TABLE["site_id"] * 1.0},
        {"mass": TABLE["mass"], "region": TABLE["region"].str.lower()},
        {"born": TABLE["born"].dt.strftime("%d %b %y")},
    ],
    ids=["same", "numbers", "words", "years"],
)
def test_other_spellings_predict_the_same(predict, model, change):
    np.testing.assert_allclose(numbers(predict(FILE.assign(**change))), model[1])
    np.testing.assert_allclose(load(model[0]).predict(FILE.assign(**change)), model[1])


def test_neither_the_other_rows_nor_the_dialect_matter(predict, model):
    row = FILE["crp"].eq("<LOD").argmax()
    np.testing.assert_allclose(numbers(predict(FILE[row:][:1])), model[1][row])
    large = predict(pd.concat([FILE] * 200), sep=";", quoting=csv.QUOTE_ALL, encoding="utf-16")
    np.testing.assert_allclose(numbers(large), np.tile(model[1], 200))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"share": TABLE["share"] / 100}, '"share" has no unit, and the model was trained on %'),
        ({"mass": TABLE["mass"].map("{} lb".format)}, '"mass" has lb, and the model was trained on kg'),
        ({"mass": "01:00:00"}, '"mass" has durations'),
        ({"mass": "<LOD"}, "the model saw no such limit"),
        ({"mass": "heavy"}, '"mass" should hold numbers, but has "heavy" on line 2'),
        ({"mass": -999}, '"mass" has -999 on line 2'),
        ({"born": 1960}, '"born" should hold dates'),
        ({"region": "north"}, '"region" has no known level.*--allow-unseen'),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "",
)
def test_what_the_model_cannot_have_meant_is_refused(predict, change, message):
    with pytest.raises(SieveError, match=message):
        predict(FILE.assign(**change))


def test_options_go_on(predict, model):
    np.testing.assert_allclose(
        numbers(predict(FILE.assign(share=TABLE["share"]), "--literal", "share")), model[1]
    )
    unseen = load(model[0]).predict(FILE.assign(region="north"))
    np.testing.assert_allclose(numbers(predict(FILE.assign(region="north"), "--allow-unseen")), unseen)
    np.testing.assert_allclose(numbers(predict(FILE[:5].assign(region="north"))), unseen[:5])


def test_percent_signs_for_a_model_that_saw_none():
    for scale in (1, 100):
        sieve = SieveRegressor(steps=100, random_state=0).fit(
            TABLE[["share"]] / scale, TABLE["share"] + Y / 9
        )
        if scale == 1:
            np.testing.assert_allclose(sieve.predict(FILE), sieve.predict(TABLE))
        else:
            with pytest.raises(SieveError, match='"share" has %'):
                sieve.predict(FILE)


def test_a_file_of_the_one_column_that_a_model_reads(cli, tmp_path):
    X = pd.DataFrame({"city": ["New York", "San Diego"] * 20})
    sieve = SieveRegressor(steps=100, random_state=0).fit(X, np.arange(40) % 2 * 9 + Y[:40] / 9)
    sieve.save(tmp_path / "m")
    X.to_csv(tmp_path / "new.csv", index=False)
    np.testing.assert_allclose(
        numbers(cli("predict", tmp_path / "m", tmp_path / "new.csv")[1]), sieve.predict(X)
    )


def test_carried_columns_stay_the_text_that_they_were(predict):
    texts = ["007", "123456789012345678901", "NA", "1,50", " a\tb", "two\nlines", "cut\r=1", "1e5", "-5", ""]
    options = ("--carry", "id", "--carry", "share")
    new = FILE[:11].assign(id=[*texts, "=1+1"])
    rows = list(csv.reader(io.StringIO(predict(new, *options, quoting=csv.QUOTE_ALL), newline="")))
    assert [row[0] for row in rows] == ["id", *texts, "'=1+1"]
    assert [row[1] for row in rows[1:]] == new["share"].tolist()
    records = json.loads(predict(new, *options, "--format", "json", quoting=csv.QUOTE_ALL))
    assert [record["id"] for record in records] == [*texts[:-1], None, "=1+1"]
