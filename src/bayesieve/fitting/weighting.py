"""Check sampling weights and frequencies, and tell one from the other."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.kinds import is_whole
from bayesieve.errors import SieveError
from bayesieve.io.frames import unmasked
from bayesieve.io.limits import MOST_OBSERVATIONS
from bayesieve.io.table import Table

MOST_LEVELS = 30  # in a column of a contingency table, such as a country's regions
FILLED_SHARE = 0.01  # of its possible cells; rows of many answers each are people, however few their levels


def as_weights(given: Any, rows: int, name: str) -> Floats:
    """One number may stand for all rows."""
    try:
        weights = np.asarray(1 if given is None else unmasked(given), float)
    except (TypeError, ValueError):
        raise SieveError(f"The {name} must be a number in each row.") from None
    if weights.shape not in ((), (rows,)):
        raise SieveError(
            f"The {name} has shape {weights.shape}; it needs one number for each of {rows} rows."
        )
    weights = np.broadcast_to(weights, rows)
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise SieveError(
            f"The {name} is {weights[row]:g} in row {row + 1}; it cannot be negative, infinite or empty."
        )
    return weights


def as_frequencies(given: Any, rows: int) -> Floats:
    frequency = as_weights(given, rows, "frequency")
    for row in np.flatnonzero(frequency % 1)[:1]:
        raise SieveError(
            f"The frequency is {frequency[row]:g} in row {row + 1}; it must be a whole number. "
            "Give sampling weights as sample_weight or --weight."
        )
    if frequency.sum() > MOST_OBSERVATIONS:
        raise SieveError(
            f"The frequencies add up to {frequency.sum():,.0f}; the limit is {MOST_OBSERVATIONS:,}."
        )
    return frequency


def refuse_counted_cells(
    weights: Floats, outcome: list[pd.Series], table: Table, skipped: Iterable[int]
) -> None:
    """Whole numbers beside rows that are each a different combination of a few levels may be their counts."""
    if (weights % 1).any() or np.ptp(weights) == 0:
        return
    places = sorted(set(range(table.shape[1])) - set(skipped))
    cell, possible = np.zeros(len(weights), int), 1.0
    for column in chain(outcome, table.of_columns(places)):
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        if len(levels) == len(column):
            if column.dtype.kind == "O" or is_whole(column):  # the rows' names or numbers
                continue
            return  # a measurement
        cell, possible = pd.factorize(cell * len(levels) + codes)[0], possible * len(levels)
        if len(levels) > MOST_LEVELS or len(weights) < FILLED_SHARE * possible:
            return
    if cell.max() + 1 == len(weights):
        raise SieveError(
            "The weights look like counts of these cells: if they are, give them as frequency (--frequency); "
            "if they are sampling weights, confirm that with frequency=1 (--sampled)."
        )


def dealt_to_folds(frequency: Floats, folds: int, rng: Generator) -> tuple[Indices, Indices, Floats]:
    """Each observation goes to a fold at random: the row, fold and frequency of each part that gets any.

    Holding out a whole cell would hide its outcome from one network and not from the others.
    """
    counts = rng.multinomial(frequency.astype(int), np.full(folds, 1 / folds))
    rows, fold = np.nonzero(counts)
    return rows, np.unique(fold, return_inverse=True)[1], counts[rows, fold].astype(float)
