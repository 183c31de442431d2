"""Decide what each column is, or why it is set aside."""

import re

import numpy as np
import pandas as pd

from bayesieve.encoding.base import Coder
from bayesieve.encoding.category import Category
from bayesieve.encoding.date import Date
from bayesieve.encoding.numeric import Numeric
from bayesieve.io.table import as_floats

FEWEST_FOR_IDENTIFIER = 20  # rows; in fewer, values that all differ are no sign of one
LATEST_START = 10  # of a row number, whose first rows may have been dropped; years and ages start later
UNIQUE_SHARE = 0.9  # of an identifier's values, which leaves room for a few repeated rows
IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|pid|uuid|key|index|row|rownames|unnamed: \d+)$|^id[\W_])|[a-z](Id|ID)$"
)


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
        return column.nunique() > UNIQUE_SHARE * len(values)
    # Dropped rows leave holes in a row number.
    rising = bool((np.diff(values) > 0).all())
    return rising and 0 <= values[0] <= LATEST_START and np.median(np.diff(values)) == 1
