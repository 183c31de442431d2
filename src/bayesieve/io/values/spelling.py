"""What is known of how cells are written, before they are read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.arrays import Indices, Mask

# pandas 3 calls this type "str".
_STORAGE: list[Any] = ["pyarrow_numpy"] if pd.__version__.startswith("2.2.") else ["pyarrow", np.nan]
TEXT = pd.StringDtype(*_STORAGE)
MISSING = frozenset(["", *r"na n/a nan nat <na> null \n ? #n/a #div/0! #value! #num! #ref! #name?".split()])
MISSING_NUMBER = frozenset("none - -- – — . missing".split())  # these may be real levels of a category
WORDS_OR_GAPS = ["NA", "Na", "na", "NULL", "Null", "null", "None"]  # quotes make them doubtful
MANY_VALUES = 10  # more than a column of codes has, such as answers on a scale
SAMPLE_CELLS = 500  # enough to show how a column is spelled

Written = dict[str, Any]  # what a model must remember of a column of numbers: some fields of `Expected`


@dataclass(frozen=True)
class Spelling:
    """Of a whole table. None is to be inferred."""

    decimal: str | None = None
    day_first: bool | None = None
    latest_year: int | None = None
    missing: tuple[str, ...] = ()  # further codes
    lines: Indices | None = None  # where each row starts in its file
    # Whether a file has this word among measurements too. A frame has none: its user can give it types.
    is_gap: Callable[[str], bool] | None = None

    @property
    def codes(self) -> set[str]:
        return {str(code).strip().lower() for code in self.missing}

    def place(self, row: int | np.integer) -> str:
        return f"in row {row + 1}" if self.lines is None else f"on line {self.lines[row]}"


class Expected(NamedTuple):
    """Of one column: from the file, its user, or a model that was trained on one like it."""

    kind: str | None = None  # "number", "date" or "category"
    quoted: bool = False  # whether the file marks a word such as NA as text
    literal: bool = False  # whether what looks like a code for a gap is a value
    levels: tuple[str, ...] | None = None
    centre: float = np.nan  # for dates, in days since 1970
    spread: float = np.nan
    reach: float = np.nan  # about how far from the centre the farthest value lay
    unit: str = ""
    below: float | None = None  # what stood for a value below a limit that has no number, as in <LOD
    above: float | None = None


def is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def as_mask(marks: pa.Array | pa.ChunkedArray) -> Mask:
    return marks.fill_null(False).to_numpy(zero_copy_only=False)


def among(cells: pa.Array | pa.ChunkedArray, words: Any) -> Mask:
    return as_mask(pc.is_in(cells, pa.array(list(words), cells.type)))


def sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Some cells from the start, the middle and the end."""
    third = SAMPLE_CELLS // 3
    if len(cells) <= SAMPLE_CELLS:
        return cells
    starts = (0, len(cells) // 2, len(cells) - third)
    return pa.chunked_array([chunk for start in starts for chunk in cells.slice(start, third).chunks])
