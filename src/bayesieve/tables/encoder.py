"""A table's columns as one matrix of features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices
from bayesieve.tables.columns import Coder
from bayesieve.tables.kinds import fit_coder, with_parsed_text
from bayesieve.tables.limits import check_size


@dataclass(frozen=True)
class Encoder:
    coders: list[Coder]
    positions: list[int]  # the place in the table of each coder's column
    set_aside: dict[int, str]  # the reason, by place

    @classmethod
    def fit(cls, table: pd.DataFrame, named: bool) -> "Encoder":
        fitted = dict(enumerate(fit_coder(column, named) for _, column in table.items()))
        coders = {place: coder for place, coder in fitted.items() if not isinstance(coder, str)}
        reasons = {place: reason for place, reason in fitted.items() if isinstance(reason, str)}
        return cls(list(coders.values()), list(coders), reasons)

    @cached_property
    def column(self) -> Indices:
        """The coder that each feature comes from."""
        return np.repeat(np.arange(len(self.coders)), [coder.width for coder in self.coders])

    def features_of(self, index: int) -> slice:
        return slice(*np.searchsorted(self.column, [index, index + 1]))

    def encode(self, table: pd.DataFrame) -> Floats:
        """All features, for training: (features, rows) in float32."""
        check_size(len(table), len(self.column), "features")
        values = np.empty((len(self.column), len(table)), np.float32)
        for index, (coder, place) in enumerate(zip(self.coders, self.positions, strict=True)):
            values[self.features_of(index)] = coder.encode(table.iloc[:, place])
        return values

    def encode_some(self, table: pd.DataFrame, features: Indices) -> Floats:
        """The listed features, for prediction: (features, rows) in float64."""
        values = np.empty((len(features), len(table)))
        for index in np.unique(self.column[features]):
            wanted = self.column[features] == index
            coder, column = self.coders[index], table.iloc[:, self.positions[index]]
            block = coder.encode(with_parsed_text(column, text=coder.kind == "category"))
            values[wanted] = block[features[wanted] - self.features_of(index).start]
        return values
