"""Excel workbooks, old and new."""

import io
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from bayesieve.errors import SieveError
from bayesieve.io.formats.base import Cells, Hints
from bayesieve.io.formats.grid import Grid
from bayesieve.io.formats.layout import find_table
from bayesieve.io.limits import check_size
from bayesieve.io.names import the_table
from bayesieve.io.sources import check_zip


def matches(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(data: bytes, hints: Hints) -> Cells:
    """The named sheet, or the only one that holds a table."""
    try:
        if data.startswith(b"PK"):
            check_zip(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = (
            book.sheet_names if hints.sheet is None else [the_table(book.sheet_names, hints.sheet, "sheet")]
        )
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        tables = [name for name in names if sheets[name].height > 1 and sheets[name].width > 1]
        sheet = sheets[
            the_table(tables or [name for name in names if sheets[name].height > 1], None, "sheet")
        ]
        check_size(sheet.total_height, sheet.total_width)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise SieveError(f"is not a readable Excel workbook: {error}.") from None
    columns = [pa.array(map(_cell_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    table, form = pa.table(columns, list(map(str, range(len(columns))))), f'sheet "{sheet.name}"'
    grid = Grid(table, np.arange(len(rows)) + 1, np.full(len(rows), len(columns)), form)
    return find_table(grid, hints)._replace(decimal=hints.decimal or ".")


def _cell_text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell)
