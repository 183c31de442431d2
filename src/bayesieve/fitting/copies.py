"""Tell copied rows, which are no new evidence, from rows that merely coincide, which are."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.stats.weights import COMMON_SHARE

BEYOND_CHANCE = 5  # identical pairs must be this many times chance's, whose estimate is rough
FEWEST_FOR_MULTIPLE = 12  # distinct rows, all a multiple of k times: by chance, one table in 4,000
# A long table is learnt from in parts, so a common row stays once in so many: still next to no evidence.
ROWS_PER_PART, MOST_PARTS = 10_000, 100


def multiplicities(first: list[pd.Series], rest: Iterable[pd.Series] = ()) -> Floats:
    """The rows that each stands for; 0 for a copy. All columns count, the target and identifiers too."""
    rows = len(first[0])
    keep = np.ones(rows, bool)
    total = np.zeros(rows, np.uint64)
    for index, column in enumerate(chain(first, rest)):
        total += _hashes(column, index)
        # Most tables show within a few columns that no two rows are alike.
        if index.bit_count() <= 1 and pd.Index(total).is_unique:
            return np.ones(rows)

    codes, _ = pd.factorize(total)
    counts = np.bincount(codes)
    occurrence = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    multiple = np.gcd.reduce(counts)
    if multiple > 1 and len(counts) >= FEWEST_FOR_MULTIPLE:
        keep = occurrence < counts[codes] // multiple
    identical = _pairs(total[keep])
    if identical and identical > BEYOND_CHANCE * _pairs_by_chance(chain(first, rest), total, keep, identical):
        parts = np.where(counts > COMMON_SHARE * rows, min(len(counts) // ROWS_PER_PART + 1, MOST_PARTS), 1)
        return np.where(occurrence < parts[codes], (counts / parts)[codes], 0)
    return keep * rows / keep.sum()


def _pairs_by_chance(columns: Iterable[pd.Series], total: Indices, keep: Mask, identical: float) -> float:
    """Identical pairs to expect. Where rows coincide by chance, others differ in just one column."""
    pairs = keep.sum() * (keep.sum() - 1) / 2
    if_independent, from_near_misses = pairs, 0.0
    for index, column in enumerate(columns):
        hashes = _hashes(column, index)[keep]
        agreement = _pairs(hashes) / pairs
        if agreement < 1:
            near_misses = _pairs(total[keep] - hashes) - identical
            from_near_misses = max(from_near_misses, near_misses * agreement / (1 - agreement))
            if_independent *= agreement
    return max(if_independent, from_near_misses)


def _hashes(column: pd.Series, index: int) -> Indices:
    """Each cell's hash, scrambled in its column's own way so that a row's sum depends on their order."""
    cells = pd.util.hash_pandas_object(column, index=False).to_numpy()
    return pd.util.hash_array(cells + np.uint64(index))


def _pairs(hashes: Indices) -> float:
    counts = np.bincount(pd.factorize(hashes)[0]).astype(float)
    return float(counts @ (counts - 1) / 2)
