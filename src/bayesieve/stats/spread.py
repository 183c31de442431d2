"""Functions of an outcome that show more of its law than the mean, and have all their moments."""

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.stats.reductions import quantiles

TAIL = 0.1  # of the rows, on each side: less would leave a table of a few hundred rows too few to test
TYPICAL = 0.75  # the quantile of the deviations that is their unit; their median may be zero
HEAP = 0.1  # the share of rows at one end that makes a heap; a smaller one hardly adds to the variance


def spread_scores(residual: Floats, typical: Indices | slice = slice(None)) -> Floats:
    """(3, rows): Cauchy's loss about the median, which grows as a logarithm; and a mark for each tail."""
    low, middle, high = quantiles(residual[typical], np.array([TAIL, 0.5, 1 - TAIL]))
    sizes = np.abs(residual - middle)
    unit = quantiles(sizes[typical], np.array([TYPICAL])) + 1e-3 * sizes.mean() + 1e-300
    return np.array([np.log1p((sizes / unit) ** 2), residual < low, residual > high])


def beside_heap(values: Floats, typical: Indices | slice = slice(None)) -> Mask:
    """The rows that are not in a heap at the least or greatest value, such as costs of zero; or none."""
    beside = min(values > values.min(), values < values.max(), key=lambda rows: rows[typical].mean())
    return beside & (beside[typical].mean() <= 1 - HEAP)
