"""Check an estimator's parameters, and fill in those that adapt to the data."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from sklearn.utils import check_random_state

from bayesieve.errors import SieveError
from bayesieve.network.recipe import Architecture, KLWeights, Placement, PriorName, Recipe
from bayesieve.selection.rules import check_rule


def check_settings(settings: dict[str, Any]) -> None:
    check_choice("prior", settings["prior"], get_args(PriorName))
    check_choice("gates", settings["gates"], get_args(Placement))
    check_rule(settings["rule"], settings["fdr"], settings["gates"] != "neurons")
    check_count("members", settings["members"], 2)
    for name, least in (("steps", 1), ("budget", 1), ("blocks", 0)):
        if settings[name] is not None:
            check_count(name, settings[name], least)
    if settings["hidden"] is not None:
        if not isinstance(settings["hidden"], tuple | list):
            raise SieveError(f"hidden={settings['hidden']!r} must list the layers' widths, such as (24, 12).")
        for width in settings["hidden"]:
            check_count("hidden", width, 1)
    rate = settings["learning_rate"]
    if not (isinstance(rate, Real) and float(rate) > 0):
        raise SieveError(f"learning_rate={rate!r} must be a positive number.")


def make_recipe(settings: dict[str, Any], rows: int, outputs: int) -> Recipe:
    """More rows support a larger network and repay longer training."""
    hidden = settings["hidden"]
    if hidden is None:
        hidden = (48, 24) if rows >= 50_000 or outputs > 4 else (24, 12) if rows >= 60 else (12,)
    steps = settings["steps"] or int(
        min(max(1000 * (rows / 1500) ** 0.25, 1000 if rows >= 60 else 400), 5000)
    )
    return Recipe(
        Architecture(tuple(hidden), settings["prior"], settings["gates"]),
        KLWeights(1.0, 1.0, 1.0, 1.0) if settings["exact_bound"] else KLWeights(),
        steps,
        float(settings["learning_rate"]),
    )


def seeded(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise SieveError(f"{name}={value!r} is not one of {', '.join(choices)}.")


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise SieveError(f"{name}={value!r} must be a whole number, at least {least}.")
