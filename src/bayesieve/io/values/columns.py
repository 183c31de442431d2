"""Give a column one of the few types that the rest knows, whether a file or a frame holds it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.errors import SieveError
from bayesieve.io.values.codes import suspect_code
from bayesieve.io.values.numbers import infer_decimal, parse_numbers
from bayesieve.io.values.spelling import TEXT, Expected, Spelling, Written, is_text, sample_of
from bayesieve.io.values.text import EXACT, is_inexact, parse_text
from bayesieve.io.values.units import DURATION

R_GAP = -(2**31)  # R's NA among whole numbers, which reticulate hands over as it is


def from_arrow(cells: pa.ChunkedArray) -> pd.Series:
    ends = pc.min_max(cells).values() if pa.types.is_integer(cells.type) and cells.null_count else []
    exact = any(abs(end.as_py() or 0) >= EXACT for end in ends)
    return cells.to_pandas(integer_object_nulls=exact, date_as_object=False)


def with_plain_type(column: pd.Series) -> pd.Series:
    """Numbers, dates, durations, categories, or text that is still to be read."""
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return with_plain_type(from_arrow(pa.table([column], ["cells"])[0]).rename(str(column.name)))
    if isinstance(dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(dtype, pd.SparseDtype):
        return with_plain_type(pd.Series(column.to_numpy(), name=column.name))
    if dtype.kind == "c":
        raise SieveError(f'Complex data not supported, in column "{column.name}".')
    if dtype in (np.int32, np.int64) and column.to_numpy().min(initial=0) == R_GAP:
        return column.mask(column == R_GAP)
    if dtype.kind != "O" or isinstance(dtype, pd.CategoricalDtype):
        return column
    held = pd.api.types.infer_dtype(column, skipna=True)
    if held in ("integer", "floating", "mixed-integer-float", "integer-na", "decimal", "boolean", "empty"):
        numbers = pd.Series(
            column.to_numpy(object, na_value=np.nan).astype(float), column.index, name=column.name
        )
        if held not in ("integer", "decimal") or not is_inexact(numbers.to_numpy()):
            return numbers
    if held in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True).dt.tz_convert(None)
    return (column if held == "string" else column.map(_as_text, na_action="ignore")).astype(TEXT)


def _as_text(cell: Any) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def read_column(
    name: str, cells: pa.ChunkedArray | pd.Series, spelling: Spelling, expected: Expected
) -> tuple[pd.Series, Written]:
    """A file's cells, or a frame's plain column, as values; and how they were written."""
    if not (isinstance(cells, pd.Series) or is_text(cells)):
        cells = with_plain_type(from_arrow(cells))
    if isinstance(cells, pd.Series) and cells.dtype == TEXT:
        cells = pa.table([cells], ["cells"])[0]
    if isinstance(cells, pd.Series):
        column, written = cells.copy(deep=False), Written()
    else:
        if spelling.decimal is None and expected.kind != "category":
            spelling = replace(spelling, decimal=infer_decimal([(name, sample_of(cells))], True))
        column, written = parse_text(name, cells, spelling, expected)
    column = _without_codes(column, spelling)
    if expected.kind == "category" or (expected.literal and column.dtype == TEXT):
        column = column.astype("category")
    elif column.dtype.kind in "iuf" and spelling.is_gap and len(column):
        _check_numbers(name, column, spelling, expected)
    column.name = name
    return column, written | ({"unit": DURATION} if column.dtype.kind == "m" else {})


def _without_codes(column: pd.Series, spelling: Spelling) -> pd.Series:
    """Empty the cells that equal a declared code, however that was written."""
    if not (codes := spelling.codes) or column.dtype.kind not in "iufO":
        return column
    numbers = parse_numbers(pa.array(list(codes)), spelling.decimal).values
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        return column.cat.remove_categories([x for x in levels if str(x).strip().lower() in codes])
    return column if column.dtype.kind == "O" else column.mask(column.isin(numbers.astype(_width(column))))


def _width(column: pd.Series) -> type:
    return np.float32 if column.dtype == np.float32 else float


def _check_numbers(name: str, column: pd.Series, spelling: Spelling, expected: Expected) -> None:
    values = column.to_numpy() if column.dtype == float else column.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        if spelling.lines is None:  # a typed file's column is refused when it is used
            return
        raise SieveError(f'Column "{name}" is infinite {spelling.place(np.isinf(values).argmax())}.')
    usual = expected.centre + expected.reach * np.array([-1, 1])
    if not expected.literal and (code := suspect_code(values, usual)) is not None:
        shown = str(column.iloc[row := (values == code).argmax()]).removesuffix(".0")
        raise SieveError(
            f'Column "{name}" has {shown} {spelling.place(row)}, far from its other '
            f"values. Say what it is: --missing {shown} for a gap, or --literal with the column's name."
        )
