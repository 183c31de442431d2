"""A table whose columns are fetched a few at a time, so that it need not be copied, nor fit in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import SieveError
from bayesieve.io.limits import memory

BLOCK_CELLS = 2**23  # fetched at a time: 64 MB


@dataclass(frozen=True)
class Table:
    names: list[str]
    rows: int
    kinds: list[str]  # NumPy's letter for each column's type; "O" for text and categories
    read: Callable[[Sequence[int]], list[pd.Series]]  # the columns at these places
    on_disk: bool = False
    block_cells: int = BLOCK_CELLS
    reading: Mapping[str, Any] = field(default_factory=dict)  # what a model must remember of how it was read

    @classmethod
    def of_series(cls, names: list[str], rows: int, columns: list[pd.Series]) -> "Table":
        kinds: list[str] = [column.dtype.kind for column in columns]
        return cls(names, rows, kinds, lambda places: [columns[place] for place in places])

    @classmethod
    def of_numbers(cls, array: np.ndarray, on_disk: bool) -> "Table":
        """Its columns are x0, x1, …"""

        def read(places: Sequence[int]) -> list[pd.Series]:
            # An array stored by rows is passed over once for the block, not once for each column.
            block = array.take(places, axis=1) if array.flags.c_contiguous else array[:, places]
            frame = pd.DataFrame(np.asfortranarray(block), columns=[names[j] for j in places], copy=False)
            return [column for _, column in frame.items()]

        names = [f"x{place}" for place in range(array.shape[1])]
        cells = memory() // 128 if array.nbytes > memory() / 2 else BLOCK_CELLS
        return cls(names, len(array), [array.dtype.kind] * len(names), read, on_disk, cells)

    def __len__(self) -> int:
        return self.rows

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, len(self.names)

    def blocks(self) -> list[range]:
        width = max(self.block_cells // max(self.rows, 1), 1)
        return [range(len(self.names))[start : start + width] for start in range(0, len(self.names), width)]

    def __iter__(self) -> Iterator[pd.Series]:
        for places in self.blocks():
            yield from self.read(places)

    def column(self, place: int) -> pd.Series:
        return self.read([place])[0]

    def frame(self, places: Sequence[int]) -> pd.DataFrame:
        return pd.concat(self.read(places), axis=1) if places else pd.DataFrame(index=range(self.rows))

    def on(self, rows: Indices) -> "Table":
        """These rows, in this order."""
        return replace(
            self,
            rows=len(rows),
            read=lambda places: [column.take(rows).reset_index(drop=True) for column in self.read(places)],
            block_cells=self.block_cells * min(len(rows), self.rows) // self.rows,
        )

    def of_columns(self, chosen: Sequence[int]) -> "Table":
        names, kinds = ([values[place] for place in chosen] for values in (self.names, self.kinds))
        return replace(self, names=names, kinds=kinds, read=lambda js: self.read([chosen[j] for j in js]))


def as_floats(column: pd.Series) -> Floats:
    """Numbers, with NaN for gaps. Dates and durations count in days."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0).as_unit("s")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds() / 86_400
    try:
        plain = isinstance(column.dtype, np.dtype) and column.dtype != object
        cells = column.array if plain else column.to_numpy(float, na_value=np.nan)
        values = np.ascontiguousarray(cells, float)
    except (TypeError, ValueError) as error:
        raise SieveError(f'Column "{column.name}" should hold numbers: {error}.') from None
    if np.isinf(values).any():
        raise SieveError(f'Column "{column.name}" is infinite in row {np.isinf(values).argmax() + 1}.')
    return values
