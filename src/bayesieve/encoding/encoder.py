"""A table's columns as one matrix of features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.encoding.base import Coder
from bayesieve.encoding.curve import Curve
from bayesieve.encoding.kinds import ALL_ROWS, Rows, fit_coder
from bayesieve.encoding.roles import Roles
from bayesieve.encoding.spool import SMALLEST_SPOOL, Spool
from bayesieve.io.limits import check_size
from bayesieve.io.table import Table
from bayesieve.threads import each

THREADED_ROWS = 50_000  # from here NumPy's part in a column's work outweighs Python's


def _visit(table: Table, work: Callable[[int, pd.Series], Any]) -> Iterator[Any]:
    for places in table.blocks():
        yield from each(work, places, table.read(places), threaded=table.rows >= THREADED_ROWS)


@dataclass(frozen=True)
class Part:
    """A coder with its column of the table, or a curve with its many."""

    coder: Coder
    places: list[int]
    unit: int  # what is selected or not as one: a column, a declared group or a curve
    features: slice

    @property
    def numbers(self) -> Indices:
        """Those of its features."""
        return np.arange(self.features.start, self.features.stop)

    def cells(self, table: Table) -> Any:
        return table.frame(self.places) if len(self.places) > 1 else table.column(self.places[0])


class Gap(NamedTuple):
    """The empty cells of one part."""

    column: int  # its unit
    features: Indices  # those that hold its values
    marks: Indices  # the one that says which cells are empty, if it has one
    empty: Mask


class Encoded(NamedTuple):
    values: Any  # (features, rows) in float32: an array, or a spool if the table is large and on disk
    gaps: dict[int, Gap]  # by the part's first place


@dataclass(frozen=True)
class Encoder:
    parts: list[Part]  # a fitted model has only those that its networks read
    labels: list[str]  # each unit's name
    set_aside: dict[int, str]  # the reason, by place

    @classmethod
    def fit(cls, table: Table, named: bool, roles: Roles, rows: Rows = ALL_ROWS) -> "Encoder":
        declared = {place: name for name, places in (roles.groups | roles.curves).items() for place in places}

        asked = {*declared, *roles.keep}

        def fit_column(place: int, column: pd.Series) -> Coder | str | None:
            group = declared.get(place)
            if group in roles.curves:
                return None
            return roles.design.get(place) or fit_coder(column, named and place not in asked, rows)

        units: dict[object, tuple[int, str]] = {}
        parts: list[Part] = []
        set_aside = {}
        for place, coder in enumerate(_visit(table, fit_column)):
            group = declared.get(place)
            places = roles.curves.get(group or "", [place])
            if coder is None and place == min(places):
                coder = Curve.fit(table.frame(places), str(group))
            if isinstance(coder, str):
                set_aside[place] = coder
            elif coder is not None:
                unit, _ = units.setdefault(group or place, (len(units), group or table.names[place]))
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

    def notes(self, names: list[str]) -> list[str]:
        """A sentence for each reason that columns were set aside for."""
        notes = []
        for reason in dict.fromkeys(self.set_aside.values()):
            aside = [f'"{names[place]}"' for place, why in self.set_aside.items() if why == reason]
            more = f" and {len(aside) - 10:,} more" if len(aside) > 10 else ""
            notes.append(f"Set aside ({reason}): {', '.join(aside[:10])}{more}.")
        return notes

    def parts_of(self, features: Indices) -> list[Part]:
        stops = [part.features.stop for part in self.parts]
        return [self.parts[index] for index in np.unique(np.searchsorted(stops, features, side="right"))]

    def label(self, part: Part, names: list[str]) -> str:
        return self.labels[part.unit] if len(part.places) > 1 else names[part.places[0]]

    def feature_name(self, feature: int, names: list[str]) -> str:
        part = self.parts[self.part[feature]]
        return self.label(part, names) + part.coder.suffixes[feature - part.features.start]

    def reading(self, features: Indices) -> "Encoder":
        """For these features alone, so that no level or quartile of another column is kept."""
        return Encoder(self.parts_of(features), [], self.set_aside)

    def unit_of_columns(self, columns: int) -> Indices:
        """The unit of each of the table's columns, or −1 for one that was set aside."""
        units = np.full(columns, -1)
        for part in self.parts:
            units[part.places] = part.unit
        return units

    def encode(self, table: Table, order: Indices | None = None) -> Encoded:
        """All features, for training, with the rows in this order."""
        shape = (len(self.part), table.rows)
        check_size(table.rows, shape[0], "features", table.on_disk)
        spooled = table.on_disk and shape[0] * shape[1] >= SMALLEST_SPOOL
        encoded = Encoded(Spool(shape) if spooled else np.empty(shape, np.float32), {})
        rows = slice(None) if order is None else order

        def features(part: Part, cells: Any) -> tuple[Part, Floats, Mask]:
            empty = pd.isna(cells).all(axis=1).to_numpy() if cells.ndim > 1 else pd.isna(cells.array)
            values = part.coder.encode(cells).astype(np.float32)
            return part, values[:, rows], empty[rows] if empty.any() else empty[:0]

        def keep(part: Part, values: Floats, empty: Mask) -> None:
            encoded.values[part.features] = values
            if len(empty):
                marked = np.arange(part.coder.width) == part.coder.gap_mark
                encoded.gaps[part.places[0]] = Gap(
                    part.unit, part.numbers[~marked], part.numbers[marked], empty
                )

        plain = [part for part in self.parts if len(part.places) == 1]
        columns = table.of_columns([part.places[0] for part in plain])
        for result in _visit(columns, lambda index, cells: features(plain[index], cells)):
            keep(*result)
        for part in self.parts:
            if len(part.places) > 1:
                keep(*features(part, part.cells(table)))
        return encoded

    def encode_some(self, table: Table, features: Indices) -> Floats:
        """The listed features of new rows, for prediction: (features, rows) in float64."""
        values = np.empty((len(features), table.rows))
        for part in self.parts_of(features):
            wanted = (part.features.start <= features) & (features < part.features.stop)
            values[wanted] = part.coder.encode(part.cells(table))[features[wanted] - part.features.start]
        return values
