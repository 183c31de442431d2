"""How each kind of column becomes features."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.errors import SieveError
from bayesieve.io.names import level_key

TAME_LIMIT = 4.0  # in robust standard deviations; beyond it a feature grows only logarithmically
WILD = 8.0  # once tamed
RARE_LEVEL = 5  # levels with fewer rows share one feature
MOST_LEVELS = 250  # and so do all but this many of the commonest
SUMMARY_ROWS = 20_000  # quantiles come from about this many rows
SMALLEST_SPREAD = 0.25  # of a 0/1 feature, so that a rare one does not tower over the network's other inputs
SECONDS_PER_DAY = 86_400
CYCLES = (365.2425, 7.0, 1.0)  # in days


class Coder(Protocol):
    """Turns one column into features."""

    kind: ClassVar[str]

    @property
    def width(self) -> int: ...

    @property
    def marks_gaps(self) -> bool:
        """Whether the last feature only says which cells are empty."""

    @property
    def ends(self) -> pd.Series | None:
        """The two values between which the column's effect is measured, if it has such a pair."""

    def encode(self, column: pd.Series) -> Floats:
        """(width, rows)."""


def as_floats(column: pd.Series) -> Floats:
    """Numbers, with NaN for gaps. Dates and durations count in days."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0).as_unit("s")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds() / SECONDS_PER_DAY
    try:
        plain = isinstance(column.dtype, np.dtype) and column.dtype != object
        values = np.ascontiguousarray(
            column.array if plain else column.to_numpy(float, na_value=np.nan), float
        )
    except (TypeError, ValueError) as error:
        raise SieveError(f'Column "{column.name}" should hold numbers: {error}.') from None
    if np.isinf(values).any():
        raise SieveError(f'Column "{column.name}" is infinite in row {np.isinf(values).argmax() + 1}.')
    return values


def quantiles(values: Floats, shares: Floats) -> Floats:
    """NumPy's default quantiles, in a quarter of its time."""
    return np.interp(shares * (len(values) - 1), np.arange(len(values)), np.sort(values))


def indicator(marks: Mask, share: float | Floats) -> Floats:
    return (marks - share) / np.maximum(np.sqrt(share * (1 - share)), SMALLEST_SPREAD)


@dataclass(frozen=True)
class Numeric:
    """A standardised feature with tame tails, what taming removed if that is much, and a mark for gaps."""

    kind: ClassVar[str] = "numeric"
    centre: float
    scale: float  # 0 if the filled cells are all alike
    excess_scale: float  # 0 without outliers
    gap_share: float
    quartiles: tuple[float, float]
    clipped: bool = False  # outliers so wild that, even tamed, they would outweigh the other rows

    @classmethod
    def fit(cls, column: pd.Series) -> "Numeric":
        values = as_floats(column)
        gaps = np.isnan(values)
        filled = values[~gaps] if gaps.any() else values
        low, high = filled.min(), filled.max()
        if low == high:
            return cls(low, 0.0, 0.0, gaps.mean(), (low, high))
        sample = filled[:: -(-len(filled) // SUMMARY_ROWS)]
        if not ((sample > low) & (sample < high)).any() and ((filled == low) | (filled == high)).all():
            centre = filled.mean()
            scale = max(((filled - centre) / (high - low)).std(), SMALLEST_SPREAD) * (high - low)
            return cls(centre, scale * _orientation(filled, centre, scale), 0.0, gaps.mean(), (low, high))

        floor, lower, upper, ceiling = quantiles(sample, np.array([0.02, 0.25, 0.75, 0.98]))
        core = np.clip(sample, floor, ceiling) if floor < ceiling else filled
        centre, span = core.mean(), np.ptp(core)
        scale = ((core - centre) / span).std() * span
        farthest = max(high - centre, centre - low) / scale
        excess = np.abs(farthest - _tame(np.array([farthest])))[0]
        excess_scale = excess / TAME_LIMIT if excess > 0.5 else 0.0
        clipped = False
        if excess_scale:
            squares = _tame((filled - centre) / scale) ** 2
            clipped = squares[squares > min(WILD**2, len(filled) / 4)].sum() > len(filled) / 4
        scale *= _orientation(filled, centre, scale)
        return cls(centre, scale, excess_scale, gaps.mean(), (lower, upper), clipped)

    @property
    def width(self) -> int:
        return sum(map(bool, (self.scale, self.excess_scale, self.gap_share)))

    @property
    def limit(self) -> float:
        """With no feature to hold an excess, the few values just past the usual limit stay as they are."""
        return TAME_LIMIT if self.excess_scale else TAME_LIMIT + 1.5

    @property
    def marks_gaps(self) -> bool:
        return self.gap_share > 0

    @property
    def ends(self) -> pd.Series | None:
        return pd.Series(self.quartiles) if self.quartiles[0] < self.quartiles[1] else None

    def encode(self, column: pd.Series) -> Floats:
        values = as_floats(column)
        gaps = np.isnan(values)
        features = []
        if self.scale:
            z = (values - self.centre) / self.scale
            z[gaps] = 0
            features.append(z.clip(-self.limit, self.limit) if self.clipped else _tame(z, self.limit))
            if self.excess_scale:
                features.append(_tame((z - features[0]) / self.excess_scale))
        if self.gap_share:
            features.append(indicator(gaps, self.gap_share))
        return features[0][None] if len(features) == 1 else np.array(features)


def _tame(z: Floats, limit: float = TAME_LIMIT) -> Floats:
    far = np.flatnonzero(np.abs(z) > limit)
    if len(far):
        z = z.copy()
        z[far] = np.sign(z[far]) * (limit + np.log1p(np.abs(z[far]) - limit))
    return z


def _orientation(filled: Floats, centre: float, scale: float) -> float:
    """A sign that makes the feature the same for x and −x."""
    first = filled[:100] - centre
    notable = first[np.abs(first) > 1e-3 * scale]
    return float(np.sign(notable[0])) if len(notable) else 1.0


@dataclass(frozen=True)
class Date:
    """Time itself, and its place in each of the year, week and day that the column covers twice."""

    kind: ClassVar[str] = "date"
    time: Numeric
    cycles: tuple[float, ...]

    @classmethod
    def fit(cls, column: pd.Series) -> "Date":
        days = as_floats(column)
        days = days[~np.isnan(days)]
        cycles = [c for c in CYCLES if np.ptp(days) >= 2 * c and np.abs(_turns(days, c).mean()) < 0.9]
        return cls(Numeric.fit(column), tuple(cycles))

    @property
    def width(self) -> int:
        return self.time.width + 2 * len(self.cycles)

    @property
    def marks_gaps(self) -> bool:
        return self.time.marks_gaps

    @property
    def ends(self) -> None:
        return None

    def encode(self, column: pd.Series) -> Floats:
        if column.count() and not pd.api.types.is_datetime64_any_dtype(column):
            raise SieveError(f'Column "{column.name}" should hold dates.')
        time, days = self.time.encode(column), as_floats(column)
        turns = [np.nan_to_num(_turns(days, cycle)) * np.sqrt(2) for cycle in self.cycles]
        return np.array([time[0], *(part for turn in turns for part in (turn.real, turn.imag)), *time[1:]])


def _turns(days: Floats, cycle: float) -> np.ndarray:
    return np.exp(2j * np.pi * (days % cycle) / cycle)


def _level_codes(column: pd.Series) -> tuple[Indices, pd.Index]:
    """Each cell's place among the distinct cells (−1 if empty), and the level that each of those spells."""
    codes, distinct = pd.factorize(column)
    return codes, pd.Index([level_key(level) for level in distinct], dtype="str")


@dataclass(frozen=True)
class Category:
    """An indicator for each common level. Empty cells are a level; rare and unseen ones share another."""

    kind: ClassVar[str] = "category"
    levels: tuple[str, ...]  # commonest first
    shares: tuple[float, ...]  # of each level, then of empty cells, then of the rest

    @classmethod
    def fit(cls, column: pd.Series) -> "Category":
        codes, keys = _level_codes(column)
        counts = pd.Series(np.bincount(codes[codes >= 0]), keys).groupby(level=0, sort=False).sum()
        # Ties keep their order of appearance, so that renaming the levels changes nothing.
        counts = counts.sort_values(ascending=False, kind="stable")
        common = counts[counts >= min(RARE_LEVEL, len(column) // 10)].head(MOST_LEVELS)
        tallies = [*common, len(column) - counts.sum(), counts.sum() - common.sum()]
        return cls(tuple(common.index), tuple(count / len(column) for count in tallies))

    @property
    def _slots(self) -> np.ndarray:
        """The shares that get a feature. Of two, the second says it all."""
        seen = np.flatnonzero(self.shares)
        return seen[1:] if len(seen) <= 2 else seen

    @property
    def width(self) -> int:
        return len(self._slots)

    @property
    def feature_levels(self) -> list[str]:
        return [(*self.levels, "empty", "rare levels")[slot] for slot in self._slots]

    @property
    def marks_gaps(self) -> bool:
        return False

    @property
    def ends(self) -> pd.Series | None:
        return pd.Series(sorted(self.levels)) if len(self.levels) == 2 and not self.shares[-1] else None

    def encode(self, column: pd.Series) -> Floats:
        codes, keys = _level_codes(column)
        places = pd.Index(self.levels, dtype="str").get_indexer(keys)
        return self.of_places(
            np.r_[np.where(places < 0, len(self.levels) + 1, places), len(self.levels)][codes]
        )

    def of_places(self, places: Indices) -> Floats:
        """The features of cells that have these places in `shares`."""
        shares = np.array(self.shares)
        features = indicator(places == self._slots[:, None], shares[self._slots, None])
        features[:, shares[places] == 0] = 0  # nothing like it was seen in training: take the average
        return features
