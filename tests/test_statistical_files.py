"""Every format reads back what was written to it; and those of Stata, SPSS, SAS and R with their labels."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st

from bayesieve import SieveError, read_table

WORDS = ["Zürich", "a, b; c", 'say "hi"', "O'Neil", "重", "x\ty", "#1", "<b>"]
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "tsv.gz": lambda table, path: table.to_csv(path, index=False, sep="\t", na_rep="NA"),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.to_parquet(path),
    "dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "sav": pyreadstat.write_sav,
    "zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "xpt": pyreadstat.write_xport,
    "rds": lambda table, path: rdata.write_rds(path, table),
    "rda": lambda table, path: rdata.write_rda(path, {"study": table, "n": 1}, compression="xz"),
}


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=12)
@given(
    kinds=st.lists(st.sampled_from("fitd"), min_size=1, max_size=5),
    rows=st.integers(5, 60),
    seed=st.integers(0, 99),
)
def test_random_tables_read_back(tmp_path_factory, form, kinds, rows, seed):
    rng = np.random.default_rng(seed)
    draws = {
        "f": lambda: pd.Series(rng.standard_normal(rows) * 10.0 ** rng.integers(-6, 9)),
        "i": lambda: pd.Series(rng.integers(-500, 500, rows), dtype=float),
        "t": lambda: pd.Series(rng.choice(WORDS, rows), dtype=object),
        "d": lambda: pd.Series(pd.to_datetime(rng.integers(-9000, 20_000, rows), unit="D")),
    }
    kinds = [kind if kind != "d" or form[0] != "r" else "f" for kind in kinds]  # rdata writes no dates
    table = pd.DataFrame({f"{k}{j}": draws[k]().where(rng.random(rows) > 0.15) for j, k in enumerate(kinds)})
    table = table.assign(last=np.arange(rows) / 4)
    written = table.apply(lambda c: c.where(c.notna(), None) if c.dtype == object else c)
    WRITERS[form](written, path := tmp_path_factory.mktemp("file") / f"t.{form}")
    got = read_table(path)
    assert list(got) == list(table)
    for name, column in table.items():
        assert got[name].isna().tolist() == column.isna().tolist()
        if column.dtype == float:
            np.testing.assert_allclose(got[name], column, rtol=1e-12)
        else:
            assert got[name].dropna().tolist() == column.dropna().tolist()


def test_value_labels_and_declared_codes(tmp_path):
    table = pd.DataFrame({"arm": [1, 2, 9, 8], "pain": [1, 3, 5, 3], "age": [40, 50, -99, 60]}, dtype=float)
    labels = {"arm": {1: "placebo", 2: "drug", 8: "refused", 9: "unknown"}, "pain": {1: "none", 5: "worst"}}
    codes = {"arm": [9], "age": [{"lo": -100, "hi": -1}]}
    pyreadstat.write_sav(table, file := tmp_path / "t", variable_value_labels=labels, missing_ranges=codes)
    got = read_table(file)
    assert got["arm"].dropna().tolist() == ["placebo", "drug", "refused"]
    np.testing.assert_array_equal(got[["pain", "age"]].T, [[1, 3, 5, 3], [40, 50, np.nan, 60]])
    assert read_table(file, missing=[8])["arm"].dropna().tolist() == ["placebo", "drug"]
    assert read_table(file, literal=["arm"])["arm"].dropna().tolist() == [1, 2, 8]


def test_a_workspace_with_several_frames(tmp_path):
    rdata.write_rda(file := tmp_path / "t", {name: pd.DataFrame({name: [1.0]}) for name in ("one", "two")})
    assert list(read_table(file, sheet="Two")) == ["two"]
    with pytest.raises(SieveError, match="several data frames: one, two"):
        read_table(file)


@pytest.mark.parametrize("form", ["dta", "sav", "xpt", "rds"])
def test_a_file_that_is_cut_short_gets_one_line(tmp_path, form):
    WRITERS[form](pd.DataFrame({"a": np.arange(500) / 7}), file := tmp_path / f"t.{form}")
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(SieveError, match=f"^t.{form} [^\n]*$"):
        read_table(file)


def test_real_tables_stop_the_reading_only_for_a_common_code(real_data):
    names = ["nhanes/nhanes.csv.gz", "adult/adult.data", "ames/AmesHousing.csv", "survival/flchain.csv"]
    assert [len(read_table(real_data / name)) for name in names] == [20_293, 32_561, 2930, 7874]
    with pytest.raises(SieveError, match="--missing -200"):
        read_table(real_data / "air_quality" / "AirQualityUCI.csv")


def test_real_files(real_data):
    electric, auto, iris = (
        read_table(real_data / "formats" / n) for n in ("electric.sav", "auto8.dta", "iris.sas7bdat")
    )
    assert (electric.shape, electric["DAYOFWK"].isna().sum()) == ((240, 13), 130)
    assert set(auto["foreign"]) == {"Domestic", "Foreign"}
    assert auto[["rep78", "testmiss"]].isna().sum().tolist() == [5, 74]
    assert iris["Species"].value_counts().tolist() == [50] * 3
