"""Write a table of results for a person, a spreadsheet or a program."""

import csv
import json
import re
import sys
from typing import TYPE_CHECKING, Any, Literal

from bayesieve.text import printable, shown

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json"]


def as_csv(table: "pd.DataFrame", verbatim: int = 0) -> str:
    """So many first columns keep their control characters."""
    import numpy as np

    table, quoting = table.rename(columns=_inert), csv.QUOTE_MINIMAL
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            cells = [_inert(cell, place < verbatim) for cell in table.iloc[:, place].tolist()]
            table.isetitem(place, np.array(cells, object))
            if any(isinstance(cell, str) and "\r" in cell for cell in cells):
                quoting = csv.QUOTE_NONNUMERIC  # Python 3.11 would leave such a cell bare
    return table.to_csv(index=False, lineterminator="\n", quoting=quoting)  # type: ignore[call-overload]


def _inert(cell: Any, verbatim: bool = False) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if not isinstance(cell, str):
        return cell
    runs = cell.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[0-9]+([.,][0-9]+)?", cell)
    return "'" * runs + (cell if verbatim else printable(cell))


def as_json(table: "pd.DataFrame") -> str:
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(records, indent=1, default=str) + "\n"


def as_text(table: "pd.DataFrame") -> str:
    """Aligned columns: text to the left, numbers to the right."""
    from rich.cells import cell_len

    columns = []
    for name, column in table.items():
        cells = [printable(str(name)), *map(shown, column)]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        numeric = column.dtype.kind in "iuf"
        columns.append([gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def write(table: "pd.DataFrame", format: Format, verbatim: int = 0) -> None:
    if format == "csv":
        emit(as_csv(table, 0 if sys.stdout.isatty() else verbatim), "utf-8")
    else:
        emit(as_json(table) if format == "json" else as_text(table))


def emit(text: str, encoding: str | None = None) -> None:
    """In the terminal's encoding, unless another is given."""
    left = memoryview(text.encode(encoding or sys.stdout.encoding, "backslashreplace"))
    while left:  # unbuffered output may take only a part, and not say so
        left = left[sys.stdout.buffer.write(left) :]
