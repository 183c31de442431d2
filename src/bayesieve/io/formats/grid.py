"""Find the table in a grid of text cells: its header, and the rows and columns that hold data."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.arrays import Indices, Mask
from bayesieve.errors import SieveError
from bayesieve.io.cells import is_missing, is_value
from bayesieve.io.formats.base import Cells, Hints

TOP_ROWS = 200  # the header is looked for among this many: more than any title takes
FULL_ROW = 0.6  # of the usual count of filled cells: a header may leave some empty, and a title fills few
VALUE_SHARE = 0.8  # of a column's cells, for it to hold values in spite of codes and typing errors
TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|mean|average):?")


@dataclass(frozen=True)
class Grid:
    cells: pa.Table
    lines: Indices  # (rows,): where each row starts in the file
    fields: Indices  # (rows,): how many fields it had there
    form: str  # such as "comma-separated"
    verbatim: tuple[str, str] | None = None  # the separator and quote, if the bytes needed no tidying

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


def find_table(grid: Grid, hints: Hints) -> Cells:
    header, skip, notes = hints.header, hints.skip, []
    grid = grid.take(grid.lines > (skip or 0))
    blank = _blank_rows(grid)
    if blank.all():
        raise SieveError("holds no table.")
    if blank.any():
        notes.append(f"Skipped {blank.sum():,} empty rows.")
    grid = grid.take(~blank)

    top = grid.rows(0, TOP_ROWS)
    first = 0 if skip is not None else _first_full_row(top, grid.fields)
    if first:
        notes.append(f"Skipped {first} title line(s) above line {grid.lines[first]}.")
    has_header = _is_header(top[first], top[first + 1 :]) if header is None else header
    names = top[first] if has_header else [f"column{j + 1}" for j in range(len(top[0]))]
    if not has_header:
        notes.append(f"No header found: the columns are called column1 to column{len(names)}.")
    elif grid.fields[first] == len(names) - 1 and all(row[-1] for row in top[first + 1 :]):
        names = ["", *names[:-1]]  # R leaves its row names out of the header
    elif grid.fields[first] > len(names):
        raise SieveError(f"has more names on line {grid.lines[first]} than the {len(names)} fields below it.")

    keep = np.arange(len(grid.lines)) >= first + has_header
    if has_header and len(names) > 1 and len(top) > first + 1 and set("".join(top[first + 1])) <= set("-–—"):
        notes.append(f"Skipped the row of dashes below the header, on line {grid.lines[first + 1]}.")
        keep[first + 1] = False
    if not keep.any():
        raise SieveError("has a header and no rows.")
    if (comments := _comments(grid) & keep).any():
        notes.append(f"Skipped {comments.sum()} comment line(s), first line {grid.lines[comments][0]}.")
        keep &= ~comments
    if _ends_in_total(grid):
        notes.append(f"Skipped the row of totals on line {grid.lines[-1]}.")
        keep[-1] = False
    grid = grid.take(keep)

    used = [j for j, name in enumerate(names) if (has_header and name) or not is_blank(grid.cells[j]).all()]
    if not used:
        raise SieveError("holds no table.")
    if len(used) < len(names):
        notes.append(f"Skipped {len(names) - len(used)} empty column(s).")
    for row in np.flatnonzero((grid.fields <= used[-1]) | (grid.fields > len(names)))[:1]:
        raise SieveError(
            f"has {grid.fields[row]} field(s) on line {grid.lines[row]}, where others have {used[-1] + 1}."
        )
    names = [names[j] or f"Unnamed: {j}" for j in used]
    return Cells(names, grid.cells.select(used), grid.form, notes, grid.lines)


def is_blank(cells: pa.ChunkedArray) -> Mask:
    return pc.equal(pc.utf8_trim_whitespace(cells), "").to_numpy(zero_copy_only=False)


def _blank_rows(grid: Grid, first_column: int = 0) -> Mask:
    """Rows with nothing in them. Each column is searched only in the rows that are still in question."""
    rows = np.flatnonzero(grid.fields <= grid.cells.num_columns)
    for column in grid.cells.columns[first_column:]:
        if len(rows):
            rows = rows[is_blank(column if len(rows) == len(column) else column.take(rows))]
    return np.isin(np.arange(len(grid.lines)), rows)


def _comments(grid: Grid) -> Mask:
    marked = pc.starts_with(grid.cells[0], "#").to_numpy(zero_copy_only=False)
    odd = grid.fields != grid.cells.num_columns
    return marked & (odd | _blank_rows(grid, 1)) if marked.any() else marked


def _first_full_row(top: list[list[str]], fields: Indices) -> int:
    filled = np.array([sum(map(bool, row)) for row in top])
    usual = np.quantile(filled, 0.75)
    full = (filled >= min(usual, max(2, FULL_ROW * usual))) & (fields[: len(top)] >= usual - 1)
    # A line of words with a few separators in it is followed by a fuller line of words.
    for row in np.flatnonzero(full[:-1]):
        if not (filled[row] < filled[row + 1] and _is_header(top[row + 1], top[row + 2 :], strict=True)):
            return int(row)
    return int(full.argmax())


def _is_header(row: list[str], below: list[list[str]], strict: bool = False) -> bool:
    """A header has words above numbers or, in a table of words, words that do not come again."""
    above_values, recurs = [], []
    for j, cell in enumerate(row):
        filled = [other[j] for other in below[:50] if not is_missing(other[j])]
        if filled and sum(map(is_value, filled)) > VALUE_SHARE * len(filled):
            above_values.append(not is_missing(cell) and not is_value(cell))
        else:
            recurs.append(any(cell == other[j] for other in below))
    if any(above_values) or strict:
        return sum(above_values) > strict * len(above_values) / 2
    # Names may be numbers, such as wavelengths or years, but then they count up.
    numbers = [int(cell) for cell in row if cell.isdecimal()]
    counts_up = len(numbers) > 3 and len(set(np.diff(numbers))) == 1 and numbers[0] != numbers[1]
    return counts_up or (not any(recurs) and not above_values)


def _ends_in_total(grid: Grid) -> bool:
    last = grid.rows(len(grid.lines) - 1, 1)[0]
    return any(
        TOTAL.fullmatch(cell) and pc.sum(pc.match_substring(grid.cells[j], cell)).as_py() == 1
        for j, cell in enumerate(last)
    )
