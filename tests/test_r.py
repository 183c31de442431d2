"""Files that R wrote, and the package called from R."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayesieve import read_table
from bayesieve.io.frames import as_table, with_parsed_columns

STUDY = """
study <- data.frame(
  dose = c(1.5, NA, 3), visits = c(1L, NA, 3L), ill = c(TRUE, NA, FALSE), arm = factor(c("x", NA, "y")),
  town = c("Ely", NA, "Rye"), day = as.Date("2020-01-31") + c(0, NA, 2),
  seen = as.POSIXct("2020-01-31 12:00:00", tz = "UTC") + c(0, NA, 60)
)
"""


@pytest.fixture
def r(tmp_path):
    def run(code):
        variables = os.environ | {"RETICULATE_PYTHON": sys.executable}
        (tmp_path / "script.R").write_text(code, encoding="utf-8")
        return subprocess.run(
            ["Rscript", "script.R"], cwd=tmp_path, env=variables, capture_output=True, text=True
        )

    def succeed(code):
        done = run(code)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    has_r = shutil.which("Rscript") and run("library(reticulate); library(survival)").returncode == 0
    if not (has_r or os.environ.get("BAYESIEVE_NEEDS_R")):
        pytest.skip("needs R with reticulate and survival")
    return succeed


def assert_is_the_study(table):
    assert table.iloc[1].isna().all()
    assert table.iloc[2].tolist()[:7] == [
        3,
        3,
        0,
        "y",
        "Rye",
        *map(pd.Timestamp, ["2020-02-02", "2020-01-31 12:01"]),
    ]


def test_files_that_r_saved(r, tmp_path):
    r(f"""{STUDY}
        study$wait <- as.difftime(c(1, NA, 90), units = "mins")
        study$sex <- structure(c(1, 9, 2), labels = c(f = 1, m = 2), na_values = 9, class = "haven_labelled")
        class(study) <- c("tbl_df", "tbl", "data.frame")
        saveRDS(study, "a"); save(study, file = "b", compress = "bzip2"); saveRDS(mtcars, "c", version = 2)
    """)
    for name in "ab":
        assert_is_the_study(table := read_table(tmp_path / name))
        assert table.iloc[2].tolist()[7:] == [pd.Timedelta(minutes=90), "m"]
    assert read_table(tmp_path / "c").iloc[0, :2].tolist() == ["Mazda RX4", 21]


def test_the_example_in_the_docs_and_gaps_of_every_type(r, tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "usage.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"^```r\n(.*?)^```", page, re.S | re.M)
    printed = r(f"""{example}{STUDY}
        stopifnot(identical(class(results), "data.frame"), is.logical(results$selected))
        stopifnot(is.character(results$variable), is.numeric(results$q_value))
        stopifnot(is.numeric(sieve$predict(X)))
        stopifnot(identical(dim(sieve$predict_survival(X, c(1, 2))), c(nrow(X), 2L)))
        stopifnot(bayesieve$SieveClassifier(steps = 100)$fit(X[-2], X$sex)$classes_ == c("1", "2"))
        write.csv(results, "results.csv", row.names = FALSE)
        reticulate::r_to_py(study)$to_pickle("study")
    """)
    assert "ph.ecog" in printed
    results = read_table(tmp_path / "results.csv").set_index("variable")
    assert results["selected"]["sex"] == 1
    assert np.isfinite(results["gap_q_value"]["meal.cal"])

    table = with_parsed_columns(as_table(pd.read_pickle(tmp_path / "study")), [])
    assert_is_the_study(table.frame(range(7)))
