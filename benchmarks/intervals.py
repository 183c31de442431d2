"""Whether 90% predictive intervals hold for quiet and noisy rows alike."""

import numpy as np
import pandas as pd
from run import SEED

from bayesieve import SieveRegressor
from bayesieve.studies import simulate

REPLICATES, ROWS, NEW_ROWS = 10, 1000, 6000
# For each scenario, a number that rises with a row's true noise. That of `mixed` is even, so any will do.
NOISE = {
    "uneven": lambda x: x[0],
    "spread-proxies": lambda x: np.exp(x[0] / 2) * (0.3 + np.abs(x[1])),
    "mixed": lambda x: x[0],
}


def _coverages(name, number):
    data = simulate(name, np.random.SeedSequence([SEED, number]), ROWS + NEW_ROWS)
    X, y = data.X.to_numpy(), data.y.to_numpy()
    low, high = SieveRegressor(random_state=number).fit(X[:ROWS], y[:ROWS]).predict_interval(X[ROWS:]).T
    covered = ((low <= y[ROWS:]) & (y[ROWS:] <= high))[np.argsort(NOISE[name](X[ROWS:].T))]
    return covered.reshape(3, -1).mean(axis=1)


def intervals(run):
    rows = {}
    for name in NOISE:
        each = pd.DataFrame([_coverages(name, number) for number in range(REPLICATES)])
        rows[name] = [
            f"{mean:.3f} ± {error:.3f}" for mean, error in zip(each.mean(), each.sem(), strict=True)
        ]
    thirds = ["quietest third", "middle third", "noisiest third"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=thirds).rename_axis("scenario")
