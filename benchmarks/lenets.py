"""The paper's two networks on MNIST, each by one command. `python benchmarks/lenets.py NAME…` runs some."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from shared_data import FOLDER

from bayesieve import load
from bayesieve.storage import container

MNIST = FOLDER / "mnist" / "mnist.npz"
RESULTS = Path(__file__).parent / "runs" / "lenets"
LENET_300 = "--hidden 300,100 --shift 1 --epochs 60 --rate 13"
LENET_5 = "--filters 20,50 --hidden 500 --shift 1 --epochs 120"
# Name: (options, the run whose checkpoint it starts from, the aim).
RUNS = {
    "300-jeffreys": (LENET_300, None, "9 / 36 / 58 at 1.8%"),
    "300-horseshoe": (f"{LENET_300} --prior horseshoe", None, "9 / 23 / 59 at 1.8–2.0%"),
    "5-jeffreys": (f"{LENET_5} --rate 146", None, "108 / 361 / 573 at 1.0%"),
    "5-horseshoe": (f"{LENET_5} --rate 160 --prior horseshoe", None, "156 / 419 / 771 at 1.0%"),
    "5-squeezed": (
        f"{LENET_5} --rate 160 --prior horseshoe --squeeze 0.35",
        "5-horseshoe",
        "1,500 true at 1.0%",
    ),
}


def measure(name):
    options, parent, aim = RUNS[name]
    result, model = RESULTS / f"{name}.json", RESULTS / f"{name}.sieve"
    if result.exists():
        return json.loads(result.read_text())
    if parent:
        measure(parent)
    checkpoint, start = RESULTS / f"{parent or name}.checkpoint", time.perf_counter()
    files = [MNIST, "--out", model, "--checkpoint", checkpoint, "--overwrite"]
    subprocess.run([sys.executable, "-m", "bayesieve", "compress", *files, *options.split()], check=True)
    minutes = (time.perf_counter() - start) / 60
    with container.reading(checkpoint) as (_, content, _), np.load(MNIST) as data:
        seconds, network = [stage[1] for stage in content["stages"]], load(model)
        error, report = np.mean(network.predict(data["x_test"]) != data["y_test"]), network.report_
    rates = (report[f"rate_{kind}"] for kind in ("pruning", "fast_prediction", "maximum"))
    row = {
        "options": f"`{options}`",
        "aim": aim,
        "rates": " / ".join(f"{int(rate):,}" for rate in rates),
        "test error": f"{error:.2%}",
        "before rounding": f"{report['error_pruned']:.2%}",
        "gates kept": "-".join(map(str, report["units_kept"])),
        "packed bytes": f"{len(network.packed):,}",
        "true rate": f"{int(report['rate_true']):,}",
        "file bytes": f"{model.stat().st_size:,}",
        "minutes": f"+{minutes:.1f}" if parent else f"{minutes:.1f}",
        "first, last stage": "" if parent else f"{seconds[0]:.0f} s, {seconds[-1]:.1f} s",
    }
    result.write_text(json.dumps(row))
    return row


def lenets(run):
    return pd.DataFrame(map(measure, RUNS)).set_index("options")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(measure(name))
