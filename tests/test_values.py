"""Cells that can mean one thing are read so, and those that can mean two stop the reading."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesieve import SieveError, read_table

RNG = np.random.default_rng(0)
AGES, SCALE = RNG.integers(18, 91, 60).tolist(), [1, 2, 3, 4, 5] * 8
LAB = (25 + 4 * RNG.standard_normal(60)).round(2).tolist()
nan = np.nan


@pytest.fixture
def read(tmp_path):
    def column(cells, name="x", quoting=csv.QUOTE_MINIMAL, **options):
        with open(file := tmp_path / "t.csv", "w", encoding="utf-8", newline="") as out:
            csv.writer(out, quoting=quoting).writerows([["n", name], *enumerate(cells)])
        return read_table(file, header=True, **options)[name]

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<0.05", "0.2", "≤ 0.1", ">1.5", "1.5"], [0.025, 0.2, 0.05, 1.6, 1.5]),
        (["<LOD", "0.4", "bdl", "0.8", ">ULOQ", "NA"], [0.2, 0.4, 0.2, 0.8, 1.2, nan]),
        (["< LOQ", "0", "0.5"], [-0.5, 0, 0.5]),
        (["55", "71", ">90", "90"], [55, 71, 91, 90]),
        (["5 kg", "6KG", "7", "1,000.5 Kg"], [5, 6, 7, 1000.5]),
        (["$5", "6 USD", "($7)", "-$8", "$-9"], [5, 6, -7, -8, -9]),
        (["<5 mg/dL", "7 mg/dl"], [2.5, 7]),
        (["２２", "３．５", "1"], [22, 3.5, 1]),
        (["45%", "0", "−3 %"], [45, 0, -3]),
        (["0", "1", "None"] * 9, [0, 1, nan] * 9),
        (["1.5", "None", "\\N", "-"], [1.5, nan, nan, nan]),
    ],
)
def test_numbers(read, cells, expected):
    np.testing.assert_allclose(read(cells), expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["<=50K", ">50K"] * 9,
        ["<20", "20-39", "≥40"] * 9,
        ["<5", ">5"] * 9,
        ["0", "1", "2", ">2"] * 9,
        ["500 mg", "1 g"] * 9,
        ["1:10", "1:20", "1:40"] * 9,
        [f"{k}{'AB'[k % 2]}" for k in range(30)],
        [f"{10**21 + k}" for k in range(30)],
    ],
    ids=lambda cells: cells[0],
)
def test_levels_that_look_like_values_stay_as_they_are(read, cells):
    assert read(cells).tolist() == cells


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["01:23:45", "100:00:01.5", "-0:00:30", ""], [5025, 360_001.5, -30, nan]),
        (["0 days 00:01:00", "-1 days +23:00:00", "1 day, 2:00:00"], [60, -3600, 93_600]),
        (["8:30", "12:05 am", "1:00 PM"], [30_600, 300, 46_800]),
        (["1:23.5", "2:00", "1:00:00"], [83.5, 120, 3600]),
        (["PT1H2M", "P1DT0.5S"], [3720, 86_400.5]),
    ],
)
def test_durations(read, cells, seconds):
    np.testing.assert_allclose(read(cells).dt.total_seconds(), seconds)


def test_long_whole_numbers_stay_exact(read):
    assert read([2**60 + 1, 2**60 + 2, ""]).dropna().tolist() == [2**60 + 1, 2**60 + 2]
    assert read(["1e18", "2.5e18"]).tolist() == [1e18, 2.5e18]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (LAB, [-999]),
        (LAB, [9999.0]),
        (LAB, [999.9] * 3),
        (LAB, [-99.9]),
        (LAB, [-200] * 3),
        (LAB, [9.96921e36] * 3),
        (AGES, [-1] * 3),
        (AGES, [999, 998, 997]),
        (SCALE, [99] * 3),
        (SCALE, [-9, -8, -8]),
        ([0, 1] * 20, [9] * 3),
        ([1000 * age for age in AGES], [-99]),
        ([value - 25 for value in LAB], [-9999, 9999]),
    ],
    ids=lambda each: str(each[0]),
)
def test_a_code_far_from_the_rest_stops_the_reading_until_it_is_settled(read, values, codes):
    with pytest.raises(SieveError, match=r'"x" has \S+ on line \d+, far from .*--missing .*--literal'):
        read(values + codes)
    np.testing.assert_allclose(read(values + codes, missing=codes), values + [nan] * len(codes))
    np.testing.assert_allclose(read(values + codes, literal=["X"]), values + codes)


@pytest.mark.parametrize(
    "values",
    [
        [*AGES, 99, 99, 99],
        [*RNG.integers(5, 700, 50), 999, 999, 999],
        [-1, 0, 1] * 9,
        list(range(-9, 10)) * 3,
        [*LAB, 0, 0, 0, 0],
        [0, 999] * 9,
        [0, 1, 2] * 20 + [99],
        [*LAB, 1234.5],
        [-80, 4, 20, 25] * 9,
        [1, 10, 100, 10_000] * 9,
    ],
    ids=lambda values: str(values[-1]),
)
def test_values_that_only_look_like_codes(read, values):
    assert read(values).tolist() == values


@given(st.integers(0, 1000), st.integers(10, 500))
def test_skewed_counts_and_measurements_are_no_codes(tmp_path_factory, seed, rows):
    rng, file = np.random.default_rng(seed), tmp_path_factory.mktemp("file") / "t.csv"
    counts = rng.negative_binomial(0.3, rng.uniform(0.005, 0.9, 60), (rows, 60))
    table = pd.DataFrame(np.c_[counts, rng.standard_t(2, (rows, 20)).round(1)]).add_prefix("x")
    table.to_csv(file, index=False)
    np.testing.assert_array_equal(read_table(file), table)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{k} kg" if k % 2 else f"{k}000 g" for k in range(30)], 'unit g, but "1 kg" on line 3'),
        ([f"{k} kg" if k % 2 else f"{k} stone" for k in range(30)], 'unit kg, but "0 stone"'),
        (["1900-01-01"] * 3 + [f"2020-01-{k}" for k in range(10, 30)], '"1900-01-01" on line 2, far from'),
        (["$1", "2 €", "$3"], r'unit \$, but "2 €" on line 3'),
        (["45%", "0.3", "20%"], 'unit %, but "0.3" on line 3'),
        (["59:30", "1:02:03", "1:10:00"], '"59:30", which may be hours or minutes'),
        (["03/15/51", "03/15/05"], '"03/15/51", whose year has no century.*--latest-year'),
        (["15-Mar-99", "15-Mar-01"], "no century"),
        (["None", "1", "2"] * 9, '"None" on line 2, which may be a level or a gap'),
    ],
)
def test_ambiguities_name_the_column_and_the_cell(read, cells, message):
    with pytest.raises(SieveError, match=f'^Column "x" .*{message}'):
        read(cells)


def test_centuries(read):
    assert read(["03/15/51", "03/15/05 10:30"], latest_year=2005).dt.year.tolist() == [1951, 2005]
    assert read(["15mar21", "Mar 15, 09"]).dt.year.tolist() == [2021, 2009]
    with pytest.raises(SieveError, match="no century"):
        read(["03/15/21", "03/15/19"], name="date_of_birth")


def test_na_is_a_gap_if_it_is_bare_and_doubtful_if_it_is_quoted(read, tmp_path):
    cells, quoted = ["NA", "EU", ""], {"quoting": csv.QUOTE_NONNUMERIC}
    assert read(cells).count() == read(cells, missing="NA", **quoted).count() == 1
    assert read(cells, literal="x").dropna().tolist() == ["NA", "EU"]
    assert read(["None", "1", "2"] * 9, literal="x").nunique() == 3
    with pytest.raises(SieveError, match='"x" has "NA" on line 2, which may be a level or a gap'):
        read(cells, **quoted)
    (file := tmp_path / "r.csv").write_text('"x","other"\n"NA",NA\nNA,"b"\n"EU","c"\n')
    assert read_table(file, literal="x").isna().to_numpy().tolist() == [[0, 1], [1, 0], [0, 0]]
    file.write_text('"x","dose"\n"NA","1.5"\n"EU","NA"\n')
    assert read_table(file).count().tolist() == [1, 1]
    pd.DataFrame({"x": cells}).to_parquet(file)
    with pytest.raises(SieveError, match="level or a gap"):
        read_table(file)
