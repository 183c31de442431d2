"""A messy table, and a sieve of each kind fitted to it."""

from functools import cache

import numpy as np
import pandas as pd

from bayesieve import SieveClassifier, SieveCounts, SieveRegressor, SieveSurvival

KINDS = ["skewed", "targets", "binary", "classes", "counts", "survival", "null"]
POINTS = [f"nm{400 + 10 * k}" for k in range(8)]


def table(seed, rows=400):
    rng = np.random.default_rng(seed)
    days, wave = rng.integers(0, 1500, rows), rng.normal(size=(rows, 2)) @ [np.ones(8), np.linspace(-1, 1, 8)]
    X = pd.DataFrame(
        {
            "id": [f"patient {k}" for k in range(rows)],
            "dose": rng.normal(size=rows),
            "income": rng.lognormal(0, 1.5, rows),
            "site": rng.choice(["North", "South", "07", None], rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
            "noise": rng.normal(size=rows),
            "secret": "confidential",
        }
    ).join(pd.DataFrame(wave + 0.1 * rng.normal(size=(rows, 8)), columns=POINTS))
    signal = (
        X["dose"] + 0.5 * np.log(X["income"]) + 1.5 * (X["site"] == "07") + np.sin(days / 58.13) + wave[:, 0]
    )
    X.loc[rng.random(rows) < 0.05, "dose"] = np.nan
    return X, (signal + 0.5 * rng.normal(size=rows)).to_numpy()


@cache
def fitted(kind):
    (X, z), rng = table(0), np.random.default_rng(1)
    settings = {"curves": {"spectrum": POINTS}, "steps": 400, "random_state": 0}
    match kind:
        case "skewed":
            return SieveRegressor(**settings).fit(X, pd.Series(np.exp(z), name="cost"))
        case "targets":
            return SieveRegressor(**settings).fit(X, pd.DataFrame({"a": z, "b": np.sinh(2 * z), "c": -z}))
        case "binary":
            return SieveClassifier(**settings).fit(X, z > 0)
        case "classes":
            return SieveClassifier(**settings).fit(
                X, np.array(["=low", "mid", "top"])[np.digitize(z, [-1, 1])]
            )
        case "counts":
            exposure = rng.uniform(1, 9, len(z))
            return SieveCounts(**settings).fit(X, rng.poisson(exposure * np.exp(z / 2)), exposure=exposure)
        case "survival":
            outcome = pd.DataFrame({"died": rng.random(len(z)) < 0.8, "days": rng.exponential(np.exp(-z))})
            return SieveSurvival(**settings).fit(X, outcome)
    return SieveRegressor(random_state=0).fit(rng.normal(size=(200, 40)), rng.normal(size=200))


def new_rows(kind):
    return np.random.default_rng(5).normal(size=(60, 40)) if kind == "null" else table(5, 60)[0]


def striped_images():
    """Noisy images with a bright row or a bright column, and the settings of their stored checkpoint."""
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    images = rng.integers(100, size=(200, 6, 6), dtype=np.uint8)
    images[labels == 0, 2], images[labels == 1, :, 2] = 255, 255
    return images, labels, {"filters": (4,), "kernel": 3, "hidden": (5,), "rate": 2, "random_state": 0}


def everything(model, X):
    methods = [getattr(model, name, None) for name in ("predict", "predict_proba", "predict_interval")]
    survival = [model.predict_survival(X, [0.1, 1])] if hasattr(model, "predict_survival") else []
    return [method(X).tolist() for method in methods if method] + [chances.tolist() for chances in survival]
