import io
import json
import os
import pty
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bayesieve import SieveRegressor
from bayesieve.studies import SCENARIOS, simulate

HOSTILE = ["=1+1", "[bold]b\x1b[31m", "大きさ"]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.standard_normal((300, 6)), columns=[*HOSTILE, "d", "e", "f"]).round(4)
    table["Yield"] = (table[HOSTILE].sum(axis=1) + rng.standard_normal(300)).round(4)
    table.loc[:2, "Yield"] = np.nan
    return table


@pytest.fixture
def file(frame, tmp_path):
    frame.to_csv(tmp_path / "trial.csv", index=False)
    return tmp_path / "trial.csv"


def test_formats_agree_with_python(cli, file, frame):
    status, out, err = cli("select", file, "--target", " yield", "--drop", "F", "--format", "json")
    known = frame.dropna()
    expected = SieveRegressor(random_state=0).fit(known.iloc[:, :5], known["Yield"]).results_
    assert status == 0
    assert "Read 300 rows from trial.csv (comma-separated): 6 columns, 6 numeric." in err
    assert 'Dropped 3 rows with no "Yield".' in err
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(out)).astype({"gap_q_value": float}), expected)

    printed = pd.read_csv(
        io.StringIO(cli("select", file, "--target", "7", "--drop", "f", "--format", "csv")[1])
    )
    assert list(printed["variable"][:3]) == ["'=1+1", "[bold]b\\x1b[31m", "大きさ"]
    np.testing.assert_allclose(printed["q_value"], expected["q_value"])


def test_the_table_keeps_names_as_text_and_out_overwrites_nothing(cli, file, tmp_path):
    arguments = ("select", file, "--target", "Yield", "--fdr", "0.01", "--out", tmp_path / "answer")
    status, out, _ = cli(*arguments)
    assert status == 0
    assert out.startswith("Selected 3 of 6 columns at a false discovery rate of 0.01.")
    assert "[bold]b\\x1b[31m" in out
    assert pd.read_csv(tmp_path / "answer" / "results.csv")["selected"].sum() == 3
    status, _, err = cli(*arguments)
    assert status == 1
    assert "exists already" in err


def test_standard_input_with_a_progress_bar_on_a_terminal(file):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "bayesieve", "select", "-", "--target", "Yield"]
    environment = os.environ | {"TERM": "xterm"}
    with (
        file.open() as source,
        subprocess.Popen(
            command, stdin=source, stdout=subprocess.PIPE, stderr=terminal, env=environment
        ) as process,
    ):
        os.close(terminal)
        shown = b""
        while chunk := _read(reader):
            shown += chunk
        assert process.stdout.read().startswith(b"Selected")
    os.close(reader)
    assert b"standard input" in shown
    assert b"Training" in shown


def _read(descriptor):
    try:
        return os.read(descriptor, 4096)
    except OSError:  # the other end has closed
        return b""


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, ["--target", "Yeld"], 'trial.csv has no column "Yeld". Did you mean "Yield"?'),
        (None, ["--target", "Yield", "--fdr", "5"], "fdr"),
        (None, [], "target"),
        (None, ["--target", "Yield", "--outcome", "count"], "no count"),
        (None, ["--target", "Yield", "--outcome", "survival"], "--event"),
        (None, ["--target", "Yield", "--outcome", "binary"], "not binary"),
        (None, ["--target", "Yield", "--group", "d"], "NAME=PATTERN"),
        (None, ["--target", "Yield", "--cluster", "who"], 'no column "who"'),
        (lambda table: table.assign(Yield=4), ["--target", "Yield"], "constant"),
        (lambda table: table.assign(Yield="ill"), ["--target", "Yield"], "only one class"),
        (lambda table: table[:8], ["--target", "Yield"], "Too few rows"),
        (lambda table: table.assign(d=np.inf), ["--target", "Yield"], '"d" is infinite on line 2'),
    ],
)
def test_bad_input_gets_one_line(cli, file, frame, change, options, message):
    if change:
        change(frame).to_csv(file, index=False)
    status, out, err = cli("select", file, *options)
    assert status != 0
    assert out == ""
    assert err.splitlines()[-1].startswith("error: ")
    assert message in err.splitlines()[-1]


def test_no_such_file(cli, tmp_path):
    assert cli("select", tmp_path / "x.csv", "--target", "y") == (
        1,
        "",
        "error: x.csv cannot be read: No such file or directory.\n",
    )


@pytest.mark.parametrize("name", SCENARIOS)
def test_simulate_writes_the_scenario_and_its_truth(cli, name):
    status, out, err = cli("simulate", name, "--seed", 3, "--rows", 20)
    data = simulate(name, 3, 20)
    assert status == 0
    assert pd.read_csv(io.StringIO(out)).shape == data.as_table().shape
    assert err == f"True columns: {', '.join(data.X.columns[list(data.truth)]) or 'none'}\n"


@pytest.mark.parametrize(
    ("scenario", "options", "expected"),
    [
        ("survival-linear", "--target time --event event", "x3 "),
        ("counts-linear", "--target y --outcome count --exposure exposure", "x3 "),
        ("targets-linear", "--target y1 --target y2 --target y3", "x3 "),
        ("clustered-linear", "--target y --cluster cluster --keep x1 --group pair=x[34]", "pair"),
        ("curves-linear", "--target y" + "".join(f" --curve {c}={c}_*" for c in "abcdef"), "\na "),
        ("friedman", "--target y --budget 5 --show interactions", "x1 "),
        ("friedman-binary", "--target y --prior horseshoe --rule round-off", "no error rate"),
    ],
)
def test_further_outcomes_and_structures(cli, tmp_path, scenario, options, expected):
    (tmp_path / "data.csv").write_text(cli("simulate", scenario, "--rows", 1500)[1])
    status, out, _ = cli("select", tmp_path / "data.csv", *options.split())
    assert status == 0
    assert expected in out


def test_original_recipe_beside_ols(cli):
    table = pd.read_csv(io.StringIO(cli("original", "--format", "csv")[1])).set_index("method")
    assert list(table.index[:3]) == ["OLS", "BH", "Compression"]
    assert (table[["TP", "FP", "TN", "FN"]].sum(axis=1) == 30).all()
    assert table.loc["Compression", "TP"] >= 8


def test_study_plants_effects_in_a_file(cli, tmp_path):
    simulate("null", 0).as_table().to_csv(tmp_path / "mine.csv", index=False)
    options = "--drop y --method ols-bh --rows 100 --rows 500 --replicates 20 --jobs 1 --format csv".split()
    table = pd.read_csv(io.StringIO(cli("study", "--planted", tmp_path / "mine.csv", *options)[1]))
    assert list(table["rows"]) == [100, 500]
    assert table["power"][0] < 0.4 < table["power"][1]
