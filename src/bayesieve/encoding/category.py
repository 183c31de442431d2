"""A column of levels."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.base import Coder, Profile, indicator
from bayesieve.io.names import level_key
from bayesieve.io.values.spelling import Expected

RARE_LEVEL = 5  # levels with fewer rows share one feature: the usual least count for a chi-square
COMMON_PART = 10  # but a level with one row in so many is never rare, however small the table
MOST_LEVELS = 250  # and so do all but this many of the commonest, which then fit in one network's inputs
PROFILE_LEVELS = 10  # as many as a small panel can name


@dataclass(frozen=True)
class Category(Coder):
    """An indicator for each common level. Empty cells have one too; rare and unseen levels share one."""

    kind: ClassVar[str] = "category"
    levels: tuple[str, ...]  # commonest first
    shares: tuple[float, ...]  # of each level, then of empty cells, then of the rest

    @classmethod
    def fit(cls, column: pd.Series) -> "Category":
        codes, keys = _level_codes(column)
        counts = pd.Series(np.bincount(codes[codes >= 0]), keys).groupby(level=0, sort=False).sum()
        # Ties keep their order of appearance, so that renaming the levels changes nothing.
        counts = counts.sort_values(ascending=False, kind="stable")
        common = counts[counts >= min(RARE_LEVEL, len(column) // COMMON_PART)].head(MOST_LEVELS)
        tallies = [*common, len(column) - counts.sum(), counts.sum() - common.sum()]
        return cls(tuple(common.index), tuple(count / len(column) for count in tallies))

    @property
    def _slots(self) -> Indices:
        """The shares that get a feature. Of two, the second says it all."""
        seen = np.flatnonzero(self.shares)
        return seen[1:] if len(seen) <= 2 else seen

    @property
    def suffixes(self) -> list[str]:
        names = (*self.levels, "empty", "rare levels")
        return [f": {names[slot]}" for slot in self._slots]

    @property
    def gap_mark(self) -> int | None:
        """Beside one other level, either's feature is the mark."""
        if not (self.shares[-2] and self.width):
            return None
        return min(int(np.searchsorted(self._slots, len(self.levels))), self.width - 1)

    @property
    def expected(self) -> Expected:
        return Expected("category", levels=self.levels)

    def places(self, cells: pd.Series) -> Indices:
        """Each cell's among the levels: −1 for another, and one past them if it is empty.

        Where the levels are all different numbers, any spelling of one will do: 7, 007 or 7.0.
        """
        codes, keys = _level_codes(cells)
        known: dict[object, int] = {level: place for place, level in enumerate(self.levels)}
        numbers = {_number(level): place for place, level in enumerate(self.levels)}
        if None in numbers or len(numbers) < len(known):
            numbers = {}
        places = [known[key] if key in known else numbers.get(_number(key), -1) for key in keys]
        return np.array([*places, len(known)])[codes]

    def encode(self, cells: pd.Series) -> Floats:
        return self.transform(np.r_[: len(self.levels), np.nan, -1][None]).take(self.places(cells), axis=1)

    def transform(self, numbers: Floats) -> Floats:
        """A cell's number is its place among the levels, or any other for another level."""
        shares, count, slots = np.array(self.shares), len(self.levels), self._slots[:, None]
        other = np.where(np.isnan(numbers), float(count), count + 1.0)
        places = np.where((numbers >= 0) & (numbers < count), numbers, other)
        # A cell like none that was seen in training gets the average, which is zero.
        seen = np.equal(places, np.flatnonzero(shares)[:, None]).astype(float).sum(axis=0)
        return indicator(np.equal(places, slots).astype(float), shares[slots]) * seen

    def ends(self) -> Floats | None:
        two = len(self.levels) == 2 and not self.shares[-1]
        return self.encode(pd.Series(sorted(self.levels))) if two else None

    def profiles(self, cells: pd.Series) -> list[Profile]:
        spelled = {level_key(level): str(level) for level in cells.dropna().unique()[::-1]}
        levels = [spelled.get(level, level) for level in self.levels[:PROFILE_LEVELS]]
        axis = np.arange(len(levels), dtype=float)
        return [Profile("levels", axis, self.transform(axis[None]), levels=levels)] if len(axis) > 1 else []


def _number(level: str) -> Decimal | None:
    return Decimal(level.replace(",", ".")) if re.fullmatch(r"[-+]?\d+([.,]\d+)?", level) else None


def _level_codes(column: pd.Series) -> tuple[Indices, pd.Index]:
    """Each cell's place among the distinct cells (−1 if empty), and the level that each of those spells."""
    codes, distinct = pd.factorize(column)
    return codes, pd.Index([level_key(level) for level in distinct], dtype=object)
