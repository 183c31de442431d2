import os
import signal
import sqlite3
import subprocess
import sys
import time
import types
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from scipy import stats
from sklearn.feature_selection import SelectKBest, f_regression

from bayesieve import SieveError
from bayesieve.studies import Answer, Replicate, run_study, simulate, summarise
from bayesieve.studies.baselines import ols_p_values
from bayesieve.studies.scoring import score
from bayesieve.studies.store import open_store

QUICK = {
    "scenarios": "small",
    "methods": ["sieve:steps=100", "ols-bh"],
    "replicates": 4,
    "levels": (0.1, 0.5),
}


def without_time(table):
    return table.drop(columns="seconds")


@pytest.fixture(scope="module")
def serial():
    return without_time(run_study(**QUICK, jobs=1))


def test_ols_matches_a_t_test():
    data = simulate("null", 0)
    assert ols_p_values(data.X[["x1"]], data.y)[0] == pytest.approx(
        stats.linregress(data.X["x1"], data.y).pvalue
    )
    level = pd.qcut(data.X["x2"], 4, labels=[*"abcd"])
    expected = stats.f_oneway(*(data.y[level == name] for name in "abcd")).pvalue
    assert ols_p_values(level.to_frame(), data.y)[0] == pytest.approx(expected)


def test_sets_are_scored_as_one_discovery_and_large_ones_find_nothing():
    data = Replicate(pd.DataFrame(np.zeros((1, 30))), pd.Series([0]), (0, 1, 5, 29))
    scores = score(Answer([[0, 1, 2], [3, 4], list(range(5, 16))], 0.1), data)
    assert [scores[key] for key in ("TP", "FP", "TN", "FN", "power", "FDR")] == [2, 1, 24, 2, 0.5, 1 / 3]


def test_own_scenario_and_any_selector():
    def mine(rng, n=50):
        X = pd.DataFrame(rng.standard_normal((n, 4)), columns=[*"abcd"])
        return X, 3 * X["c"] + rng.standard_normal(n), ["c"]

    table = run_study({"mine": mine}, {"best two": SelectKBest(f_regression, k=2), "ols": "ols"}, 30, jobs=1)
    summary = summarise(table).set_index("method")
    assert summary.loc["best two", ["replicates", "TP", "FP", "TN", "FDR"]].tolist() == [30, 1, 1, 2, 0.5]
    assert summary.loc["ols", "FDR_se"] == pytest.approx(stats.sem(table.query("method == 'ols'")["FDR"]))


def test_workers_change_nothing(serial):
    pd.testing.assert_frame_equal(without_time(run_study(**QUICK, jobs=2)), serial)
    assert serial["TP"].nunique() > 1


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_dask_cluster_changes_nothing(serial):
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        table = run_study(**QUICK, cluster=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 8
    pd.testing.assert_frame_equal(without_time(table), serial)


LOGGING_METHOD = """
import time
from bayesieve.studies.baselines import ols_bh

def slow(data, seed, levels):
    with open("calls", "a") as log:
        print(seed, file=log)
    time.sleep(0.1)
    return ols_bh(data, seed, levels)
"""


def test_a_killed_study_resumes_with_nothing_lost_or_repeated(tmp_path):
    (tmp_path / "mine.py").write_text(LOGGING_METHOD)
    options = (
        "study small --method mine:slow --replicates 30 --store runs.sqlite --jobs 1 --each --format json"
    )
    command, calls = [sys.executable, "-m", "bayesieve", *options.split()], tmp_path / "calls"
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and not (calls.exists() and len(calls.read_text().split()) >= 6):
            time.sleep(0.02)
        os.kill(process.pid, signal.SIGKILL)
    with closing(sqlite3.connect(tmp_path / "runs.sqlite")) as database:
        (stored,) = database.execute("SELECT count(*) FROM replicates").fetchone()
    assert 5 <= stored < 30
    calls.unlink()
    (tmp_path / "out.json").write_bytes(
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    )
    assert len(calls.read_text().split()) == 30 - stored
    expected = run_study("small", "ols-bh", 30, jobs=1)
    assert pd.read_json(tmp_path / "out.json")[["TP", "FP"]].equals(expected[["TP", "FP"]])


def test_a_changed_method_is_not_read_from_the_store(tmp_path):
    def study(k):
        return run_study(
            "small", {"best": SelectKBest(f_regression, k=k)}, 2, store=tmp_path / "runs", jobs=1
        )

    first, second = study(1), study(7)
    assert list(second["TP"] + second["FP"]) == [7, 7]
    pd.testing.assert_frame_equal(study(1), first)


def test_a_store_of_format_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "runs")) as database:
        database.executescript((Path(__file__).parent / "study_format_1.sql").read_text())
    with open_store(tmp_path / "runs") as store:
        assert store.get("cell/0")[0]["power"] == 0.75


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "notes").write_text("precious")
    with closing(sqlite3.connect(tmp_path / "other")) as database:
        database.execute("CREATE TABLE patients (name)")
    for name in ("notes", "other"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(SieveError, match="study"):
            run_study("small", "ols", 1, store=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    ("scenario", "method"), [("mixd", "ols"), ("mixed", "lasso"), ("mixed", "sieve:depth=3")]
)
def test_unknown_names_list_the_choices(scenario, method):
    with pytest.raises(SieveError, match=r"Choose from|is not one of"):
        run_study(scenario, method, 1)


def test_replicates_of_different_sizes_are_one_cell():
    sizes = [len(simulate("few-rows", np.random.SeedSequence(0, spawn_key=(k,))).X) for k in range(6)]
    summary = summarise(run_study("few-rows", "ols-bh", 6, seed=0, jobs=1))
    assert len(set(sizes)) > 1
    assert summary[["rows", "replicates"]].to_numpy().tolist() == [[round(np.mean(sizes)), 6]]


METHOD = """
import threading, helper
from bayesieve.studies import Answer
LIMIT, LOCK = 1, threading.Lock()
def first(): return min(range(4), key=lambda column: column)
class Chooser:
    def __call__(self, data, seed, levels):
        return [Answer([[first() + self.more + helper.shift()]] * LIMIT, levels[0])]
    @property
    def more(self): return 0
def scenario(rng, n=50):
    X = rng.standard_normal((n, 4))
    return X, X[:, 0], [0] if rng.bit_generator.seed_seq.spawn_key == (0,) else [0]
"""


@pytest.mark.parametrize(
    "change",
    [
        ("column: column", "column: -column"),
        ("LIMIT, LOCK = 1", "LIMIT, LOCK = 0"),
        ("more(self): return 0", "more(self): return 1"),
        ("shift(): return 0", "shift(): return 1"),
        ("else [0]", "else [1]"),
    ],
    ids=["lambda", "global", "method", "module", "later truth"],
)
def test_a_store_follows_the_code_and_all_that_it_refers_to(tmp_path, monkeypatch, change):
    def study(old="", new=""):
        for name, code in (("helper", "def shift(): return 0"), ("mine", METHOD)):
            monkeypatch.setitem(sys.modules, name, module := types.ModuleType(name))
            exec(code.replace(old, new), vars(module))
        return run_study({"s": module.scenario}, {"m": module.Chooser()}, 2, jobs=1, store=tmp_path / "runs")

    first = study()
    assert [first["TP"][1], study(*change)["TP"][1]] == [1, 0]
    pd.testing.assert_frame_equal(study(), first)  # with the seconds, so it was not run again
