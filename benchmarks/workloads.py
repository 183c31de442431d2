"""What is timed. `python benchmarks/workloads.py NAME ROWS COLUMNS CALLS` prints each call's seconds."""

import json
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import bayesieve
import bayesieve.fitting.steps  # JAX is imported before any clock starts, for the peers too
from bayesieve.studies import SCENARIOS, Replicate, run_study, simulate
from bayesieve.studies.methods import SieveMethod
from bayesieve.studies.original import original
from bayesieve.studies.scenarios.benchmarks import liang

SEED = 1000


def variant(name, rows):
    """`mixed`, with another kind of outcome or of column. Returns the data and the command's options."""
    data, rng = simulate("mixed", SEED, rows), np.random.default_rng(SEED)
    X, y = data.X, data.y
    match name:
        case "two classes":
            y = y > y.median()
        case "four classes":
            y = pd.qcut(y, 4, labels=[*"abcd"]).astype("str")
        case "counts":
            return Replicate(X, pd.Series(rng.poisson(np.exp(y / 2)), name="y"), (), "count"), [
                "--outcome",
                "count",
            ]
        case "survival":
            y = pd.DataFrame({"event": rng.random(rows) < 0.8, "y": rng.exponential(np.exp(-y))})
            return Replicate(X, y, (), "survival"), ["--event", "event"]
        case "categories":
            X = X.assign(
                **{name: pd.qcut(X[name], 4, labels=[*"abcd"]).astype("str") for name in X.columns[::4]}
            )
        case "stand-ins":
            pairs = zip(np.setdiff1d(range(100), data.truth)[:4], data.truth, strict=False)
            X = X.assign(**{X.columns[a]: X.iloc[:, b] + 0.02 * rng.standard_normal(rows) for a, b in pairs})
        case "curves":
            points = [f"c{k}" for k in range(50)]
            X = X.set_axis([*points, *X.columns[50:]], axis=1)
            return Replicate(X, y, (), curves={"c": list(range(50))}), ["--curve", "c=c*"]
    return Replicate(X, y, ()), []


def friedman32(rng, rows, columns):
    """Friedman's function of the first five columns, in a float32 array."""
    X = rng.random((rows, columns), dtype=np.float32)
    a, b, c, d, e = X[:, :5].T
    return X, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + rng.standard_normal(rows)


def scenario(name, rows, columns):
    return simulate(partial(liang, p=columns) if name == "liang" else SCENARIOS[name], SEED, rows)


def prepare(name, rows, columns, folder):
    """A function that does the work, and returns the places of the columns that it selects, if any."""
    method, _, on = name.rpartition(" on ")
    if method:
        import peers

        data = scenario(on, rows, columns)
        run = {"bayesieve": SieveMethod(), "original": original, "PyTorch": peers.original_in_pytorch}.get(
            method
        )
        return lambda: [j for found in (run or peers.PEERS[method][1])(data, 0, [0.1])[0].sets for j in found]
    if name == "array":
        X, y = friedman32(np.random.default_rng(SEED), rows, columns)
        return lambda: bayesieve.SieveRegressor(random_state=0).fit(X, y).get_support(indices=True).tolist()
    data, _ = variant(name, rows)
    match name:
        case "reading":
            return partial(bayesieve.read_table, folder / "table.csv")
        case "predicting":
            return partial(bayesieve.load(folder / "out" / "model.sieve").predict, data.X)
        case "report":
            sieve = bayesieve.load(folder / "out" / "model.sieve")
            return lambda: import_module("bayesieve.report").write_report(sieve, folder / "report.html")
        case "study":
            return partial(run_study, "mixed", "sieve", 4, rows=[rows])
        case "compress":
            return partial(bayesieve.compress, data.X, data.y, hidden=(32, 16), random_state=0)
    return partial(SieveMethod().fit, data, 0)


if __name__ == "__main__":
    name, *numbers = sys.argv[1:5]
    rows, columns, calls = map(int, numbers)
    with TemporaryDirectory() as scratch:
        work, seconds = prepare(name, rows, columns, Path([*sys.argv[5:], scratch][0])), []
        for _ in range(calls):
            start = time.perf_counter()
            found = work()
            seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": seconds, "found": found if isinstance(found, list) else None}))
