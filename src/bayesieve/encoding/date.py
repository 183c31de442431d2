"""A column of dates, in days since 1970."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats
from bayesieve.encoding.base import Coder, Profile
from bayesieve.encoding.numeric import PROFILE_POINTS, Numeric
from bayesieve.errors import SieveError
from bayesieve.io.table import as_floats
from bayesieve.io.values.spelling import Expected

# Each cycle's days; and for its plot, a name, the units to a day, and the day on which it starts.
CYCLES = {365.2425: ("day of the year", 1, 0), 7.0: ("weekday, from Monday", 1, 4), 1.0: ("hour", 24, 0)}
ONE_PHASE = 0.9  # dates with a longer mean resultant fall at one place in the cycle, such as midnight


@dataclass(frozen=True)
class Date(Coder):
    """Time itself, and its place in each of the year, week and day that the column covers twice."""

    kind: ClassVar[str] = "date"
    time: Numeric
    cycles: tuple[float, ...]

    @classmethod
    def fit(cls, column: pd.Series) -> "Date":
        days = as_floats(column.dropna())
        covered = (cycle for cycle in CYCLES if np.ptp(days) >= 2 * cycle)
        cycles = [c for c in covered if np.hypot(*_waves(days[None], c).mean(axis=1)) < ONE_PHASE]
        return cls(Numeric.fit(column), tuple(cycles))

    @property
    def suffixes(self) -> list[str]:
        return self.time.suffixes[:1] + [": cycle"] * 2 * len(self.cycles) + self.time.suffixes[1:]

    @property
    def gap_mark(self) -> int | None:
        return self.width - 1 if self.time.gap_share else None

    @property
    def expected(self) -> Expected:
        return Expected("date", centre=self.time.centre)

    def encode(self, cells: pd.Series) -> Floats:
        if cells.count() and not pd.api.types.is_datetime64_any_dtype(cells):
            raise SieveError(f'Column "{cells.name}" should hold dates.')
        return super().encode(cells)

    def transform(self, numbers: Floats) -> Floats:
        time = self.time.transform(numbers)
        waves = [np.where(np.isnan(numbers), 0.0, _waves(numbers, c) * np.sqrt(2)) for c in self.cycles]
        return np.concatenate([time[:1], *waves, time[1:]])

    def profiles(self, cells: pd.Series) -> list[Profile]:
        profiles = [Profile("date", p.axis, p.values[:1], slice(1)) for p in self.time.profiles(cells)]
        for index, cycle in enumerate(self.cycles if profiles else ()):
            (name, per_day, start), pair = CYCLES[cycle], slice(1 + 2 * index, 3 + 2 * index)
            days = np.linspace(0, cycle, PROFILE_POINTS)
            waves = self.transform(days[None] + start)[pair]
            profiles.append(Profile("number", days * per_day, waves, pair, f": {name}"))
        return profiles


def _waves(days: Floats, cycle: float) -> Floats:
    angle = 2 * np.pi * np.fmod(days, cycle) / cycle
    return np.concatenate([np.cos(angle), np.sin(angle)])
