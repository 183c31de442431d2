"""A file's cells as text, before it is known which rows are the table."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.arrays import Indices, Mask
from bayesieve.errors import SieveError
from bayesieve.io.values.spelling import as_mask

TOP_ROWS = 200  # the header is looked for among this many: more than any title takes


@dataclass(frozen=True)
class Grid:
    cells: pa.Table
    lines: Indices  # (rows,): where each row starts in the file
    fields: Indices  # (rows,): how many fields it had there
    form: str  # such as "comma-separated"
    quoted: Container[int] = ()  # the columns in which a word such as NA has quotes
    numbered: bool = False  # whether its rows start with their numbers in quotes, as R writes them

    def take(self, rows: Mask) -> "Grid":
        if rows.all():
            return self
        first = int(rows.argmax())
        cells = self.cells.slice(first) if rows[first:].all() else self.cells.filter(rows)
        return replace(self, cells=cells, lines=self.lines[rows], fields=self.fields[rows])

    def rows(self, start: int, count: int) -> list[list[str]]:
        columns = [column.to_pylist() for column in self.cells.slice(start, count).columns]
        return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]

    def with_line_breaks(self, quote: str) -> "Grid":
        """Count the lines inside quoted cells, and catch an open quote that has swallowed rows."""
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in self.cells.columns)
        lines = self.lines + np.cumsum(breaks) - breaks
        for row in np.flatnonzero(breaks)[:TOP_ROWS]:
            swallowed = [part for cell in self.rows(row, 1)[0] for part in cell.splitlines()[1:]]
            width = self.cells.num_columns
            full_rows = sum(len(re.findall("[,;\t|]", part)) >= width - 1 for part in swallowed)
            if width > 2 and full_rows > max(len(swallowed) / 2, 1):
                raise SieveError(f"has a quote ({quote}) on line {lines[row]} that is never closed.")
        return replace(self, lines=lines)

    def rows_like(self, row: list[str], first_column: int = 0) -> Mask:
        """In any case and spacing. Each column is searched only in the rows that are still in question."""
        rows = np.flatnonzero(self.fields <= self.cells.num_columns)
        for column, cell in list(zip(self.cells.columns, row, strict=True))[first_column:]:
            if len(rows):
                rows = rows[is_like(column if len(rows) == len(column) else column.take(rows), cell)]
        return np.isin(np.arange(len(self.lines)), rows)

    def blank_rows(self, first_column: int = 0) -> Mask:
        return self.rows_like([""] * self.cells.num_columns, first_column)


def is_like(cells: pa.ChunkedArray, cell: str) -> Mask:
    cells = pc.utf8_trim_whitespace(cells)
    return as_mask(pc.equal(pc.utf8_lower(cells), pc.utf8_lower(cell)) if cell else pc.equal(cells, ""))
