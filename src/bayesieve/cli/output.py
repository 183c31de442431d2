"""Write a table of results for a person, a spreadsheet or a program."""

import json
import math
import sys
from typing import TYPE_CHECKING, Any, Literal

from bayesieve.cli.terminal import printable

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json"]


def as_csv(table: "pd.DataFrame") -> str:
    return table.map(_inert).to_csv(index=False, lineterminator="\n")


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if not isinstance(cell, str):
        return cell
    return ("'" if cell.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(cell)


def as_json(table: "pd.DataFrame") -> str:
    return json.dumps(table.astype(object).where(table.notna(), None).to_dict("records"), indent=1) + "\n"


def as_text(table: "pd.DataFrame") -> str:
    """Aligned columns: text to the left, numbers to the right."""
    from rich.cells import cell_len

    columns = []
    for name, column in table.items():
        cells = [str(name), *map(_shown, column)]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        numeric = column.dtype.kind in "iuf"
        columns.append([gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _shown(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:,.0f}" if 1000 <= abs(cell) < 1e12 else f"{cell:.3g}"
    return printable(str(cell))


def write(table: "pd.DataFrame", format: Format) -> None:
    emit({"table": as_text, "csv": as_csv, "json": as_json}[format](table))


def emit(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
