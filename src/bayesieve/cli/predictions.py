"""A model's predictions as a table."""

from typing import Any

import numpy as np
import pandas as pd

from bayesieve.errors import SieveError
from bayesieve.estimators.counts import SieveCounts
from bayesieve.estimators.regressor import SieveRegressor
from bayesieve.estimators.survival import SieveSurvival


def predictions(
    model: Any, X: Any, exposure: Any, interval: float | None, times: tuple[float, ...]
) -> pd.DataFrame:
    if interval is not None and not isinstance(model, SieveRegressor):
        raise SieveError("--interval is for a model that select fitted to a continuous target.")
    if times and not isinstance(model, SieveSurvival):
        raise SieveError("--time is for a model of survival.")
    if isinstance(model, SieveSurvival):
        chances = zip(times, model.predict_survival(X, times).T, strict=True)
        return pd.DataFrame(
            {"log_hazard_ratio": model.predict(X)} | {f"survival_{t:g}": c for t, c in chances}
        )
    if getattr(model, "classes_", None) is not None:
        probabilities = model.predict_proba(X)
        labels = np.array([_label(label) for label in model.classes_], object)
        columns = {f"p_{label}": column for label, column in zip(labels, probabilities.T, strict=True)}
        return pd.DataFrame({"prediction": labels[probabilities.argmax(axis=1)]} | columns)
    means = model.predict(X, exposure) if isinstance(model, SieveCounts) else model.predict(X)
    means = means.reshape(len(means), -1)
    bounds = None if interval is None else model.predict_interval(X, interval).reshape(len(means), -1, 2)
    table = {}
    for index, suffix in enumerate([""] if means.shape[1] == 1 else _suffixes(model, means.shape[1])):
        table[f"prediction{suffix}"] = means[:, index]
        if bounds is not None:
            table[f"low{suffix}"], table[f"high{suffix}"] = bounds[:, index].T
    return pd.DataFrame(table)


def _label(label: Any) -> Any:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _suffixes(model: Any, count: int) -> list[str]:
    described = model._fitted().portrait if isinstance(model, SieveRegressor) else model
    return [f"_{name}" for name in (described.targets if described else range(1, count + 1))]
