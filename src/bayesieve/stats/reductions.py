"""Small reductions that the rest shares."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices


def pooled(first: Any, second: Any) -> Any:
    """Add two batches' sums, or lists or named tuples of such."""
    if isinstance(first, list):
        return list(map(pooled, first, second))
    return type(first)(*map(pooled, first, second)) if isinstance(first, tuple) else first + second


def largest(scores: Floats, count: int, above: float = 0.0) -> tuple[Indices, ...]:
    """Coordinates of up to `count` of the largest scores, largest first."""
    flat = scores.ravel()
    top = np.flatnonzero(flat > above)
    if len(top) > count:
        top = top[np.argpartition(-flat[top], count)[:count]]
    return np.unravel_index(top[np.argsort(-flat[top], kind="stable")], scores.shape)


def quantiles(values: Floats, shares: Floats) -> Floats:
    """NumPy's default quantiles, in a quarter of its time."""
    return np.interp(shares * (len(values) - 1), np.arange(len(values)), np.sort(values))


def distinct(*parts: Iterable[Any]) -> Indices:
    """The numbers in all the parts, each once, in order of first appearance."""
    return np.array(list(dict.fromkeys(chain(*parts))), int)


def thinning(count: int, most: int) -> slice:
    """Evenly spaced places: at most `most` of `count`."""
    return slice(None, None, max(-(-count // most), 1))
