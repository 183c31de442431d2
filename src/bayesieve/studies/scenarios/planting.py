"""Plant known effects in a real table's columns."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.io.table import as_floats
from bayesieve.studies.replicate import Replicate, Scenario

EFFECTS, EFFECT_SD = 8, 0.4  # beside noise of 1: found in a thousand rows, and not all in a hundred


def planted(table: pd.DataFrame) -> Scenario:
    """A scenario with this table's columns and an outcome made from eight of them, drawn at random.

    Asked for `n` rows, it draws them without replacement.
    """
    return partial(_plant, pd.DataFrame(table))


def _plant(table: pd.DataFrame, rng: Generator, n: int | None = None) -> Replicate:
    if n is not None:
        if n > len(table):
            raise SieveError(
                f"Cannot draw {n} rows from a table of {len(table)}: repeats are no new evidence."
            )
        table = table.iloc[np.sort(rng.choice(len(table), n, replace=False))].reset_index(drop=True)
    varying = np.flatnonzero(table.nunique() > 1)
    if len(varying) < EFFECTS:
        raise SieveError(f"Planting needs {EFFECTS} columns that vary; this table has {len(varying)}.")
    truth = rng.choice(varying, EFFECTS, replace=False)
    a = [_standardised(_as_numbers(table.iloc[:, j], rng)).clip(-4, 4) for j in truth]
    terms = (a[0], a[1], -a[2], np.abs(a[3] - 0.3), np.sin(1.5 * a[4]), np.tanh(2 * a[5]), a[6] * a[7])
    y = EFFECT_SD * sum(map(_standardised, terms)) + rng.standard_normal(len(table))
    return Replicate(table, pd.Series(y, index=table.index, name="y"), tuple(sorted(truth.tolist())))


def _as_numbers(column: pd.Series, rng: Generator) -> Floats:
    """Numbers stay, with the median in their gaps; every other value gets a random score."""
    if column.dtype.kind in "biufMm":
        numbers = pd.Series(as_floats(column))
        return numbers.fillna(numbers.median()).to_numpy()
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    return rng.standard_normal(len(levels))[codes]


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / max(values.std(), 1e-12)
