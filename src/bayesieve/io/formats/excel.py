"""Excel workbooks, old and new."""

import io
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from bayesieve.errors import SieveError
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.formats.grid import Grid, find_table
from bayesieve.io.limits import check_size
from bayesieve.io.sources import check_zip


def matches(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(data: bytes, hints: Hints) -> Cells:
    """The named sheet, or the only one that holds a table."""
    sheet = hints.sheet
    try:
        if data.startswith(b"PK"):
            check_zip(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        wanted = sheet and sheet.strip().casefold()
        names = [name for name in book.sheet_names if wanted in (None, name.strip().casefold())]
        if not names:
            raise SieveError(f'has no sheet "{sheet}". Its sheets are: {", ".join(book.sheet_names)}.')
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        sheets = [found for found in sheets if found.height > 1 and found.width > 1]
        if len(sheets) > 1:
            listed = ", ".join(found.name for found in sheets)
            raise SieveError(f"has tables on several sheets: {listed}. Name one with --sheet.")
        if not sheets:
            raise SieveError("holds no table.")
        check_size(sheets[0].total_height, sheets[0].total_width)
        rows = sheets[0].to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise SieveError(f"is not a readable Excel workbook: {error}.") from None
    columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    table, form = pa.table(columns, list(map(str, range(len(columns))))), f'sheet "{sheets[0].name}"'
    grid = Grid(table, np.arange(len(rows)) + 1, np.full(len(rows), len(columns)), form)
    return find_table(grid, hints)._replace(decimal=hints.decimal or ".")


def _cell_text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell)
