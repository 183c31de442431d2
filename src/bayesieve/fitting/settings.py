"""Check an estimator's parameters, and fill in those that adapt to the data."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from sklearn.utils import check_random_state

from bayesieve.errors import SieveError
from bayesieve.network.recipe import Architecture, KLWeights, Placement, PriorName, Recipe
from bayesieve.selection.rules import check_rule

# Tuned with the rest of the recipe; the table `design` of the benchmarks shows how little the size matters.
FEW_ROWS, MANY_ROWS, MANY_OUTPUTS = 60, 50_000, 4  # where the networks get smaller, or larger
SMALL_LAYERS, LARGE_LAYERS = (12,), (48, 24)
FEW_STEPS, MOST_STEPS, USUAL_ROWS = 400, 5000, 1500  # past the usual rows, steps grow with their fourth root


def as_whole(value: Any) -> Any:
    """R has no other whole numbers than floats such as 5.0."""
    return int(value) if isinstance(value, float | np.floating) and value.is_integer() else value


def as_widths(widths: Any) -> Any:
    """Nor has it a list of one."""
    if isinstance(widths, float):
        return (as_whole(widths),)
    return tuple(map(as_whole, widths)) if isinstance(widths, list | tuple | np.ndarray) else widths


def checked_settings(given: dict[str, Any]) -> dict[str, Any]:
    settings = given | {name: as_whole(given[name]) for name in ("members", "steps", "budget", "blocks")}
    settings["hidden"] = as_widths(given["hidden"])
    check_choice("prior", settings["prior"], get_args(PriorName))
    check_choice("gates", settings["gates"], get_args(Placement))
    check_rule(settings["rule"], settings["fdr"], settings["gates"] != "neurons")
    check_count("members", settings["members"], 2)
    for name, least in (("steps", 1), ("budget", 1), ("blocks", 0)):
        if settings[name] is not None:
            check_count(name, settings[name], least)
    check_widths("hidden", () if settings["hidden"] is None else settings["hidden"])
    if settings["units"] not in (True, False):
        raise SieveError(f"units={settings['units']!r} must be True or False; name a column with cluster.")
    rate = settings["learning_rate"]
    if not (isinstance(rate, Real) and float(rate) > 0):
        raise SieveError(f"learning_rate={rate!r} must be a positive number.")
    return settings


def make_recipe(settings: dict[str, Any], rows: int, outputs: int) -> Recipe:
    """More rows support a larger network and repay longer training."""
    steps = int(min(Recipe.steps * max(rows / USUAL_ROWS, 1) ** 0.25, MOST_STEPS))
    hidden, steps = (Architecture.hidden, steps) if rows >= FEW_ROWS else (SMALL_LAYERS, FEW_STEPS)
    hidden = LARGE_LAYERS if rows >= MANY_ROWS or outputs > MANY_OUTPUTS else hidden
    hidden = hidden if settings["hidden"] is None else tuple(settings["hidden"])
    kl = KLWeights(1.0, 1.0, 1.0, 1.0) if settings["exact_bound"] else KLWeights()
    design = Architecture(hidden, settings["prior"], settings["gates"])
    return Recipe(design, kl, settings["steps"] or steps, float(settings["learning_rate"]))


def seeded(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    try:
        return np.random.default_rng(check_random_state(as_whole(random_state)).randint(2**31 - 1))
    except ValueError:
        raise SieveError(f"random_state={random_state!r} must be a whole number from 0 to 2³² − 1.") from None


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise SieveError(f"{name}={value!r} is not one of {', '.join(choices)}.")


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise SieveError(f"{name}={value!r} must be a whole number, at least {least}.")


def check_widths(name: str, widths: Any) -> None:
    if not isinstance(widths, tuple | list):
        raise SieveError(f"{name}={widths!r} must list the layers' widths, such as (24, 12).")
    for width in widths:
        check_count(name, width, 1)
