"""Decide what each column is, or why it is set aside."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesieve.arrays import Indices
from bayesieve.encoding.numeric import Category, Coder, Date, Numeric, as_floats
from bayesieve.io.cells import Spelling, is_text, parse_column, sample_of
from bayesieve.io.numbers import infer_decimal

FEWEST_FOR_IDENTIFIER = 20
IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|pid|uuid|key|index|row|rownames|unnamed: \d+)$|^id[\W_])|[a-z](Id|ID)$"
)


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


def fit_coder(column: pd.Series, named: bool) -> Coder | str:
    """The column's coder, or the reason to set it aside. An array's columns are never identifiers."""
    filled = len(column) - int(np.count_nonzero(pd.isna(column.array)))
    if filled == 0:
        return "empty"
    coder: Coder
    if column.dtype.kind == "M":
        coder = Date.fit(column)
    elif column.dtype.kind in "biufm":
        if named and _is_identifier(column):
            return "an identifier"
        coder = Numeric.fit(column)
    else:
        distinct = column.nunique()
        if distinct > max(filled / 2, min(FEWEST_FOR_IDENTIFIER, filled - 1), 2):
            return "an identifier or free text"
        coder = Category.fit(column)
        if coder.width == 0 and distinct > 1:
            return "every level is rare"
    return coder if coder.width else "constant"


def _is_identifier(column: pd.Series) -> bool:
    """Whole numbers that hardly repeat, and either count the rows or have an identifier's name."""
    values = as_floats(column)
    if len(values) < FEWEST_FOR_IDENTIFIER or (values[:100] % 1 > 0).any():
        return False
    if IDENTIFIER_NAME.search(str(column.name)):
        return column.nunique() > 0.9 * len(values)
    # Dropped rows leave holes in a row number.
    rising = bool((np.diff(values) > 0).all())
    return rising and 0 <= values[0] <= 10 and np.median(np.diff(values)) == 1


def describe_kinds(letters: list[str]) -> str:
    """Such as "12 columns, 7 numeric, 5 text", from NumPy's letter for each type."""
    words = {"M": "date", "m": "numeric", "f": "numeric", "i": "numeric", "u": "numeric", "b": "numeric"}
    kinds = Counter(words.get(letter, "text") for letter in letters)
    return ", ".join([f"{len(letters):,} columns", *(f"{count:,} {kind}" for kind, count in kinds.items())])


def kind_of(y: pd.Series | pd.DataFrame) -> str:
    """Two values are binary, text is multiclass, and other numbers are continuous."""
    first, *others = (column for _, column in pd.DataFrame(y).items())
    if others:
        return "continuous"
    return "binary" if first.nunique() == 2 else "continuous" if first.dtype.kind in "biuf" else "multiclass"
