"""Decide what each column is, or why it is set aside."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesieve.arrays import Indices
from bayesieve.encoding.base import Coder
from bayesieve.encoding.category import Category
from bayesieve.encoding.date import Date
from bayesieve.encoding.numeric import Numeric
from bayesieve.io.table import as_floats

FEWEST_FOR_IDENTIFIER = 20  # rows; in fewer, values that all differ are no sign of one
LATEST_START = 10  # of a row number, whose first rows may have been dropped; years and ages start later
UNIQUE_SHARE = 0.9  # of an identifier's values, which leaves room for a few repeated rows
UNIT_NAME = re.compile(r"(?i:[\W_]id$|^id[\W_])|[a-z](Id|ID)$")
IDENTIFIER_NAME = re.compile(
    rf"{UNIT_NAME.pattern}|(?i:(^|[\W_])([pu]?id|uuid|key|index|row|rownames|unnamed: \d+)$)"
    r"|(?i:^(seqn|(case|subj|subject|pat|patient|person|resp|respondent|record|sample|study|hh)id)$)"
)
# Numbers with such names label units even if they repeat; a body mass index or a cost per patient does not.
SUBJECT_NAME = re.compile(
    r"(?i)^([\W_]*[pu]?id|(subj|subject|patient|participant|person)[\W_]?(id|no|nr|num|number)?)$"
)
FEWEST_UNITS = 30  # the usual least for a cluster-robust variance; fewer are the levels of a category


class Rows(NamedTuple):
    """In a table with weights."""

    given: Indices | slice = slice(None)  # one for each row of the user's, which may have been split
    typical: Indices | None = None  # a sample of the population


ALL_ROWS = Rows()  # a table without weights


def fit_coder(column: pd.Series, named: bool, rows: Rows = ALL_ROWS) -> Coder | str:
    """The column's coder, or the reason to set it aside. An array's columns are never identifiers."""
    given = column if rows is ALL_ROWS else column.iloc[rows.given]
    filled = len(given) - int(np.count_nonzero(pd.isna(given.array)))
    if filled == 0:
        return "empty"
    units, is_number = given.nunique() if named and names_units(column) else 0, column.dtype.kind in "biufm"
    is_subject = units >= FEWEST_UNITS and (units > filled / 2 or SUBJECT_NAME.search(str(column.name)))
    if is_subject or (is_number and named and _is_identifier(given)):
        return "an identifier"
    coder: Coder
    if column.dtype.kind == "M":
        coder = Date.fit(column)
    elif is_number and not 2 < units <= filled / 2:
        coder = Numeric.fit(column)
        if rows.typical is not None and (typical := column.iloc[rows.typical]).count():
            coder = replace(coder, quartiles=Numeric.fit(typical).quartiles)
    else:
        distinct = given.nunique()
        if distinct > max(filled / 2, min(FEWEST_FOR_IDENTIFIER, filled - 1), 2):
            return "an identifier or free text"
        coder = Category.fit(column)
        if coder.width == 0 and distinct > 1:
            return "every level is rare"
    return coder if coder.width else "constant"


def names_units(column: pd.Series) -> bool:
    """Whether it has an identifier's name, and text or whole numbers."""
    return has_unit_name(str(column.name)) and (column.dtype.kind == "O" or is_whole(column))


def has_unit_name(name: str) -> bool:
    return bool(SUBJECT_NAME.search(name) or UNIT_NAME.search(name))


def is_whole(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and not (as_floats(column.iloc[:100]) % 1 > 0).any()


def _is_identifier(column: pd.Series) -> bool:
    """Whole numbers that hardly repeat, and either count the rows or have an identifier's name."""
    if len(column) < FEWEST_FOR_IDENTIFIER or not is_whole(column):
        return False
    values = as_floats(column)
    if IDENTIFIER_NAME.search(str(column.name)):
        return column.nunique() > UNIQUE_SHARE * len(values)
    # Dropped rows leave holes in a row number.
    rising = bool((np.diff(values) > 0).all())
    return rising and 0 <= values[0] <= LATEST_START and np.median(np.diff(values)) == 1
