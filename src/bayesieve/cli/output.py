"""Write a table of results for a person, a spreadsheet or a program."""

import json
import re
import sys
from typing import TYPE_CHECKING, Any, Literal

from bayesieve.text import printable, shown

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json"]


def as_csv(table: "pd.DataFrame") -> str:
    table = table.rename(columns=_inert)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            table.isetitem(place, table.iloc[:, place].astype(object).map(_inert).array)
    return table.to_csv(index=False, lineterminator="\n")


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if not isinstance(cell, str):
        return cell
    runs = cell.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[0-9]+(\.[0-9]+)?", cell)
    return "'" * runs + printable(cell)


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


def write(table: "pd.DataFrame", format: Format) -> None:
    emit({"table": as_text, "csv": as_csv, "json": as_json}[format](table))


def emit(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
