"""A table's columns as one matrix of features."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.tables.columns import Coder
from bayesieve.tables.curves import Curve
from bayesieve.tables.kinds import fit_coder, with_parsed_text
from bayesieve.tables.limits import check_size
from bayesieve.tables.roles import Roles

THREADED_ROWS = 50_000  # from here on NumPy's work on a column outweighs Python's


def _each(rows: int, work: Callable[..., Any], *items: Iterable[Any]) -> list[Any]:
    if rows < THREADED_ROWS:
        return list(map(work, *items))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, *items))


@dataclass(frozen=True)
class Part:
    """A coder with its column of the table, or a curve with its many."""

    coder: Coder | Curve
    places: list[int]
    unit: int  # what is selected or not as one: a column, a declared group or a curve
    features: slice

    def cells(self, table: pd.DataFrame) -> Any:
        return table.iloc[:, self.places] if isinstance(self.coder, Curve) else table.iloc[:, self.places[0]]


@dataclass(frozen=True)
class Encoder:
    parts: list[Part]
    labels: list[str]  # each unit's name
    set_aside: dict[int, str]  # the reason, by place

    @classmethod
    def fit(cls, table: pd.DataFrame, named: bool, roles: Roles) -> "Encoder":
        declared = {place: name for name, places in (roles.groups | roles.curves).items() for place in places}

        def fit_column(place: int, column: pd.Series) -> Coder | Curve | str | None:
            group = declared.get(place)
            if group in roles.curves:
                places = roles.curves[group]
                return Curve.fit(table.iloc[:, places], group) if place == min(places) else None
            if place in roles.cluster:
                return "the clusters"
            return fit_coder(column, named and group is None and place not in roles.keep)

        units: dict[object, tuple[int, str]] = {}
        parts: list[Part] = []
        set_aside = {}
        columns = [column for _, column in table.items()]
        for place, coder in enumerate(_each(len(table), fit_column, range(len(columns)), columns)):
            group, name = declared.get(place), table.columns[place]
            places = roles.curves.get(group or "", [place])
            if coder is None:
                continue
            if isinstance(coder, str):
                set_aside[place] = coder
                continue
            unit, _ = units.setdefault(group or place, (len(units), group or str(name)))
            start = parts[-1].features.stop if parts else 0
            parts.append(Part(coder, places, unit, slice(start, start + coder.width)))
        return cls(parts, [label for _, label in units.values()], set_aside)

    @cached_property
    def part(self) -> Indices:
        """The part that each feature comes from."""
        return np.repeat(np.arange(len(self.parts)), [part.coder.width for part in self.parts])

    @cached_property
    def unit(self) -> Indices:
        """The unit that each feature belongs to."""
        return np.array([part.unit for part in self.parts])[self.part]

    def unit_of_columns(self, columns: int) -> Indices:
        """The unit of each of the table's columns, or −1 for one that was set aside."""
        units = np.full(columns, -1)
        for part in self.parts:
            units[part.places] = part.unit
        return units

    def encode(self, table: pd.DataFrame) -> Floats:
        """All features, for training: (features, rows) in float32."""
        check_size(len(table), len(self.part), "features")
        values = np.empty((len(self.part), len(table)), np.float32)

        def fill(part: Part, cells: Any) -> None:
            values[part.features] = part.coder.encode(cells)

        _each(len(table), fill, self.parts, [part.cells(table) for part in self.parts])
        return values

    def encode_some(self, table: pd.DataFrame, features: Indices) -> Floats:
        """The listed features of new rows, for prediction: (features, rows) in float64."""
        values = np.empty((len(features), len(table)))
        for index in np.unique(self.part[features]):
            part, wanted = self.parts[index], self.part[features] == index
            cells = part.cells(table)
            if isinstance(cells, pd.Series):
                cells = with_parsed_text(cells, text=part.coder.kind == "category")
            values[wanted] = part.coder.encode(cells)[features[wanted] - part.features.start]
        return values

    def gaps(self, table: pd.DataFrame) -> tuple[dict[int, Mask], dict[int, int]]:
        """The rows that each incomplete unit lacks, and the feature that marks them in a numeric column."""
        empty = table.isna().to_numpy()
        sizes = np.bincount([part.unit for part in self.parts])
        missing: dict[int, Mask] = {}
        marks = {}
        for part in self.parts:
            if (rows := empty[:, part.places].all(axis=1)).any():
                missing[part.unit] = np.logical_or(rows, missing.get(part.unit, False))
                if part.coder.marks_gaps and sizes[part.unit] == 1:
                    marks[part.unit] = part.features.stop - 1
        return missing, marks
