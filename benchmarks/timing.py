"""Timings. Run them on a quiet machine."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import peers

from bayesieve import SieveRegressor, read_table
from bayesieve.studies import simulate
from bayesieve.tables.encoder import Encoder
from bayesieve.tables.roles import Roles


def seconds(work, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def fits(name, later_calls):
    """Ours and DART's: the median of so many calls after the first, or the first itself."""
    data = simulate(name, 1000)
    methods = {"bayesieve": lambda: SieveRegressor(random_state=0).fit(data.X, data.y)}
    if peers.installed("DART"):
        methods["DART"] = lambda: peers.dart(data, 0, [0.1])
    row = {"work": f"{name}, {'later calls' if later_calls else 'first call'}"}
    for label, fit in methods.items():
        first = seconds(fit)
        row[label] = seconds(fit, later_calls) if later_calls else first
    return row


def command(name):
    """The whole process, with the compilation cache warm."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        simulate(name, 1000).as_table().to_csv(file, index=False)
        line = [sys.executable, "-m", "bayesieve", "select", file, "--target", "y"]
        subprocess.run(line, check=True, capture_output=True)
        taken = seconds(lambda: subprocess.run(line, check=True, capture_output=True), 3)
    return {"work": f"{name}, `bayesieve select`, whole process", "bayesieve": taken}


def reading(rows=1_000_000):
    """Forty columns of decimals, five of whole numbers and five of words."""
    rng = np.random.default_rng(0)
    block = pd.DataFrame(rng.standard_normal((rows // 20, 40)).round(5)).add_prefix("x")
    for j in range(5):
        block[f"n{j}"] = rng.integers(1000, size=len(block))
        block[f"c{j}"] = rng.choice(["north", "south", "east", "west"], len(block))
    header, body = block.to_csv(index=False).split("\n", 1)

    def read_and_encode():
        table = read_table(file)
        Encoder.fit(table, True, Roles()).encode(table)

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "large.csv"
        file.write_text(f"{header}\n{body * 20}")
        return {
            "work": f"read and encode a {rows:,} × 50 CSV",
            "bayesieve": seconds(read_and_encode, 3),
            "pandas.read_csv": seconds(lambda: pd.read_csv(file), 3),
        }
