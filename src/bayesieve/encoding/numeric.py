"""A column of numbers."""

from dataclasses import dataclass
from itertools import compress
from typing import ClassVar

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats
from bayesieve.encoding.base import SMALLEST_SPREAD, Coder, Profile, indicator
from bayesieve.io.table import as_floats
from bayesieve.io.values.spelling import Expected
from bayesieve.stats.reductions import quantiles, thinning

TRIM = 0.02  # of each tail is winsorised, so that a few outliers do not set the scale
TAME_LIMIT = 4.0  # standard deviations, which a normal column seldom passes; beyond, growth is logarithmic
SLIGHT_EXCESS = 0.5  # what taming may take from the farthest value before a feature has to hold it
SLACK = 1.5  # past the limit: about where the excess stops being slight
WILD = 8.0  # standard deviations once tamed, and about 60 before: a code such as -999, more than a tail
WILD_SHARE = 0.25  # of a column's variance: wild values that would add more are clipped
SUMMARY_ROWS = 20_000  # give quantiles to within half a percentile
PROFILE_POINTS = 15  # as many as a small panel shows


@dataclass(frozen=True)
class Numeric(Coder):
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
        sample = filled[thinning(len(filled), SUMMARY_ROWS)]
        if not ((sample > low) & (sample < high)).any() and ((filled == low) | (filled == high)).all():
            centre = filled.mean()
            scale = max(((filled - centre) / (high - low)).std(), SMALLEST_SPREAD) * (high - low)
            return cls(centre, scale * _orientation(filled, centre, scale), 0.0, gaps.mean(), (low, high))

        floor, lower, upper, ceiling = quantiles(sample, np.array([TRIM, 0.25, 0.75, 1 - TRIM]))
        core = np.clip(sample, floor, ceiling) if floor < ceiling else filled
        centre, span = core.mean(), np.ptp(core)
        scale = ((core - centre) / span).std() * span
        farthest = max(high - centre, centre - low) / scale
        excess = np.abs(farthest - _tame(np.array([farthest])))[0]
        excess_scale = excess / TAME_LIMIT if excess > SLIGHT_EXCESS else 0.0
        clipped = False
        if excess_scale:
            squares = _tame((filled - centre) / scale) ** 2
            clipped = squares[squares > min(WILD**2, WILD_SHARE * len(filled))].sum() > WILD_SHARE * len(
                filled
            )
        scale *= _orientation(filled, centre, scale)
        return cls(centre, scale, excess_scale, gaps.mean(), (lower, upper), clipped)

    @property
    def suffixes(self) -> list[str]:
        return list(compress(["", ": outliers", ": empty"], [self.scale, self.excess_scale, self.gap_share]))

    @property
    def gap_mark(self) -> int | None:
        return self.width - 1 if self.gap_share else None

    @property
    def expected(self) -> Expected:
        # The farthest value is its excess, and what taming left of it.
        excess, spread = TAME_LIMIT * self.excess_scale, abs(self.scale)
        reach = (TAME_LIMIT + SLACK + excess + np.log1p(excess)) * spread
        return Expected("number", centre=self.centre, spread=spread, reach=reach)

    def transform(self, numbers: Floats) -> Floats:
        gaps, features = np.isnan(numbers), []
        if self.scale:
            z = np.where(gaps, 0.0, (numbers - self.centre) / self.scale)
            limit = TAME_LIMIT if self.excess_scale else TAME_LIMIT + SLACK
            features.append(np.clip(z, -limit, limit) if self.clipped else _tame(z, limit))
            if self.excess_scale:
                features.append(_tame((z - features[0]) / self.excess_scale))
        if self.gap_share:
            features.append(indicator(gaps.astype(float), self.gap_share))
        return np.concatenate(features)

    def ends(self) -> Floats | None:
        return self.transform(np.array([self.quartiles])) if self.quartiles[0] < self.quartiles[1] else None

    def profiles(self, cells: pd.Series) -> list[Profile]:
        values = as_floats(cells.dropna())
        axis = np.unique(values)
        if len(axis) > PROFILE_POINTS:
            middle = np.unique(quantiles(values, np.linspace(TRIM, 1 - TRIM, PROFILE_POINTS)))
            even = axis[np.linspace(0, len(axis) - 1, PROFILE_POINTS).astype(int)]
            axis = middle if len(middle) > 4 else even
        return [Profile("number", axis, self.transform(axis[None]))] if self.scale and len(axis) else []


def _tame(z: Floats, limit: float = TAME_LIMIT) -> Floats:
    inside = np.clip(z, -limit, limit)
    beyond = z - inside
    return inside + np.sign(beyond) * np.log1p(np.abs(beyond)) if beyond.any() else z


def _orientation(filled: Floats, centre: float, scale: float) -> float:
    """A sign that makes the feature the same for x and −x."""
    first = filled[:100] - centre
    notable = first[np.abs(first) > 1e-3 * scale]
    return float(np.sign(notable[0])) if len(notable) else 1.0
