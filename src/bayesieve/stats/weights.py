"""What each row stands for."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask

RESAMPLED_ROWS = 20_000  # for a few rows of large frequencies: each one's share is then right to 1/20,000
# A row is common if its copies are this share of a table, and so many times those of the usual row.
COMMON_SHARE, COMMON_COPIES = 0.02, 10


class Weights(NamedTuple):
    """Each is None if it is the same for all rows."""

    frequency: Floats | None = None  # identical observations
    sampling: Floats | None = None  # members of the population, for each observation; their mean is 1
    testing: Floats | None = None  # the part of that which a test of independence needs
    copies: Floats | None = None  # identical rows that only the predictor counts; their median is 1

    def on(self, rows: Mask | Indices | slice) -> "Weights":
        return Weights(*(None if weights is None else weights[rows] for weights in self))

    @property
    def population(self) -> Floats | None:
        return product(self.frequency, self.sampling, self.copies)

    @property
    def without_copies(self) -> "Weights":
        return self._replace(copies=None)

    @property
    def common(self) -> Mask | bool:
        """Rows that no network can do without, since so many others are like them."""
        if self.copies is None:
            return False
        return self.copies >= max(COMMON_SHARE * self.copies.sum(), COMMON_COPIES)

    @property
    def worth_of_copies(self) -> float:
        """The factor on a network's evidence. Common rows take nothing from the others' part in it.

        The others' copies count as unequal weights do, or a network would learn those rows by heart.
        """
        if self.copies is None:
            return 1.0
        usual = self.copies[~np.asarray(self.common)]
        return float(self.copies.mean() * usual.sum() / (usual @ usual)) if len(usual) else 1.0

    def evidence(self, rows: int) -> float:
        """The unweighted observations that so many rows are worth (Kish 1965)."""
        if (population := self.without_copies.population) is None:
            return rows
        return float(
            population.sum() ** 2 / np.sum(population * (1 if self.sampling is None else self.sampling))
        )

    def typical_rows(self, rows: int) -> Indices | slice:
        """A sample in which rows are as common as in the population, for summaries that take no weights."""
        if (population := self.population) is None:
            return slice(None)
        count = max(rows, min(int(self.evidence(rows)), RESAMPLED_ROWS))
        return np.random.default_rng(0).permutation(resample(population, count))


def product(*factors: Floats | None) -> Any:
    """Of those that are not None; None if all are."""
    given = [factor for factor in factors if factor is not None]
    return reduce(np.multiply, given) if given else None


def resample(weights: Floats, count: int) -> Indices:
    """Systematic resampling: each row comes up as often as its weight says, to within one."""
    totals = weights.cumsum()
    return np.searchsorted(totals, (np.arange(count) + 0.5) * totals[-1] / count)
