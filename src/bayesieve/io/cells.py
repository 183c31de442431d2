"""Read a column of text cells as numbers, dates or categories."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.arrays import Indices
from bayesieve.errors import SieveError
from bayesieve.io.dates import DATE, parse_dates
from bayesieve.io.numbers import infer_decimal, parse_numbers

MISSING = frozenset(["", *"na n/a nan nat <na> null ? #n/a #div/0! #value! #num! #ref! #name?".split()])
MISSING_NUMBER = frozenset("none - -- – — . missing".split())  # these may be real levels of a category
PLAIN_GAPS = ["", "NA", "?"]  # the commonest, which the quick ways know
TRUTH = {"true": 1.0, "false": 0.0}  # as pandas, R and spreadsheets write them
NUMBER_LIKE = re.compile(r"[-+−($€£¥ ]*[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?[-)%\s]*|[-+]?inf(inity)?", re.I)
SAMPLE_CELLS = 500  # enough to show how a column is spelled
# Words among numbers are a fault if rare, or if few beside many values. 0, 1, 2, 3+ are levels.
STRAY_SHARE, FEW_WORDS, MANY_VALUES = 0.05, 5, 10


@dataclass(frozen=True)
class Spelling:
    """How a table writes its values; None is to be inferred."""

    decimal: str | None = None
    day_first: bool | None = None
    missing: frozenset[str] = field(default_factory=frozenset)  # further codes, in lower case

    @classmethod
    def of(cls, decimal: str | None, day_first: bool | None, missing: Sequence[str]) -> "Spelling":
        return cls(decimal, day_first, frozenset(str(code).strip().lower() for code in missing))

    def without_codes(self, column: pd.Series) -> pd.Series:
        """Empty the cells of a numeric column that equal a missing code, however that was written."""
        if not self.missing or not pd.api.types.is_numeric_dtype(column):
            return column
        codes = parse_numbers(pd.Series(list(self.missing), dtype="str"), self.decimal)
        return column.mask(column.isin(codes))


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING or cell.casefold() in MISSING_NUMBER


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a truth value or a date."""
    return bool(NUMBER_LIKE.fullmatch(cell) or DATE.fullmatch(cell) or cell.casefold() in TRUTH)


def sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Some cells from the start, the middle and the end."""
    third = SAMPLE_CELLS // 3
    if len(cells) <= SAMPLE_CELLS:
        return cells
    starts = (0, len(cells) // 2, len(cells) - third)
    return pa.chunked_array([chunk for start in starts for chunk in cells.slice(start, third).chunks])


def parse_column(
    name: str, cells: pa.ChunkedArray, spelling: Spelling, lines: Indices | None = None, text: bool = False
) -> pd.Series:
    """The column in the type that its cells share. `lines` places each cell in its file."""
    numbers = None if text else plain_numbers(cells, spelling.decimal)
    if numbers is not None:
        values = pd.Series(numbers.to_numpy(), copy=False)
    else:
        # Each distinct cell is read once.
        encoded = pc.dictionary_encode(cells.fill_null("")).combine_chunks()
        codes = encoded.indices.to_numpy()
        distinct = pd.Series(pc.utf8_trim_whitespace(encoded.dictionary), dtype="str")
        values = _parse_distinct(name, distinct, codes, spelling, lines, text)
        values = values.take(codes).reset_index(drop=True)
    if values.dtype == float:
        values = spelling.without_codes(values)
        for row in np.flatnonzero(np.isinf(values))[:1]:
            raise SieveError(f'Column "{name}" is infinite {_place(row, lines)}.')
    return values.rename(name)


def plain_numbers(cells: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray | None:
    """The quick way, for a column of nothing but ordinary numbers and empty cells."""
    if decimal == "," and pc.any(pc.match_substring(cells, ".")).as_py():  # thousands marks
        return None
    sample = sample_of(cells)
    padded = pc.any(pc.starts_with(sample, " ")).as_py()

    def cast(cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if padded:
            cells = pc.ascii_trim_whitespace(cells)
        if decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
        if (pc.min(pc.binary_length(cells)).as_py() or 0) <= 2:
            cells = pc.if_else(pc.is_in(cells, pa.array(PLAIN_GAPS, cells.type)), None, cells)
        return cells.cast(pa.float64())

    try:
        cast(sample)
        return cast(cells)
    except pa.ArrowInvalid:
        return None


def _parse_distinct(
    name: str, cells: pd.Series, codes: Indices, spelling: Spelling, lines: Indices | None, text: bool
) -> pd.Series:
    lower = cells.str.lower()
    words = cells.mask(lower.isin(MISSING | spelling.missing))
    filled = words.mask(lower.isin(MISSING_NUMBER))
    if text or (filled.isna().all() and words.notna().any()):
        return words
    if lower[filled.notna()].isin(TRUTH).all():
        return lower.map(TRUTH).astype(float)
    if not lower.str.contains(r"\d|inf").any():
        return words

    counts = np.bincount(codes) * filled.notna().to_numpy()
    for kind in ("number", "date"):
        if kind == "number":
            values = parse_numbers(filled, spelling.decimal)
        else:
            values = parse_dates(name, filled, spelling.day_first)
        stray = (values.isna() & filled.notna()).to_numpy()
        if not stray.any():
            return values
        share = counts[stray].sum() / counts.sum()
        if share < STRAY_SHARE or (share < 0.5 and stray.sum() <= FEW_WORDS and values.count() > MANY_VALUES):
            row = int(stray[codes].argmax())
            cell = cells[codes[row]][:40]
            raise SieveError(
                f'Column "{name}" holds {kind}s, but "{cell}" {_place(row, lines)}. '
                "Correct it, call it missing (--missing), "
                "or read the column as categories (--category, or pandas' category type)."
            )
    return words


def _place(row: int, lines: Indices | None) -> str:
    return f"in row {row + 1}" if lines is None else f"on line {lines[row]}"


def with_plain_type(column: pd.Series) -> pd.Series:
    """Give a column of Python objects the type that its values share."""
    if column.dtype != object:
        return column
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held in ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"):
        return column.where(column.notna(), np.nan).astype(float)
    if held in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True)
    return column.astype("str")


def with_parsed_text(column: pd.Series, text: bool = False) -> pd.Series:
    """Read a text column as a file's would be: unless known to be `text`, it may hold numbers or dates."""
    if not isinstance(column.dtype, pd.StringDtype):
        return column
    name, cells = str(column.name), pa.table([column], ["cells"])[0]
    decimal = None if text else infer_decimal([(name, sample_of(cells))], dots_are_decimal=True)
    return parse_column(name, cells, Spelling(decimal), text=text)


def typed_column(
    name: str, cells: pa.ChunkedArray, spelling: Spelling, lines: Indices | None, category: bool
) -> pd.Series:
    """A file's column, whether the file gave it a type or not."""
    if is_text(cells):
        column = parse_column(name, cells, spelling, lines, text=category)
    else:
        column = spelling.without_codes(with_plain_type(cells.to_pandas())).rename(name)
    return column.astype("category") if category else column
