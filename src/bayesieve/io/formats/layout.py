"""Find the table in a grid: its header, and the rows and columns that hold data."""

import re

import numpy as np
import pyarrow.compute as pc

from bayesieve.arrays import Indices, Mask
from bayesieve.errors import SieveError
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.formats.grid import TOP_ROWS, Grid, is_like
from bayesieve.io.names import plain
from bayesieve.io.values.numbers import parse_numbers
from bayesieve.io.values.spelling import as_mask
from bayesieve.io.values.text import is_missing, is_value
from bayesieve.io.values.units import HEADING

FULL_ROW = 0.6  # of the usual count of filled cells: a header may leave some empty, and a title fills few
VALUE_SHARE, VALUE_ROWS = 0.8, 50  # of a column's first cells: it holds values, in spite of codes and slips
HEADER_COLUMNS = 500  # tell a header as well as all of a wide table's
TOTAL = re.compile(r"(?i)(grand |overall )?((?P<sum>totals?|sum)|mean|average|avg\.?):?")
ROUNDING = 0.005  # of a total, for a sheet that shows fewer digits than it added up


def find_table(grid: Grid, hints: Hints) -> Cells:
    grid, notes = grid.take(grid.lines > (hints.skip or 0)), []
    if (blank := grid.blank_rows()).all():
        raise SieveError("holds no table.")
    if blank.any():
        notes.append(f"Skipped {blank.sum():,} empty rows.")
    grid = grid.take(~blank)

    top = grid.rows(0, TOP_ROWS)
    first, has_header = _header_row(top, grid.fields, hints)
    if first:
        notes.append(f"Skipped {first} title line(s) above line {grid.lines[first]}.")
    start = first + has_header
    if has_header and (kind := _second_heading(top[start:])):
        notes.append(f"Skipped the row of {kind} below the header, on line {grid.lines[start]}.")
        start += 1
    keep = np.arange(len(grid.lines)) >= start
    if has_header and not all(is_value(cell) for cell in top[first] if cell):
        repeats = keep & grid.rows_like(top[first])
        if repeats.any():  # files that were joined, each with its titles and units
            notes.append(
                f"Skipped {repeats.sum()} repeat(s) of the header, first line {grid.lines[repeats][0]}."
            )
            keep &= ~np.any([grid.rows_like(row) for row in top[:start]], axis=0)
    if (comments := _comments(grid) & keep).any():
        notes.append(f"Skipped {comments.sum()} comment line(s), first line {grid.lines[comments][0]}.")
        keep &= ~comments
    if not keep.any():
        raise SieveError("has a header and no rows.")
    header_line, header_fields, grid = grid.lines[first], grid.fields[first], grid.take(keep)
    for line in grid.lines[(rows := _rows_above_totals(grid)) :]:
        notes.append(f"Skipped the row of totals on line {line}.")
    grid = grid.take(np.arange(len(grid.lines)) < rows)

    names = top[first] if has_header else [f"column{j + 1}" for j in range(len(top[0]))]
    if not has_header:
        notes.append(f"No header found: the columns are called column1 to column{len(names)}.")
    elif header_fields == len(names) - 1 and _has_row_names(grid, header_line):
        names = ["", *names[:-1]]
    elif header_fields > len(names):
        raise SieveError(f"has more names on line {header_line} than the {len(names)} fields below it.")
    used = [
        j for j, name in enumerate(names) if (has_header and name) or not is_like(grid.cells[j], "").all()
    ]
    if not used:
        raise SieveError("holds no table.")
    if len(used) < len(names):
        notes.append(f"Skipped {len(names) - len(used)} empty column(s).")
    for row in np.flatnonzero((grid.fields <= used[-1]) | (grid.fields > len(names)))[:1]:
        raise SieveError(
            f"has {grid.fields[row]} field(s) on line {grid.lines[row]}, where others have {used[-1] + 1}."
        )
    names, quoted = (
        [names[j] or f"Unnamed: {j}" for j in used],
        {k for k, j in enumerate(used) if j in grid.quoted},
    )
    return Cells(names, grid.cells.select(used), grid.form, notes, grid.lines, quoted=quoted)


def _header_row(top: list[list[str]], fields: Indices, hints: Hints) -> tuple[int, bool]:
    """The table's first row, and whether that holds names."""
    known = set(map(plain, hints.names))
    for place, row in enumerate(top if known and hints.header is not False else ()):
        if known <= set(map(plain, row)):
            return place, True
    first = 0 if hints.skip is not None else _first_full_row(top, fields)
    if hints.header is not None:
        return first, hints.header
    below = top[first + 1 :]
    return first, _is_header(top[first], below[bool(_second_heading(below)) :])


def _first_full_row(top: list[list[str]], fields: Indices) -> int:
    filled = np.array([sum(map(bool, row)) for row in top])
    usual = np.quantile(filled, 0.75)
    full = (filled >= min(usual, max(2, FULL_ROW * usual))) & (fields[: len(top)] >= usual - 1)
    # A line of words with a few separators in it is followed by a fuller line of words.
    for row in np.flatnonzero(full[:-1]):
        is_title = filled[row] < filled[row + 1] and _is_header(top[row + 1], top[row + 2 :], strict=True)
        if not is_title or _second_heading(top[row + 1 :]):
            return int(row)
    return int(full.argmax())


def _holds_values(below: list[list[str]], column: int) -> bool:
    filled = [row[column] for row in below[:VALUE_ROWS] if not is_missing(row[column])]
    return sum(map(is_value, filled)) > VALUE_SHARE * len(filled)


def _is_header(row: list[str], below: list[list[str]], strict: bool = False) -> bool:
    """A header has words above numbers or, in a table of words, words that do not come again."""
    below, above_values, recurs = [other for other in below if other != row], [], []
    for j, cell in enumerate(row[:HEADER_COLUMNS]):
        if _holds_values(below, j):
            above_values.append(not is_missing(cell) and not is_value(cell))
        else:
            recurs.append(any(cell == other[j] for other in below))
    if any(above_values) or strict:
        return sum(above_values) > strict * len(above_values) / 2
    # Names may be numbers, such as wavelengths or years, but then they count up.
    numbers = [int(cell) for cell in row if cell.isdecimal()]
    counts_up = len(numbers) > 3 and len(set(np.diff(numbers))) == 1 and numbers[0] != numbers[1]
    return counts_up or (not any(recurs) and not above_values)


def _second_heading(rows: list[list[str]]) -> str:
    """What the first of these holds, if it is no row of data."""
    if len(rows) < 2 or len(row := rows[0]) < 2:
        return ""
    if set("".join(row)) <= set("-–—"):
        return "dashes"
    if not any(HEADING.fullmatch(cell) and not is_value(cell) for cell in row):
        return ""
    words = [cell for j, cell in enumerate(row) if not is_missing(cell) and _holds_values(rows[1:], j)]
    words = [word for word in words if word != "1"]  # which marks a pure number
    units = sum(bool(HEADING.fullmatch(word)) for word in words)
    return "units" if 2 * units >= len(words) > 0 and not any(map(is_value, words)) else ""


def _has_row_names(grid: Grid, header_line: int) -> bool:
    """Why the header is one name short: R leaves out that of its row names, and others end in a separator."""
    filled, first = ~is_like(grid.cells[-1], ""), grid.cells[0]
    if grid.numbered or filled.all() or not filled.any():
        return grid.numbered or bool(filled.any())
    if len(first.unique()) < len(first) or pc.any(pc.match_substring_regex(first, r"^-?\d*[.,]\d+$")).as_py():
        return False
    if filled.mean() < 0.5:
        raise SieveError(
            f"has one name too few on line {header_line}: the first column may hold row names, or the last "
            "have no name. Add the name."
        )
    return True


def _comments(grid: Grid) -> Mask:
    marked = as_mask(pc.starts_with(grid.cells[0], "#"))
    odd = grid.fields != grid.cells.num_columns
    return marked & (odd | grid.blank_rows(1)) if marked.any() else marked


def _rows_above_totals(grid: Grid) -> int:
    """The last rows are left out if they are called totals or means, and are those of the others."""
    rows, labels = len(grid.lines), list[re.Match[str]]()
    while rows > 2 and len(labels) < 2:
        named = [
            (j, match) for j, cell in enumerate(grid.rows(rows - 1, 1)[0]) if (match := TOTAL.fullmatch(cell))
        ]
        if not named or is_like(grid.cells[named[0][0]], named[0][1][0]).sum() > 1:
            break
        rows, labels = rows - 1, [named[0][1], *labels]
    while labels and not all(_sums_up(grid, rows, rows + k, bool(m["sum"])) for k, m in enumerate(labels)):
        rows, labels = rows + 1, labels[1:]
    return rows


def _sums_up(grid: Grid, rows: int, row: int, is_sum: bool) -> bool:
    """A sum seldom agrees by chance, so one is enough; a rounded mean may, so all must."""
    agree = []
    for column, cell in zip(grid.cells.columns, grid.rows(row, 1)[0], strict=True):
        if is_value(cell):
            cells = pc.utf8_trim_whitespace(column).combine_chunks()
            readings = [parse_numbers(cells, mark).values for mark in ".,"]
            if readings := [v for v in readings if not (np.isnan(v[row]) or np.isnan(v[:rows]).all())]:
                digit = 10.0 ** -len(re.sub(r"^.*[.,](\d+).*$|^.*$", r"\1", cell))
                agree.append(any(_is_summary(v[row], v[:rows], is_sum, digit) for v in readings))
    return any(agree) or not agree if is_sum else all(agree) and bool(agree)


def _is_summary(cell: float, values: np.ndarray, is_sum: bool, digit: float) -> bool:
    total = np.nansum(values) if is_sum else np.nanmean(values)
    is_telling = not is_sum or np.count_nonzero(np.nan_to_num(values)) > 1
    return bool(
        is_telling and abs(cell - total) <= max(digit / 2, ROUNDING * abs(total) * is_sum) + 1e-9 * abs(total)
    )
