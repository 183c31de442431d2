"""The tables of timings."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from processes import BAYESIEVE, python, workload
from pyarrow import parquet
from workloads import friedman32, variant

from bayesieve import read_table
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.roles import Roles
from bayesieve.io.frames import as_table

# Scenario, rows, columns, the call that counts, the ratio to reach. Each second line is a neighbouring size.
AGAINST_DART = [
    ("mixed", 1000, 100, 2, 2),
    ("mixed", 1400, 100, 2, 2),
    ("linear", 10_000, 30, 2, 5),
    ("linear", 7000, 30, 2, 5),
    ("liang", 10_000, 2000, 2, 2),
    ("liang", 7000, 2400, 2, 2),
    ("tall", 100_000, 100, 1, 8),
    ("tall", 80_000, 100, 1, 8),
]
SLOW_PEERS = {"hidimstat": 10, "Boruta": 50, "LassoNet": 50}
SELECTIONS = [
    "regression",
    "two classes",
    "four classes",
    "counts",
    "survival",
    "categories",
    "stand-ins",
    "curves",
]
DART_SCRIPT = """
import sys, pandas as pd
from bartz.BART import gbart
X = pd.read_csv(sys.argv[1]); y = X.pop("y").to_numpy()
settings = dict(ntree=50, ndpost=2500, nskip=2500, sigest=float(y.std()), printevery=None)
fit = gbart(X.to_numpy(), y, sparse=True, **settings)
print(X.columns[(fit.varcount > 0).mean(axis=0) > 0.5])
"""


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def speed(run):
    rows = []

    def add(work, ours, peer, theirs, target):
        rows.append([work, f"{ours:.2f} s", peer, f"{theirs:.1f} s", f"{theirs / ours:.1f}", target])
        print(rows[-1], flush=True)

    for name, n, p, call, target in AGAINST_DART:
        ours, theirs = (workload(f"{method} on {name}", n, p, call) for method in ("bayesieve", "DART"))
        found = f" (finds {len(set(ours['found']) & set(range(5)))} of 5)" if name == "liang" else ""
        work = f"{name}, {n:,} × {p:,}, {['first', 'second'][call - 1]} call{found}"
        add(work, ours["seconds"][-1], "DART", theirs["seconds"][-1], target)
    with TemporaryDirectory() as folder:
        variant("regression", 1000)[0].as_table().to_csv(file := Path(folder) / "table.csv", index=False)
        lines = [*BAYESIEVE, "select", file, "--target", "y"], ["-c", DART_SCRIPT, file]
        ours, theirs = (min(python(*line).seconds for _ in range(3)) for line in lines)
        add("mixed, whole process, caches warm", ours, "DART script", theirs, 2)
    ours = workload("bayesieve on mixed", 1000, calls=2, cold=False)["seconds"][1]
    for peer, target in SLOW_PEERS.items():
        add(
            "mixed, second call (the peer's first)",
            ours,
            peer,
            workload(f"{peer} on mixed", 1000)["seconds"][0],
            target,
        )
    ours, theirs = (
        workload(f"{method} on linear", 10_000, calls=2)["seconds"][1] for method in ("original", "PyTorch")
    )
    add("the original recipe, second call", ours, "PyTorch", theirs, 10)
    return pd.DataFrame(rows, columns=["work", "bayesieve", "peer", "its time", "ratio", "target"]).set_index(
        "work"
    )


def scale(run):
    rows = {}
    for n, p in [(100_000, 100), (1_000_000, 100), (2000, 5001), (2000, 50_000)]:
        result = workload("array", n, p)
        print(n, p, result, flush=True)
        rows[f"{n:,} × {p:,} in memory"] = (
            4 * n * p,
            result["seconds"][0],
            result["megabytes"],
            result["found"],
        )
    n, p, cap = 2_200_000, 240, 2_000_000_000
    with TemporaryDirectory() as folder:
        file, rng = Path(folder) / "table.parquet", np.random.default_rng(0)
        names = [*map(str, range(p)), "y"]
        with parquet.ParquetWriter(
            file, pa.schema(dict.fromkeys(names, pa.float32())), use_dictionary=False
        ) as out:
            for _ in range(n // 100_000):
                out.write_table(
                    pa.table(list(np.c_[friedman32(rng, 100_000, p)].T.astype(np.float32)), names)
                )
        process = python(*BAYESIEVE, "select", file, "--target", "y", "--format", "csv", cap=cap)
        found = [place for place, line in enumerate(process.output.splitlines()[1:]) if b",True," in line]
        label = f"{n:,} × {p} from Parquet, capped at {cap / 1e6:,.0f} MB, whole process"
        rows[label] = (file.stat().st_size, process.seconds, process.megabytes, found)
    table = {
        label: {
            "its size": f"{size / 1e6:,.0f} MB",
            "seconds": f"{taken:.1f}",
            "peak memory": f"{peak:,.0f} MB",
            "true, false": f"{sum(j < 5 for j in found)}, {sum(j >= 5 for j in found)}",
        }
        for label, (size, taken, peak, found) in rows.items()
    }
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("table")


def _features_at(rows, folder):
    file, model, table = folder / "table.csv", folder / "out" / "model.sieve", {}
    select = ["select", file, "--target", "y"]
    commands = {
        "reading": None,
        "report": [*select, "--out", folder / "out", "--overwrite"],
        "predicting": ["predict", model, file],
        "study": ["study", "mixed", "--method", "sieve", "--replicates", 4, "--rows", rows],
        "compress": [
            "compress",
            file,
            "--target",
            "y",
            "--hidden",
            "32,16",
            "--out",
            folder / "net",
            "--overwrite",
        ],
    }
    for name in [*SELECTIONS, *commands]:
        data, options = variant(name, rows)
        data.as_table().to_csv(file, index=False)
        if name == "report":
            python(*BAYESIEVE, *commands[name])
        result = workload(name, rows, 100, 2, folder, cold=False)
        line = commands.get(name, [*select, *options])
        command = line and python(*BAYESIEVE, *line)
        table[name] = {
            f"{rows:,} rows: first call": f"{result['seconds'][0]:.2f}",
            f"second ({rows:,})": f"{result['seconds'][1]:.2f}",
            f"command ({rows:,})": f"{command.seconds:.1f}" if command else "",
            f"MB ({rows:,})": f"{max(result['megabytes'], command.megabytes if command else 0):,.0f}",
        }
        print(name, table[name], flush=True)
    return pd.DataFrame.from_dict(table, orient="index")


def features(run):
    with TemporaryDirectory() as folder:
        return pd.concat([_features_at(rows, Path(folder)) for rows in (1000, 10_000)], axis=1).rename_axis(
            "work"
        )


def _reading(rows=1_000_000):
    """Forty columns of decimals, five of whole numbers and five of words."""
    rng = np.random.default_rng(0)
    block = pd.DataFrame(rng.standard_normal((rows // 20, 40)).round(5)).add_prefix("x")
    for j in range(5):
        block[f"n{j}"] = rng.integers(1000, size=len(block))
        block[f"c{j}"] = rng.choice(["north", "south", "east", "west"], len(block))
    header, body = block.to_csv(index=False).split("\n", 1)

    def read_and_encode():
        table = as_table(read_table(file))
        Encoder.fit(table, True, Roles()).encode(table)

    with TemporaryDirectory() as folder:
        file = Path(folder) / "large.csv"
        file.write_text(f"{header}\n{body * 20}")
        return (
            f"{seconds(read_and_encode):.1f} s",
            f"`pandas.read_csv` {seconds(lambda: pd.read_csv(file)):.1f} s",
        )


def _training_rate():
    """Only the matrix products count: two for each layer, forwards, and twice that backwards."""
    from bayesieve.families.continuous import Gaussian
    from bayesieve.network.model import start_member
    from bayesieve.network.recipe import Recipe
    from bayesieve.network.training import TrainingRows, train

    rng, recipe = np.random.default_rng(0), Recipe()
    rows = TrainingRows(*(rng.standard_normal((800, width), dtype=np.float32) for width in (32, 1)), 800)
    member, square = start_member(recipe, 32, np.zeros(1), rng), rng.random((2000, 2000), dtype=np.float32)
    step = seconds(lambda: train([member] * 5, [rows] * 5, Gaussian(), recipe, rng), 5) / recipe.steps
    operations = 5 * 128 * 12 * sum(layer.weight.mean.size for layer in member.all_layers())
    peak = 2 * 2000**3 / seconds(lambda: square @ square)
    return (
        f"{step * 1e6:.0f} µs, {operations / step / 1e9:.0f} GFLOP/s",
        f"a large matrix product, {peak / 1e9:.0f} GFLOP/s",
    )


def _report_size():
    with TemporaryDirectory() as folder:
        X, y = friedman32(np.random.default_rng(0), 500, 5000)
        pd.DataFrame(X).add_prefix("a rather long column name ").assign(y=y).to_parquet(
            file := Path(folder) / "t.parquet"
        )
        python(*BAYESIEVE, "select", file, "--target", "y", "--out", folder)
        return f"{(Path(folder) / 'report.html').stat().st_size / 1e6:.1f} MB", "at most 5 MB"


def overheads(run):
    def quickest(*line, status=0):
        return min(python(*line, status=status).seconds for _ in range(7))

    bare = f"a bare Python, {quickest('-c', ''):.3f} s"
    rows = {
        "`bayesieve --help`": (f"{quickest(*BAYESIEVE, '--help'):.2f} s", bare),
        "`bayesieve select --help`": (f"{quickest(*BAYESIEVE, 'select', '--help'):.2f} s", bare),
        "a usage error": (f"{quickest(*BAYESIEVE, 'select', status=2):.2f} s", bare),
        "a training step of five members, 32 inputs": _training_rate(),
        "read and encode a 1,000,000 × 50 CSV": _reading(),
        "the report on 5,000 columns": _report_size(),
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["bayesieve", "beside"]).rename_axis("work")
