"""Turn a name, a scikit-learn selector or a function into a method that a study can run."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve
from bayesieve.estimators.sieves import SieveRegressor, sieve_for
from bayesieve.fitting.settings import checked_settings
from bayesieve.studies.baselines import ols, ols_bh
from bayesieve.studies.original import original
from bayesieve.studies.replicate import Replicate
from bayesieve.studies.scoring import Answer

Method = Callable[[Replicate, int, Sequence[float]], list[Answer]]  # data, seed, levels

NAMED: dict[str, Method] = {"ols": ols, "ols-bh": ols_bh, "original": original}


def as_method(method: Any) -> Method:
    if isinstance(method, str):
        return NAMED[method] if method in NAMED else _parse_sieve(method)
    if hasattr(method, "fit") and hasattr(method, "get_support"):
        return Selector(method)
    if callable(method):
        return method
    raise SieveError(f"{method!r} is no method: give a name, a scikit-learn selector or a function.")


def _parse_sieve(text: str) -> "SieveMethod":
    """Such as "sieve" or "sieve:prior=horseshoe:hidden=48,24"."""
    name, *options = text.split(":")
    if name != "sieve":
        raise SieveError(f'There is no method "{text}". Choose from sieve, {", ".join(NAMED)}.')
    defaults, settings = SieveRegressor().get_params(), {}
    for key, _, value in (option.partition("=") for option in options):
        if key not in defaults:
            raise SieveError(f'In "{text}", "{key}" is not one of {", ".join(defaults)}.')
        try:
            settings[key] = ast.literal_eval(value)
        except (ValueError, SyntaxError):
            settings[key] = value
    checked_settings(defaults | settings)
    return SieveMethod(settings)


def selected_sets(results: pd.DataFrame) -> list[list[int]]:
    chosen = results[results["selected"]]
    return [list(rows) for rows in chosen.groupby("set", sort=False).groups.values()]


@dataclass(frozen=True)
class SieveMethod:
    """The sieve that suits the scenario's outcome."""

    settings: dict[str, Any] = field(default_factory=dict)

    def fit(self, data: Replicate, seed: int) -> Sieve:
        settings: dict[str, Any] = {
            "random_state": seed,
            "curves": data.curves,
            "gaps_as_value": data.gaps_as_value,
        }
        extras = {} if data.exposure is None else {"exposure": data.exposure}
        sieve = sieve_for(data.outcome, data.y)(**settings | self.settings)
        return sieve.fit(data.X, data.y, data.weight, data.cluster, frequency=data.frequency, **extras)

    def __call__(self, data: Replicate, seed: int, levels: Sequence[float]) -> list[Answer]:
        sieve = self.fit(data, seed)
        return [Answer(selected_sets(sieve.select(level)), level) for level in levels]


@dataclass(frozen=True)
class Selector:
    """Any scikit-learn selector. Its unset seeds take the replicate's."""

    estimator: Any

    def __call__(self, data: Replicate, seed: int, levels: Sequence[float]) -> list[Answer]:
        estimator = clone(self.estimator)
        unset = [
            k for k, value in estimator.get_params().items() if k.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unset, seed)).fit(data.X, data.y)
        if isinstance(estimator, Sieve):
            return [Answer(selected_sets(estimator.select(level)), level) for level in levels]
        return [Answer.of_mask(np.asarray(estimator.get_support()), level) for level in levels]
